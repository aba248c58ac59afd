#include "lower/arithmetic/number.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "lower/arithmetic/kinds.hpp"

namespace offhand::lower {
namespace {

using namespace arithmetic;

Number choose(Value condition, const Number& if_true, const Number& if_false) {
  Number chosen{if_true.dtype};
  for (int part = 0; part < part_count(chosen.dtype); ++part) {
    chosen.part(part) = select(condition, if_true.part(part), if_false.part(part));
  }
  return chosen;
}

int cost_of(const ir::Instruction& instruction) {
  switch (instruction.code) {
    case Code::literal:
    case Code::parameter:
    case Code::bitcast: return 0;
    case Code::divide: return is_integer(instruction.type) ? 20 : 5;
    case Code::sqrt:
    case Code::rsqrt: return 5;
    case Code::maths: return 20;
    case Code::repeat: return 30;
    default: return 1;
  }
}

/// Writes the operation into a scratch kernel and weighs that, so that no table of costs can go stale.
int weigh(Op op, DType dtype) {
  if (op == Op::where || info(op).yields == detail::Yields::chosen) return part_count(dtype);

  ir::Builder builder("scratch", ir::Model::tasks, 1);
  const Value part = builder.parameter(part_type(dtype), 0);
  const Number operand{dtype, part, part};
  const std::array operands{operand, operand, operand};
  apply(op, dtype, std::span(operands).first(info(op).arity));

  int cost = 0;
  for (const ir::Instruction& instruction : builder.kernel().code) cost += cost_of(instruction);
  return std::max(cost, 1);
}

}  // namespace

void arithmetic::unimplemented(Op op, DType dtype) {
  internal_error(fmt::format("{} has no arithmetic for {}", info(op).name, name_of(dtype)));
}

/// A factor of 0 cancels an infinity or a NaN, as the chain rule needs beside the unused side of a `where`.
static Number absorbing_product(const Number& a, const Number& b) {
  const Number zero{a.dtype, a.real.like(0), a.real.like(0)};
  const auto is_zero = [&](const Number& x) { return apply(Op::equal, DType::boolean, std::array{x, zero}); };
  // Two selections, since GCC cannot vectorise the `or` of a varying condition and one that a loop fixes.
  const Number product = apply(Op::multiply, a.dtype, std::array{a, b});
  const Number unless_b = choose(is_zero(b).real, zero, product);
  return choose(is_zero(a).real, zero, unless_b);
}

Number apply(Op op, DType result, std::span<const Number> operands) {
  const Number& a = operands[0];
  const Number b = operands.size() > 1 ? operands[1] : Number{};
  const Number c = operands.size() > 2 ? operands[2] : Number{};

  switch (op) {
    case Op::where: return choose(a.real, b, c);
    case Op::cast: return cast(a, result);
    case Op::bitcast: return {result, a.real.bits_as(part_type(result))};
    case Op::make_complex: return {result, cast(a, real_type(result)).real, cast(b, real_type(result)).real};
    case Op::stop_gradient:
    case Op::positive: return a;
    case Op::absorbing_multiply: return absorbing_product(a, b);
    default: break;
  }

  if (is_complex(a.dtype)) return apply_to_complex(op, a, b);
  if (op == Op::real || op == Op::conj) return a;
  if (op == Op::imag) return {result, a.real.like(0)};
  if (is_half(a.dtype)) return {result, apply_to_halves(op, a.dtype, a.real, b.real, c.real)};
  if (is_float(a.dtype)) return {result, apply_to_reals(op, a.real, b.real, c.real)};
  if (is_integer(a.dtype)) return {result, apply_to_integers(op, a.real, b.real, c.real)};
  return {result, apply_to_bools(op, a.real, b.real)};
}

int cost_of(Op op, DType operands) {
  static std::atomic<int> known[std::size(detail::op_table)][detail::dtype_count];

  std::atomic<int>& cost = known[static_cast<int>(op)][static_cast<int>(operands)];
  if (cost == 0) cost = weigh(op, operands);
  return cost;
}

}  // namespace offhand::lower
