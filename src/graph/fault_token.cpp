#include "graph/fault_token.hpp"

#include <algorithm>

namespace offhand::graph {
namespace {

bool is_this_thread(const ThreadToken& thread) { return thread.lock() == this_thread().lock(); }

}  // namespace

ThreadToken this_thread() {
  // Trivially destructible, so that a thread's other destructors and the exit handlers can still ask.
  static constinit thread_local bool has_ended = false;
  struct Token {
    ~Token() { has_ended = true; }
    std::shared_ptr<const char> life = std::make_shared<char>();
  };
  static thread_local const Token token;
  return has_ended ? ThreadToken() : token.life;
}

bool Fault::is_settled() const { return raised || (!told.empty() && owner.expired()); }

bool Fault::is_news_to_this_thread() const {
  if (raised || told.empty()) return !raised;
  return !owner.expired() && std::ranges::none_of(told, is_this_thread);
}

bool Fault::is_due_at_sync() const { return !raised && (told.empty() || is_this_thread(owner)); }

void Fault::mark_raised() {
  if (owner.expired() || is_this_thread(owner)) {
    raised = true;
  } else if (is_news_to_this_thread()) {
    told.push_back(this_thread());
  }
}

void Fault::raise() {
  mark_raised();
  if (kind == FaultKind::index) throw IndexError(message);
  if (kind == FaultKind::linalg) throw LinAlgError(message);
  throw Error(message);
}

bool FaultToken::has_unraised() const { return pending || !std::ranges::all_of(faults, &Fault::is_settled); }

}  // namespace offhand::graph
