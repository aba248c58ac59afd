// The expansions that have one right answer.
#include <cmath>

#include "ir/passes/expand/functions.hpp"

namespace offhand::ir::expand {
namespace {

/// An inexact sum gets an odd last bit, so that a second rounding sees that it is no tie.
Value rounded_to_odd(const Pair& sum) {
  const Value bits = bits_of(sum.head);
  const Value is_inexact = sum.tail != 0;
  const Value is_negative = sign_bit(sum.head);
  const Value is_beyond = is_inexact & (sign_bit(sum.tail) != is_negative);
  const Value truncated = bits - is_beyond.to(bits.type());
  return (truncated | is_inexact.to(bits.type())).bits_as(sum.head.type());
}

Scaled decompose_signed(const Floats& floats, Value x) {
  const Scaled parts = floats.decompose(absolute(x));
  return {with_sign(parts.fraction, x), parts.exponent};
}

/// `(head + tail) * 2^exponent`, rounded once even if it is denormal.
Value scale_pair(const Floats& floats, const Pair& sum, Value exponent) {
  const Value result = floats.scale(sum.head, exponent);
  if (floats.unit.flushes_denormals) return result;
  // Only a head that lies halfway between two denormals rounds wrongly.
  const int least_exponent = 2 - floats.max_exponent - floats.digits;
  const Value steps = floats.scale(absolute(sum.head), exponent - least_exponent);
  const Value below = ir::unary(ir::Code::floor, steps);
  const Value is_tie = steps - below == 0.5;
  const Value is_negative = sign_bit(sum.head);
  const Value rounded = select(sign_bit(sum.tail) == is_negative, below + 1, below);
  const Value denormal = with_sign(rounded.to(floats.bits_type).bits_as(floats.type), sum.head);
  return select(is_tie & (sum.tail != 0), denormal, result);
}

}  // namespace

/// Boldo and Melquiond's way, on operands scaled to near 1.
Value fused_multiply_add(const Floats& floats, Value a, Value b, Value c) {
  const Scaled left = decompose_signed(floats, a);
  const Scaled right = decompose_signed(floats, b);
  const Scaled addend = decompose_signed(floats, c);
  const Value exponent = left.exponent + right.exponent;
  const Value lead = addend.exponent - exponent;
  // An addend far below the product only breaks ties, and one far above hides it.
  const int widest_lead = floats.digits + 4;
  const Value shift = ir::minimum(ir::maximum(lead, -2 * widest_lead), widest_lead);
  const Value has_addend = c != 0;
  const Value aligned = select(has_addend, addend.fraction * floats.power_of_two(shift), 0);

  const Pair product = floats.exact_product(left.fraction, right.fraction);
  const Pair leading = exact_sum(aligned, product.head);
  const Value rest = rounded_to_odd(exact_sum(leading.tail, product.tail));
  Value result = scale_pair(floats, exact_sum(leading.head, rest), exponent);
  const Value hides_product = has_addend & (lead > widest_lead);
  result = select(hides_product | ~is_finite(c), c, result);

  Value is_ordinary = a != 0;
  for (const Value condition : {b != 0, is_finite(a), is_finite(b)}) is_ordinary = is_ordinary & condition;
  return select(is_ordinary, result, a * b + c);
}

Value fmod(const Floats& floats, Value a, Value b) {
  ir::Builder& builder = *a.builder;
  const Value dividend = absolute(a);
  const Value divisor = absolute(b);
  const Value is_infinite = dividend == infinity;
  const Value is_undefined = is_infinite | ~(divisor > 0);
  const ir::Variable result = builder.variable(select(is_undefined, not_a_number, a));
  const Value wraps = dividend >= divisor;
  builder.when(wraps & ~is_undefined, [&] {
    // Long division of the significands, by as many bits at a time as 64 leave room for.
    const auto significand = [&](const Scaled& parts) {
      const std::uint64_t unit = std::uint64_t{1} << (floats.digits - 1);
      return (bits_of(parts.fraction).to(DType::uint64) & (unit - 1)) | unit;
    };
    const Scaled top = floats.decompose(dividend);
    const Scaled bottom = floats.decompose(divisor);
    const Value modulus = significand(bottom);
    const ir::Variable rest = builder.variable(significand(top));
    const Value gap = top.exponent - bottom.exponent;
    const int stride = 64 - floats.digits;
    builder.loop(0, gap + 1, stride, [&](Value done) {
      const Value shift = ir::minimum(gap - done, stride).to(DType::uint64);
      rest.set((rest.get() << shift) % modulus);
    });
    const Value fraction = rest.get().to(floats.type) * std::ldexp(1.0, 1 - floats.digits);
    Value size = floats.scale(fraction, bottom.exponent);
    if (floats.unit.flushes_denormals) {
      // Made from its bits, since a floored remainder must see that even a denormal one is not 0.
      const Value octaves = ir::minimum(bottom.exponent + (floats.max_exponent - 1), floats.digits - 1);
      const Value shift = octaves.to(DType::uint64);
      const Value is_denormal = rest.get() < modulus.like(std::uint64_t{1} << (floats.digits - 1)) >> shift;
      size = select(is_denormal, (rest.get() << shift).to(floats.bits_type).bits_as(floats.type), size);
    }
    result.set(with_sign(size, a));
  });
  return result.get();
}

Value multiply_high(Value a, Value b) {
  const auto halves = [](Value x) {
    const Value bits = x.to(DType::uint64);
    return Pair{bits >> 32, bits & UINT32_MAX};
  };
  const Pair left = halves(a);
  const Pair right = halves(b);
  const Value lowest = left.tail * right.tail >> 32;
  const Pair first = halves(left.head * right.tail + lowest);
  const Value second = (left.tail * right.head + first.tail) >> 32;
  Value high = (left.head * right.head + first.head + second).to(a.type());
  if (is_unsigned(a.type())) return high;
  high = high - ((a >> 63) & b);
  return high - ((b >> 63) & a);
}

// Neither conversion makes a float32 denormal, so both are right on a device that flushes those.
Value half_to_float(Value bits) {
  const Value wide = bits.to(DType::uint32);
  const Value size = wide & 0x7fff;
  const Value rebias = select(size >= 0x7c00, wide.like((255 - 31) << 23), (127 - 15) << 23);
  const Value normal = (size << 13) + rebias;
  const Value denormal = bits_of(size.to(DType::float32) * 0x1p-24);
  const Value magnitude = select(size < 0x400, denormal, normal);
  return (magnitude | ((wide & 0x8000) << 16)).bits_as(DType::float32);
}

Value float_to_half(Value x) {
  const Value bits = bits_of(x);
  const Value size = bits & 0x7fffffff;
  const Value tie_breaker = size >> 13 & 1;
  const Value normal = ir::minimum((size + (0xfff - ((127 - 15) << 23)) + tie_breaker) >> 13, 0x7c00);
  const Value denormal = nearest_whole(absolute(x) * 0x1p24).to(DType::uint32);
  Value magnitude = select(size < ((127 - 14) << 23), denormal, normal);
  magnitude = select(size > 0x7f800000, 0x7e00, magnitude);
  return (magnitude | (bits >> 16 & 0x8000)).to(DType::uint16);
}

}  // namespace offhand::ir::expand
