#include "exec/evaluator.hpp"

#include <algorithm>

#include "runtime/device/counters.hpp"
#include "runtime/device/interrupts.hpp"
#include "runtime/device/launch_log.hpp"

namespace offhand::exec {
namespace {

/// Leaves no node in a snapshot, so that it keeps nothing alive.
struct ClearOnExit {
  graph::Snapshot& snapshot;
  ~ClearOnExit() { snapshot.clear(); }
};

/// Makes the plan store only what it must, and nothing for the sake of later readers.
void keep_nothing(graph::Snapshot& snapshot) {
  for (graph::Snapshot::Value& value : snapshot.values) value.outlives = value.reused = false;
}

}  // namespace

Evaluator::Evaluator(runtime::Device& device)
    : device(device),
      faults(device),
      prints(device, faults),
      plans_(device),
      runner_(device, faults, prints) {}

template <class Work>
auto Evaluator::with_retry(Work work) {
  try {
    return work(false);
  } catch (const OutOfMemory&) {
    release_held_memory(1);
  }
  return work(true);
}

void Evaluator::store(std::span<graph::Node* const> nodes, bool cutting) {
  with_retry([&](bool short_of_memory) {
    const ClearOnExit clear{snapshot_};
    snapshot_.take(nodes, cutting);
    if (short_of_memory) keep_nothing(snapshot_);
    if (!snapshot_.operations.empty()) runner_.run(plans_.plan_for(snapshot_), snapshot_);
  });
}

void Evaluator::store(graph::Node& node, bool cutting) {
  if (node.producer) store(std::array{&node}, cutting);
}

bool Evaluator::try_write(const graph::Operation& operation, std::span<const graph::View> targets) {
  return with_retry([&](bool short_of_memory) {
    const ClearOnExit clear{snapshot_};
    snapshot_.take_write(operation, targets);
    if (short_of_memory) keep_nothing(snapshot_);
    const Plan& plan = plans_.plan_for(snapshot_);
    runner_.run(plan, snapshot_);
    return !plan.needs_staging;
  });
}

runtime::Buffer Evaluator::allocate(graph::Node& node, const Purpose& purpose) {
  release_if_grown();
  return with_retry([&](bool) { return make_storage(node, purpose); });
}

graph::PendingCost Evaluator::measure(graph::Node& node) {
  const ClearOnExit clear{snapshot_};
  snapshot_.take(std::array{&node});
  graph::PendingCost pending_cost;
  for (const graph::Snapshot::Entry& entry : snapshot_.operations)
    pending_cost.operations += entry.operation->weight();
  for (const graph::Snapshot::Value& value : snapshot_.values) {
    if (value.operation >= 0) continue;
    ++pending_cost.inputs;
    pending_cost.bytes += static_cast<std::int64_t>(value.node->bytes());
    if (value.node->handles == 0)
      pending_cost.orphaned_bytes += static_cast<std::int64_t>(value.node->bytes());
  }
  return pending_cost;
}

void Evaluator::watch(const std::shared_ptr<graph::Node>& node) { graph::add_pending_link(watched_, node); }

void Evaluator::release_if_grown() {
  constexpr std::int64_t slack = 32 << 20;
  const std::int64_t in_use = runtime::counters.bytes_in_use;
  lowest_in_use_ = std::min(lowest_in_use_, in_use);
  // Storing a value takes memory before it frees any, so this cannot wait until the device is full.
  const auto room = static_cast<std::int64_t>(device.room());
  if (in_use - lowest_in_use_ <= std::min(lowest_in_use_ / 2 + slack, room)) return;
  release_held_memory(2);
  lowest_in_use_ = runtime::counters.bytes_in_use;
}

void Evaluator::release_held_memory(std::int64_t worthwhile_ratio) {
  for (const std::weak_ptr<graph::Node>& link : watched_) {
    const std::shared_ptr<graph::Node> node = link.lock();
    if (!node || !node->producer || node->handles == 0) continue;
    if (measure(*node).orphaned_bytes <= worthwhile_ratio * static_cast<std::int64_t>(node->bytes()))
      continue;
    try {
      const ClearOnExit clear{snapshot_};
      snapshot_.take(std::array{node.get()});
      runner_.run(plans_.plan_for(snapshot_), snapshot_);
    } catch (const OutOfMemory&) {
      // It stays pending, and a smaller one may still fit.
    }
  }
}

Evaluator* Evaluator::find(const runtime::Device& device) {
  Evaluator* known = newest_.load(std::memory_order_acquire);
  while (known != nullptr && &known->device != &device) known = known->older_;
  return known;
}

Evaluator& Evaluator::of(runtime::Device& device) {
  if (Evaluator* known = find(device)) return *known;
  auto* made = new Evaluator(device);
  while (!newest_.compare_exchange_weak(made->older_, made)) {
  }
  return *made;
}

DeviceLock::DeviceLock(runtime::Device& device) : lock_(device.mutex()), evaluator_(&Evaluator::of(device)) {}

void DeviceLock::wait(bool interruptible) {
  runtime::Queue& queue = evaluator_->device.queue();
  runtime::LaunchLog* const launches = evaluator_->device.backend().launch_log();
  const std::uint64_t launched = launches != nullptr ? launches->mark() : 0;
  if (!queue.is_idle()) wait(*queue.mark(), interruptible);
  if (launches != nullptr) launches->retire(launched);
  evaluator_->abandoned.store(false, std::memory_order_relaxed);
}

void DeviceLock::wait(runtime::Event& event, bool interruptible) {
  const detail::InterruptCheck check = interruptible ? runtime::interrupt_check : nullptr;
  lock_.unlock();
  if (check == nullptr) event.wait();
  while (check != nullptr && !event.wait_for(std::chrono::milliseconds(20))) {
    const bool before = evaluator_->abandoned.exchange(true);
    try {
      check();
    } catch (...) {
      evaluator_->device.backend().interrupt();
      throw;
    }
    evaluator_->abandoned = before;
  }
  lock_.lock();
}

}  // namespace offhand::exec
