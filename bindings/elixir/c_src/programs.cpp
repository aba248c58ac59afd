#include "programs.hpp"

#include <algorithm>
#include <deque>
#include <optional>

#include "offhand/detail/registry.hpp"

namespace offhand::beam {
namespace {

using detail::AnyValue;
using detail::AnyValues;
using detail::Operand;

/// A primitive, or else a composite of the registry.
struct Step {
  detail::Result run() const {
    if (op && detail::is_tracing()) return detail::apply_to_values(*op, type, operands);
    if (op) return detail::apply_to_arrays(*op, type, operands);
    std::vector<detail::Argument> arguments;
    for (const Operand& operand : operands) {
      const detail::Input input(operand);
      arguments.emplace_back(input.is_number() ? detail::Input(operand, {type, false}) : input);
    }
    for (const detail::EntryParameter& later : std::span(composite->parameters).subspan(operands.size()))
      arguments.push_back(later.fallback);
    return composite->call(detail::Promotion::cpp, arguments);
  }

  std::optional<detail::Op> op;
  const detail::Entry* composite = nullptr;
  DType type;
  std::vector<Operand> operands;
};

/// Whether these are all that it needs, and it takes each as an operand.
bool takes_operands(const detail::Entry& entry, std::size_t count) {
  if (entry.form != detail::Form::elementwise || count > entry.parameters.size()) return false;
  const std::span parameters(entry.parameters);
  const auto is_operand = [](const detail::EntryParameter& parameter) {
    return parameter.takes == detail::Takes::operand;
  };
  return std::ranges::all_of(parameters.first(count), is_operand) &&
         std::ranges::all_of(parameters.subspan(count), &detail::EntryParameter::optional);
}

bool is_number(const Term& entry) { return entry.items().at(0).atom() == "number"; }

Step read_step(const Term& entry, const std::vector<Operand>& earlier) {
  const std::vector<Term> parts = entry.items(4);
  const std::string name = parts[1].atom();
  Step step{detail::find_op(name), detail::find_entry(name), parts[2].dtype()};
  for (const Term& position : parts[3].items()) step.operands.push_back(earlier.at(position.integer()));
  if (!step.op && step.composite == nullptr) parts[1].refuse("the name of an elementwise operation");
  if (!step.op && !takes_operands(*step.composite, step.operands.size()))
    throw BadArgument(name + ": is not an elementwise operation of these operands; it is " +
                      step.composite->signature);
  return step;
}

AnyValue trace(const std::vector<Term>& entries, AnyValues captured, AnyValue element, AnyValue accumulator) {
  std::vector<Operand> values;
  auto next_captured = captured.begin();
  for (const Term& entry : entries) {
    if (entry.is_atom()) {
      values.emplace_back(entry.choice<AnyValue>({{"element", element}, {"accumulator", accumulator}}));
    } else if (entry.is_array()) {
      values.emplace_back(*next_captured++);
    } else if (is_number(entry)) {
      values.emplace_back(entry.number());
    } else {
      values.emplace_back(std::get<AnyValue>(read_step(entry, values).run()));
    }
  }
  return detail::new_variable(values.at(values.size() - 1), accumulator.dtype);
}

/// Nests a loop for each axis that `position` lacks.
void visit_remaining(const Shape& shape, std::vector<Operand>& position, detail::Callback<void()> visit) {
  if (position.size() >= shape.size()) return visit();
  const detail::Scalar extent{DType::int64, static_cast<std::uint64_t>(shape[position.size()])};
  detail::trace_loop(detail::Scalar{DType::int64}, extent, DType::int64, [&](AnyValue counter) {
    position.emplace_back(counter);
    visit_remaining(shape, position, visit);
    position.pop_back();
  });
}

}  // namespace

AnyArray compute(const Term& program, const Term& device) {
  std::deque<AnyArray> arrays;
  std::vector<Operand> values;
  for (const Term& entry : program.items()) {
    if (entry.is_array()) {
      values.emplace_back(arrays.emplace_back(entry.array()));
    } else if (is_number(entry)) {
      values.emplace_back(entry.number());
    } else {
      Step step = read_step(entry, values);
      const auto is_array = [](const Operand& operand) { return operand.is == Operand::Is::array; };
      if (!device.is_atom() && std::ranges::none_of(step.operands, is_array)) {
        const detail::Scalar first = step.operands.at(0).number;
        step.operands[0] = arrays.emplace_back(detail::make_full({}, first, first.dtype, device.placement()));
      }
      values.emplace_back(arrays.emplace_back(std::get<AnyArray>(step.run())));
    }
  }
  return std::move(arrays.at(arrays.size() - 1));
}

std::vector<AnyArray> sole_sources(const Term& program) {
  const std::vector<Term> entries = program.items();
  const auto names_number = [&](const Term& position) {
    const Term& operand = entries.at(position.integer());
    return !operand.is_array() && is_number(operand);
  };
  std::vector<AnyArray> arrays;
  for (const Term& entry : entries) {
    if (entry.is_array()) {
      arrays.push_back(entry.array());
    } else if (!is_number(entry) && std::ranges::all_of(entry.items(4)[3].items(), names_number)) {
      return {};
    }
  }
  return arrays;
}

std::size_t count_calls(const Term& program) {
  constexpr std::size_t calls_of_composite = 32;
  std::size_t calls = 0;
  for (const Term& entry : program.items()) {
    const bool is_step = !entry.is_array() && !is_number(entry);
    calls += is_step && !detail::find_op(entry.items(4)[1].atom()) ? calls_of_composite : 1;
  }
  return calls;
}

AnyArray fold(const Term& program, const AnyArray& table, const std::vector<AnyArray>& coordinates,
              const AnyArray& initial) {
  const std::vector<Term> entries = program.items();
  std::vector<AnyArray> arguments = coordinates;
  arguments.push_back(initial);
  for (const Term& entry : entries) {
    if (entry.is_array()) arguments.push_back(entry.array());
  }
  const std::size_t kept = coordinates.size();
  const Shape& shape = table.shape();
  const auto body = [&](AnyValues given) {
    const AnyValue accumulator = detail::new_variable(given[kept], given[kept].dtype);
    std::vector<Operand> position(given.begin(), given.begin() + std::ssize(coordinates));
    visit_remaining(shape, position, [&] {
      const AnyValue element = detail::load_at(table, position, {});
      detail::assign_variable(accumulator, trace(entries, given.subspan(kept + 1), element, accumulator));
    });
    return std::vector{accumulator};
  };
  return std::move(detail::map_arrays(std::vector<Operand>(arguments.begin(), arguments.end()), body)[0]);
}

}  // namespace offhand::beam
