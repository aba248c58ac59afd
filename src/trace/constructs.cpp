// The tracer's branches, loops and blocks, and the flags by which they are left.
#include <algorithm>
#include <utility>

#include "trace/tracer.hpp"

namespace offhand::trace {

void Tracer::insert_at(Mark mark, detail::Callback<void()> body) {
  const std::size_t end = length();
  const int outer = std::exchange(scope_, mark.scope);
  const int outer_insertion = std::exchange(insertion_, mark.position);
  const auto resume = [&] {
    function_.body.resize(end);
    scope_ = outer;
    insertion_ = outer_insertion;
  };
  try {
    body();
  } catch (...) {
    resume();
    throw;
  }
  editor_.append_to(mark.position - 1);
  for (Statement& statement : std::span(function_.body).subspan(end)) editor_.add(std::move(statement));
  resume();
}

void Tracer::take_back(Mark mark, int constructs) {
  function_.body.resize(mark.position);
  editor_.truncate(mark.position);
  constructs_.resize(constructs);
  while (!guards_.empty() && guards_.back().position >= mark.position) guards_.pop_back();
  // What was declared since the mark and goes with it gets a scope that holds no position.
  const int nowhere = static_cast<int>(scope_ends_.size());
  scope_ends_.push_back(-1);
  for (std::size_t at = variables_.size(); at-- > 0 && variables_[at].born > mark.position;) {
    if (variables_[at].position > mark.position) variables_[at].scope = nowhere;
  }
  std::erase_if(expected_uses_, [&](const auto& use) { return variables_[use.first].scope == nowhere; });
  scope_ = mark.scope;
  interrupted_ = false;
}

int Tracer::open_scope(Statement opening) {
  count_operation();
  function_.body.push_back(std::move(opening));
  scope_ends_.push_back(INT_MAX);
  return std::exchange(scope_, static_cast<int>(scope_ends_.size()) - 1);
}

void Tracer::close_scope(int outer, Action closing) {
  scope_ends_[std::exchange(scope_, outer)] = here();
  function_.body.push_back({.action = closing});
}

void Tracer::open_construct(Construct::Kind kind, Statement opening) {
  const int outer = open_scope(std::move(opening));
  constructs_.push_back({.kind = kind, .outer_scope = outer, .start = mark(), .guards = guards_.size()});
}

void Tracer::open_when(AnyValue condition) {
  open_construct(Construct::Kind::branch, {.action = Action::when, .operands = {read(condition)}});
}

void Tracer::open_otherwise() {
  close_guards(constructs_.back().guards);
  scope_ends_[scope_] = here();
  open_scope({.action = Action::otherwise});
}

AnyValue Tracer::open_loop(AnyValue begin, AnyValue end) {
  open_construct(Construct::Kind::loop, {.action = Action::loop, .operands = {read(begin), read(end)}});
  const AnyValue counter = declare(begin.dtype);
  variables_.back().position = variables_.back().born = here();
  function_.body.back().result = counter.variable;
  return counter;
}

void Tracer::open_repeat() { open_construct(Construct::Kind::loop, {.action = Action::repeat}); }

void Tracer::leave_unless(AnyValue condition) {
  if (guards_.size() > constructs_.back().guards)
    return leave(count_constructs() - 1, true, apply(Op::logical_not, DType::boolean, {&condition, 1}));
  function_.body.push_back({.action = Action::leave_unless, .operands = {read(condition)}});
}

void Tracer::open_block(bool is_host_round) {
  constructs_.push_back(
      {.outer_scope = scope_, .start = mark(), .guards = guards_.size(), .is_host_round = is_host_round});
}

void Tracer::enclose(detail::Callback<void()> body) {
  try {
    body();
  } catch (...) {
    interrupted_ = true;
    throw;
  }
}

bool Tracer::close() {
  const Construct closing = constructs_.back();
  // The guards in a block that only others' exits pass through go on after it, and so do its variables.
  const bool has_own_end = closing.kind != Construct::Kind::block || closing.is_target;
  if (has_own_end) close_guards(closing.guards);
  if (closing.ends) {
    const AnyValue goes_on = apply(Op::logical_not, DType::boolean, {&*closing.ends, 1});
    function_.body.push_back({.action = Action::leave_unless, .operands = {read(goes_on)}});
  }
  if (closing.kind != Construct::Kind::block) close_scope(closing.outer_scope, Action::end);
  constructs_.pop_back();
  if (has_own_end && closing.left_to < count_constructs()) open_guard();
  return closing.is_target;
}

void Tracer::leave(int construct, bool ends, std::optional<AnyValue> condition) {
  Construct& target = constructs_[construct];
  const auto is_passed_by_all = [](const Construct& each) {
    return each.kind == Construct::Kind::block && !each.is_target;
  };
  target.has_ended |=
      !condition && std::ranges::all_of(std::span(constructs_).subspan(construct + 1), is_passed_by_all);
  if (!std::exchange(target.is_target, true) && target.kind == Construct::Kind::block && construct > 0)
    target.guards = first_guard_above(construct);
  const AnyValue leaves = condition ? *condition : literal(DType::boolean, 1);
  for (Construct& each : std::span(constructs_).subspan(construct)) {
    each.left_to = std::min(each.left_to, construct);
    if (each.kind != Construct::Kind::branch) set_flag(each.skips, each.start, leaves);
    if (each.kind == Construct::Kind::loop && (ends || &each != &target))
      set_flag(each.ends, each.start, leaves);
  }
  open_guard();
}

/// How many guards stay open once all the constructs inside this one have closed.
std::size_t Tracer::first_guard_above(int construct) const {
  for (const Construct& each : std::span(constructs_).subspan(construct + 1)) {
    if (each.kind != Construct::Kind::block || each.is_target) return each.guards;
  }
  return guards_.size();
}

int Tracer::innermost_loop() const {
  int at = count_constructs() - 1;
  while (at > 0 && constructs_[at].kind != Construct::Kind::loop && !constructs_[at].is_host_round) --at;
  return at;
}

void Tracer::set_flag(std::optional<AnyValue>& flag, Mark start, AnyValue value) {
  if (!flag) insert_at(start, [&] { flag = literal(DType::boolean, 0); });
  assign(*flag, value);
}

void Tracer::open_guard() {
  const auto innermost = std::find_if(constructs_.rbegin(), constructs_.rend(), [](const Construct& each) {
    return each.kind != Construct::Kind::branch;
  });
  const AnyValue stays = apply(Op::logical_not, DType::boolean, {&*innermost->skips, 1});
  const int position = here();
  guards_.push_back({open_scope({.action = Action::when, .operands = {read(stays)}}), position});
}

void Tracer::close_guards(std::size_t kept) {
  for (; guards_.size() > kept; guards_.pop_back()) close_scope(guards_.back().outer_scope, Action::end);
}

}  // namespace offhand::trace
