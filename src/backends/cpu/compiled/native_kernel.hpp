#pragma once

#include <atomic>
#include <memory>

#include "backends/cpu/compiled/compiler.hpp"
#include "backends/cpu/compiled/dialect.hpp"

namespace offhand::backends::cpu {

/// A kernel as machine code in this process, once it is `ready`.
class NativeKernel {
 public:
  /// Ready at once if the disk cache has it. Both throw a `DeviceError` if it cannot be compiled or loaded.
  NativeKernel(const ir::Kernel& kernel, const runtime::CCompiler& compiler);
  void compile(const std::atomic<bool>* cancelled = nullptr);

  const std::atomic<bool>& ready() const { return ready_; }
  std::size_t scratch_bytes() const { return source_.scratch_bytes; }

  void run(const std::uint64_t* arguments, std::int64_t begin, std::int64_t end, std::byte* scratch,
           const std::atomic<bool>& stopped) const {
    entry_(arguments, begin, end, scratch, source_.maths.data(), &stopped);
  }

 private:
  void load(const std::string& object);

  const std::string name_;
  Source source_;
  struct Job {
    runtime::CCompiler compiler;
    runtime::CacheEntry cached;
  };
  std::unique_ptr<Job> job_;  ///< until it is ready
  std::shared_ptr<void> library_;
  Source::Entry entry_ = nullptr;
  std::atomic<bool> ready_ = false;
};

}  // namespace offhand::backends::cpu
