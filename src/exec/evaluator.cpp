#include "exec/evaluator.hpp"

#include <algorithm>

#include "exec/replay/commands.hpp"
#include "graph/versions.hpp"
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

constexpr std::int64_t most_churn = 10;
constexpr int most_write_churn = 12;
constexpr int most_allowance = 4 * most_operations;

std::vector<graph::Node*> pointers_to(std::span<const std::shared_ptr<graph::Node>> nodes) {
  std::vector<graph::Node*> pointers(nodes.size());
  std::ranges::transform(nodes, pointers.begin(), &std::shared_ptr<graph::Node>::get);
  return pointers;
}

std::vector<PlanCache> make_caches(runtime::Device& device) {
  std::vector<PlanCache> caches;
  for (const Use use : {Use::launched, Use::repeated, Use::guarded}) caches.emplace_back(device, use);
  return caches;
}

/// A copy takes the memory of an old version that nothing else reads.
void elide_copy(graph::Node& node) {
  graph::Node* const source = graph::copied_node(node);
  if (source == nullptr || !source->superseded || source->producer ||
      node.producer->inputs[0].node.use_count() > 1 || source->made_by)
    return;
  graph::move_storage(node, *source);
  node.stored = true;
  node.producer.reset();
}

/// Makes the plan store only what it must, and nothing for the sake of later readers.
void keep_nothing(graph::Snapshot& snapshot) {
  for (graph::Snapshot::Value& value : snapshot.values) value.outlives = value.reused = false;
}

}  // namespace

Evaluator::Evaluator(runtime::Device& device)
    : device(device),
      faults(device),
      prints(device, faults),
      caches_(make_caches(device)),
      plans_(caches_[0]),
      runner_(device, faults, prints, nullptr) {}

Evaluator::Evaluator(Evaluator& whole, CommandList& commands)
    : device(whole.device),
      faults(device),
      prints(device, faults),
      reports_at_exit(true),
      plans_(whole.caches_[static_cast<int>(commands.is_guarded() ? Use::guarded : Use::repeated)]),
      runner_(device, faults, prints, &commands) {}

Capturing::Capturing(runtime::Device& device, CommandList& commands)
    : evaluator_(*Evaluator::find(device), commands) {
  current_ = &evaluator_;
}

Capturing::~Capturing() { current_ = nullptr; }

Evaluator::Outcome Evaluator::attempt(Manner manner, bool may_cut) {
  if (snapshot_.operations.empty()) return {};
  if (manner.frugal) keep_nothing(snapshot_);
  // A paged step takes its memory as it runs, so it cannot be part of a longer transaction.
  if (may_cut && snapshot_.updates > 1 && (manner.frugal || snapshot_.is_paged))
    return {cut_at_each_write(snapshot_)};

  const bool is_batch = manner.batches && snapshot_.updates > 1;
  Plan* plan = plans_.find(snapshot_);
  if (is_batch && !pacer_.note_batch(plan != nullptr, plan != nullptr ? 0 : plans_.geometry_hash()))
    return {cut_at_each_write(snapshot_)};
  if (plan == nullptr) {
    runner_.flush();
    if (may_cut && !is_batch && is_paced_loop()) return {cut_at_each_write(snapshot_)};
    Cuts cuts = may_cut && !is_batch
                    ? cut_before_planning(snapshot_, plans_.is_restless(), write_churn_ >= most_write_churn)
                    : Cuts{};
    if (!cuts.in_order.empty()) return {std::move(cuts)};
    plan = &plans_.add(snapshot_, pacer_.is_active());
  }
  if (!plan->is_compiled) {
    if (Kernels missing = manner.unlocks ? device.uncompiled(kernels_of(*plan)) : Kernels(); !missing.empty())
      return {.missing = std::move(missing)};
    compile(device, *plan);
  }
  const bool has_moved =
      plan->origins.empty() || (snapshot_.minor_updates > 0 && plan->origins != plans_.origins());
  if (pacer_.is_active())
    pacer_.note_run(plan->origins.empty() ? std::optional(plans_.geometry_hash()) : std::nullopt, has_moved);
  runner_.run(*plan, snapshot_, plans_.origins(), manner.holds_back);
  if (snapshot_.updates > 1) write_churn_ = plan->has_run ? 0 : std::min(write_churn_ + 1, most_write_churn);
  if (!plan->has_run) note_first_run(device, *plan);
  writes_.release_started();
  return {};
}

void Evaluator::start(std::span<graph::Node* const> nodes, Cuts first, Manner manner) {
  const profiling::PhaseScope phase(profiling::Phase::planning);
  try {
    start_in_turn(nodes, std::move(first), manner);
  } catch (...) {
    runner_.flush();
    throw;
  }
  runner_.flush();
}

/// Stores the cuts in turn, each of which may be cut again, and then the nodes.
void Evaluator::start_in_turn(std::span<graph::Node* const> nodes, Cuts first, Manner manner) {
  struct Job {
    Cut cut;
    bool may_cut = true;
    bool has_compiled = false;
  };
  Job last;
  std::vector<Job> jobs;
  std::vector<std::shared_ptr<graph::Node>> held;
  std::vector<graph::Node*> wanted;
  const ClearOnExit clear{snapshot_};
  for (Outcome outcome{std::move(first)};;) {
    if (outcome.cuts.are_moving_writes) pacer_.begin();
    for (auto cut = outcome.cuts.in_order.rbegin(); cut != outcome.cuts.in_order.rend(); ++cut)
      jobs.push_back({std::move(*cut)});
    if (!outcome.missing.empty()) {
      runner_.flush();
      device.compile_unlocked(outcome.missing);
    }

    Job& job = jobs.empty() ? last : jobs.back();
    wanted.clear();
    for (const std::weak_ptr<graph::Node>& link : job.cut) {
      if (std::shared_ptr<graph::Node> node = link.lock(); node && node->producer)
        wanted.push_back(held.emplace_back(std::move(node)).get());
    }
    jobs.empty() ? snapshot_.take(nodes, manner.cutting) : snapshot_.take(wanted);
    outcome = attempt({manner.unlocks && !job.has_compiled, false, manner.frugal,
                       manner.batches && jobs.empty() && job.may_cut, true},
                      job.may_cut);
    snapshot_.clear();
    held.clear();
    job.may_cut = job.may_cut && outcome.cuts.in_order.empty();
    job.has_compiled = job.has_compiled || !outcome.missing.empty();
    if (!outcome.cuts.in_order.empty() || !outcome.missing.empty()) continue;
    if (jobs.empty()) return;
    jobs.pop_back();
  }
}

void Evaluator::store_after(std::span<graph::Node* const> nodes, Cuts first, Manner manner) {
  try {
    return start(nodes, first, manner);
  } catch (const OutOfMemory&) {
    make_room();
  }
  manner.frugal = true;
  start(nodes, std::move(first), manner);
}

void Evaluator::store(std::span<graph::Node* const> nodes, Manner manner) {
  release_orphans();
  for (graph::Node* node : nodes) elide_copy(*node);
  store_after(nodes, {}, manner);
}

void Evaluator::store(graph::Node& node, Manner manner) {
  if (node.producer) store(std::array{&node}, manner);
}

Kernels Evaluator::try_whole(std::span<graph::Node* const> nodes, const graph::Operation* effects,
                             Manner manner) {
  const profiling::PhaseScope phase(profiling::Phase::planning);
  const ClearOnExit clear{snapshot_};
  effects != nullptr ? snapshot_.take_effects(*effects) : snapshot_.take(nodes);
  return attempt(manner, false).missing;
}

// What is recorded next takes its estimate from these nodes, so they are all corrected.
int Evaluator::recount(int allowance) {
  int count = 0;
  for (const graph::Snapshot::Entry& entry : snapshot_.operations)
    count += entry.serial == 0 ? 0 : entry.operation->weight();
  const std::uint64_t since = clock - std::min<std::uint64_t>(count, clock);
  for (const graph::Snapshot::Value& value : snapshot_.values) {
    if (value.node == nullptr || value.operation < 0) continue;
    graph::PendingCost& cost = value.node->pending_cost;
    cost.operations = std::min(cost.operations, count);
    cost.since = std::max(cost.since, since);
    cost.allowance = std::max(cost.allowance, allowance);
  }
  return count;
}

int Evaluator::count_pending(graph::Node& node) {
  const ClearOnExit clear{snapshot_};
  snapshot_.survey(std::array{&node});
  return recount(0);
}

// The estimate may be stale, so it is checked before it is believed.
void Evaluator::cut(graph::Node* node) {
  if (node != nullptr && !node->producer) return;
  const profiling::PhaseScope phase(profiling::Phase::planning);
  const int limit =
      node != nullptr ? std::max(most_operations, node->pending_cost.allowance) : most_allowance;
  const std::vector<std::shared_ptr<graph::Node>> written = writes_.collect();
  // With the other writes, the rounds of a loop are whole.
  std::vector<graph::Node*> all = pointers_to(written);
  if (node != nullptr) all.push_back(node);
  const std::span<graph::Node* const> own = node != nullptr ? std::span(&node, 1) : std::span(all);
  const auto is_long = [&](std::span<graph::Node* const> nodes) {
    snapshot_.survey(nodes);
    const int count = recount(0);
    if (node == nullptr) writes_since_ = clock - count;
    return count > limit / 4 * 3;
  };

  Cuts cuts;
  bool is_paced = false;
  {
    const ClearOnExit clear{snapshot_};
    if (!is_long(all)) return;
    is_paced = is_paced_loop();
    cuts = is_paced ? cut_at_each_write(snapshot_) : cut_at_limit(snapshot_, churn_ >= most_churn);
  }
  const std::int64_t known = plans_.structures_met();
  const bool are_single_writes = cuts.are_moving_writes || is_paced;
  if (!cuts.in_order.empty()) store_after({}, std::move(cuts), {.unlocks = true});
  // Cutting at each write is the cure for churn, so its own structures do not count.
  const std::int64_t fresh = are_single_writes ? 0 : plans_.structures_met() - known;
  churn_ = std::clamp<std::int64_t>(churn_ + (fresh > 0 ? fresh : -1), 0, 2 * most_churn);
  if (const ClearOnExit clear{snapshot_}; !is_long(own)) {
    snapshot_.clear();
  } else if (limit < most_allowance) {
    recount(2 * limit);  // A loop shows only once it has gone round twice.
    return;
  } else {
    const Manner manner{.unlocks = true, .cutting = true};
    if (const std::shared_ptr<graph::Node> anchor = find_anchor(snapshot_)) {
      snapshot_.clear();
      store(*anchor, manner);
    }
    if (is_long(own)) {
      snapshot_.clear();
      store(own, manner);
      if (node == nullptr) writes_since_ = clock;
    }
  }
  release_if_grown();
}

void Evaluator::store_each_write(std::span<graph::Node* const> nodes) {
  Cuts cuts;
  {
    const ClearOnExit clear{snapshot_};
    snapshot_.survey(nodes);
    cuts = cut_at_each_write(snapshot_);
  }
  store_after({}, std::move(cuts), {.unlocks = true});
}

void Evaluator::end_pacing() {
  pacer_.end();
  runner_.chains().end_loop();
}

void Evaluator::expect_write() {
  const WritePacer::Start which = pacer_.next();
  if (which == WritePacer::Start::nothing) return;
  const std::vector<std::shared_ptr<graph::Node>> written = writes_.collect();
  const std::vector<graph::Node*> nodes = pointers_to(written);
  try {
    if (which == WritePacer::Start::batch) {
      store(nodes, {.unlocks = true, .batches = true});
    } else {
      store_each_write(nodes);
    }
    runner_.chains().compile_hot();
  } catch (const OutOfMemory&) {
    pacer_.end();  // They stay pending, and the read that needs one reports this.
  }
}

void Evaluator::note_write(const std::shared_ptr<graph::Node>& node) {
  if (writes_.empty()) writes_since_ = clock;
  writes_.add(node);
}

void Evaluator::pace_writes(graph::Node& node) {
  try {
    cut_if_long(node);
    if ((clock - writes_since_) / patience_ > most_allowance) cut(nullptr);
  } catch (const OutOfMemory&) {
    // It stays pending, and the read that needs it reports this.
    node.pending_cost.operations = 0;
    node.pending_cost.since = writes_since_ = clock;
  }
}

void Evaluator::start_writes(Writes which) {
  if (writes_.empty()) return end_pacing();
  std::vector<std::shared_ptr<graph::Node>> written = writes_.collect();
  if (which == Writes::that_can_fault)
    std::erase_if(written, [](const auto& node) { return !node->pending_cost.has_failed_writes; });
  const Manner manner{.unlocks = which == Writes::all};
  try {
    if (!written.empty()) store_after(pointers_to(written), {}, manner);
  } catch (const Error&) {
    std::exception_ptr first;
    for (const std::shared_ptr<graph::Node>& node : written) {
      try {
        store(*node, manner);
      } catch (const Error&) {
        if (!first) first = std::current_exception();
      }
    }
    if (first) std::rethrow_exception(first);
  }
  end_pacing();
}

runtime::Buffer Evaluator::allocate(graph::Node& node, const Purpose& purpose) {
  release_orphans();
  release_if_grown();
  try {
    return make_storage(node, purpose);
  } catch (const OutOfMemory&) {
    make_room();
  }
  return make_storage(node, purpose);
}

std::int64_t Evaluator::orphaned_bytes_of(graph::Node& node) {
  const ClearOnExit clear{snapshot_};
  snapshot_.take(std::array{&node});
  std::int64_t bytes = 0;
  for (const graph::Snapshot::Value& value : snapshot_.values) {
    if (value.operation < 0 && value.node->handles == 0 && !value.node->superseded)
      bytes += static_cast<std::int64_t>(value.node->bytes());
  }
  return bytes;
}

// Had the writes started at once, what only they read would be free by now.
void Evaluator::release_orphans() {
  constexpr std::size_t slack = 256 << 10;
  if (writes_.empty() || graph::orphaned_bytes.load(std::memory_order_relaxed) - orphaned_seen_ < slack)
    return;
  orphaned_seen_ = graph::orphaned_bytes.load(std::memory_order_relaxed);
  std::vector<std::shared_ptr<graph::Node>> written = writes_.collect();
  std::erase_if(written, [&](const auto& node) { return orphaned_bytes_of(*node) == 0; });
  try {
    if (!written.empty()) start(pointers_to(written), {}, {});
  } catch (const OutOfMemory&) {
    // They stay pending.
  }
}

void Evaluator::make_room() {
  for (const std::shared_ptr<graph::Node>& node : writes_.collect()) {
    try {
      if (node->producer) start(std::array{node.get()}, {}, {.frugal = true});
    } catch (const OutOfMemory&) {
      // It stays pending.
    }
  }
  release_held_memory(1);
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
    if (orphaned_bytes_of(*node) <= worthwhile_ratio * static_cast<std::int64_t>(node->bytes())) continue;
    try {
      start(std::array{node.get()}, {}, {});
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

DeviceLock::DeviceLock(runtime::Device& device)
    : lock_(device.mutex()),
      evaluator_(Capturing::current() != nullptr ? Capturing::current() : &Evaluator::of(device)) {}

void DeviceLock::wait(bool interruptible) {
  runtime::Queue& queue = evaluator_->device.queue();
  runtime::LaunchLog* const launches = evaluator_->device.backend().launch_log();
  const std::uint64_t launched = launches != nullptr ? launches->mark() : 0;
  if (!queue.is_idle()) wait(*queue.mark(), interruptible);
  if (launches != nullptr) launches->retire(launched);
  evaluator_->abandoned.store(false, std::memory_order_relaxed);
}

void DeviceLock::wait(runtime::Event& event, bool interruptible) {
  const profiling::PhaseScope phase(profiling::Phase::waiting);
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
