#include "graph/function.hpp"

#include <algorithm>

namespace offhand::graph {
namespace {

bool writes(const Statement& statement) {
  return statement.action == Action::store || statement.action == Action::atomic;
}

bool has(const Function& function, Action action) {
  return std::ranges::find(function.body, action, &Statement::action) != function.body.end();
}

}  // namespace

bool can_fault(const Statement& statement) {
  const bool indexes = writes(statement) || statement.action == Action::load ||
                       statement.action == Action::load_local || statement.action == Action::store_local;
  return statement.action == Action::check || (indexes && statement.bounds != Bounds::trusted);
}

bool Function::has_effects() const {
  return std::ranges::any_of(body, writes) || has(*this, Action::check) || prints();
}

std::int64_t Function::checks() const { return std::ranges::count_if(body, graph::can_fault); }

bool Function::prints() const { return has(*this, Action::print); }

bool Function::loops() const { return has(*this, Action::loop) || has(*this, Action::repeat); }

bool Function::writes_table(int table) const {
  return std::ranges::any_of(
      body, [table](const Statement& statement) { return writes(statement) && statement.index == table; });
}

}  // namespace offhand::graph
