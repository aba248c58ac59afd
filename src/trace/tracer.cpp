#include "trace/tracer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "trace/function/dataflow.hpp"

namespace offhand::trace {
namespace {

constinit std::atomic<std::uint64_t> traces_opened = 0;

constexpr int most_operations = 100'000;

constexpr const char* assigned_counter =
    "loop: assigning to the counter does not change the rounds; write break_if, continue_if or a step, or "
    "loop_while with a variable of your own";

/// A guard often has nothing left to guard.
void drop_empty_branches(std::vector<Statement>& body) {
  std::size_t kept = 0;
  for (Statement& statement : body) {
    const bool closes = statement.action == Action::end;
    if (closes && body[kept - 1].action == Action::otherwise) --kept;
    if (closes && body[kept - 1].action == Action::when) {
      --kept;
    } else if (&body[kept++] != &statement) {
      body[kept - 1] = std::move(statement);
    }
  }
  body.resize(kept);
}

[[noreturn]] void refuse_stray(const char* what, bool same_trace) {
  throw Error(fmt::format(
      "a {} can be used only inside the body that made it, but this one comes from {}", what,
      same_trace ? "a branch or loop that has ended; declare it before that, and assign to it inside"
                 : "another call of a user function; return it from map to keep it"));
}

}  // namespace

constinit thread_local Tracer* Tracer::current_ = nullptr;

Tracer::Tracer() : id_(++traces_opened) {
  if (current_ != nullptr) internal_error("a trace was opened inside another");
  constexpr std::size_t usual_length = 32;
  function_.body.reserve(usual_length);
  function_.variables.reserve(usual_length);
  variables_.reserve(usual_length);
  current_ = this;
  ++open_;
}

Tracer::~Tracer() {
  current_ = nullptr;
  --open_;
}

void Tracer::count_operation() {
  if (++operations_ <= most_operations) return;
  throw Error(
      fmt::format("a user function may have {} operations, and this one has more. A loop of the host is "
                  "unrolled into it; write offhand's loop(count, body), which is compiled once",
                  most_operations));
}

AnyValue Tracer::declare(DType dtype) {
  function_.variables.push_back(dtype);
  const int next = static_cast<int>(length()) + 1;
  variables_.push_back({.scope = scope_, .position = insertion_ >= 0 ? insertion_ : next, .born = next});
  return {id_, static_cast<int>(variables_.size()) - 1, dtype};
}

Tracer::Variable& Tracer::visible(AnyValue value) {
  if (const Row* row = row_of(value)) {
    throw ShapeError(fmt::format(
        "[]: with {} of the indices for shape {}, this is a row and no number; give it a type, as in "
        "Vec<float, 3> p = x[i], or write vectors<3>(x)[i]",
        row->indices.size(), to_string(row->shape)));
  }
  if (!is_visible(value)) refuse_stray("Value", value.trace == id_);
  return variables_[value.variable];
}

int Tracer::read(AnyValue value) {
  ++visible(value).reads;
  return value.variable;
}

std::vector<int> Tracer::read(AnyValues values) {
  std::vector<int> variables;
  variables.reserve(values.size());
  for (const AnyValue value : values) variables.push_back(read(value));
  return variables;
}

int Tracer::add_site(Site site) {
  count_operation();
  function_.sites.push_back(std::move(site));
  return static_cast<int>(function_.sites.size()) - 1;
}

AnyValue Tracer::parameter(DType dtype) {
  ++function_.parameters;
  const AnyValue parameter = declare(dtype);
  variables_.back().position = variables_.back().born = 0;
  return parameter;
}

AnyValue Tracer::constant(Scalar value) {
  const AnyValue result = declare(value.dtype);
  function_.body.push_back({.action = Action::constant,
                            .result = result.variable,
                            .index = static_cast<int>(function_.constants.size())});
  function_.constants.push_back(value);
  return result;
}

AnyValue Tracer::literal(DType dtype, int number) {
  const AnyValue result = declare(dtype);
  function_.body.push_back({.action = Action::literal, .result = result.variable, .index = number});
  return result;
}

AnyValue Tracer::apply(Op op, DType result, AnyValues operands) {
  std::vector<int> variables = read(operands);
  const AnyValue value = declare(result);
  if (op == Op::positive) {
    variables_[variables[0]].copy = value.variable;
  } else {
    count_operation();
  }
  function_.body.push_back(
      {.action = Action::apply, .op = op, .result = value.variable, .operands = std::move(variables)});
  return value;
}

void Tracer::assign(AnyValue target, AnyValue source) {
  if (visible(target).is_counter) throw Error(assigned_counter);
  last_assignment_ = static_cast<int>(length());
  function_.body.push_back({.action = Action::assign, .operands = {read(target), read(source)}});
  variables_[target.variable].assigned = true;
}

std::optional<AnyValue> Tracer::assigned_copy_of(AnyValue value) const {
  while (!is_assigned(value)) {
    const Variable& variable = variables_[value.variable];
    if (variable.reads != 1 || variable.copy < 0) return std::nullopt;
    value.variable = variable.copy;
  }
  return value;
}

void Tracer::expect_use(AnyValue variable, std::string complaint) {
  expected_uses_.emplace_back(variable.variable, std::move(complaint));
}

void Tracer::expect_counter_kept(AnyValue counter) {
  if (const auto copy = assigned_copy_of(counter)) expect_use(*copy, assigned_counter);
}

AnyValue Tracer::add_row(Row row) {
  const DType dtype = row.dtype;
  rows_.push_back(std::move(row));
  return {id_, -1 - static_cast<int>(rows_.size()), dtype};
}

const Tracer::Row* Tracer::row_of(AnyValue value) const {
  return value.trace == id_ && value.variable < -1 ? &rows_[-2 - value.variable] : nullptr;
}

AnyLocal Tracer::declare_local(LocalArray array) {
  const int index = static_cast<int>(function_.locals.size());
  function_.locals.push_back(array);
  local_scopes_.push_back(scope_);
  function_.body.push_back({.action = Action::declare_local, .index = index});
  return {id_, index};
}

LocalArray Tracer::local_array(AnyLocal local) const {
  if (local.trace != id_ || scope_ends_[local_scopes_[local.index]] < here())
    refuse_stray("Local", local.trace == id_);
  return function_.locals[local.index];
}

AnyValue Tracer::add_load(Statement statement, DType dtype, Site site) {
  const AnyValue result = declare(dtype);
  statement.result = result.variable;
  if (statement.bounds != Bounds::trusted) statement.site = add_site(std::move(site));
  variables_.back().load = static_cast<int>(function_.body.size());
  function_.body.push_back(std::move(statement));
  return result;
}

AnyValue Tracer::load(const View& table, const char* read_only, AnyValues indices, Bounds bounds, Site site) {
  Statement statement{.action = Action::load, .bounds = bounds, .operands = read(indices)};
  const auto known = std::ranges::find_if(tables_, [&](const Handle& other) {
    return other.view().node == table.node && other.view().layout == table.layout;
  });
  statement.index = static_cast<int>(known - tables_.begin());
  if (known == tables_.end()) tables_.emplace_back(table);
  const AnyValue result = add_load(std::move(statement), table.node->dtype, std::move(site));
  variables_.back().read_only = read_only;
  return result;
}

AnyValue Tracer::load(AnyLocal local, AnyValue index, Bounds bounds, Site site) {
  const DType dtype = local_array(local).dtype;
  return add_load(
      {.action = Action::load_local, .bounds = bounds, .index = local.index, .operands = {read(index)}},
      dtype, std::move(site));
}

Statement Tracer::access_to(AnyValue place, const char* operation) {
  const int load = visible(place).load;
  if (load < 0) {
    throw Error(
        fmt::format("{}: a write to a temporary Value would be lost; only an `at` itself stores, as in "
                    "table.at(i) = x",
                    operation));
  }
  Statement statement = function_.body[load];
  statement.result = -1;
  variables_[place.variable].stored_through = true;
  if (last_assignment_ < load && variables_[place.variable].scope == scope_) return statement;

  // The indices may have been assigned since the load, or may be in a later round of a loop.
  if (variables_[place.variable].indices < 0) {
    variables_[place.variable].indices = static_cast<int>(variables_.size());
    editor_.append_to(load - 1);
    for (const int index : statement.operands)
      editor_.define(declare(function_.variables[index]).variable, index);
  }
  std::iota(statement.operands.begin(), statement.operands.end(), variables_[place.variable].indices);
  return statement;
}

Statement Tracer::write_through(AnyValue place, AnyValue value, const char* operation) {
  if (const char* what = visible(place).read_only)
    throw Error(fmt::format("{}: cannot write to {}", operation, what));
  Statement statement = access_to(place, operation);
  statement.operands.push_back(read(value));
  return statement;
}

AnyValue Tracer::reload(AnyValue place) {
  Statement statement = access_to(place, "at");
  const AnyValue result = declare(place.dtype);
  statement.result = result.variable;
  function_.body.push_back(std::move(statement));
  return result;
}

void Tracer::store(AnyValue place, AnyValue value) {
  Statement statement = write_through(place, value, "at");
  statement.action = statement.action == Action::load ? Action::store : Action::store_local;
  function_.body.push_back(std::move(statement));
}

bool Tracer::is_local(AnyValue place) {
  const int load = visible(place).load;
  return load >= 0 && function_.body[load].action == Action::load_local;
}

AnyValue Tracer::atomic(Op op, AnyValue place, AnyValues operands, const char* operation) {
  Statement statement = write_through(place, operands[0], operation);
  if (operands.size() > 1) statement.operands.push_back(read(operands[1]));
  const AnyValue old = declare(place.dtype);
  statement.action = Action::atomic;
  statement.op = op;
  statement.result = old.variable;
  function_.body.push_back(std::move(statement));
  return old;
}

void Tracer::check(AnyValue condition, Site site) {
  function_.body.push_back(
      {.action = Action::check, .site = add_site(std::move(site)), .operands = {read(condition)}});
}

void Tracer::require(AnyValue condition, detail::Requirement requirement, Site site) {
  check(condition, std::move(site));
  function_.body.back().action = Action::require;
  function_.body.back().index = static_cast<int>(requirement);
}

void Tracer::print(AnyValues operands, Site site) {
  function_.body.push_back(
      {.action = Action::print, .site = add_site(std::move(site)), .operands = read(operands)});
}

Trace Tracer::finish(AnyValues results) {
  if (interrupted_ || constructs_.size() > 1) {
    throw Error("a user function caught an exception that left a branch or a loop, which is now half traced");
  }
  close_guards(0);
  function_.results = read(results);
  editor_.finish();
  std::erase_if(function_.body, [&](const Statement& statement) {
    if (statement.result < 0) return false;
    const Variable& result = variables_[statement.result];
    return result.stored_through && result.reads == 0;
  });
  drop_empty_branches(function_.body);
  if (!expected_uses_.empty()) {
    const Dataflow flow(function_);
    for (const auto& [variable, complaint] : expected_uses_) {
      if (!flow.is_assignment_used(variable)) throw Error(complaint);
    }
  }
  return {std::make_shared<Function>(std::move(function_)), std::move(tables_)};
}

}  // namespace offhand::trace
