#include "trace/function/function.hpp"

#include <algorithm>

namespace offhand::trace {
namespace {

bool has(const Function& function, Action action) {
  return std::ranges::find(function.body, action, &Statement::action) != function.body.end();
}

}  // namespace

bool writes_indexed(const Statement& statement) {
  return statement.action == Action::store || statement.action == Action::atomic;
}

bool opens(const Statement& statement) {
  return statement.action == Action::when || statement.action == Action::loop ||
         statement.action == Action::repeat;
}

int written_variable(const Statement& statement) {
  return statement.action == Action::assign ? statement.operands[0] : statement.result;
}

std::span<const int> read_variables(const Statement& statement) {
  return std::span(statement.operands).subspan(statement.action == Action::assign ? 1 : 0);
}

bool can_fault(const Statement& statement) {
  const bool indexes = writes_indexed(statement) || statement.action == Action::load ||
                       statement.action == Action::load_local || statement.action == Action::store_local;
  return statement.action == Action::check || statement.action == Action::require ||
         (indexes && statement.bounds != Bounds::trusted);
}

bool Function::has_effects() const { return std::ranges::any_of(body, trace::writes_indexed) || reports(); }

bool Function::reports() const { return has(*this, Action::check) || prints(); }

std::int64_t Function::checks() const { return std::ranges::count_if(body, trace::can_fault); }

bool Function::prints() const { return has(*this, Action::print); }

bool Function::loops() const { return has(*this, Action::loop) || has(*this, Action::repeat); }

bool Function::writes_indexed(int table) const {
  return std::ranges::any_of(body, [table](const Statement& statement) {
    return trace::writes_indexed(statement) && statement.index == table;
  });
}

}  // namespace offhand::trace
