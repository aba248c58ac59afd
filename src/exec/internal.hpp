// What the files of this folder share.
#pragma once

#include "exec/evaluator.hpp"
#include "exec/exec.hpp"

namespace offhand::exec {

/// The device that an operation runs on: `required` if given, else that of its operands. Unplaced operands
/// are replaced by copies there. Call it with no device locked.
runtime::Device& settle_device(graph::Operation& recorded, runtime::Device* required = nullptr);

/// Throws inside the step of a loop, and for an array that has outlived the step that made it.
void expect_value(const graph::Node& node, const char* operation);

/// Waits for the work that conflicts with the host's use of a stored view.
void wait_for_host(DeviceLock& lock, const graph::View& view, bool writes);

graph::Handle allocate(DType dtype, const Shape& shape, runtime::Device& device, Memory memory,
                       const Purpose& purpose);
/// Records an operation whose operands are on the lock's device.
std::vector<graph::Handle> add_nodes(DeviceLock& lock, graph::Operation recorded,
                                     std::span<const DType> dtypes);
graph::Handle add_node(DeviceLock& lock, std::shared_ptr<graph::Operation> recorded, DType dtype);
/// A row-major copy in device memory, already started.
graph::Handle packed_copy(DeviceLock& lock, const graph::View& view);

/// Before a write that makes no new version: stores every pending value that reads the node and can still be
/// asked for.
void store_readers(DeviceLock& lock, graph::Node& node);
/// Readies the tables that a function stores to, so that everything else sees their old data.
void prepare_effects(DeviceLock& lock, graph::Operation& recorded);

/// After that: if its function is long, starts all but the last part of it, and leaves that in the operation.
void start_leading_parts(DeviceLock& lock, graph::Operation& recorded);

/// The lent and borrowed storages that an operation touches. Make it before the lock, so that no
/// foreign deleter runs under the device's lock.
class SharedOperands {
 public:
  explicit SharedOperands(const graph::Operation& recorded, std::span<const graph::View> targets = {});

  bool any() const { return !nodes_.empty(); }
  /// Follows the other library's work, and copies what would be overwritten under another name.
  void prepare(DeviceLock& lock, graph::Operation& recorded, std::span<const graph::View> targets = {}) const;
  /// Waits, once the operation has started.
  void finish(DeviceLock& lock) const;

 private:
  std::vector<std::shared_ptr<graph::Node>> nodes_;
};

/// From now on, what kernels printed and faults that nothing raised are reported at exit.
void report_at_exit(runtime::Device& device);

/// From now on, a `fork` and the exit start the pending writes that can fault.
void start_faulting_writes_at_end();

/// For a recorded step, whose values all live on: throws if this one was dropped unused, and looks meant for
/// `origin`.
void refuse_lost_write(const graph::Node& value, const graph::Node& origin);

}  // namespace offhand::exec
