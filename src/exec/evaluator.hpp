#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "exec/runner.hpp"
#include "exec/storage.hpp"
#include "graph/taint.hpp"

namespace offhand::exec {

/// One device's evaluation state. Hold a `Session` to use it.
class Evaluator {
 public:
  explicit Evaluator(runtime::Device& device);

  /// Starts the work that stores the nodes. With `cutting`, named values on the way are stored too.
  void store(std::span<graph::Node* const> nodes, bool cutting = false);
  void store(graph::Node& node, bool cutting = false);
  /// Starts a write to stored targets that have no other pending readers. Returns false, having done nothing,
  /// if the recipe would read what it overwrites.
  bool try_write(const graph::Recipe& recipe, std::span<const graph::View> targets);
  /// As `make_storage`, but it stores pending nodes if that makes room.
  runtime::Buffer allocate(graph::Node& node, const Purpose& purpose);

  /// Counts what a pending node needs.
  graph::Backlog measure(graph::Node& node);
  /// Remembers a pending node that may keep much memory alive.
  void watch(const std::shared_ptr<graph::Node>& node);
  /// If memory use has grown, stores the pending nodes that keep far more than their own size alive.
  void release_if_grown();

  runtime::Device& device;
  FaultLedger faults;
  PrintLog prints;
  bool reports_at_exit = false;
  /// The last wait was interrupted, so the exit must not wait for that work either.
  std::atomic<bool> abandoned = false;

 private:
  template <class Work>
  auto with_retry(Work work);
  void release_held_memory(std::int64_t worthwhile_ratio);

  graph::Snapshot snapshot_;
  PlanCache plans_;
  Runner runner_;
  std::vector<std::weak_ptr<graph::Node>> watched_;
  std::int64_t lowest_in_use_ = 0;
};

/// Locks a device.
class Session {
 public:
  explicit Session(runtime::Device& device);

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

/// Drops the links whose nodes are gone or stored, if the list is about to grow, and adds one.
void add_pending_link(std::vector<std::weak_ptr<graph::Node>>& links,
                      const std::shared_ptr<graph::Node>& node);

}  // namespace offhand::exec
