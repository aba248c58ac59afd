#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "exec/interop/read_ahead.hpp"
#include "exec/pending_writes.hpp"
#include "exec/plans/pacing.hpp"
#include "exec/plans/plan_cache.hpp"
#include "exec/plans/write_pacer.hpp"
#include "exec/runner.hpp"
#include "exec/storage.hpp"
#include "graph/record.hpp"
#include "graph/taint.hpp"

namespace offhand::exec {

/// A longer graph is cut, which bounds its memory and the time to plan it.
inline constexpr int most_operations = 1024;

struct Manner {
  bool unlocks = false;     ///< other threads may use the device during a compile
  bool cutting = false;     ///< named values on the way are stored too
  bool frugal = false;      ///< nothing is stored for the sake of later readers
  bool batches = false;     ///< it is a batch of moving writes
  bool holds_back = false;  ///< the caller will flush the runner
};

enum class Writes : std::uint8_t { all, that_can_fault };

using Kernels = std::vector<ir::Kernel>;

/// One device's evaluation state. Hold a `DeviceLock` to use it.
class Evaluator {
 public:
  /// Null until the device is first locked.
  static Evaluator* find(const runtime::Device& device);
  /// With the device's mutex held. Like its device, it is never destroyed.
  static Evaluator& of(runtime::Device& device);

  /// Starts the work that stores the nodes.
  void store(std::span<graph::Node* const> nodes, Manner manner = {});
  void store(graph::Node& node, Manner manner = {});
  /// As one plan, or for `effects` that operation alone. It gives the kernels that are still to be compiled,
  /// and then has done nothing, unless the manner is to hold the lock.
  Kernels try_whole(std::span<graph::Node* const> nodes, const graph::Operation* effects, Manner manner);
  /// Stores what it can of the pending nodes that hold more memory than they would take.
  void make_room();
  /// As `make_storage`, but it stores pending nodes if that makes room.
  runtime::Buffer allocate(graph::Node& node, const Purpose& purpose);

  /// Starts some of the work behind the node, if there is too much. It may let go of the lock.
  void cut_if_long(graph::Node& node) {
    if (node.pending_cost.operations > patience_ * std::max(most_operations, node.pending_cost.allowance))
      cut(&node);
  }
  /// Doubles the limits, so that the front end's cuts come first.
  void expect_early_cuts() { patience_ = 2; }
  /// Starts part of the node's pending work, or with null of the writes', if that is most of the limit.
  void cut(graph::Node* node);
  /// The node's pending operations. Its estimate, which may be stale, is corrected.
  int count_pending(graph::Node& node);
  /// Before a write is recorded, and after.
  void expect_write();
  void note_write(const std::shared_ptr<graph::Node>& node);
  /// Then writes must stay apart, so that a batch can be cut at each.
  bool is_pacing_writes() const { return pacer_.is_active(); }
  /// Starts some writes, if too many are pending. It may let go of the lock.
  void pace_writes(graph::Node& node);
  /// If one fails it stays pending, and the error is thrown once the others have started.
  void start_writes(Writes which = Writes::all);
  /// Remembers a pending node that may keep much memory alive.
  void watch(const std::shared_ptr<graph::Node>& node);
  /// If memory use has grown, stores the pending nodes that keep far more than their own size alive.
  void release_if_grown();

  runtime::Device& device;
  FaultTracker faults;
  PrintLog prints;
  ReadAhead read_ahead;
  std::uint64_t clock = 0;  ///< gives the serial numbers
  bool reports_at_exit = false;
  graph::Links profiled;         ///< the pending values that were recorded while a profile was open
  std::vector<TimedCall> timed;  ///< those whose times no profile has yet, oldest first
  /// The last wait was interrupted, so the exit must not wait for that work either.
  std::atomic<bool> abandoned = false;

 private:
  friend class Capturing;

  explicit Evaluator(runtime::Device& device);
  Evaluator(Evaluator& whole, CommandList& commands);

  struct Outcome {
    Cuts cuts;
    Kernels missing;
  };

  Outcome attempt(Manner manner, bool may_cut);
  void start(std::span<graph::Node* const> nodes, Cuts first, Manner manner);
  void start_in_turn(std::span<graph::Node* const> nodes, Cuts first, Manner manner);
  void store_after(std::span<graph::Node* const> nodes, Cuts first, Manner manner);

  void store_each_write(std::span<graph::Node* const> nodes);
  /// Of the snapshot. A plan for several paced writes would seldom be used again.
  bool is_paced_loop() const { return pacer_.is_active() && snapshot_.updates > 1; }
  void end_pacing();

  int recount(int allowance);
  std::int64_t orphaned_bytes_of(graph::Node& node);
  void release_held_memory(std::int64_t worthwhile_ratio);
  void release_orphans();

  /// A list that only grows, and so needs no lock that a `fork` could catch.
  static inline constinit std::atomic<Evaluator*> newest_ = nullptr;
  Evaluator* older_ = nullptr;

  graph::Snapshot snapshot_;
  std::vector<PlanCache> caches_;  ///< one for each use; the device's own evaluator has them
  PlanCache& plans_;
  Runner runner_;
  PendingWrites writes_;
  std::uint64_t writes_since_ = 0;  ///< on the clock
  WritePacer pacer_;
  std::int64_t churn_ = 0;  ///< new structures from cuts at the limit, less the cuts that gave none
  int patience_ = 1;
  int write_churn_ = 0;  ///< new plans for several writes, since such a plan was last used again
  std::size_t orphaned_seen_ = 0;
  graph::Links watched_;
  std::int64_t lowest_in_use_ = 0;
};

/// While one lives, its thread has an evaluator of its own for the device, whose launches go into a list.
class Capturing {
 public:
  Capturing(runtime::Device& device, CommandList& commands);
  Capturing(const Capturing&) = delete;
  ~Capturing();

  static Evaluator* current() { return current_; }

 private:
  static inline constinit thread_local Evaluator* current_ = nullptr;
  Evaluator evaluator_;
};

/// Locks a device.
class DeviceLock {
 public:
  explicit DeviceLock(runtime::Device& device);

  Evaluator* operator->() const { return evaluator_; }
  /// Waits for the queue, letting other threads use the device meanwhile. The thread's interrupt check may
  /// throw, and then the device is left unlocked.
  void wait(bool interruptible = true);
  /// The same, for some of the work.
  void wait(runtime::Event& event, bool interruptible = true);

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  Evaluator* evaluator_;
};

}  // namespace offhand::exec
