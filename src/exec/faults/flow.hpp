// How faults flow through one snapshot: along the graph, whatever the plan fuses, forwards or leaves out.
#pragma once

#include <vector>

#include "exec/faults/tracker.hpp"
#include "exec/plans/steps.hpp"

namespace offhand::exec {

class FaultFlow {
 public:
  explicit FaultFlow(FaultTracker& faults) : faults_(faults) {}

  /// Issues a token for each operation that can fault, and for each step that an interrupt may stop.
  void begin(const Plan& plan, const graph::Snapshot& snapshot, bool may_be_stopped);
  void end();

  /// Where an operation, or a stopped step, reports.
  runtime::Region record_of(int operation) const { return faults_.record_of(*own_[operation]); }
  std::uint64_t stop_record_of(std::size_t step) const;
  /// Gives a node that has just been stored its tokens.
  void mark(int value, graph::Node& node);

 private:
  void follow(int operation, const FaultTokenPtr& stop, bool can_fault);
  void follow_write(int operation, const FaultTokenPtr& stop);

  FaultTracker& faults_;
  const graph::Snapshot* snapshot_ = nullptr;
  std::vector<FaultTokenPtr> own_;      ///< for each operation
  std::vector<FaultTokenPtr> made_;     ///< for each value, as a node's `made_by`
  std::vector<FaultTokenPtr> written_;  ///< and its `written_by`
  std::vector<FaultTokenPtr> stops_;    ///< for each step
  std::vector<int> first_write_;        ///< for each operation: a write that needs it, or -1
};

}  // namespace offhand::exec
