#include "backends/openmp/connection.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "offhand/errors.hpp"

namespace offhand::backends::openmp {
namespace {

constexpr std::uint64_t alignment = 64;

/// Handlers run last to first, so this one runs before those that the runtime has added so far.
void before_runtime_exits(std::function<void()> action) {
  struct Handler {
    std::function<void()> action;
    pid_t process;
  };
  const auto run = [](int, void* argument) {
    const std::unique_ptr<Handler> handler(static_cast<Handler*>(argument));
    if (getpid() == handler->process) handler->action();  // A forked child has no workers.
  };
  on_exit(run, new Handler{std::move(action), getpid()});
}

}  // namespace

Connection& Connection::open(const Toolchain& toolchain, int number) {
  std::unique_ptr<Connection> opened(new Connection(toolchain, number));
  bool falls_back = true;
  opened->worker.call([&] { falls_back = toolchain.falls_back(number) != 0; });
  if (falls_back) {
    throw DeviceError(fmt::format(
        "openmp:{}: a target region built by {} ran on the host instead. Its code may not fit this GPU, as "
        "when Clang uses the ptxas of a CUDA release that it does not support (--cuda-path in "
        "OFFHAND_OPENMP_FLAGS chooses another), or the program has loaded another compiler's OpenMP runtime "
        "(OFFHAND_OPENMP_CC should name that compiler)",
        number, toolchain.description));
  }
  Connection& connection = *opened.release();
  before_runtime_exits([&connection] {
    const std::exception_ptr refusal = std::make_exception_ptr(DeviceError(fmt::format(
        "openmp:{}: the process is exiting, and the OpenMP runtime has shut down", connection.number)));
    connection.worker.close(refusal);
    connection.allocator_.close(refusal);
  });
  return connection;
}

void* Connection::try_to_allocate(std::size_t bytes) {
  void* memory = nullptr;
  allocator_.call([&] {
    memory = toolchain.allocate(bytes + (needs_padding_ ? alignment : 0), number);
    if (needs_padding_ || reinterpret_cast<std::uint64_t>(memory) % alignment == 0) return;
    needs_padding_ = true;
    toolchain.release(memory, number);
    memory = toolchain.allocate(bytes + alignment, number);
  });
  return memory;
}

std::optional<runtime::Region> Connection::allocate(std::size_t bytes) {
  // Never empty, and whole words, since an atomic on a byte touches its word.
  const std::size_t rounded = std::max<std::size_t>((bytes + 3) / 4 * 4, 4);
  void* memory = try_to_allocate(rounded);
  if (memory == nullptr) {
    worker.wait(worker.last_added());  // Releases may be queued.
    memory = try_to_allocate(rounded);
  }
  if (memory == nullptr) return std::nullopt;
  return runtime::Region{memory, (reinterpret_cast<std::uint64_t>(memory) + alignment - 1) & -alignment,
                         bytes};
}

void Connection::release(runtime::Region region) noexcept {
  try {
    worker.add([this, region] { toolchain.release(region.handle, number); });
  } catch (const std::exception&) {
    // The device has failed or shut down, so nothing more can use its memory.
  }
}

void Connection::load(const std::string& kernel_name, const Source& source) {
  const std::string object = toolchain.compiler.build(kernel_name, source.text);
  std::atomic<Source::Entry>& entry = entry_of(source);
  worker.call([&] {
    entry = reinterpret_cast<Source::Entry>(Toolchain::load(kernel_name, object, source.entry_name));
  });
  // Clang withdraws each image in an exit handler of its own. An earlier handler may yet want the kernel.
  before_runtime_exits([this, &entry] {
    worker.drain();
    entry = nullptr;
  });
}

}  // namespace offhand::backends::openmp
