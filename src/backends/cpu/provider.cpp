#include "backends/cpu/provider.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "backends/cpu/background.hpp"
#include "backends/cpu/compiled/native_kernel.hpp"
#include "backends/cpu/divergence.hpp"
#include "backends/cpu/interpreter/program.hpp"
#include "backends/cpu/memory.hpp"
#include "backends/cpu/openblas.hpp"
#include "backends/cpu/settings.hpp"
#include "runtime/buffer.hpp"
#include "runtime/interrupts.hpp"
#include "support/log.hpp"
#include "support/machine.hpp"
#include "support/thread_pool.hpp"

namespace offhand::backends::cpu {
namespace {

using runtime::Region;

/// A millisecond or two in the interpreter.
constexpr double work_worth_compiling = 1 << 24;
/// Smaller launches that add up to about the time of a compile are the steps of a loop, with more to come.
constexpr double work_of_a_compile = 1 << 28;
/// A launch below this would bring its compile long after a loop's first steps, so it does not count.
constexpr double least_counted_work = 1 << 19;
/// A step of the interpreter costs this much however few lanes it has. A sort, scan or count has many with
/// one.
constexpr double work_of_a_step = 32;
/// Some tens of microseconds: less does not pay for waking a thread.
constexpr double work_per_thread = 1 << 17;
/// Perhaps a second, which someone may want to interrupt.
constexpr double work_worth_leaving = 0x1p33;
constexpr std::size_t copied_per_block = 1 << 20;

struct InterpretedKernel {
  void run(const std::uint64_t* arguments, std::int64_t begin, std::int64_t end, std::byte* scratch) const {
    steps_taken += program.run(arguments, begin, end, scratch);
  }

  const Program program;
  const std::size_t scratch_bytes = program.scratch_bytes;
  mutable std::atomic<std::int64_t> steps_taken = 0;
};

struct CpuExecutable final : runtime::Executable {
  explicit CpuExecutable(const ir::Kernel& kernel) : kernel(kernel), interpreted{translate(kernel)} {}

  const ir::Kernel kernel;
  const InterpretedKernel interpreted;
  /// Then the order of blocks can show: in printed lines, in the fault that is reported, in a float's
  /// rounding.
  const bool has_atomics = std::ranges::any_of(kernel.code, is_atomic, &ir::Instruction::code);
  std::optional<NativeKernel> native;
  double interpreted_work = 0;
  bool only_interprets = false;
};

class CpuBackend final : public runtime::Backend {
 public:
  ir::Target target() const override { return {.model = ir::Model::tasks}; }
  bool shares_host_memory() const override { return true; }
  std::size_t total_bytes() const override { return total_bytes_; }

  std::optional<Region> allocate(std::size_t bytes) override {
    // The system would promise more than it has, and kill the process when the pages were touched.
    if (bytes > total_bytes_ - allocated_bytes_) return std::nullopt;
    const std::optional<Region> region = allocate_memory(bytes);
    if (region) allocated_bytes_ += bytes;
    return region;
  }

  void release(Region region) noexcept override {
    allocated_bytes_ -= region.bytes;
    in_turn([region] { release_memory(region); });
  }

  std::unique_ptr<runtime::Executable> compile(const ir::Kernel& kernel) override {
    return std::make_unique<CpuExecutable>(kernel);
  }

  std::unique_ptr<runtime::Queue> make_queue() override;

  void launch(CpuExecutable& executable, const runtime::Launch& launch) {
    const int threads =
        threads_for(std::min(launch.work / work_per_thread, static_cast<double>(launch.blocks)));
    if (!executable.native && !executable.only_interprets && wants_compiler(executable, launch))
      compile_natively(executable);
    if (executable.native) {
      // A lone thread goes back and forth, so that it starts on what the last launch left in its cache.
      const bool turns = threads == 1 && launch.blocks > 1 && !executable.has_atomics;
      if (turns) went_backwards_ = !went_backwards_;
      return run(*executable.native, threads, launch, turns && went_backwards_);
    }
    run(executable.interpreted, threads, launch, false);
    const auto steps = static_cast<double>(executable.interpreted.steps_taken.exchange(0));
    const double work = std::max(launch.work, steps * work_of_a_step);
    if (work >= least_counted_work) executable.interpreted_work += work;
  }

  runtime::MatrixLibrary* openblas() {
    if (!openblas_) openblas_ = open_openblas(pool_, settings_.tier != Tier::interpreter && has_compiler());
    return openblas_->get();
  }

  /// Runs the job after those in the background, and does not wait for them: nothing could interrupt that.
  template <class Job>
  void in_turn(Job job) {
    background.is_idle() ? job() : background.add(std::move(job));
  }

  /// Calls `move(offset, count)` on pieces that cover `bytes`.
  template <class Move>
  void in_pieces(std::size_t bytes, Move move) {
    if (bytes == 0) return;
    const std::size_t blocks = (bytes + copied_per_block - 1) / copied_per_block;
    pool_.run(threads_for(static_cast<double>(blocks)), static_cast<std::int64_t>(blocks),
              [&](int, std::size_t begin, std::size_t end) {
                const std::size_t offset = begin * copied_per_block;
                move(offset, std::min(end * copied_per_block, bytes) - offset);
              });
  }

  Background background;

 private:
  bool has_compiler() {
    if (!compiler_) compiler_ = find_compiler(settings_.compiler);
    return compiler_.has_value();
  }

  bool wants_compiler(const CpuExecutable& executable, const runtime::Launch& launch) const {
    if (settings_.tier != Tier::automatic) return settings_.tier == Tier::compiler;
    return launch.work >= work_worth_compiling || executable.interpreted_work >= work_of_a_compile;
  }

  /// The interpreter gives the same results, so a failure ends the launch only if the tier was forced.
  void compile_natively(CpuExecutable& executable) {
    const bool forced = settings_.tier == Tier::compiler;
    const bool can_compile = has_compiler();
    try {
      if (can_compile) {
        executable.native.emplace(executable.kernel, *compiler_);
      } else if (!settings_.compiler.empty()) {
        throw DeviceError(
            fmt::format("cpu: OFFHAND_CC must name a program, but is {:?}", settings_.compiler));
      } else if (forced) {
        throw DeviceError("cpu: OFFHAND_CPU_TIER is compiler, but PATH has no cc, gcc or clang");
      } else if (logs(LogTopic::compile)) {
        log(LogTopic::compile, fmt::format("cpu: PATH has no cc, gcc or clang, so kernel {} is interpreted",
                                           executable.kernel.name));
      }
    } catch (const DeviceError& error) {
      if (forced) throw;
      warn_once("cpu compiler",
                fmt::format("{}\nThe slower interpreter runs such kernels instead.", error.what()));
    }
    executable.only_interprets = !executable.native;
  }

  int threads_for(double wanted) const {
    return static_cast<int>(std::clamp(wanted, 1.0, static_cast<double>(pool_.size())));
  }

  template <class Runnable>
  void run(const Runnable& kernel, int threads, const runtime::Launch& launch, bool backwards) {
    const std::size_t share = (kernel.scratch_bytes + 127) & ~std::size_t{127};
    std::byte* scratch = reserve_scratch(share * threads);
    const auto perform = [=, this, &kernel, first = launch.first_block,
                          blocks = launch.blocks](const std::uint64_t* arguments) {
      const DefaultFloatEnvironment environment;
      pool_.run(threads, blocks, [&](int seat, std::int64_t begin, std::int64_t end) {
        if (!backwards) return kernel.run(arguments, first + begin, first + end, scratch + share * seat);
        for (std::int64_t block = first + end; block > first + begin; --block)
          kernel.run(arguments, block - 1, block, scratch + share * seat);
      });
    };
    // A long launch is left to finish on its own, if the caller can be interrupted while it waits for it.
    const bool is_first = background.is_idle();
    if (is_first && (launch.work < work_worth_leaving || runtime::interrupt_check == nullptr))
      return perform(launch.arguments.data());
    background.add([perform, words = std::vector(launch.arguments.begin(), launch.arguments.end())] {
      perform(words.data());
    });
    if (is_first) background.wait_for(std::chrono::milliseconds(100));
  }

  std::byte* reserve_scratch(std::size_t bytes) {
    if (bytes > scratch_.region().bytes) {
      const std::optional<Region> region = bytes < total_bytes_ ? allocate_memory(bytes) : std::nullopt;
      if (!region) throw OutOfMemory(fmt::format("cpu: no room for a kernel's {} bytes of locals", bytes));
      const auto outgrown = std::make_shared<runtime::Buffer>(std::move(scratch_));
      in_turn([outgrown] {});  // A queued launch may still use it.
      scratch_ = {*region, release_memory};
      std::memset(pointer_to(*region), 0, bytes);  // Idle lanes compute on whatever is there.
    }
    return pointer_to(scratch_.region());
  }

  const Settings settings_ = Settings::read();
  std::optional<runtime::CCompiler> compiler_;
  ThreadPool pool_{settings_.threads};
  const std::size_t total_bytes_ = usable_bytes();
  std::atomic<std::size_t> allocated_bytes_;
  runtime::Buffer scratch_;
  bool went_backwards_ = false;
  std::optional<std::unique_ptr<runtime::MatrixLibrary>> openblas_;  ///< once it has been looked for
};

/// Does everything before it returns, but for the launches that are left to the background.
class CpuQueue final : public runtime::Queue {
 public:
  explicit CpuQueue(CpuBackend& backend) : backend_(backend) {}

  void launch(runtime::Executable& kernel, const runtime::Launch& launch) override {
    backend_.launch(static_cast<CpuExecutable&>(kernel), launch);
  }

  void upload(Region to, const void* from) override {
    if (is_idle()) return copy_bytes(pointer_to(to), from, to.bytes);
    const auto* first = static_cast<const std::byte*>(from);
    backend_.in_turn(
        [to, staged = std::vector(first, first + to.bytes)] { std::ranges::copy(staged, pointer_to(to)); });
  }

  void download(void* to, Region from) override {
    wait();
    copy_bytes(to, pointer_to(from), from.bytes);
  }

  void zero(Region region) override {
    backend_.in_turn([&backend = backend_, region] {
      backend.in_pieces(region.bytes, [&](std::size_t offset, std::size_t count) {
        std::memset(pointer_to(region) + offset, 0, count);
      });
    });
  }

  std::unique_ptr<runtime::Event> mark() override { return std::make_unique<Drained>(backend_.background); }
  void wait() override { backend_.background.wait(); }
  bool is_idle() const override { return backend_.background.is_idle(); }

  runtime::MatrixLibrary* matrix_library(DType dtype) override {
    return openblas_takes(dtype) ? backend_.openblas() : nullptr;
  }

 private:
  struct Drained final : runtime::Event {
    explicit Drained(Background& background) : background(background) {}
    void wait() override { background.wait(); }
    bool wait_for(std::chrono::milliseconds time) override { return background.wait_for(time); }

    Background& background;
  };

  void copy_bytes(void* to, const void* from, std::size_t bytes) {
    backend_.in_pieces(bytes, [&](std::size_t offset, std::size_t count) {
      std::memcpy(static_cast<std::byte*>(to) + offset, static_cast<const std::byte*>(from) + offset, count);
    });
  }

  CpuBackend& backend_;
};

std::unique_ptr<runtime::Queue> CpuBackend::make_queue() { return std::make_unique<CpuQueue>(*this); }

}  // namespace

runtime::Provider provider() {
  return {.kind = "cpu",
          .numbered = false,
          .survives_fork = true,
          .survey = [] { return runtime::Survey{.models = {processor_model()}}; },
          .open = [](int) -> std::unique_ptr<runtime::Backend> { return std::make_unique<CpuBackend>(); }};
}

}  // namespace offhand::backends::cpu
