#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "exec/runner.hpp"
#include "exec/storage.hpp"
#include "graph/record.hpp"
#include "graph/taint.hpp"

namespace offhand::exec {

/// One device's evaluation state. Hold a `DeviceLock` to use it.
class Evaluator {
 public:
  /// Null until the device is first locked.
  static Evaluator* find(const runtime::Device& device);
  /// With the device's mutex held. Like its device, it is never destroyed.
  static Evaluator& of(runtime::Device& device);

  /// Starts the work that stores the nodes. With `cutting`, named values on the way are stored too.
  void store(std::span<graph::Node* const> nodes, bool cutting = false);
  void store(graph::Node& node, bool cutting = false);
  /// Starts a write to stored targets that have no other pending readers. Returns false, having done nothing,
  /// if the operation would read what it overwrites.
  bool try_write(const graph::Operation& operation, std::span<const graph::View> targets);
  /// As `make_storage`, but it stores pending nodes if that makes room.
  runtime::Buffer allocate(graph::Node& node, const Purpose& purpose);

  /// Counts what a pending node needs.
  graph::PendingCost measure(graph::Node& node);
  /// Remembers a pending node that may keep much memory alive.
  void watch(const std::shared_ptr<graph::Node>& node);
  /// If memory use has grown, stores the pending nodes that keep far more than their own size alive.
  void release_if_grown();

  runtime::Device& device;
  FaultTracker faults;
  PrintLog prints;
  bool reports_at_exit = false;
  /// The last wait was interrupted, so the exit must not wait for that work either.
  std::atomic<bool> abandoned = false;

 private:
  explicit Evaluator(runtime::Device& device);

  template <class Work>
  auto with_retry(Work work);
  void release_held_memory(std::int64_t worthwhile_ratio);

  /// A list that only grows, and so needs no lock that a `fork` could catch.
  static inline constinit std::atomic<Evaluator*> newest_ = nullptr;
  Evaluator* older_ = nullptr;

  graph::Snapshot snapshot_;
  PlanCache plans_;
  Runner runner_;
  std::vector<std::weak_ptr<graph::Node>> watched_;
  std::int64_t lowest_in_use_ = 0;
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
