#include "backends/cpu/compiled/native_kernel.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

namespace offhand::backends::cpu {

NativeKernel::NativeKernel(const ir::Kernel& kernel, const runtime::CCompiler& compiler)
    : name_(kernel.name), source_(print_c(kernel)) {
  // Two of GCC's passes are far from linear in the addresses and numbers that a loop keeps.
  constexpr int many_slots = 128;
  const runtime::CCompiler tuned =
      kernel.slots > many_slots ? compiler.with({"-fno-ivopts", "-fno-gcse-after-reload"}) : compiler;
  job_ = std::make_unique<Job>(Job{tuned, tuned.entry_for(name_, source_.text)});
  if (const std::optional<std::string> object = job_->cached.find()) load(*object);
}

void NativeKernel::compile(const std::atomic<bool>* cancelled) {
  load(job_->cached.fill([&] { return job_->compiler.run(name_, source_.text, cancelled); }));
}

void NativeKernel::load(const std::string& object) {
  library_ = {runtime::load_object("cpu", name_, object), dlclose};
  entry_ = reinterpret_cast<Source::Entry>(dlsym(library_.get(), Source::entry_name));
  if (!entry_) throw DeviceError(fmt::format("cpu: compiled kernel {} has no entry point", name_));
  ready_ = true;
  job_.reset();
  std::string().swap(source_.text);
}

}  // namespace offhand::backends::cpu
