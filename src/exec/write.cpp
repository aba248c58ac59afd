// Writes in place, ordered so that everything recorded earlier sees the old data.
#include <algorithm>

#include "exec/faults/nan_trap.hpp"
#include "exec/internal.hpp"
#include "runtime/memory/pages.hpp"

namespace offhand::exec {
namespace {

using graph::Handle;
using graph::Node;
using graph::Operation;
using graph::View;

bool covers_node(const View& view) { return view.layout.size() == view.node->size; }

bool reads_directly(const Operation& operation, const Node& node) {
  const auto is_node = [&](const View& view) { return view.node.get() == &node; };
  return std::ranges::any_of(operation.inputs, is_node) || std::ranges::any_of(operation.indexed, is_node);
}

/// Whether none of the target's present value matters to the write. Its other readers have been stored.
bool is_replaced(const Operation& operation, const View& target) {
  const Node& node = *target.node;
  return covers_node(target) && !reads_directly(operation, node) &&
         std::ranges::all_of(node.readers, graph::is_spent);
}

/// Whether the result's storage can take the place of the node's, and be the same kind of memory.
bool can_adopt(const Node& node, const Node& result) {
  return node.sharers == 0 && node.memory == result.memory &&
         (!result.pages || node.pages->is_eager() || !result.pages->is_eager());
}

/// Runs the operation into temporaries, and then puts those in place.
void write_through_temporaries(DeviceLock& lock, Operation operation, std::span<const View> targets) {
  const char* name = operation.name;
  std::vector<DType> dtypes;
  for (const View& target : targets) dtypes.push_back(target.node->dtype);
  const std::vector<Handle> results = add_nodes(lock, std::move(operation), dtypes);
  lock->store(*results[0].view().node);

  for (std::size_t at = 0; at < targets.size(); ++at) {
    Node& node = *targets[at].node;
    Node& result = *results[at].view().node;
    if (can_adopt(node, result) && covers_node(targets[at]) && graph::is_row_major(targets[at].layout)) {
      node.buffer = std::move(result.buffer);
      node.pages = std::move(result.pages);
      node.written_by = lock->faults.join(node.written_by, lock->faults.renew(result.made_by));
    } else if (!lock->try_write(copy_operation(name, results[at].view()), targets.subspan(at, 1))) {
      internal_error("a temporary overlaps its target");
    }
  }
}

/// Writes to a pending target whose own value is never computed, unless the write fails.
void write_over_pending(DeviceLock& lock, const Operation& operation, const View& target) {
  Node& node = *target.node;
  Node room{.dtype = node.dtype, .size = node.size, .device = node.device, .memory = node.memory};
  runtime::Buffer buffer = lock->allocate(room, {node.producer->name});
  // Making room may have stored it after all.
  std::shared_ptr<const Operation> old = std::move(node.producer);
  if (old) {
    node.buffer = std::move(buffer);
    node.host = room.host;
    node.pages = std::move(room.pages);
  }
  try {
    if (!lock->try_write(operation, {&target, 1})) internal_error("a write overlaps what it does not read");
  } catch (...) {
    if (!old) throw;
    node.buffer = {};
    node.pages.reset();
    node.producer = std::move(old);
    for (const std::vector<View>* views : {&node.producer->inputs, &node.producer->indexed}) {
      for (const View& view : *views) add_pending_link(view.node->readers, target.node);
    }
    throw;
  }
  node.stored = true;
}

}  // namespace

void store_readers(DeviceLock& lock, Node& node) {
  node.step.store(0, std::memory_order_relaxed);
  node.writes.store(node.writes.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  const graph::LiveReaders readers(node);
  if (!readers.live.empty()) lock->store(readers.live);
}

void prepare_effects(DeviceLock& lock, Operation& operation) {
  for (int which = 0; which < std::ssize(operation.indexed); ++which) {
    if (!operation.function()->writes_indexed(which)) continue;
    const View& table = operation.indexed[which];
    check_open_views(operation.name, table, true);
    lock->store(*table.node);
    store_readers(lock, *table.node);
    table.node->unplaced = false;
    for (View& input : operation.inputs) {
      if (input.node == table.node && graph::overlap(input.layout, table.layout))
        input = packed_copy(lock, input).view();
    }
  }
}

void write(Operation operation, std::vector<View> targets,
           std::vector<std::shared_ptr<const void>> temporaries) {
  for (const View& target : targets) {
    check_same_device(operation.name, *targets[0].node->device, *target.node->device);
  }
  if (traps_nan()) trap_write(operation, targets);
  const SharedOperands shared(operation, targets);
  DeviceLock lock(settle_device(operation, targets.empty() ? nullptr : targets[0].node->device));
  for (const std::vector<View>* views : {&operation.inputs, &operation.indexed}) {
    for (const View& view : *views) check_open_views(operation.name, view, false);
  }
  for (const View& target : targets) check_open_views(operation.name, target, true);
  graph::observe_write(operation, targets);
  if (element_count(operation.domain) == 0) return;

  shared.prepare(lock, operation, targets);
  if (operation.function()) {
    report_at_exit(lock->device);
    prepare_effects(lock, operation);
    start_leading_parts(lock, operation);
  }
  // The caller may have given up its only handle on a target.
  std::vector<Handle> held(targets.begin(), targets.end());
  temporaries.clear();
  for (const View& target : targets) store_readers(lock, *target.node);

  Node* const replaced =
      targets.size() == 1 && is_replaced(operation, targets[0]) ? targets[0].node.get() : nullptr;
  if (replaced != nullptr && replaced->missed_write) lock->faults.forget_missed_writes(*replaced);
  if (replaced != nullptr && replaced->producer && replaced->producer->results.empty()) {
    write_over_pending(lock, operation, targets[0]);
  } else {
    for (const View& target : targets) lock->store(*target.node);
    if (!lock->try_write(operation, targets)) write_through_temporaries(lock, std::move(operation), targets);
  }
  for (const View& target : targets) target.node->unplaced = false;
  // A failed array stays failed for as long as any of its values come from the failure.
  if (replaced != nullptr) replaced->made_by.reset();
  lock->release_if_grown();
  shared.finish(lock);
}

}  // namespace offhand::exec
