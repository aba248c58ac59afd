// Records writes as new versions of their targets, and starts those that cannot stay pending.
#include <algorithm>

#include "exec/faults/nan_trap.hpp"
#include "exec/interceptor.hpp"
#include "exec/internal.hpp"
#include "exec/replay/tape.hpp"
#include "graph/versions.hpp"
#include "runtime/memory/pages.hpp"
#include "support/recycler.hpp"

namespace offhand::exec {
namespace {

using graph::Handle;
using graph::Node;
using graph::Operation;
using graph::View;
using Temporaries = std::vector<std::shared_ptr<const void>>;

/// Two writes to an array are not fused if each needs a temporary of this size.
constexpr std::int64_t large_temporary = 1 << 20;

void count_write(Node& node) {
  node.step.store(0, std::memory_order_relaxed);
  node.writes.store(node.writes.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

bool covers_node(const View& view) { return view.layout.size() == view.node->size; }

/// Whether others can see where its memory is. A paged array that is written whole may as well get new pages.
bool must_stay_in_place(const View& target) {
  const Node& node = *target.node;
  if (node.sharers > 0 || !node.open_views.empty()) return true;
  return node.memory != Memory::device && (node.memory != Memory::paged || !covers_node(target));
}

/// Whether the source's pending work reads the node.
bool depends_on(const Node& source, Node& node) {
  const std::uint64_t visit = graph::fresh_visit();
  for (std::vector<const Node*> unvisited = {&source}; !unvisited.empty();) {
    const Operation& operation = *unvisited.back()->producer;
    unvisited.pop_back();
    for (std::size_t which = 0; which < operation.operand_count(); ++which) {
      Node& operand = *operation.operand(which).node;
      if (&operand == &node) return true;
      if (operand.producer && std::exchange(operand.visit, visit) != visit) unvisited.push_back(&operand);
    }
  }
  return false;
}

/// Whether none of the target's present value matters to the write. Only what may have failed is worth the
/// search.
bool is_replaced(const View& target, const Node& source) {
  Node& node = *target.node;
  if (!covers_node(target)) return false;
  if (std::ranges::all_of(node.readers, graph::is_spent)) return true;
  const bool may_have_failed =
      node.made_by || node.missed_write || (node.producer && node.pending_cost.can_fault);
  return may_have_failed && !depends_on(source, node);
}

bool is_or_reads_paged(const Node& node) {
  return node.memory == Memory::paged || (node.producer && node.pending_cost.is_paged);
}

bool has_large_temporary(const Node& node) {
  return node.producer && node.pending_cost.largest_temporary >= large_temporary;
}

class Write {
 public:
  Write(Operation& operation, std::span<const View> targets, bool makes)
      : operation_(operation), targets_(targets), makes_(makes) {}

  void run(Temporaries temporaries) && {
    if (Interceptor* layer = Interceptor::of(operation_, targets_))
      return layer->write(std::move(operation_), targets_, makes_);
    if (TapeRecorder* tape = TapeRecorder::current())
      return tape->write(std::move(operation_), targets_, makes_);
    for (const View& target : targets_)
      check_same_device(operation_.name, *targets_[0].node->device, *target.node->device);
    if (traps_nan()) trap_write(operation_, targets_);
    const SharedOperands shared(operation_, targets_);
    DeviceLock lock(settle_device(operation_, targets_.empty() ? nullptr : targets_[0].node->device));
    lock->expect_write();
    for (std::size_t which = 0; which < operation_.operand_count(); ++which)
      check_open_views(operation_.name, operation_.operand(which), false);
    for (const View& target : targets_) {
      if (target.node->is_placeholder) graph::refuse_placeholder(operation_.name);
      check_open_views(operation_.name, target, true);
    }
    graph::observe_write(operation_, targets_);
    if (element_count(operation_.domain) == 0) return;

    shared.prepare(lock, operation_, targets_);
    const bool has_effects = operation_.has_effects();
    if (operation_.function()) {
      report_at_exit(lock->device);
      if (has_effects) prepare_effects(lock, operation_);
      start_leading_parts(lock, operation_);
    }
    const auto is_special = [](const View& target) {
      return target.node->memory != Memory::device || must_stay_in_place(target);
    };
    if (has_effects || shared.any() || reads(is_or_reads_paged) ||
        std::ranges::any_of(targets_, is_special)) {
      start(lock, std::move(temporaries));
      lock->release_if_grown();
      return shared.finish(lock);
    }

    for (const View& target : targets_) {
      Node& node = *target.node;
      const auto is_large_too = [&](const Node& operand) {
        return &operand != &node && has_large_temporary(operand);
      };
      if (node.is_update() &&
          (node.missed_write || (!makes_ && has_large_temporary(node) && reads(is_large_too))))
        try_store(lock, node);
    }
    if (makes_ && operation_.line != nullptr) graph::add_pending_link(lock->profiled, targets_[0].node);
    add_versions(lock, std::move(operation_), nullptr);
    temporaries.clear();
    if (makes_) return lock->cut_if_long(*targets_[0].node);
    for (const View& target : targets_) lock->note_write(target.node);
    if (!targets_.empty()) lock->pace_writes(*targets_[0].node);
  }

 private:
  template <class Test>
  bool reads(Test test) const {
    const auto passes = [&](const View& view) { return test(*view.node); };
    return std::ranges::any_of(operation_.inputs, passes) || std::ranges::any_of(operation_.indexed, passes);
  }

  static void try_store(DeviceLock& lock, Node& node) {
    try {
      lock->store(node);
    } catch (const OutOfMemory&) {
      // It stays pending.
    }
  }

  /// With `earlier`, which gets the versions before, they can be taken back.
  void add_versions(DeviceLock& lock, Operation&& operation,
                    std::vector<std::shared_ptr<Node>>* earlier) const {
    const char* name = operation.name;
    const auto add = [&](const View& target, const Handle& source) {
      Node& node = *target.node;
      graph::Update update{.replaces = targets_.size() == 1 && is_replaced(target, *source.view().node),
                           .in_place = must_stay_in_place(target),
                           .makes = makes_};
      if (source.view().node->pending_cost.can_fault) {
        update.writer = graph::this_thread();
        start_faulting_writes_at_end();
      }
      if (node.missed_write && update.replaces) lock->faults.forget_missed_writes(node);
      count_write(node);
      node.last_used = graph::copy_clock.load(std::memory_order_relaxed);
      std::shared_ptr<Node> before =
          graph::add_version(name, target, source.view(), std::move(update),
                             earlier == nullptr && !lock->is_pacing_writes(), lock->clock);
      node.unplaced.store(false, std::memory_order_relaxed);
      if (earlier != nullptr) earlier->push_back(std::move(before));
    };
    if (targets_.size() == 1)
      return add(targets_[0],
                 add_node(lock, make_recycled<Operation>(std::move(operation)), targets_[0].node->dtype));
    std::vector<DType> dtypes;
    for (const View& target : targets_) dtypes.push_back(target.node->dtype);
    const std::vector<Handle> sources = add_nodes(lock, std::move(operation), dtypes);
    for (std::size_t at = 0; at < targets_.size(); ++at) add(targets_[at], sources[at]);
  }

  /// Nothing of the write is left in the graph while the lock is open for a compile, or after an error.
  void start(DeviceLock& lock, Temporaries temporaries) {
    std::vector<Node*> nodes;
    std::vector<Handle> held;
    for (const View& target : targets_) nodes.push_back(held.emplace_back(target).view().node.get());
    for (Manner manner{.unlocks = true};;) {
      std::vector<std::shared_ptr<Node>> earlier;
      if (!targets_.empty()) add_versions(lock, Operation(operation_), &earlier);
      if (!targets_.empty()) temporaries.clear();
      const auto take_back = [&] {
        for (std::size_t at = earlier.size(); at-- > 0;) {
          if (targets_[at].node->producer) graph::undo_version(targets_[at].node, earlier[at]);
        }
        for (std::size_t which = 0; which < operation_.operand_count(); ++which)
          temporaries.push_back(std::make_shared<Handle>(operation_.operand(which)));
      };
      Kernels missing;
      try {
        missing = lock->try_whole(nodes, targets_.empty() ? &operation_ : nullptr, manner);
        if (missing.empty()) return;
        take_back();
      } catch (const OutOfMemory&) {
        take_back();
        if (std::exchange(manner.frugal, true)) throw;
        lock->make_room();
      } catch (...) {
        take_back();
        throw;
      }
      if (!missing.empty()) lock->device.compile_unlocked(missing);
      manner.unlocks = false;
      for (const View& target : targets_) check_open_views(operation_.name, target, true);
      if (operation_.has_effects()) prepare_effects(lock, operation_);
    }
  }

  Operation& operation_;
  std::span<const View> targets_;
  bool makes_;
};

}  // namespace

void store_readers(DeviceLock& lock, Node& node) {
  count_write(node);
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

void write(Operation operation, std::span<const View> targets, Temporaries temporaries) {
  Write(operation, targets, false).run(std::move(temporaries));
}

void fill(Operation operation, const View& part) { Write(operation, {&part, 1}, true).run({}); }

}  // namespace offhand::exec
