#include "ir/passes/expand/floats.hpp"

#include <cmath>

namespace offhand::ir::expand {

Floats::Floats(DType type, const FloatUnit& unit)
    : type(type),
      unit(unit),
      bits_type(pick(DType::uint32, DType::uint64)),
      digits(pick(24, 53)),
      max_exponent(pick(127, 1023)),
      least_normal(std::ldexp(1.0, 1 - max_exponent)) {}

Split Floats::split(long double constant, int spare_bits) const {
  const long double step = std::ldexp(1.0L, std::ilogb(constant) + 1 - digits + spare_bits);
  const long double head = std::round(constant / step) * step;
  return {static_cast<double>(head), static_cast<double>(constant - head)};
}

Value Floats::multiply_add(Value a, Operand b, Operand c) const {
  return unit.fuses ? ir::fma(a, b, c) : a * b + c;
}

Value Floats::polynomial(Value x, std::span<const double> coefficients) const {
  Value sum = x.like(coefficients.back());
  for (std::size_t at = coefficients.size() - 1; at-- > 0;) sum = multiply_add(sum, x, coefficients[at]);
  return sum;
}

Value Floats::polynomial(Value x, std::initializer_list<double> for_float32,
                         std::initializer_list<double> for_float64) const {
  return polynomial(x, pick(for_float32, for_float64));
}

Pair Floats::exact_product(Value a, Value b) const {
  const Value head = a * b;
  if (unit.fuses) return {head, ir::fma(a, b, -head)};
  // Dekker's way: products of halves are exact.
  const auto halves = [&](Value x) {
    const Value spread = x * pick(0x1p12 + 1, 0x1p27 + 1);
    const Value upper = spread - (spread - x);
    return Pair{upper, x - upper};
  };
  const Pair left = halves(a);
  const Pair right = halves(b);
  Value tail = left.head * right.head - head;
  tail = tail + left.head * right.tail;
  tail = tail + left.tail * right.head;
  return {head, tail + left.tail * right.tail};
}

Value Floats::quotient(Operand dividend, Value divisor) const {
  if (unit.divides_exactly || !unit.fuses) return dividend / divisor;
  // The reciprocal must be a normal number.
  const Value size = absolute(divisor);
  Value factor = select(size > 0.5 / least_normal, size.like(0.125), 1);
  if (!unit.flushes_denormals) factor = select(size < least_normal, std::ldexp(1.0, digits), factor);
  const Value a = dividend * factor;
  const Value b = divisor * factor;

  const Value reciprocal = 1 / b;
  const Value rough = a * reciprocal;
  // A driver's float64 reciprocal may have only float32's digits.
  const Value closer =
      type == DType::float32 ? reciprocal : ir::fma(ir::fma(-b, reciprocal, 1), reciprocal, reciprocal);
  const Value corrected = ir::fma(ir::fma(rough, -b, a), closer, rough);
  // Zeros and infinities are right already, and the correction would spoil them.
  return select(absolute(corrected) > 0, corrected, rough);
}

Value Floats::root(Value x) const {
  if (unit.roots_exactly || !unit.fuses) return ir::unary(ir::Code::sqrt, x);
  const auto refined = [&](Value square) {
    const Value inverse = ir::unary(ir::Code::rsqrt, square);
    const Value rough = square * inverse;
    const Value corrected = ir::fma(ir::fma(-rough, rough, square), inverse * 0.5, rough);
    return select((square == 0) | (square == infinity), square, corrected);
  };
  if (unit.flushes_denormals) return refined(x);
  const Value is_tiny = x < least_normal * 0x1p60;
  const Value result = refined(select(is_tiny, x * 0x1p120, x));
  return select(is_tiny, result * 0x1p-60, result);
}

Value Floats::power_of_two(Value exponent) const {
  return ((exponent + max_exponent).to(bits_type) << (digits - 1)).bits_as(type);
}

Value Floats::scale(Value x, Value exponent) const {
  const int limit = max_exponent + 3 * digits;
  const Value bounded = ir::minimum(ir::maximum(exponent, -limit), limit);
  const Value half = bounded >> 1;
  const Value partly = x * power_of_two(half);
  return partly * power_of_two(bounded - half);
}

Scaled Floats::decompose(Value x, double least) const {
  Value boost = x.builder->literal(DType::int32, 0);
  if (!unit.flushes_denormals) {
    const Value is_denormal = x < least_normal;
    boost = select(is_denormal, digits, boost);
    x = select(is_denormal, x * std::ldexp(1.0, digits), x);
  }
  const Value bits = x.bits_as(pick(DType::int32, DType::int64));
  const Value octaves = (bits - x.like(least).bits_as(bits.type())) >> (digits - 1);
  return {(bits - (octaves << (digits - 1))).bits_as(type), octaves.to(DType::int32) - boost};
}

Pair exact_sum(Value a, Value b) {
  const Value head = a + b;
  const Value kept_of_b = head - a;
  const Value lost_of_a = a - (head - kept_of_b);
  return {head, lost_of_a + (b - kept_of_b)};
}

Pair ordered_sum(Value a, Value b) {
  const Value head = a + b;
  return {head, b - (head - a)};
}

Value bits_of(Value x) { return x.bits_as(size_of(x.type()) == 4 ? DType::uint32 : DType::uint64); }

Value sign_bit(Value x) { return x.bits_as(size_of(x.type()) == 4 ? DType::int32 : DType::int64) < 0; }

Value with_sign(Value size, Value sign) {
  const std::uint64_t top = std::uint64_t{1} << (8 * size_of(size.type()) - 1);
  const Value magnitude = bits_of(size) & (top - 1);
  return (magnitude | (bits_of(sign) & top)).bits_as(size.type());
}

}  // namespace offhand::ir::expand
