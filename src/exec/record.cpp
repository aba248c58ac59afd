// Records operations, and starts those that cannot stay pending.
#include <algorithm>

#include "exec/faults/nan_trap.hpp"
#include "exec/headroom.hpp"
#include "exec/internal.hpp"
#include "support/recycler.hpp"

namespace offhand::exec {
namespace {

using graph::Handle;
using graph::Node;
using graph::Operation;
using graph::View;

// A longer graph is cut, which bounds its memory, the size of its kernels and the depth of its destruction.
constexpr int most_operations = 512;
constexpr int most_inputs = 32;
/// Inputs smaller than this take about as much memory as the nodes that hold them.
constexpr std::int64_t bytes_worth_watching = 1 << 10;

Handle add_node(DeviceLock& lock, std::shared_ptr<const Operation> producer,
                const graph::Inheritance& inherited, DType dtype, int result) {
  const Operation* const recorded = producer.get();
  Handle handle = graph::add_result(std::move(producer), result, dtype, inherited, lock->device);
  const std::shared_ptr<Node>& node = handle.view().node;
  if (node->producer.get() != recorded) return handle;
  for (const FaultTokenPtr& token : inherited.failed_writes)
    node->made_by = lock->faults.join(node->made_by, token);
  if (node->pending_cost.bytes >= bytes_worth_watching) lock->watch(node);
  return handle;
}

bool is_nearly_too_long(std::size_t operations, std::size_t inputs) {
  return operations > most_operations * 3 / 4 || inputs > most_inputs * 3 / 4;
}

void cut_if_long(DeviceLock& lock, Node& node) {
  // The estimate counts shared work once for each reader, so it is checked before it is believed.
  if (!node.producer ||
      (node.pending_cost.operations <= most_operations && node.pending_cost.inputs <= most_inputs))
    return;
  node.pending_cost = lock->measure(node);
  if (is_nearly_too_long(node.pending_cost.operations, node.pending_cost.inputs)) {
    lock->store(node, true);
    lock->release_if_grown();
  }
}

}  // namespace

std::unique_lock<std::recursive_mutex> try_lock_with_headroom(std::span<const Node* const> nodes,
                                                              std::size_t operations) {
  if (nodes.empty()) return {};
  runtime::Device& device = *nodes[0]->device;
  std::unique_lock lock(device.mutex(), std::try_to_lock);
  if (!lock || Evaluator::find(device) == nullptr) return {};
  std::size_t inputs = 0;
  for (const Node* node : nodes) {
    if (node->device != &device || node->sharers > 0) return {};
    operations += node->producer ? node->pending_cost.operations : 0;
    inputs += node->producer ? node->pending_cost.inputs : 1;
  }
  if (is_nearly_too_long(operations, inputs)) return {};
  return lock;
}

Handle allocate(DType dtype, const Shape& shape, runtime::Device& device, Memory memory,
                const Purpose& purpose) {
  std::shared_ptr<Node> node = graph::make_node(dtype, element_count(shape), device);
  node->memory = memory;
  node->buffer = DeviceLock(device)->allocate(*node, purpose);
  node->stored = true;
  return Handle({std::move(node), graph::row_major(shape)});
}

Handle allocate(DType dtype, const Shape& shape, runtime::Device& device, Memory memory) {
  return allocate(dtype, shape, device, memory, {"empty"});
}

std::vector<Handle> add_nodes(DeviceLock& lock, Operation operation, std::span<const DType> dtypes) {
  const graph::Inheritance inherited(operation);
  const auto shared = make_recycled<Operation>(std::move(operation));
  std::vector<Handle> results;
  for (const DType dtype : dtypes) {
    results.push_back(add_node(lock, shared, inherited, dtype, static_cast<int>(results.size())));
    if (dtypes.size() > 1) shared->results.push_back({results.back().view().node, dtype});
  }
  return results;
}

Handle packed_copy(DeviceLock& lock, const View& view) {
  Handle copy = std::move(add_nodes(lock, copy_operation("copy", view), std::array{view.node->dtype})[0]);
  copy.view().node->memory = Memory::device;
  lock->store(*copy.view().node);
  return copy;
}

bool can_fuse_into_write(const View& view) {
  const DeviceLock lock(*view.node->device);
  const Operation* producer = view.node->producer.get();
  return producer != nullptr && producer->kind() != graph::Kind::reduce && producer->results.size() <= 1;
}

Handle record(Operation operation, DType dtype) {
  if (operation.function()) return std::move(record(std::move(operation), std::array{dtype})[0]);
  return record(make_recycled<Operation>(std::move(operation)), dtype);
}

Handle record(std::shared_ptr<Operation> operation, DType dtype) {
  if (SharedOperands(*operation).any() || traps_nan())
    return std::move(record(std::move(*operation), std::array{dtype})[0]);
  DeviceLock lock(settle_device(*operation));
  const graph::Inheritance inherited(*operation);
  Handle result = add_node(lock, std::move(operation), inherited, dtype, 0);
  cut_if_long(lock, *result.view().node);
  return result;
}

std::vector<Handle> record(Operation operation, std::span<const DType> dtypes) {
  if (dtypes.empty()) {
    write(std::move(operation), {});
    return {};
  }
  if (traps_nan()) return record_and_trap(operation, dtypes);
  const SharedOperands shared(operation);
  DeviceLock lock(settle_device(operation));
  shared.prepare(lock, operation);
  const bool has_effects = operation.function() && operation.function()->has_effects();
  if (operation.function()) report_at_exit(lock->device);
  if (has_effects) {
    graph::observe_write(operation, {});
    prepare_effects(lock, operation);
  }
  start_leading_parts(lock, operation);
  std::vector<Handle> results = add_nodes(lock, std::move(operation), dtypes);
  Node& first = *results[0].view().node;
  if (has_effects || shared.any()) {
    lock->store(first);
    shared.finish(lock);
  } else {
    cut_if_long(lock, first);
    for (const Handle& result : results) result.view().node->pending_cost = first.pending_cost;
  }
  return results;
}

}  // namespace offhand::exec
