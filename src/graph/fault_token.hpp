// What an array carries in place of a wait for the kernels that might have failed on the way to it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <cstdint>
#include "trace/function/function.hpp"

namespace offhand::graph {

/// Which exception a fault becomes.
enum class FaultKind : std::uint8_t { other, index, linalg };

/// Stands for a thread, and expires with it.
using ThreadToken = std::weak_ptr<const void>;
ThreadToken this_thread();

struct Fault {
  std::string message;
  FaultKind kind = FaultKind::index;
  bool is_missed_write = false;
  bool raised = false;      ///< for good: in the thread that started the work, or after that had ended
  bool spoken_for = false;  ///< only a read need raise it
  int process = 0;          ///< a forked child does not report its parent's
  ThreadToken owner = this_thread();
  std::vector<ThreadToken> told;  ///< the other threads that it was raised in

  /// Whether nobody is left to tell.
  bool is_settled() const;
  bool is_news_to_this_thread() const;
  /// Once another thread has been told, only its owner's `sync()` raises it.
  bool is_due_at_sync() const;
  void mark_raised();
  [[noreturn]] void raise();
};

/// The faults that some work depends on.
struct FaultToken {
  std::vector<std::shared_ptr<Fault>> faults;

  // Until it is resolved:
  bool pending = false;
  std::vector<std::shared_ptr<FaultToken>> parents;
  int record = -1;
  std::shared_ptr<const trace::Function> function;
  Shape domain;
  ThreadToken owner;

  bool has_unraised() const;
};

using FaultTokenPtr = std::shared_ptr<FaultToken>;

}  // namespace offhand::graph
