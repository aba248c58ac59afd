// Integers and bools.
#include "lower/arithmetic/kinds.hpp"

namespace offhand::lower::arithmetic {
namespace {

Value shift(Op op, Value value, Value count) {
  const int last = bit_count(value.type()) - 1;
  // As unsigned, a negative count is past the width too.
  if (op == Op::bitwise_right_shift && is_signed(value.type())) {
    return value >> ir::minimum(bits_of(count), last).bits_as(value.type());
  }
  const Value shifted = op == Op::bitwise_left_shift ? value << (count & last) : value >> (count & last);
  return select(bits_of(count) <= last, shifted, 0);
}

Value truncated_quotient(Value dividend, Value divisor) {
  const Value is_zero = divisor == 0;
  Value would_trap = is_zero;
  // The lowest value over -1 wraps to itself, which is also what dividing by 1 gives.
  if (is_signed(divisor.type())) {
    would_trap = is_zero | ((divisor == -1) & (dividend == top_bit(dividend.type())));
  }
  return select(is_zero, 0, dividend / select(would_trap, 1, divisor));
}

/// A loop, because exponents are nearly always small and straight-line code would pay for every bit.
Value unsigned_power(Value base, Value exponent) {
  ir::Builder& builder = *base.builder;
  const ir::Variable product = builder.variable(base.like(1));
  const ir::Variable factor = builder.variable(base);
  const ir::Variable bits_left = builder.variable(exponent);
  builder.repeat([&](Value loop) {
    const Value bits = bits_left.get();
    const Value power = factor.get();
    product.set(product.get() * select((bits & 1) != 0, power, 1));
    builder.when(bits <= 1, [&] { builder.leave(loop); });
    factor.set(power * power);
    bits_left.set(bits >> 1);
  });
  return product.get();
}

Value integer_power(Value base, Value exponent) {
  if (is_unsigned(base.type())) return unsigned_power(base, exponent);
  // A negative power truncates to 0 unless the base is 1 or -1, where only its parity matters.
  const Value is_negative = exponent < 0;
  const Value result = unsigned_power(base, bits_of(select(is_negative, exponent & 1, exponent)));
  return select(is_negative & (base != 1) & (base != -1), 0, result);
}

Value integer_sign(Value value) {
  const Value at_most_one = ir::minimum(value, 1);
  return is_signed(value.type()) ? ir::maximum(at_most_one, -1) : at_most_one;
}

/// The operations that treat bools and integers alike.
Value apply_to_whole_numbers(Op op, Value a, Value b) {
  switch (op) {
    case Op::bitwise_and: return a & b;
    case Op::bitwise_or: return a | b;
    case Op::bitwise_xor: return a ^ b;
    case Op::bitwise_invert: return ~a;
    case Op::equal: return a == b;
    case Op::not_equal: return a != b;
    case Op::ceil:
    case Op::floor:
    case Op::round:
    case Op::trunc: return a;
    case Op::isfinite: return truth(a, true);
    case Op::isinf:
    case Op::isnan: return truth(a, false);
    default: unimplemented(op, a.type());
  }
}

}  // namespace

Value multiply_high(Value a, Value b) {
  const DType type = a.type();
  if (size_of(type) >= 4) return ir::binary(Code::multiply_high, a, b);
  const DType wide = is_signed(type) ? DType::int32 : DType::uint32;
  return ((a.to(wide) * b.to(wide)) >> bit_count(type)).to(type);
}

Value finish_division(Op op, Value dividend, Value divisor, Value quotient) {
  const bool wants_quotient = op == Op::floor_divide || op == Op::truncating_divide;
  const bool floors = is_signed(dividend.type()) && (op == Op::floor_divide || op == Op::remainder);
  if (wants_quotient && !floors) return quotient;

  const Value rest = select(divisor == 0, 0, dividend - quotient * divisor);
  if (!floors) return rest;
  const Value was_rounded_up = (rest != 0) & ((rest ^ divisor) < 0);
  return wants_quotient ? select(was_rounded_up, quotient - 1, quotient)
                        : select(was_rounded_up, rest + divisor, rest);
}

Value apply_to_integers(Op op, Value a, Value b, Value c) {
  switch (op) {
    case Op::abs: return is_signed(a.type()) ? select(a < 0, -a, a) : a;
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::multiply_high: return multiply_high(a, b);
    case Op::fma: return a * b + c;
    case Op::negative: return -a;
    case Op::square: return a * a;
    case Op::pow: return integer_power(a, b);
    case Op::sign: return integer_sign(a);
    case Op::floor_divide:
    case Op::remainder:
    case Op::truncating_divide:
    case Op::truncating_remainder: return finish_division(op, a, b, truncated_quotient(a, b));
    case Op::bitwise_left_shift:
    case Op::bitwise_right_shift: return shift(op, a, b);
    case Op::minimum: return ir::minimum(a, b);
    case Op::maximum: return ir::maximum(a, b);
    case Op::less: return a < b;
    case Op::less_equal: return a <= b;
    case Op::greater: return a > b;
    case Op::greater_equal: return a >= b;
    default: return apply_to_whole_numbers(op, a, b);
  }
}

Value apply_to_bools(Op op, Value a, Value b) {
  switch (op) {
    case Op::abs: return a;
    case Op::add:
    case Op::maximum:
    case Op::logical_or: return a | b;
    case Op::multiply:
    case Op::minimum:
    case Op::logical_and: return a & b;
    case Op::logical_xor: return a ^ b;
    case Op::logical_not: return ~a;
    case Op::less: return ~a & b;
    case Op::less_equal: return ~a | b;
    case Op::greater: return a & ~b;
    case Op::greater_equal: return a | ~b;
    default: return apply_to_whole_numbers(op, a, b);
  }
}

}  // namespace offhand::lower::arithmetic
