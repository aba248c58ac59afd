#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/device/backend.hpp"
#include "runtime/memory/buffer.hpp"

namespace offhand::runtime {

class Allocator;
class StreamTracker;

/// A device of this process. It opens on first use and is never destroyed, so arrays may outlive `main`.
class Device {
 public:
  Device(const Provider& provider, int ordinal, std::string model);
  ~Device();

  /// "cpu", "cuda:0"
  const std::string& name() const { return name_; }
  const std::string& model() const { return model_; }
  const Provider& provider() const { return provider_; }
  int ordinal() const { return ordinal_; }

  /// Guards this device's graph and everything below. It is held across `fork`.
  std::recursive_mutex& mutex() { return mutex_; }

  /// These throw `DeviceError` in a forked child that cannot use the device.
  Backend& backend();
  Queue& queue();
  /// The same as `queue()`, which orders the work of all streams.
  StreamTracker& streams();
  Allocator& allocator();
  /// False before the device opens, and in such a child.
  bool is_open() const { return is_open_.load(std::memory_order_acquire); }

  /// Other code can reset a device. Its arrays are then lost, and new ones go to a fresh object of the same
  /// name: `current`. Users' handles always hold the `original`.
  bool was_reset() const;
  Device& current();
  Device& original() { return *original_; }

  /// From the pool, ready for work on `queue()`; its region has exactly `bytes`, which may be 0.
  /// Gives the pool's idle memory back and evicts pages before it throws `OutOfMemory`.
  Buffer allocate(std::size_t bytes);
  /// The bytes that the pool's limit still allows.
  std::size_t room();
  /// Compiles each distinct kernel once.
  std::shared_ptr<Executable> executable(const ir::Kernel& kernel);
  /// Before `executable` is asked for each of these: compiles them side by side, if the back end can.
  void compile_ahead(std::span<const ir::Kernel* const> kernels);

  /// Copies of those that `compile_unlocked` would have to compile.
  std::vector<ir::Kernel> uncompiled(std::span<const ir::Kernel* const> kernels);
  /// Hold the mutex. Other threads may take it meanwhile. What fails is left for `executable` to report.
  void compile_unlocked(std::span<const ir::Kernel> kernels);

  /// The steps of a `fork`. The forking thread holds `mutex()` before the first.
  void before_fork();
  void after_fork_in_parent();
  void after_fork_in_child();

 private:
  struct Opened;
  Opened& opened();

  const Provider& provider_;
  int ordinal_;
  std::string name_;
  std::string model_;
  std::recursive_mutex mutex_;
  std::unique_ptr<Opened> opened_;
  std::atomic<bool> is_open_ = false;
  bool lost_to_fork_ = false;
  Device* original_ = this;
  std::atomic<Device*> successor_ = nullptr;
};

}  // namespace offhand::runtime
