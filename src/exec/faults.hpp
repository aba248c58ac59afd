// Faults in kernels, from the launch that might make one to the read that raises it. Nothing waits for a
// launch: arrays carry tickets, which are resolved when someone asks.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/node.hpp"
#include "lower/program.hpp"
#include "runtime/device.hpp"

namespace offhand::exec {

/// Stands for a thread, and expires with it.
using ThreadToken = std::weak_ptr<const void>;
ThreadToken this_thread();

struct Fault {
  std::string message;
  bool is_index = true;
  bool is_missed_write = false;
  bool raised = false;      ///< for good: in the thread that started the work, or after that had ended
  bool spoken_for = false;  ///< only a read need raise it
  int process = 0;          ///< a forked child does not report its parent's
  ThreadToken owner = this_thread();
  std::vector<ThreadToken> told;  ///< the other threads that it was raised in

  bool is_news_to_this_thread() const;
  /// Once another thread has been told, only its owner's `sync()` raises it.
  bool is_due_at_sync() const;
  void mark_raised();
  [[noreturn]] void raise();
};

/// The faults that some work depends on.
struct Ticket {
  std::vector<std::shared_ptr<Fault>> faults;

  // Until it is resolved:
  bool pending = false;
  std::vector<std::shared_ptr<Ticket>> parents;
  int record = -1;
  std::shared_ptr<const graph::Function> function;
  Shape domain;
  ThreadToken owner;

  bool has_unraised() const;
};

using TicketPtr = std::shared_ptr<Ticket>;

/// One device's tickets.
class FaultLedger {
 public:
  explicit FaultLedger(runtime::Device& device) : device_(device) {}

  /// Makes sure that so many tickets can be issued without any being resolved in between.
  void reserve(int count);
  /// For a function that is about to be launched, after the work of `parent`.
  TicketPtr issue(const graph::Recipe& recipe, TicketPtr parent);
  /// For a step that an interrupt may stop.
  TicketPtr issue_for_stop();
  runtime::Region record_of(const Ticket& ticket) const;
  /// A ticket for the faults of both; either may be null.
  TicketPtr join(TicketPtr first, TicketPtr second);
  /// The same faults, to be raised again: for an array that is written from a failed one.
  TicketPtr renew(const TicketPtr& ticket);
  /// A ticket for something that went wrong on the host.
  TicketPtr fail(std::string message, bool is_index = false);

  /// The node's first read throws, unless all of it is overwritten before that.
  void add_missed_write(graph::Node& node, std::string message);
  void forget_missed_writes(graph::Node& node);

  /// Waits for the device if any ticket is pending.
  void resolve();
  /// Throws what a read of the node must raise.
  void raise_for(graph::Node& node);
  /// Oldest first.
  const std::vector<std::shared_ptr<Fault>>& unraised();

 private:
  TicketPtr add_pending(std::vector<TicketPtr> parents);

  runtime::Device& device_;
  runtime::Region records_;
  int records_used_ = 0;
  std::vector<TicketPtr> pending_;
  std::vector<std::shared_ptr<Fault>> unraised_;
};

/// Memory for the evaluator's own records, which counts against no limit. It starts zeroed.
runtime::Region allocate_records(runtime::Device& device, std::size_t bytes);

}  // namespace offhand::exec
