#include "lower/functions/loop_shapes.hpp"

#include <algorithm>
#include <span>

namespace offhand::lower {

using trace::Action;
using trace::Statement;

namespace {

/// Follows which variables are the same in every thread, statement by statement.
class Agreement {
 public:
  explicit Agreement(const trace::Function& function)
      : assigned_(function.variables.size()), common_(function.variables.size()) {
    for (const Statement& statement : function.body) {
      if (statement.action == Action::assign) assigned_[statement.operands[0]] = true;
    }
  }

  bool agrees_on(const Statement& statement) const {
    return std::ranges::all_of(statement.operands, [&](int operand) { return common_[operand]; });
  }
  bool is_outermost() const { return taken_by_all_.empty(); }
  bool may_have_lost_threads() const { return lost_threads_; }

  void pass(const Statement& statement) {
    const bool agrees = agrees_on(statement);
    const bool is_run_by_all = std::ranges::count(taken_by_all_, false) == 0;
    lost_threads_ = lost_threads_ || (trace::can_fault(statement) && !(agrees && is_run_by_all));
    if (statement.result >= 0)
      common_[statement.result] =
          agrees && !assigned_[statement.result] && statement.action != Action::load_local;
    if (statement.action == Action::when || statement.action == Action::loop) taken_by_all_.push_back(agrees);
    if (statement.action == Action::repeat) taken_by_all_.push_back(false);
    if (statement.action == Action::leave_unless) taken_by_all_.back() = false;
    if (statement.action == Action::end) taken_by_all_.pop_back();
  }

 private:
  std::vector<bool> assigned_;
  std::vector<bool> common_;
  std::vector<bool> taken_by_all_;  ///< for each open construct
  bool lost_threads_ = false;
};

}  // namespace

bool is_table_access(const Statement& statement) {
  return statement.action >= Action::load && statement.action <= Action::atomic;
}

bool is_left_early(const trace::Function& function, std::size_t loop) {
  for (int depth = 1; depth > 0;) {
    const Statement& statement = function.body[++loop];
    if (depth == 1 && statement.action == Action::leave_unless) return true;
    depth += static_cast<int>(trace::opens(statement)) - static_cast<int>(statement.action == Action::end);
  }
  return false;
}

bool only_computes(const trace::Function& function, std::size_t loop) {
  for (int depth = 1; depth > 0;) {
    const Action action = function.body[++loop].action;
    if (action > Action::end || action == Action::loop || action == Action::repeat) return false;
    depth += static_cast<int>(action == Action::when) - static_cast<int>(action == Action::end);
  }
  return true;
}

std::size_t first_literal_axis(const trace::Function& function, int table, std::size_t rank) {
  std::vector<bool> is_literal(function.variables.size());
  for (const Statement& statement : function.body) {
    if (statement.action == Action::literal) is_literal[statement.result] = true;
    if (statement.action == Action::assign) is_literal[statement.operands[0]] = false;
  }
  std::size_t first = rank;
  for (const Statement& statement : function.body) {
    if (!is_table_access(statement) || statement.index != table) continue;
    for (std::size_t axis = 0; axis < first; ++axis)
      first = is_literal[statement.operands[axis]] ? axis : first;
  }
  return first;
}

std::optional<std::size_t> end_of_reading_loop(const trace::Function& function, std::size_t loop) {
  constexpr std::size_t most_statements = 64;
  bool checks = false;
  int depth = 0;
  for (std::size_t at = loop + 1; at <= loop + most_statements; ++at) {
    const Statement& statement = function.body[at];
    switch (statement.action) {
      case Action::constant:
      case Action::literal:
      case Action::apply:
      case Action::assign:
      case Action::otherwise: break;
      case Action::when: ++depth; break;
      case Action::load: checks = checks || statement.bounds != trace::Bounds::trusted; break;
      case Action::end:
        if (depth-- > 0) break;
        return checks ? std::optional(at) : std::nullopt;
      default: return std::nullopt;
    }
  }
  return std::nullopt;
}

std::optional<std::size_t> end_of_tight_loop(const trace::Function& function, std::size_t loop) {
  constexpr std::size_t longest = 160;
  int depth = 0;
  for (std::size_t at = loop + 1; at < loop + longest; ++at) {
    const Action action = function.body[at].action;
    if (action == Action::loop || action == Action::repeat || action == Action::print) break;
    if (action == Action::when) ++depth;
    if (action == Action::end && depth-- == 0) return at;
  }
  return std::nullopt;
}

bool is_common_sweep(const graph::Operation& operation, std::size_t loop) {
  // A shorter table is not worth a block's barriers.
  constexpr std::int64_t long_table = 512;
  const trace::Function& function = *operation.function();
  const std::optional<std::size_t> end = end_of_reading_loop(function, loop);
  if (!end || function.has_effects()) return false;
  Agreement agreement(function);
  for (std::size_t at = 0; at < loop; ++at) agreement.pass(function.body[at]);
  if (!agreement.is_outermost() || agreement.may_have_lost_threads() ||
      !agreement.agrees_on(function.body[loop]))
    return false;

  const std::vector<Origin> origins = origins_in_loop(function, loop, *end);
  bool is_long = false;
  for (std::size_t at = loop; at < *end; agreement.pass(function.body[at++])) {
    const Statement& load = function.body[at];
    if (load.action != Action::load) continue;
    if (!agreement.agrees_on(load)) return false;
    for (std::size_t axis = 0; axis < load.operands.size(); ++axis) {
      is_long = is_long || (origins[load.operands[axis]].kind == Origin::Kind::counter &&
                            operation.indexed[load.index].layout.shape[axis] >= long_table);
    }
  }
  return is_long;
}

std::vector<Origin> origins_in_loop(const trace::Function& function, std::size_t loop, std::size_t end) {
  const auto inside = std::span(function.body).subspan(loop + 1, end - loop - 1);
  std::vector<bool> assigned(function.variables.size());
  for (const Statement& statement : inside) {
    if (statement.action == Action::assign) assigned[statement.operands[0]] = true;
  }

  std::vector<Origin> origins(function.variables.size());
  const auto note = [&](int variable, Origin origin) {
    origins[variable] = assigned[variable] ? Origin{} : origin;
  };
  for (int variable = 0; variable < std::ssize(origins); ++variable)
    note(variable, {Origin::Kind::variable, variable});
  note(function.body[loop].result, {Origin::Kind::counter});
  for (const Statement& statement : inside) {
    if (statement.action == Action::constant) {
      note(statement.result, {Origin::Kind::constant, statement.index});
    } else if (statement.action == Action::literal) {
      note(statement.result, {Origin::Kind::literal, statement.index});
    } else if (statement.action == Action::apply && statement.op == Op::positive) {
      note(statement.result, origins[statement.operands[0]]);
    } else if (statement.result >= 0) {
      note(statement.result, {});
    }
  }
  return origins;
}

}  // namespace offhand::lower
