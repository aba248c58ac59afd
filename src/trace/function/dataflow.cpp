#include "trace/function/dataflow.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

namespace offhand::trace {

/// Spreads a taint forwards. Assignments never clear it, so going round a loop until nothing changes ends.
class Dataflow::Slice {
 public:
  explicit Slice(const Dataflow& flow) : flow_(flow), body_(flow.function_.body) {}

  /// The sources are the statement at `first`, and every assignment to `variable`.
  void run(int first, int variable) {
    horizon_ = variable >= 0 ? static_cast<int>(body_.size()) : first;
    for (int at = first; at < std::ssize(body_) && (at <= horizon_ || !open_.empty()); ++at) {
      const Statement& statement = body_[at];
      if (statement.action == Action::end) {
        at = close(at);
        continue;
      }
      const bool is_source = variable < 0
                                 ? at == first
                                 : statement.action == Action::assign && statement.operands[0] == variable;
      visit(at, is_source || depends(statement));
    }
  }

  std::set<int> statements;
  std::unordered_set<int> variables;

 private:
  struct Construct {
    int start;
    bool steered;          ///< by the taint, or inside one that is
    bool carries = false;  ///< this round tainted something that the next can see
  };

  bool depends(const Statement& statement) const {
    return (!open_.empty() && open_.back().steered) ||
           (statement.action == Action::load_local && locals_.contains(statement.index)) ||
           std::ranges::any_of(read_variables(statement), [&](int read) { return variables.contains(read); });
  }

  void visit(int at, bool is_tainted) {
    const Statement& statement = body_[at];
    if (opens(statement)) open_.push_back({at, is_tainted});
    if (!is_tainted) {
      variables.erase(statement.result);  // Each round of a loop has its own.
      return;
    }
    statements.insert(at);
    if (const int written = written_variable(statement); written >= 0 && variables.insert(written).second) {
      horizon_ = std::max(horizon_, flow_.last_reads_[written]);
      carry(flow_.definitions_[written]);
    } else if (statement.action == Action::store_local && locals_.insert(statement.index).second) {
      horizon_ = static_cast<int>(body_.size());
      carry(-1);
    } else if (statement.action == Action::leave_unless && open_.empty()) {
      open_.push_back({at, true});
    } else if (statement.action == Action::leave_unless && !open_.back().steered) {
      open_.back().steered = open_.back().carries = true;
    }
  }

  void carry(int definition) {
    for (Construct& construct : open_) construct.carries |= definition < construct.start;
  }

  /// Returns the position to go on after.
  int close(int at) {
    if (open_.empty()) return at;
    Construct& construct = open_.back();
    const Action action = body_[construct.start].action;
    if (construct.carries && (action == Action::loop || action == Action::repeat)) {
      construct.carries = false;
      return construct.start;
    }
    open_.pop_back();
    return at;
  }

  const Dataflow& flow_;
  const std::vector<Statement>& body_;
  std::vector<Construct> open_;
  std::unordered_set<int> locals_;
  int horizon_ = 0;  ///< nothing tainted is read after it
};

Dataflow::Dataflow(const Function& function)
    : function_(function),
      ends_(function.body.size()),
      parents_(function.body.size()),
      definitions_(function.variables.size(), -1),
      last_reads_(function.variables.size(), -1) {
  int parent = -1;
  for (int at = 0; at < std::ssize(function.body); ++at) {
    const Statement& statement = function.body[at];
    ends_[at] = at;
    parents_[at] = parent;
    if (statement.result >= 0) definitions_[statement.result] = at;
    for (const int variable : read_variables(statement)) last_reads_[variable] = at;
    if (opens(statement)) parent = at;
    if (statement.action != Action::end) continue;
    ends_[parent] = at;
    parent = parents_[parent];
  }
}

std::vector<int> Dataflow::slice_from(int statement) const {
  Slice slice(*this);
  slice.run(statement, -1);
  return {slice.statements.upper_bound(statement), slice.statements.end()};
}

bool Dataflow::is_assignment_used(int variable) const {
  Slice slice(*this);
  slice.run(0, variable);
  const auto is_effect = [&](int at) {
    const Statement& statement = function_.body[at];
    return writes_indexed(statement) || statement.action == Action::check ||
           statement.action == Action::print;
  };
  return std::ranges::any_of(slice.statements, is_effect) ||
         std::ranges::any_of(function_.results, [&](int result) { return slice.variables.contains(result); });
}

}  // namespace offhand::trace
