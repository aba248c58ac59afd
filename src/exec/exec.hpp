// What the front ends ask of the evaluator. Shapes and types have been checked; devices and open host views
// are checked here. Every function takes the device's lock, and the caller keeps a handle on what it passes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/record.hpp"

namespace offhand::exec {

graph::Handle allocate(DType dtype, const Shape& shape, runtime::Device& device,
                       Memory memory = Memory::device);
/// Copies row-major host data now.
graph::Handle upload(const void* data, DType dtype, const Shape& shape, runtime::Device& device,
                     Memory memory = Memory::device);

/// Records an operation with at least one input. Each result is a distinct row-major array.
graph::Handle record(graph::Operation recorded, DType dtype);
/// The same for one with no function, built where it will stay: an operation is slow to move.
graph::Handle record(std::shared_ptr<graph::Operation> recorded, DType dtype);
/// For any number of results. A function with effects starts at once.
std::vector<graph::Handle> record(graph::Operation recorded, std::span<const DType> dtypes);

/// Records an `Elementwise` or `Map` operation whose results go to `targets`, which have the domain's shape
/// and the results' types, and repeat no element. Inputs and loads see the targets' old data. An input whose
/// last handle is in `temporaries` is never stored on its own. It starts at once if it has effects, or
/// touches memory that is shared or paged.
void write(graph::Operation recorded, std::span<const graph::View> targets,
           std::vector<std::shared_ptr<const void>> temporaries = {});

/// An array with no value yet, all of which `fill` must be given before anything reads it.
graph::Handle declare(DType dtype, const Shape& shape, runtime::Device& device);
/// As `write`, but the array stays a value like any other: it is computed only if it is read, and it fails
/// for good.
void fill(graph::Operation recorded, const graph::View& part);

/// Starts the pending writes of every device. Those that fail stay pending, for a read or `synchronize` to
/// report.
void start_writes() noexcept;

/// Starts the work that stores these, which may be on several devices.
void evaluate(std::span<const graph::View> views);
/// Starts the pending writes, waits for every device, prints what kernels printed, and throws the first fault
/// not yet raised.
void synchronize();
/// Shows the printed lines, and the faults that nothing raised.
void report_leftovers();
/// The kernels that `evaluate` would launch.
std::string describe(std::span<const graph::View> views);

/// What OFFHAND_BLAS says.
bool allows_blas();
/// Whether a library, opened now if need be, runs the routine on this type there.
bool has_library(runtime::Device& device, const runtime::Routine& routine, DType dtype);

/// Waits, raises the view's faults, and copies its elements in row-major order.
void download(const graph::View& view, void* to);
/// A distinct copy on another device.
graph::Handle transfer(const graph::View& view, runtime::Device& device, Memory memory = Memory::device);

/// Another library's memory, whose lowest element is at `address`.
graph::Handle borrow(std::uint64_t address, DType dtype, graph::Layout layout, runtime::Device& device,
                     std::shared_ptr<void> owner);

/// While it lives, another library may read and write the view's memory.
class ExportGuard {
 public:
  ExportGuard(graph::View view, bool other_streams);
  ExportGuard(const ExportGuard&) = delete;
  ExportGuard& operator=(const ExportGuard&) = delete;
  ~ExportGuard();

  /// The view's first element, as the device sees it.
  void* data() const;

 private:
  graph::Handle handle_;
  bool other_streams_;
};

/// A view's elements in host memory, in row-major order. While it is open, work that conflicts is refused.
class HostAccess {
 public:
  HostAccess(graph::View view, bool writes);
  /// For a read within one call of the library. Another thread's write waits for it.
  explicit HostAccess(graph::View view);
  HostAccess(const HostAccess&) = delete;
  HostAccess& operator=(const HostAccess&) = delete;
  /// Sends back what was written.
  ~HostAccess();

  void* data() const { return data_; }

 private:
  void open();

  graph::Handle handle_;
  bool writes_;
  std::optional<graph::Handle> packed_;  ///< on the device, if the view is strided
  std::unique_ptr<std::byte[]> copy_;
  void* data_ = nullptr;
  std::shared_ptr<std::atomic<bool>> ended_;
};

void check_same_device(const char* operation, const runtime::Device& first, const runtime::Device& second);
/// Whether the views have an element in common, even as two borrowings of the same memory.
bool share_memory(const graph::View& left, const graph::View& right);

/// A view's elements on their device, in row-major order, for other code to work on there. While it is open,
/// work that conflicts is refused.
class DeviceAccess {
 public:
  /// Ordering it with the other code's stream can be left to an access that opens later and closes sooner.
  DeviceAccess(graph::View view, bool writes, bool orders = true);
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
  ~DeviceAccess();

  std::uint64_t address() const { return address_; }
  /// As `Queue::lead` gives it. If it is 0, the device was waited for.
  std::uintptr_t stream() const { return stream_; }

 private:
  graph::Handle handle_;
  bool writes_;
  bool orders_;
  std::optional<graph::Handle> packed_;  ///< if the view is strided
  std::uint64_t address_ = 0;
  std::uintptr_t stream_ = 0;
};

}  // namespace offhand::exec
