// The branches and loops of a user function, and the ways out of them.
#include <fmt/format.h>

#include "offhand/detail/function/small.hpp"
#include "ops/functions/tracing.hpp"
#include "ops/numbers.hpp"

namespace offhand::ops {
namespace {

bool is_plain(const Operand& operand) { return operand.is == Operand::Is::number; }

/// The rounds of a loop with a step, as an unsigned number, in which no distance overflows.
AnyValue count_rounds(AnyValue begin, AnyValue end, const Operand& step, detail::SourcePosition position) {
  const DType bits =
      size_of(begin.dtype) == 8 || size_of(dtype_of(step)) == 8 ? DType::uint64 : DType::uint32;
  AnyValue low = begin, high = end;
  Operand stride = step;
  DType type = size_of(begin.dtype) == 8 ? DType::uint64 : DType::uint32;
  if (is_plain(step)) {
    const WideInteger number = integer_of(step.number);
    if (number < 0) std::swap(low, high);
    const auto magnitude = static_cast<std::uint64_t>(number < 0 ? -number : number);
    if (magnitude > UINT32_MAX) type = DType::uint64;
    stride = scalar_of(magnitude);
  } else {
    type = bits;
    const DType own = step.value.dtype;
    detail::trace_require(step, detail::Requirement::argument, "loop: the step must not be 0", position);
    const AnyValue descends = compute(Op::less, own, {step, detail::new_literal(own, 0)});
    low = compute(Op::where, begin.dtype, {descends, end, begin});
    high = compute(Op::where, begin.dtype, {descends, begin, end});
    stride = compute(Op::where, type, {descends, compute(Op::negative, type, {step}), step});
  }
  AnyValue rounds = compute(Op::subtract, type, {high, low});
  if (!is_plain(stride) || stride.number.real != 1) {
    const AnyValue one = detail::new_literal(type, 1);
    rounds = compute(Op::subtract, type, {rounds, one});
    rounds = compute(Op::add, type, {compute(Op::truncating_divide, type, {rounds, stride}), one});
  }
  return compute(Op::where, type,
                 {compute(Op::less, begin.dtype, {low, high}), rounds, detail::new_literal(type, 0)});
}

AnyValue open_stepped_loop(const Operand& begin, const Operand& end, const Operand& step, DType type,
                           detail::SourcePosition position) {
  trace::Tracer& tracer = open_trace("loop");
  const AnyValue first = detail::new_variable(begin, type);
  const AnyValue stride = detail::new_variable(is_plain(step) ? cast_number(step.number, type) : step, type);
  AnyValue rounds;
  // A count that is known here keeps the counter an affine form, which tells that updates cannot collide.
  if (is_plain(begin) && is_plain(end) && is_plain(step)) {
    const WideInteger by = integer_of(step.number);
    const WideInteger distance =
        integer_of(adopt_number(end.number, type, "loop")) - integer_of(begin.number);
    const auto count =
        static_cast<std::uint64_t>(std::max<WideInteger>((distance + by - (by < 0 ? -1 : 1)) / by, 0));
    rounds = value_as(scalar_of(count), fits(scalar_of(count), type) ? type : DType::uint64, "loop");
  } else {
    rounds = count_rounds(first, value_as(end, type, "loop"), step, position);
  }
  const AnyValue round = tracer.open_loop(tracer.literal(rounds.dtype, 0), rounds);
  return compute(Op::add, type, {first, compute(Op::multiply, type, {round, stride})});
}

}  // namespace

trace::Trace finish_with_results(trace::Tracer& tracer, AnyValues results) {
  if (tracer.early_results.empty()) return tracer.finish(results);
  std::vector<AnyValue> merged;
  for (const AnyValue result : results) merged.push_back(detail::new_outermost_variable(result));
  for (const auto& [mark, early] : tracer.early_results) {
    if (early.size() != merged.size()) {
      throw Error(fmt::format(
          "return_if: gives {} values, but the function returns {}; write return_if(condition, result)",
          early.size(), merged.size()));
    }
    for (std::size_t which = 0; which < merged.size(); ++which) {
      const Operand& given = early[which];
      const DType dtype = merged[which].dtype;
      if (detail::kind_of(dtype_of(given)) > std::max(detail::kind_of(dtype), is_plain(given) ? 1 : 0)) {
        throw Error(
            fmt::format("return_if: gives {}, but the function returns {}; convert one of them with cast",
                        name_of(dtype_of(given)), name_of(dtype)));
      }
      tracer.insert_at(mark, [&] { detail::assign_variable(merged[which], given); });
    }
  }
  return tracer.finish(merged);
}

}  // namespace offhand::ops

namespace offhand::detail {

using ops::open_trace;

Mark mark_trace() { return open_trace("a branch").mark(); }
void insert_at(Mark mark, Callback<void()> body) { open_trace("a branch").insert_at(mark, body); }
bool is_usable_at(AnyValue value, Mark mark) {
  return open_trace("a branch").is_visible_at(value, mark.position);
}
int count_constructs() { return open_trace("a branch").count_constructs(); }
void take_back(Mark mark, int constructs) { open_trace("loop").take_back(mark, constructs); }

void open_when(const Operand& condition) { open_trace("when").open_when(ops::truth_of(condition, "when")); }
void open_otherwise() { open_trace("when").open_otherwise(); }
void open_repeat() { open_trace("loop_while").open_repeat(); }
void leave_repeat_unless(const Operand& condition) {
  open_trace("loop_while").leave_unless(ops::truth_of(condition, "loop_while"));
}
void open_block() { open_trace("a branch").open_block(); }
void close_construct() { open_trace("a branch").close(); }
void leave_construct(int construct, bool ends) { open_trace("a branch").leave(construct, ends); }

AnyValue open_loop(const Operand& begin, const Operand& end, const Operand& step, DType type,
                   SourcePosition position) {
  if (!is_integer(type))
    throw Error(fmt::format("loop: the bounds must be integers, but are {}", name_of(type)));
  if (!is_integer(ops::dtype_of(step)))
    throw Error(fmt::format("loop: the step must be an integer, but is {}", name_of(ops::dtype_of(step))));
  if (ops::is_plain(step) && step.number.real == 0) throw Error("loop: the step must not be 0");
  trace::Tracer& tracer = open_trace("loop");
  AnyValue counter;
  if (ops::is_plain(step) && step.number.real == 1) {
    const AnyValue first = ops::value_as(begin, type, "loop");
    counter = tracer.open_loop(first, ops::value_as(end, type, "loop"));
  } else {
    counter = ops::open_stepped_loop(begin, end, step, type, position);
  }
  tracer.mark_counter(counter);
  return counter;
}

void trace_when(const Operand& condition, Callback<void()> then) {
  open_when(condition);
  open_trace("when").enclose(then);
  close_construct();
}

void trace_when(const Operand& condition, Callback<void()> then, Callback<void()> otherwise) {
  trace_when(condition, [&] {
    then();
    open_otherwise();
    otherwise();
  });
}

void trace_loop(const Operand& begin, const Operand& end, DType type, Callback<void(AnyValue)> body) {
  trace_loop(begin, end, scalar_of(1), type, body, {});
}

void trace_loop(const Operand& begin, const Operand& end, const Operand& step, DType type,
                Callback<void(AnyValue)> body, SourcePosition position) {
  const AnyValue counter = open_loop(begin, end, step, type, position);
  trace::Tracer& tracer = open_trace("loop");
  tracer.enclose([&] { body(counter); });
  tracer.expect_counter_kept(counter);
  tracer.close();
}

void trace_loop_while(Callback<AnyValue()> condition, Callback<void()> body) {
  open_repeat();
  open_trace("loop_while").enclose([&] {
    leave_repeat_unless(condition());
    body();
  });
  close_construct();
}

void run_host_loop(Callback<bool()> condition, Callback<void()> body, bool is_constant) {
  trace::Tracer* tracer = trace::Tracer::current();
  if (tracer == nullptr) {
    while (condition()) body();
    return;
  }
  const int whole = tracer->count_constructs();
  tracer->open_block();
  tracer->enclose([&] {
    while (!tracer->has_ended(whole) && condition()) {
      if (is_constant && tracer->was_left(whole))
        return trace_loop_while([&] { return tracer->literal(DType::boolean, 1); }, body);
      tracer->open_block(true);
      body();
      tracer->close();
    }
  });
  tracer->close();
}

void trace_exit(Exit exit, const Operand& condition, Operands results) {
  const char* name = exit == Exit::round ? "continue_if" : exit == Exit::loop ? "break_if" : "return_if";
  if (ops::is_plain(condition) && ops::cast_number(condition.number, DType::boolean).real == 0) return;
  trace::Tracer& tracer = open_trace(name);
  int target = exit == Exit::function ? 0 : tracer.innermost_loop();
  if (exit != Exit::function && target == 0) {
    throw Error(
        fmt::format("{}: this works only in the body of loop or loop_while; a `for` of the host is unrolled, "
                    "and cannot be left",
                    name));
  }
  const bool ends_host_loop = exit == Exit::loop && tracer.is_host_round(target);
  if (ends_host_loop) --target;
  const auto leave = [&](std::optional<AnyValue> where) { tracer.leave(target, exit == Exit::loop, where); };
  const auto give_results = [&] {
    tracer.early_results.push_back({tracer.mark(), {results.begin(), results.end()}});
    leave({});
  };
  if (ops::is_plain(condition)) return exit == Exit::function ? give_results() : leave({});
  exit == Exit::function ? trace_when(condition, give_results) : leave(ops::truth_of(condition, name));
}

void trace_dispatch(const Operand& which, std::int64_t count, Callback<void(std::int64_t)> branch,
                    SourcePosition position) {
  constexpr const char* name = "dispatch";
  open_trace(name);
  if (count <= 0) throw Error("dispatch: needs at least one function, but got none");
  // A copy, since a branch may assign to `which`.
  const AnyValue chosen = checked_position(which, count, name, position);
  for (std::int64_t candidate = 0; candidate < count; ++candidate) {
    trace_when(ops::compute(Op::equal, chosen.dtype, {chosen, scalar_of(candidate)}),
               [&] { branch(candidate); });
  }
}

}  // namespace offhand::detail
