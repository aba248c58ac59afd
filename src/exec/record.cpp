#include <algorithm>

#include "exec/headroom.hpp"
#include "exec/internal.hpp"
#include "exec/nan_trap.hpp"
#include "support/recycler.hpp"

namespace offhand::exec {
namespace {

using graph::Handle;
using graph::Node;
using graph::Recipe;
using graph::View;

// A longer graph is cut, which bounds its memory, the size of its kernels and the depth of its destruction.
constexpr int most_operations = 512;
constexpr int most_inputs = 32;
/// Inputs smaller than this take about as much memory as the nodes that hold them.
constexpr std::int64_t bytes_worth_watching = 1 << 10;
/// From this size, what is computed from a paged array is paged too, so that it need not fit either.
constexpr std::size_t smallest_paged_result = 64 << 10;

std::shared_ptr<Node> make_node(DType dtype, std::int64_t size, runtime::Device& device) {
  auto node = make_recycled<Node>();
  node->dtype = dtype;
  node->size = size;
  node->device = &device;
  node->stored.store(size == 0, std::memory_order_relaxed);
  return node;
}

Shape result_shape(const Recipe& recipe) {
  if (recipe.kind == graph::Kind::tally) return {recipe.option};
  if (recipe.kind == graph::Kind::scan) return graph::scanned_shape(recipe);
  Shape shape = recipe.domain;
  for (std::size_t axis = 0; recipe.kind == graph::Kind::reduce && axis < shape.size(); ++axis) {
    if ((recipe.axes >> axis & 1) != 0) shape[axis] = 1;
  }
  return shape;
}

/// What the results of a recipe take from its operands.
struct Inheritance {
  graph::Backlog backlog;
  bool floating = true;
  bool paged = false;
  TicketPtr faults;
  graph::Taints taints;
};

Inheritance inherit(Session& session, const Recipe& recipe) {
  Inheritance all{{.operations = weight_of(recipe)}};
  for (const std::vector<View>* views : {&recipe.inputs, &recipe.tables}) {
    for (const View& view : *views) {
      Node& node = *view.node;
      if (!node.windows.empty()) check_open_views(recipe.name, view, false);
      for (const std::shared_ptr<graph::Taint>& taint : node.taints) graph::add_taint(all.taints, taint);
      all.floating = all.floating && node.floating;
      all.paged = all.paged || node.memory == Memory::paged;
      if (node.written_by && node.written_by->has_unraised())
        all.faults = session->faults.join(all.faults, node.written_by);
      if (node.recipe) all.backlog.operations += node.backlog.operations;
      all.backlog.inputs += node.recipe ? node.backlog.inputs : 1;
      all.backlog.bytes += node.recipe ? node.backlog.bytes : static_cast<std::int64_t>(node.bytes());
    }
  }
  return all;
}

Handle add_node(Session& session, std::shared_ptr<const Recipe> recipe, const Inheritance& inherited,
                DType dtype, int result) {
  graph::Layout layout = recipe->kind < graph::Kind::reduce ? graph::row_major(recipe->domain)
                                                            : graph::row_major(result_shape(*recipe));
  if (layout.size() > 0 && element_count(recipe->domain) == 0) {
    Recipe identity{graph::Kind::constant, recipe->name, layout.shape};
    identity.value = recipe->combiner.identities[result];
    Handle constant = generate(std::move(identity), dtype, session->device, inherited.floating);
    constant.view().node->taints = inherited.taints;
    return constant;
  }

  std::shared_ptr<Node> node = make_node(dtype, layout.size(), session->device);
  node->floating.store(inherited.floating, std::memory_order_relaxed);
  node->taints = inherited.taints;
  if (node->size > 0) {
    if (inherited.paged && node->bytes() >= smallest_paged_result) node->memory = Memory::paged;
    node->result = result;
    node->backlog = inherited.backlog;
    node->made_by = inherited.faults;
    for (const std::vector<View>* views : {&recipe->inputs, &recipe->tables}) {
      for (const View& view : *views) add_pending_link(view.node->readers, node);
    }
    node->recipe = std::move(recipe);
    if (node->backlog.bytes >= bytes_worth_watching) session->watch(node);
  }
  return Handle({std::move(node), std::move(layout)});
}

bool is_nearly_too_long(std::size_t operations, std::size_t inputs) {
  return operations > most_operations * 3 / 4 || inputs > most_inputs * 3 / 4;
}

void cut_if_long(Session& session, Node& node) {
  // The estimate counts shared work once for each reader, so it is checked before it is believed.
  if (!node.recipe || (node.backlog.operations <= most_operations && node.backlog.inputs <= most_inputs))
    return;
  node.backlog = session->measure(node);
  if (is_nearly_too_long(node.backlog.operations, node.backlog.inputs)) {
    session->store(node, true);
    session->release_if_grown();
  }
}

}  // namespace

std::unique_lock<std::recursive_mutex> try_lock_with_headroom(std::span<const Node* const> nodes,
                                                              std::size_t operations) {
  if (nodes.empty()) return {};
  runtime::Device& device = *nodes[0]->device;
  std::unique_lock lock(device.mutex(), std::try_to_lock);
  if (!lock || !device.evaluator) return {};
  std::size_t inputs = 0;
  for (const Node* node : nodes) {
    if (node->device != &device || node->sharers > 0) return {};
    operations += node->recipe ? node->backlog.operations : 0;
    inputs += node->recipe ? node->backlog.inputs : 1;
  }
  if (is_nearly_too_long(operations, inputs)) return {};
  return lock;
}

Handle generate(Recipe recipe, DType dtype, runtime::Device& device, bool floating) {
  graph::Layout layout = graph::row_major(recipe.domain);
  std::shared_ptr<Node> node = make_node(dtype, layout.size(), device);
  node->floating.store(floating, std::memory_order_relaxed);
  node->backlog.operations = 1;
  if (node->size > 0) node->recipe = make_recycled<Recipe>(std::move(recipe));
  return Handle({std::move(node), std::move(layout)});
}

Handle allocate(DType dtype, const Shape& shape, runtime::Device& device, Memory memory,
                const Purpose& purpose) {
  std::shared_ptr<Node> node = make_node(dtype, element_count(shape), device);
  node->memory = memory;
  node->buffer = Session(device)->allocate(*node, purpose);
  node->stored = true;
  return Handle({std::move(node), graph::row_major(shape)});
}

Handle allocate(DType dtype, const Shape& shape, runtime::Device& device, Memory memory) {
  return allocate(dtype, shape, device, memory, {"empty"});
}

std::vector<Handle> add_nodes(Session& session, Recipe recipe, std::span<const DType> dtypes) {
  const Inheritance inherited = inherit(session, recipe);
  const auto shared = make_recycled<Recipe>(std::move(recipe));
  std::vector<Handle> results;
  for (const DType dtype : dtypes) {
    results.push_back(add_node(session, shared, inherited, dtype, static_cast<int>(results.size())));
    if (dtypes.size() > 1) shared->results.push_back({results.back().view().node, dtype});
  }
  return results;
}

Recipe copy_recipe(const char* name, View view) {
  Recipe recipe{graph::Kind::elementwise, name, view.layout.shape};
  recipe.inputs.push_back(std::move(view));
  return recipe;
}

Handle packed_copy(Session& session, const View& view) {
  Handle copy = std::move(add_nodes(session, copy_recipe("copy", view), std::array{view.node->dtype})[0]);
  copy.view().node->memory = Memory::device;
  session->store(*copy.view().node);
  return copy;
}

Handle record(Recipe recipe, DType dtype) {
  if (recipe.function) return std::move(record(std::move(recipe), std::array{dtype})[0]);
  return record(make_recycled<Recipe>(std::move(recipe)), dtype);
}

Handle record(std::shared_ptr<Recipe> recipe, DType dtype) {
  if (SharedOperands(*recipe).any() || traps_nan())
    return std::move(record(std::move(*recipe), std::array{dtype})[0]);
  Session session(settle_device(*recipe));
  const Inheritance inherited = inherit(session, *recipe);
  Handle result = add_node(session, std::move(recipe), inherited, dtype, 0);
  cut_if_long(session, *result.view().node);
  return result;
}

std::vector<Handle> record(Recipe recipe, std::span<const DType> dtypes) {
  if (dtypes.empty()) {
    write(std::move(recipe), {});
    return {};
  }
  if (traps_nan()) return record_and_trap(recipe, dtypes);
  const SharedOperands shared(recipe);
  Session session(settle_device(recipe));
  shared.prepare(session, recipe);
  const bool has_effects = recipe.function && recipe.function->has_effects();
  if (recipe.function) report_at_exit(session->device);
  if (has_effects) {
    graph::observe_write(recipe, {});
    prepare_effects(session, recipe);
  }
  start_leading_parts(session, recipe);
  std::vector<Handle> results = add_nodes(session, std::move(recipe), dtypes);
  Node& first = *results[0].view().node;
  if (has_effects || shared.any()) {
    session->store(first);
    shared.finish(session);
  } else {
    cut_if_long(session, first);
    for (const Handle& result : results) result.view().node->backlog = first.backlog;
  }
  return results;
}

}  // namespace offhand::exec
