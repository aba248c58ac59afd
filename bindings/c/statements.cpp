// What a user function can do besides maths: variables, branches, loops, loads, stores and reports.
#include <fmt/format.h>

#include <array>
#include "offhand/detail/traits.hpp"
#include "operations.hpp"

namespace offhand::c {
namespace {

using namespace detail;

void run_block(Function function, AnyValues parameters = {}) {
  trace_body(std::as_bytes(std::span(&function.context, 1)), 0,
             [&] { Trace::current()->run(function, parameters, 0); });
}

/// Loads `table` at `indices`. The result also stands for that place.
AnyValue place_of(const Call& call) {
  const std::vector<Operand> indices = call.rest(&Argument::operand);
  const Argument table = call["table"];
  if (!table.is(OFFHAND_KIND_VALUE)) return load_at(table.array(), indices, call.position);
  const AnyLocal local = Trace::current()->local(table.value(), call.name());
  if (indices.size() == 1) return load_at(local, indices[0], call.position);
  throw ShapeError(fmt::format("{}: a local array takes one index, but got {}", call.name(), indices.size()));
}

Operand stored_in(AnyValue place, const Call& call) {
  const Operand source = call["source"].operand();
  c::expect_storable(place.dtype, source, call.name());
  return source;
}

void add_control_flow(ValueTable& table) {
  table.add("when(condition, then, otherwise=)", [](const Call& call) {
    const auto then = [function = call["then"].function()] { run_block(function); };
    if (!call["otherwise"]) return trace_when(call["condition"].operand(), then);
    trace_when(call["condition"].operand(), then,
               [function = call["otherwise"].function()] { run_block(function); });
  });
  table.add("loop(begin, end, body, step=)", [](const Call& call) {
    const Operand bounds[] = {call["begin"].operand(), call["end"].operand()};
    const Function body = call["body"].function();
    trace_loop(
        bounds[0], bounds[1], call["step"] ? call["step"].operand() : scalar_of(1),
        common_type(Promotion::cpp, std::array{Input(bounds[0]), Input(bounds[1])}, call.name()),
        [&](AnyValue counter) {
          run_block(body, {&counter, 1});
        },
        call.position);
  });
  table.add("break_if(condition)",
            [](const Call& call) { trace_exit(Exit::loop, call["condition"].operand()); });
  table.add("continue_if(condition)",
            [](const Call& call) { trace_exit(Exit::round, call["condition"].operand()); });
  table.add("return_if(condition, *results)", [](const Call& call) {
    trace_exit(Exit::function, call["condition"].operand(), call.rest(&Argument::operand));
  });
  table.add("loop_while(condition, body)", [](const Call& call) {
    trace_loop_while(
        [function = call["condition"].function()] { return Trace::current()->run(function, {}, 1)[0]; },
        [function = call["body"].function()] { run_block(function); });
  });
  table.add("dispatch(which, *functions)", [](const Call& call) {
    const std::vector<Function> functions = call.rest(&Argument::function);
    trace_dispatch(
        call["which"].operand(), std::ssize(functions),
        [&](std::int64_t which) { run_block(functions[which]); }, call.position);
  });
}

}  // namespace

void add_statements(ValueTable& table) {
  table.add("copy(x)", [](const Call& call) {
    const Operand x = call["x"].operand();
    return new_variable(x, Input(x).dtype);
  });
  table.add("assign(target, source)", [](const Call& call) {
    const AnyValue target = Trace::current()->variable(call["target"].value(), call.name());
    assign_variable(target, stored_in(target, call));
  });
  table.add("local(dtype, size)",
            [](const Call& call) { return new_local(call["dtype"].dtype(), call["size"].integer()); });
  table.add("at(table, *indices)", place_of);
  table.add("store(table, *indices, source)", [](const Call& call) {
    const AnyValue place = place_of(call);
    store_at(place, stored_in(place, call));
  });
  for (const auto& [name, op] : {std::pair("add", Op::add), std::pair("min", Op::minimum),
                                 std::pair("max", Op::maximum), std::pair("exchange", Op::positive)}) {
    table.add(fmt::format("atomic_{}(table, *indices, source)", name), [op = op](const Call& call) {
      const AnyValue place = place_of(call);
      return atomic_at(op, place, stored_in(place, call));
    });
  }
  table.add("atomic_compare_exchange(table, *indices, expected, source)", [](const Call& call) {
    const AnyValue place = place_of(call);
    c::expect_storable(place.dtype, call["expected"].operand(), call.name());
    return compare_exchange_at(place, call["expected"].operand(), stored_in(place, call));
  });
  table.add("check(condition, message)", [](const Call& call) {
    trace_check(call["condition"].operand(), call["message"].text(), call.position);
  });
  table.add("print(format, *values)", [](const Call& call) {
    trace_print(call["format"].text(), call.rest(&Argument::operand), call.position);
  });
  add_control_flow(table);
}

}  // namespace offhand::c
