// Faults in kernels, from the launch that might make one to the read that raises it. Nothing waits for a
// launch: arrays carry tokens, which are resolved when someone asks.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/node.hpp"
#include "lower/program.hpp"
#include "runtime/device/device.hpp"

namespace offhand::exec {

using graph::Fault;
using graph::FaultToken;
using graph::FaultTokenPtr;

/// One device's tokens.
class FaultTracker {
 public:
  explicit FaultTracker(runtime::Device& device) : device_(device) {}

  /// Makes sure that so many tokens can be issued without any being resolved in between.
  void reserve(int count);
  /// For a function that is about to be launched, after the work of `parent`.
  FaultTokenPtr issue(const graph::Operation& operation, FaultTokenPtr parent);
  /// For a step that an interrupt may stop.
  FaultTokenPtr issue_for_stop();
  runtime::Region record_of(const FaultToken& token) const;
  /// A token for the faults of both; either may be null.
  FaultTokenPtr join(FaultTokenPtr first, FaultTokenPtr second);
  /// The same faults, to be raised again: for an array that is written from a failed one.
  FaultTokenPtr renew(const FaultTokenPtr& token);
  /// A token for a record that was read elsewhere. `source` has its function, domain and owner.
  FaultTokenPtr adopt(const lower::FaultRecord& record, const FaultToken& source);
  /// A token for something that went wrong on the host.
  FaultTokenPtr fail(std::string message, graph::FaultKind kind = graph::FaultKind::other);

  /// The node's first read throws, unless all of it is overwritten before that.
  void add_missed_write(graph::Node& node, std::string message);
  void forget_missed_writes(graph::Node& node);

  /// Waits for the device if any token is pending.
  void resolve();
  /// Throws what a read of the node must raise.
  void raise_for(graph::Node& node);
  /// Oldest first.
  const std::vector<std::shared_ptr<Fault>>& unraised();

 private:
  FaultTokenPtr add_pending(std::vector<FaultTokenPtr> parents);

  runtime::Device& device_;
  runtime::Region records_;
  int records_used_ = 0;
  std::vector<FaultTokenPtr> pending_;
  std::vector<std::shared_ptr<Fault>> unraised_;
};

/// Memory for the evaluator's own records, which counts against no limit. It starts zeroed.
runtime::Region allocate_records(runtime::Device& device, std::size_t bytes);

}  // namespace offhand::exec
