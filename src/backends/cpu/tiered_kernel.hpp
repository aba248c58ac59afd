// Tiered execution: a kernel is interpreted while it compiles on another thread, and changes over between two
// blocks. Both tiers give the same bits, so no result depends on when that is.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "backends/cpu/compiled/native_kernel.hpp"
#include "backends/cpu/interpreter/program.hpp"
#include "offhand/errors.hpp"
#include "runtime/cache/background_compile.hpp"
#include "runtime/device/backend.hpp"

namespace offhand::backends::cpu {

/// What runs a launch's blocks. A queued launch keeps its own copy.
struct Tiers {
  const Program* program = nullptr;
  std::shared_ptr<NativeKernel> native;
  /// Whether a block may be given up halfway and run again from its start.
  bool restarts = false;

  std::size_t scratch_bytes() const;
  /// Returns the steps that the interpreter took.
  std::int64_t run(const std::uint64_t* arguments, std::int64_t begin, std::int64_t end, std::byte* scratch,
                   const std::atomic<bool>& stopped) const;
};

class TieredKernel final : public runtime::Executable {
 public:
  using Seconds = std::chrono::duration<double>;

  explicit TieredKernel(const ir::Kernel& kernel);

  const std::string& name() const { return kernel_.name; }
  const Tiers& tiers() const { return tiers_; }
  bool is_native() const { return tiers_.native && tiers_.native->ready(); }
  /// Then the order of blocks can show: in printed lines, in the fault that is reported, in a float's
  /// rounding.
  bool has_atomics() const { return has_atomics_; }

  /// Whether it is yet to be given to a compiler.
  bool is_undecided() const;
  bool is_worth_compiling(const runtime::Launch& launch) const;
  /// These two throw `DeviceError`s.
  void compile_now(const runtime::CCompiler& compiler);
  void compile_behind(const runtime::CCompiler& compiler);
  void never_compile() { is_decided_ = true; }
  /// Waits for a compile in progress, where and for as long as that pays.
  void await_compiler(const runtime::Launch& launch);
  void count_interpreted(const runtime::Launch& launch, std::int64_t steps, Seconds taken);

 private:
  const ir::Kernel kernel_;
  const Program program_;
  const bool has_atomics_;
  /// Its compile's time, as a multiple of an ordinary kernel's.
  const double weight_;
  Tiers tiers_;
  bool is_decided_ = false;
  std::shared_ptr<runtime::BackgroundCompile> compile_;
  double interpreted_work_ = 0;
  Seconds interpreted_time_{};  ///< since the compile started
  Seconds waited_{};
};

void warn_of_failed_compile(const DeviceError& error);

}  // namespace offhand::backends::cpu
