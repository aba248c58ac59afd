#include "backends/cpu/compiled/native_kernel.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <span>

namespace offhand::backends::cpu {

namespace {

/// Reads each page of the object. A masked load of a constant raises no fault while its mask is empty, so
/// the page would never be mapped, and the processor would take a slow path for it each time.
void map_pages(void* entry) {
  Dl_info object{};
  dladdr(entry, &object);
  const auto* base = static_cast<const volatile char*>(object.dli_fbase);
  const auto* header = static_cast<const ElfW(Ehdr)*>(object.dli_fbase);
  const auto* segments =
      reinterpret_cast<const ElfW(Phdr)*>(reinterpret_cast<const char*>(header) + header->e_phoff);
  constexpr std::size_t page = 4096;
  for (const ElfW(Phdr) & segment : std::span(segments, header->e_phnum)) {
    for (std::size_t at = 0; segment.p_type == PT_LOAD && at < segment.p_filesz; at += page)
      [[maybe_unused]] const char byte = base[segment.p_vaddr + at];
  }
}

}  // namespace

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
  map_pages(reinterpret_cast<void*>(entry_));
  ready_ = true;
  job_.reset();
  std::string().swap(source_.text);
}

}  // namespace offhand::backends::cpu
