// Records operations, and starts those that cannot stay pending.
#include <algorithm>

#include "exec/faults/nan_trap.hpp"
#include "exec/headroom.hpp"
#include "exec/interceptor.hpp"
#include "exec/internal.hpp"
#include "exec/replay/tape.hpp"
#include "support/recycler.hpp"

namespace offhand::exec {
namespace {

using graph::Handle;
using graph::Node;
using graph::Operation;
using graph::View;

/// Inputs smaller than this take about as much memory as the nodes that hold them.
constexpr std::int64_t bytes_worth_watching = 1 << 10;

/// Leaves room for any one call but a long composite, and is past what `Evaluator::cut` takes for long.
constexpr int near(int limit) { return limit / 8 * 7; }

Handle add_node(DeviceLock& lock, std::shared_ptr<Operation> producer, const graph::Inheritance& inherited,
                DType dtype, int result) {
  const Operation* const recorded = producer.get();
  Handle handle = graph::add_result(std::move(producer), result, dtype, inherited, lock->device);
  const std::shared_ptr<Node>& node = handle.view().node;
  if (node->producer.get() != recorded) return handle;
  for (const FaultTokenPtr& token : inherited.failed_writes)
    node->made_by = lock->faults.join(node->made_by, token);
  if (node->pending_cost.largest_input >= bytes_worth_watching) lock->watch(node);
  if (recorded->line != nullptr) graph::add_pending_link(lock->profiled, node);
  return handle;
}

std::vector<Handle> annotated_results(const Operation& annotation, std::span<const DType> dtypes) {
  std::vector<Handle> results;
  for (const DType dtype : dtypes)
    results.push_back(
        record(graph::copy_operation(annotation.name, annotation.indexed[results.size()]), dtype));
  return results;
}

/// Copy propagation. A routine needs its operands stored, and the source of a pending copy will do.
void read_through_copies(Operation& routine) {
  for (View& operand : routine.indexed) {
    while (const Operation* copy = operand.node->producer.get()) {
      if (!copy->is_elementwise(Op::positive) && !copy->is_elementwise(Op::stop_gradient)) break;
      const View source = copy->inputs[0];
      const Node& node = *source.node;
      if (!graph::is_row_major(source.layout) || node.memory != operand.node->memory || node.sharers > 0 ||
          !node.open_views.empty() || node.made_by != operand.node->made_by || node.written_by ||
          node.superseded || !operand.node->taints.empty())
        break;
      operand.layout.offset += source.layout.offset;
      operand.node = source.node;
    }
  }
}

}  // namespace

std::unique_lock<std::recursive_mutex> try_lock_with_headroom(std::span<const Node* const> nodes,
                                                              std::size_t operations) {
  if (nodes.empty() || traps_nan() || Interceptor::any_exists()) return {};
  runtime::Device& device = *nodes[0]->device;
  std::unique_lock lock(device.mutex(), std::try_to_lock);
  if (!lock || Evaluator::find(device) == nullptr) return {};

  for (const Node* node : nodes) {
    if (node->device != &device || node->sharers > 0) return {};
    operations += node->producer ? node->pending_cost.operations : 0;
  }
  if (operations > most_operations) return {};
  return lock;
}

bool is_near_limit(Node& node) {
  const std::unique_lock lock(node.device->mutex(), std::try_to_lock);
  if (!lock || !node.producer) return false;
  const int threshold = near(std::max(most_operations, node.pending_cost.allowance));
  return node.pending_cost.operations > threshold &&
         DeviceLock(*node.device)->count_pending(node) > threshold;
}

void cut_early(Node& node) {
  DeviceLock lock(*node.device);
  lock->expect_early_cuts();
  lock->cut(&node);
}

Handle allocate(DType dtype, const Shape& shape, runtime::Device& device, Memory memory,
                const Purpose& purpose) {
  if (memory != Memory::device) TapeRecorder::refuse(purpose.operation);
  std::shared_ptr<Node> node = graph::make_node(dtype, element_count(shape), device);
  node->memory = memory;
  node->buffer = DeviceLock(device)->allocate(*node, purpose);
  node->stored = true;
  return Handle(std::move(node), graph::row_major(shape));
}

Handle allocate(DType dtype, const Shape& shape, runtime::Device& device, Memory memory) {
  if (TapeRecorder* tape = TapeRecorder::current(); tape != nullptr && memory == Memory::device)
    return tape->add_declared(dtype, shape, device, true);
  return allocate(dtype, shape, device, memory, {"empty"});
}

std::vector<Handle> add_nodes(DeviceLock& lock, Operation operation, std::span<const DType> dtypes) {
  const graph::Inheritance inherited(operation, lock->clock);
  const auto shared = make_recycled<Operation>(std::move(operation));
  std::vector<Handle> results;
  for (const DType dtype : dtypes) {
    results.push_back(add_node(lock, shared, inherited, dtype, static_cast<int>(results.size())));
    if (dtypes.size() > 1) shared->results.push_back({results.back().view().node, dtype});
  }
  return results;
}

Handle add_node(DeviceLock& lock, std::shared_ptr<Operation> operation, DType dtype) {
  const graph::Inheritance inherited(*operation, lock->clock);
  return add_node(lock, std::move(operation), inherited, dtype, 0);
}

Handle packed_copy(DeviceLock& lock, const View& view) {
  Handle copy = std::move(add_nodes(lock, copy_operation("copy", view), std::array{view.node->dtype})[0]);
  copy.view().node->memory = Memory::device;
  lock->store(*copy.view().node);
  return copy;
}

Handle declare(DType dtype, const Shape& shape, runtime::Device& device) {
  TapeRecorder* tape = TapeRecorder::current();
  return tape != nullptr ? tape->add_declared(dtype, shape, device, false)
                         : graph::declare(dtype, shape, device);
}

Handle record(Operation operation, DType dtype) {
  if (operation.function() || operation.kind() == graph::Kind::external)
    return std::move(record(std::move(operation), std::array{dtype})[0]);
  return record(make_recycled<Operation>(std::move(operation)), dtype);
}

Handle record(std::shared_ptr<Operation> operation, DType dtype) {
  if (Interceptor::any_exists() || TapeRecorder::current() != nullptr || SharedOperands(*operation).any() ||
      traps_nan())
    return std::move(record(std::move(*operation), std::array{dtype})[0]);
  DeviceLock lock(settle_device(*operation));
  Handle result = add_node(lock, std::move(operation), dtype);
  lock->cut_if_long(*result.view().node);
  return result;
}

std::vector<Handle> record(Operation operation, std::span<const DType> dtypes) {
  if (dtypes.empty()) {
    write(std::move(operation), {});
    return {};
  }
  if (Interceptor* layer = Interceptor::of(operation)) return layer->record(std::move(operation), dtypes);
  if (TapeRecorder* tape = TapeRecorder::current()) return tape->compute(std::move(operation), dtypes);
  const bool is_external = operation.kind() == graph::Kind::external;
  if (is_external && operation.as<graph::External>().derivative) return annotated_results(operation, dtypes);
  if (traps_nan()) return record_and_trap(operation, dtypes);
  const SharedOperands shared(operation);
  DeviceLock lock(settle_device(operation));
  shared.prepare(lock, operation);
  if (is_external) read_through_copies(operation);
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
    lock->cut_if_long(first);
    for (const Handle& result : results) result.view().node->pending_cost = first.pending_cost;
  }
  return results;
}

}  // namespace offhand::exec
