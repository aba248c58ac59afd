// Writes in place, ordered so that everything recorded earlier sees the old data.
#include <algorithm>

#include "exec/internal.hpp"
#include "exec/nan_trap.hpp"
#include "runtime/pages.hpp"

namespace offhand::exec {
namespace {

using graph::Handle;
using graph::Node;
using graph::Recipe;
using graph::View;

bool covers_node(const View& view) { return view.layout.size() == view.node->size; }

bool reads_directly(const Recipe& recipe, const Node& node) {
  const auto is_node = [&](const View& view) { return view.node.get() == &node; };
  return std::ranges::any_of(recipe.inputs, is_node) || std::ranges::any_of(recipe.tables, is_node);
}

bool is_spent(const std::weak_ptr<Node>& link) {
  const std::shared_ptr<Node> reader = link.lock();
  return !reader || !reader->recipe;
}

/// Whether none of the target's present value matters to the write. Its other readers have been stored.
bool is_replaced(const Recipe& recipe, const View& target) {
  const Node& node = *target.node;
  return covers_node(target) && !reads_directly(recipe, node) && std::ranges::all_of(node.readers, is_spent);
}

/// Whether the result's storage can take the place of the node's, and be the same kind of memory.
bool can_adopt(const Node& node, const Node& result) {
  return node.sharers == 0 && node.memory == result.memory &&
         (!result.pages || node.pages->is_eager() || !result.pages->is_eager());
}

/// Runs the recipe into temporaries, and then puts those in place.
void write_through_temporaries(Session& session, Recipe recipe, std::span<const View> targets) {
  const char* name = recipe.name;
  std::vector<DType> dtypes;
  for (const View& target : targets) dtypes.push_back(target.node->dtype);
  const std::vector<Handle> results = add_nodes(session, std::move(recipe), dtypes);
  session->store(*results[0].view().node);

  for (std::size_t at = 0; at < targets.size(); ++at) {
    Node& node = *targets[at].node;
    Node& result = *results[at].view().node;
    if (can_adopt(node, result) && covers_node(targets[at]) && graph::is_row_major(targets[at].layout)) {
      node.buffer = std::move(result.buffer);
      node.pages = std::move(result.pages);
      node.written_by = session->faults.join(node.written_by, session->faults.renew(result.made_by));
    } else if (!session->try_write(copy_recipe(name, results[at].view()), targets.subspan(at, 1))) {
      internal_error("a temporary overlaps its target");
    }
  }
}

/// Writes to a pending target whose own value is never computed, unless the write fails.
void write_over_pending(Session& session, const Recipe& recipe, const View& target) {
  Node& node = *target.node;
  Node room{.dtype = node.dtype, .size = node.size, .device = node.device, .memory = node.memory};
  runtime::Buffer buffer = session->allocate(room, {node.recipe->name});
  // Making room may have stored it after all.
  std::shared_ptr<const Recipe> old = std::move(node.recipe);
  if (old) {
    node.buffer = std::move(buffer);
    node.host = room.host;
    node.pages = std::move(room.pages);
  }
  try {
    if (!session->try_write(recipe, {&target, 1})) internal_error("a write overlaps what it does not read");
  } catch (...) {
    if (!old) throw;
    node.buffer = {};
    node.pages.reset();
    node.recipe = std::move(old);
    for (const std::vector<View>* views : {&node.recipe->inputs, &node.recipe->tables}) {
      for (const View& view : *views) add_pending_link(view.node->readers, target.node);
    }
    throw;
  }
  node.stored = true;
}

}  // namespace

void store_readers(Session& session, Node& node) {
  node.step.store(0, std::memory_order_relaxed);
  node.writes.store(node.writes.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  // Readers with no handle matter only to those beyond them, and vanish when those are stored.
  const std::uint64_t visit = graph::fresh_visit();
  std::vector<std::shared_ptr<Node>> reached;
  std::vector<Node*> live;
  const auto reach_from = [&](const Node& source) {
    for (const std::weak_ptr<Node>& link : source.readers) {
      std::shared_ptr<Node> reader = link.lock();
      if (reader && reader->recipe && std::exchange(reader->visit, visit) != visit)
        reached.push_back(std::move(reader));
    }
  };
  std::erase_if(node.readers, is_spent);
  reach_from(node);
  for (std::size_t at = 0; at < reached.size(); ++at) {
    if (reached[at]->handles > 0) {
      live.push_back(reached[at].get());
    } else {
      reach_from(*reached[at]);
    }
  }
  if (!live.empty()) session->store(live);
}

void prepare_effects(Session& session, Recipe& recipe) {
  for (int which = 0; which < std::ssize(recipe.tables); ++which) {
    if (!recipe.function->writes_table(which)) continue;
    const View& table = recipe.tables[which];
    check_open_views(recipe.name, table, true);
    session->store(*table.node);
    store_readers(session, *table.node);
    table.node->floating = false;
    for (View& input : recipe.inputs) {
      if (input.node == table.node && graph::overlap(input.layout, table.layout))
        input = packed_copy(session, input).view();
    }
  }
}

void write(Recipe recipe, std::vector<View> targets, std::vector<std::shared_ptr<const void>> temporaries) {
  for (const View& target : targets) {
    check_same_device(recipe.name, *targets[0].node->device, *target.node->device);
  }
  if (traps_nan()) trap_write(recipe, targets);
  const SharedOperands shared(recipe, targets);
  Session session(settle_device(recipe, targets.empty() ? nullptr : targets[0].node->device));
  for (const std::vector<View>* views : {&recipe.inputs, &recipe.tables}) {
    for (const View& view : *views) check_open_views(recipe.name, view, false);
  }
  for (const View& target : targets) check_open_views(recipe.name, target, true);
  graph::observe_write(recipe, targets);
  if (element_count(recipe.domain) == 0) return;

  shared.prepare(session, recipe, targets);
  if (recipe.function) {
    report_at_exit(session->device);
    prepare_effects(session, recipe);
    start_leading_parts(session, recipe);
  }
  // The caller may have given up its only handle on a target.
  std::vector<Handle> held(targets.begin(), targets.end());
  temporaries.clear();
  for (const View& target : targets) store_readers(session, *target.node);

  Node* const replaced =
      targets.size() == 1 && is_replaced(recipe, targets[0]) ? targets[0].node.get() : nullptr;
  if (replaced != nullptr && replaced->missed_write) session->faults.forget_missed_writes(*replaced);
  if (replaced != nullptr && replaced->recipe && replaced->recipe->results.empty()) {
    write_over_pending(session, recipe, targets[0]);
  } else {
    for (const View& target : targets) session->store(*target.node);
    if (!session->try_write(recipe, targets)) write_through_temporaries(session, std::move(recipe), targets);
  }
  for (const View& target : targets) target.node->floating = false;
  // A failed array stays failed for as long as any of its values come from the failure.
  if (replaced != nullptr) replaced->made_by.reset();
  session->release_if_grown();
  shared.finish(session);
}

}  // namespace offhand::exec
