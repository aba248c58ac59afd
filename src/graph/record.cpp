#include "graph/record.hpp"

#include <algorithm>
#include "support/recycler.hpp"

namespace offhand::graph {

std::shared_ptr<Node> make_node(DType dtype, std::int64_t size, runtime::Device& device) {
  auto node = make_recycled<Node>();
  node->dtype = dtype;
  node->size = size;
  node->device = &device;
  node->stored.store(size == 0, std::memory_order_relaxed);
  return node;
}

Handle declare(DType dtype, const Shape& shape, runtime::Device& device) {
  return Handle(make_node(dtype, element_count(shape), device), row_major(shape));
}

Handle generate(Operation&& operation, DType dtype, runtime::Device& device, bool unplaced) {
  Layout layout = row_major(operation.domain);
  std::shared_ptr<Node> node = make_node(dtype, layout.size(), device);
  node->unplaced.store(unplaced, std::memory_order_relaxed);

  if (node->size > 0) node->producer = make_recycled<Operation>(std::move(operation));
  return {std::move(node), std::move(layout)};
}

PendingCost pending_cost_of(const Operation& operation, std::uint64_t serial) {
  const int weight = operation.weight();
  PendingCost cost{.operations = weight, .since = serial - weight, .can_fault = operation.can_fault()};
  operation.for_each_operand([&](const View& view) {
    const Node& node = *view.node;
    cost.is_paged = cost.is_paged || node.memory == Memory::paged;
    cost.can_fault = cost.can_fault || node.made_by || node.written_by;
    if (!node.producer) cost.largest_input = std::max<std::int64_t>(cost.largest_input, node.bytes());
    if (!node.producer || node.serial == 0) return;
    const PendingCost& behind = node.pending_cost;
    cost.operations += behind.operations;
    cost.allowance = std::max(cost.allowance, behind.allowance);
    cost.since = std::min(cost.since, behind.since);
    cost.largest_input = std::max(cost.largest_input, behind.largest_input);
    cost.largest_temporary = std::max(cost.largest_temporary, behind.largest_temporary);
    cost.can_fault = cost.can_fault || behind.can_fault;
    cost.is_paged = cost.is_paged || behind.is_paged;
    // The sum counts shared work once for each reader, but no more can be pending than has been recorded.
    cost.operations = static_cast<int>(std::min<std::uint64_t>(cost.operations, serial - cost.since));
  });
  return cost;
}

Inheritance::Inheritance(const Operation& operation, std::uint64_t& clock)
    : serial(clock += operation.weight()), pending_cost(pending_cost_of(operation, serial)) {
  operation.for_each_operand([&](const View& view) {
    Node& node = *view.node;
    if (node.is_placeholder) refuse_placeholder(operation.name);
    if (!node.open_views.empty()) check_open_views(operation.name, view, false);
    for (const std::shared_ptr<Taint>& taint : node.taints) add_taint(taints, taint);
    unplaced = unplaced && node.unplaced;
    paged = paged || node.memory == Memory::paged;
    if (node.written_by && node.written_by->has_unraised()) failed_writes.push_back(node.written_by);
  });
}

Handle add_result(std::shared_ptr<Operation> producer, int result, DType dtype, const Inheritance& inherited,
                  runtime::Device& device) {
  // From this size, what is computed from a paged array is paged too, so that it need not fit either.
  constexpr std::size_t smallest_paged_result = 64 << 10;

  Layout layout = is_pointwise(producer->kind()) ? row_major(producer->domain)
                                                 : row_major(producer->result_shape(result));
  if (layout.size() > 0 && element_count(producer->domain) == 0) {
    const Combiner* combiner = producer->combiner();
    const Constant identity{combiner != nullptr ? combiner->identities[result] : Scalar{dtype}};
    Handle constant = generate({.name = producer->name, .domain = layout.shape, .attributes = identity},
                               dtype, device, inherited.unplaced);
    constant.view().node->taints = inherited.taints;
    return constant;
  }

  std::shared_ptr<Node> node = make_node(dtype, layout.size(), device);
  node->unplaced.store(inherited.unplaced, std::memory_order_relaxed);
  if (!inherited.taints.empty()) node->taints = inherited.taints;
  if (node->size > 0) {
    if (inherited.paged && node->bytes() >= smallest_paged_result) node->memory = Memory::paged;
    node->result = result;
    node->serial = inherited.serial;
    node->pending_cost = inherited.pending_cost;
    if (runs_alone(producer->kind())) {
      std::int64_t& largest = node->pending_cost.largest_temporary;
      largest = std::max<std::int64_t>(largest, node->bytes());
    }
    producer->for_each_operand([&](const View& view) { add_pending_link(view.node->readers, node); });
    node->producer = std::move(producer);
  }
  return {std::move(node), std::move(layout)};
}

}  // namespace offhand::graph
