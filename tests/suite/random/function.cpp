#include "function.hpp"

#include <algorithm>

namespace suite::model {

namespace detail = offhand::detail;

Function::Function(Dice& dice, std::vector<DType> parameters, int written, int results, Captures captures)
    : dice_(dice),
      captures_(std::move(captures)),
      types_(std::move(parameters)),
      parameters_(static_cast<int>(types_.size())),
      has_local_(dice.one_in(4)) {
  for (int parameter = 0; parameter < parameters_; ++parameter) {
    visible_.push_back(parameter);
    if (parameter < written) assignable_.push_back(parameter);
  }
  const int depth = static_cast<int>(dice.below(3));
  for (auto count = dice.between(1, 7); count > 0; --count) add_step(steps_, depth);

  const auto late_value = [&] { return dice.one_in(2) ? visible_.back() : dice.among(visible_); };
  for (int parameter = 0; parameter < written; ++parameter) {
    const int sum = apply(steps_, Op::bitwise_xor, DType::int32, {parameter, late_value()});
    steps_.push_back({Does::assign, parameter, {sum}});
    results_.push_back(parameter);
  }
  for (int result = 0; result < results; ++result) results_.push_back(late_value());
  if (captures_.own_places)
    steps_.push_back(
        {.does = Does::store, .operands = {parameters_ - 1, late_value()}, .table = captures_.own_places});
  if (captures_.bins) steps_.push_back(access(steps_, Does::atomic_add, captures_.bins));
}

int Function::declare(Steps& steps, Step step, DType type) {
  step.result = static_cast<int>(types_.size());
  types_.push_back(type);
  visible_.push_back(step.result);
  steps.push_back(std::move(step));
  return visible_.back();
}

int Function::constant(Steps& steps, Number number, DType type) {
  return declare(steps, {.does = Does::constant, .type = type, .number = number}, type);
}

int Function::apply(Steps& steps, Op op, DType type, std::vector<int> operands) {
  return declare(steps, {Does::apply, -1, std::move(operands), op, type}, type_yielded(op, type));
}

/// Some variable, brought into [0, limit).
int Function::below(Steps& steps, std::int64_t limit) {
  const DType type = dice_.among({DType::int32, DType::int64});
  const int source = dice_.among(visible_);
  return apply(steps, Op::remainder, type, {source, constant(steps, limit, type)});
}

Function::Step Function::access(Steps& steps, Does does, const TwinPtr& table) {
  Step step{.does = does, .table = table};
  if (table && table == captures_.own_places) {
    step.operands.push_back(parameters_ - 1);
  } else {
    for (const std::int64_t extent : table ? table->model.shape : Extents{local_size})
      step.operands.push_back(below(steps, extent));
  }
  if (does != Does::load) step.operands.push_back(dice_.among(visible_));
  return step;
}

void Function::add_block(Steps& steps, int depth) {
  const std::size_t visible = visible_.size(), assignable = assignable_.size();
  for (auto count = dice_.between(1, 3); count > 0; --count) add_step(steps, depth);
  if (assignable > 0)
    steps.push_back({Does::assign, assignable_[dice_.below(std::int64_t(assignable))], {visible_.back()}});
  visible_.resize(visible);
  assignable_.resize(assignable);
}

void Function::add_step(Steps& steps, int depth) {
  const std::int64_t roll = dice_.below(12);
  if (roll < 3 && depth > 0) {
    const int changed = apply(steps, Op::cast, dice_.type(), {dice_.among(visible_)});
    assignable_.push_back(changed);
    Step step{std::array{Does::when, Does::loop, Does::loop_while}[roll]};
    step.operands = {below(steps, step.does == Does::when ? 2 : 4)};
    const std::size_t visible = visible_.size();
    if (step.does == Does::loop) {
      visible_.push_back(step.result = static_cast<int>(types_.size()));
      types_.push_back(DType::int32);
    }
    const std::optional<Does> outer_loop = innermost_loop_;
    if (step.does != Does::when) innermost_loop_ = step.does;
    add_block(step.body, depth - 1);
    innermost_loop_ = outer_loop;
    if (step.does == Does::when && dice_.one_in(2)) add_block(step.otherwise, depth - 1);
    visible_.resize(visible);
    visible_.push_back(changed);
    steps.push_back(std::move(step));
  } else if (roll < 6 && (has_local_ || captures_.own_places || !captures_.tables.empty())) {
    std::vector<TwinPtr> tables = captures_.tables;
    if (captures_.own_places) tables.push_back(captures_.own_places);
    if (has_local_) tables.emplace_back();
    const TwinPtr table = dice_.among(tables);
    if (!table || table == captures_.own_places) {
      if (!dice_.one_in(3)) steps.push_back(access(steps, Does::store, table));
    }
    declare(steps, access(steps, Does::load, table), table ? table->model.type : DType::int32);
  } else if (roll >= 10 && innermost_loop_) {
    // A `loop_while` counts at the end of its body, which a `continue` would skip.
    const Does does = roll == 10 && innermost_loop_ == Does::loop ? Does::continue_if : Does::break_if;
    const int condition = below(steps, 2);
    steps.push_back({does, -1, {condition}});
  } else if (roll == 6 && !assignable_.empty()) {
    steps.push_back({Does::assign, dice_.among(assignable_), {dice_.among(visible_)}});
  } else {
    const DType type = dice_.one_in(3) ? dice_.type() : types_[dice_.among(visible_)];
    const Op op = dice_.op(type);
    std::vector<int> operands = {dice_.one_in(2) ? visible_.back() : dice_.among(visible_)};
    while (std::ssize(operands) < detail::info(op).arity)
      operands.push_back(dice_.one_in(3) ? constant(steps, dice_.number(type), type) : dice_.among(visible_));
    assignable_.push_back(apply(steps, op, type, std::move(operands)));
  }
}

std::vector<DType> Function::result_types() const {
  std::vector<DType> types;
  for (const int result : results_) types.push_back(types_[result]);
  return types;
}

std::optional<Function::Does> Function::run(const Steps& steps, Numbers& variables, Tensor& local) const {
  for (const Step& step : steps) {
    const auto operand = [&](std::size_t which, DType type) -> Number {
      if (which >= step.operands.size()) return 0;
      return convert(variables[step.operands[which]], types_[step.operands[which]], type);
    };
    const Tensor& table = step.table ? step.table->model : local;
    const auto element = [&]() -> Number& {
      Extents point;
      while (point.size() < table.shape.size())
        point.push_back(static_cast<std::int64_t>(operand(point.size(), DType::int64)));
      return table[table.position_of(point)];
    };
    switch (step.does) {
      case Does::constant: variables[step.result] = step.number; break;
      case Does::apply:
        variables[step.result] =
            compute(step.op, step.type, operand(0, step.op == Op::where ? DType::boolean : step.type),
                    operand(1, step.type), operand(2, step.type));
        break;
      case Does::assign: variables[step.result] = operand(0, types_[step.result]); break;
      case Does::when:
        if (const auto left =
                run(operand(0, DType::boolean) != 0 ? step.body : step.otherwise, variables, local))
          return left;
        break;
      case Does::break_if:
      case Does::continue_if:
        if (operand(0, DType::boolean) != 0) return step.does;
        break;
      case Does::loop:
        for (int round = 0, rounds = static_cast<int>(operand(0, DType::int32)); round < rounds; ++round) {
          variables[step.result] = round;
          if (run(step.body, variables, local) == Does::break_if) break;
        }
        break;
      case Does::loop_while:
        for (Number& left = variables[step.operands[0]]; left > 0; --left) {
          if (run(step.body, variables, local) == Does::break_if) break;
        }
        break;
      case Does::load: variables[step.result] = element(); break;
      case Does::store: element() = operand(table.shape.size(), table.type); break;
      case Does::atomic_add:
        element() = compute(Op::add, table.type, element(), operand(table.shape.size(), table.type));
        break;
    }
  }
  return std::nullopt;
}

Numbers Function::run(Numbers arguments) const {
  arguments.resize(types_.size());
  Tensor local(DType::int32, {local_size}, Numbers(local_size));
  run(steps_, arguments, local);
  Numbers results;
  for (const int result : results_) results.push_back(arguments[result]);
  return results;
}

struct Function::Tracing {
  std::vector<detail::AnyValue> variables;
  detail::AnyLocal local;
};

void Function::trace(const Steps& steps, Tracing& tracing) const {
  using detail::Operand;
  std::vector<detail::AnyValue>& variables = tracing.variables;
  for (const Step& step : steps) {
    std::vector<Operand> operands;
    for (const int operand : step.operands) operands.emplace_back(variables[operand]);
    const auto place = [&] {
      if (!step.table) return detail::load_at(tracing.local, operands[0], {});
      return detail::load_at(step.table->array, std::span(operands).first(step.table->model.shape.size()),
                             {});
    };
    const auto with_number = [&](Op op, int number) {
      const Operand both[] = {operands[0], detail::scalar_of(number)};
      return detail::apply_to_values(op, types_[step.operands[0]], both);
    };
    const auto body = [&] { trace(step.body, tracing); };
    switch (step.does) {
      case Does::constant:
        variables[step.result] = detail::new_variable(scalar_for(step.number, step.type), step.type);
        break;
      case Does::apply:
        // A variable's only copy stands for a by-value parameter, to which an unused assignment is refused.
        if (step.op == Op::cast || step.op == Op::positive)
          detail::apply_to_values(step.op, step.type, operands);
        variables[step.result] = detail::apply_to_values(step.op, step.type, operands);
        break;
      case Does::assign: detail::assign_variable(variables[step.result], operands[0]); break;
      case Does::when: detail::trace_when(operands[0], body, [&] { trace(step.otherwise, tracing); }); break;
      case Does::loop:
        detail::trace_loop(detail::scalar_of(0), operands[0], DType::int32, [&](detail::AnyValue counter) {
          variables[step.result] = counter;
          body();
        });
        break;
      case Does::loop_while:
        detail::trace_loop_while([&] { return with_number(Op::greater, 0); },
                                 [&] {
                                   body();
                                   detail::assign_variable(operands[0].value, with_number(Op::subtract, 1));
                                 });
        break;
      case Does::break_if: detail::trace_exit(detail::Exit::loop, operands[0], {}); break;
      case Does::continue_if: detail::trace_exit(detail::Exit::round, operands[0], {}); break;
      case Does::load: variables[step.result] = place(); break;
      case Does::store: detail::store_at(place(), operands.back()); break;
      case Does::atomic_add: detail::atomic_at(Op::add, place(), operands.back()); break;
    }
  }
}

std::vector<detail::AnyValue> Function::trace(detail::AnyValues arguments) const {
  Tracing tracing{{arguments.begin(), arguments.end()}};
  tracing.variables.resize(types_.size());
  if (has_local_) tracing.local = detail::new_local(DType::int32, local_size);
  trace(steps_, tracing);
  std::vector<detail::AnyValue> results;
  for (const int result : results_) results.push_back(tracing.variables[result]);
  return results;
}

namespace {

std::string names_of(std::span<const int> variables) {
  std::string names;
  for (const int variable : variables) names += (names.empty() ? "v" : ", v") + std::to_string(variable);
  return names;
}

}  // namespace

std::string Function::text(const Steps& steps, const std::string& indent) const {
  std::string all;
  for (const Step& step : steps) {
    const std::span<const int> operands = step.operands;
    const std::string result = "v" + std::to_string(step.result), names = names_of(operands);
    const std::string typed = std::string("<") + detail::name_of(step.type) + ">(";
    const auto block = [&](const Steps& inner) { return " {\n" + text(inner, indent + "  ") + indent + "}"; };
    const auto place = [&] {
      const std::size_t rank = step.table ? step.table->model.shape.size() : 1;
      return (step.table ? step.table->name : "local") + ".at(" + names_of(operands.first(rank)) + ")";
    };
    all += indent;
    switch (step.does) {
      case Does::constant: all += result + " := Value" + typed + text_of(step.number) + ")"; break;
      case Does::apply: all += result + " := " + detail::info(step.op).name + typed + names + ")"; break;
      case Does::assign: all += result + " = " + names; break;
      case Does::when:
        all += "when " + names + block(step.body) + " otherwise" + block(step.otherwise);
        break;
      case Does::loop: all += "loop " + result + " below " + names + block(step.body); break;
      case Does::loop_while: all += "loop_while " + names + " counts down to 0" + block(step.body); break;
      case Does::break_if: all += "break_if " + names; break;
      case Does::continue_if: all += "continue_if " + names; break;
      case Does::load: all += result + " := " + place(); break;
      case Does::store: all += place() + " = " + names_of(operands.last(1)); break;
      case Does::atomic_add: all += "atomic_add(" + place() + ", " + names_of(operands.last(1)) + ")"; break;
    }
    all += '\n';
  }
  return all;
}

std::string Function::text() const {
  return "[](" + names_of(std::span(visible_).first(parameters_)) + ") {\n" + text(steps_, "    ") +
         "    results: " + names_of(results_) + "\n  }";
}

}  // namespace suite::model
