#include "graph/record.hpp"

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

Handle generate(Operation operation, DType dtype, runtime::Device& device, bool unplaced) {
  Layout layout = row_major(operation.domain);
  std::shared_ptr<Node> node = make_node(dtype, layout.size(), device);
  node->unplaced.store(unplaced, std::memory_order_relaxed);
  node->pending_cost.operations = 1;
  if (node->size > 0) node->producer = make_recycled<Operation>(std::move(operation));
  return Handle({std::move(node), std::move(layout)});
}

Inheritance::Inheritance(const Operation& operation) : pending_cost{.operations = operation.weight()} {
  for (const std::vector<View>* views : {&operation.inputs, &operation.indexed}) {
    for (const View& view : *views) {
      Node& node = *view.node;
      if (!node.open_views.empty()) check_open_views(operation.name, view, false);
      for (const std::shared_ptr<Taint>& taint : node.taints) add_taint(taints, taint);
      unplaced = unplaced && node.unplaced;
      paged = paged || node.memory == Memory::paged;
      if (node.written_by && node.written_by->has_unraised()) failed_writes.push_back(node.written_by);
      if (node.producer) pending_cost.operations += node.pending_cost.operations;
      pending_cost.inputs += node.producer ? node.pending_cost.inputs : 1;
      pending_cost.bytes += node.producer ? node.pending_cost.bytes : static_cast<std::int64_t>(node.bytes());
    }
  }
}

Handle add_result(std::shared_ptr<const Operation> producer, int result, DType dtype,
                  const Inheritance& inherited, runtime::Device& device) {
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
  node->taints = inherited.taints;
  if (node->size > 0) {
    if (inherited.paged && node->bytes() >= smallest_paged_result) node->memory = Memory::paged;
    node->result = result;
    node->pending_cost = inherited.pending_cost;
    for (const std::vector<View>* views : {&producer->inputs, &producer->indexed}) {
      for (const View& view : *views) add_pending_link(view.node->readers, node);
    }
    node->producer = std::move(producer);
  }
  return Handle({std::move(node), std::move(layout)});
}

}  // namespace offhand::graph
