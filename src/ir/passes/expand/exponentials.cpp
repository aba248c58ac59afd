#include <bit>
#include <numbers>
#include <vector>

#include "ir/passes/expand/functions.hpp"

namespace offhand::ir::expand {
namespace {

/// `2^exponent * (1 + head + rest)`
struct Exponential {
  Value exponent;
  Value head;
  Value rest;

  Value fraction() const { return 1 + (head + rest); }
};

/// Of `x + tail`, where the tail may be absent.
Exponential exponential(const Floats& floats, Value x, Value tail = {}) {
  const double limit = floats.pick(110, 760);  // Beyond overflow and underflow.
  const Value bounded = at_most(at_least(x, -limit), limit);
  const Split step = floats.split(ln2, floats.pick(8, 11));
  const Value steps = nearest_whole(bounded * std::numbers::log2e);
  const Value head = floats.multiply_add(steps, -step.head, bounded);
  const Value low = tail ? floats.multiply_add(steps, -step.tail, tail) : steps * -step.tail;
  const Value reduced = head + low;

  std::vector<double> series{0.5};
  for (int power = 3; power <= floats.pick(7, 13); ++power) series.push_back(series.back() / power);
  const Value higher_terms = floats.polynomial(reduced, series);
  return {steps.to(DType::int32), head, floats.multiply_add(reduced * reduced, higher_terms, low)};
}

Value less_one(const Floats& floats, const Exponential& power) {
  // Outside these bounds, one of the two terms is too small to show.
  const Value exponent = ir::maximum(power.exponent, -floats.digits - 4);
  const Value one = floats.power_of_two(-ir::minimum(exponent, floats.digits + 4));
  return floats.scale((power.head + (1 - one)) + power.rest, exponent);
}

/// Does not overflow before its result does.
Value halved(const Floats& floats, const Exponential& power) {
  return floats.scale(power.fraction(), power.exponent - 1);
}

/// For a finite, positive base.
Value positive_power(const Floats& floats, Value base, Value exponent) {
  const double limit = floats.pick(0x1p36, 0x1p66);  // Enough for the base nearest to 1 to overflow.
  const Value bounded = at_most(at_least(exponent, -limit), limit);
  const Pair logarithm = long_log(floats, base);
  const Pair product = floats.exact_product(logarithm.head, bounded);
  const Value tail = floats.multiply_add(logarithm.tail, bounded, product.tail);
  const Exponential power = exponential(floats, product.head, select(absolute(product.head) < 1000, tail, 0));
  // With only one rounding that matters, a power that is a float comes out exactly.
  const Pair leading = ordered_sum(base.like(1), power.head);
  return floats.scale(leading.head + (leading.tail + power.rest), power.exponent);
}

bool uses_own_exp(const Floats& floats) { return floats.type == DType::float32 && floats.unit.has_loose_exp; }

/// The device's own exp is close enough near 0, and sees to overflow, underflow and NaN far from it.
Value single_exp(const Floats& floats, Value x) {
  // Adding this rounds to a whole number, and leaves the exponent field of 2^that in the last bits.
  constexpr float shifter = 0x1.8p23F + 127;
  constexpr auto centre = std::bit_cast<std::int32_t>(shifter);
  const Value shifted = floats.multiply_add(x, std::numbers::log2e, double{shifter}).bits_as(DType::int32);
  const Value bounded = ir::minimum(ir::maximum(shifted, centre - 126), centre + 127);
  const Value steps = bounded.bits_as(floats.type) - double{shifter};
  const Split step = floats.split(ln2, 8);
  const Value reduced = floats.multiply_add(steps, -step.tail, floats.multiply_add(steps, -step.head, x));
  return ir::maths(ir::Maths::exp, reduced) * (bounded << 23).bits_as(floats.type);
}

}  // namespace

Value exp(const Floats& floats, Value x) {
  if (uses_own_exp(floats)) return single_exp(floats, x);
  const Exponential power = exponential(floats, x);
  const Value half = power.exponent >> 1;
  const Value partly = power.fraction() * floats.power_of_two(half);
  return partly * floats.power_of_two(power.exponent - half);
}

Value expm1(const Floats& floats, Value x) {
  const Value result = less_one(floats, exponential(floats, x));
  return select(x == 0, x, result);
}

Value sinh(const Floats& floats, Value x) {
  const Value size = absolute(x);
  const Exponential power = exponential(floats, size);
  const Value excess = less_one(floats, power);
  const Value moderate = (excess + floats.quotient(excess, excess + 1)) * 0.5;
  const Value large = halved(floats, power);
  return with_sign(select(size > 22, large, select(size < 0x1p-30, size, moderate)), x);
}

Value cosh(const Floats& floats, Value x) {
  const Value half = halved(floats, exponential(floats, absolute(x)));
  return half + floats.quotient(0.25, half);
}

Value tanh(const Floats& floats, Value x) {
  const Value size = at_most(absolute(x), 22);
  const Value excess = less_one(floats, exponential(floats, size + size));
  // Near 1, the rounding of the divisor would show in excess / (excess + 2).
  const Value is_large = size > 0.55;
  const Value dividend = select(is_large, 2, excess);
  const Value ratio = floats.quotient(dividend, excess + 2);
  return with_sign(select(is_large, 1 - ratio, ratio), x);
}

Value pow(const Floats& floats, Value a, Value b) {
  const Value size = absolute(a);
  const Value is_whole = nearest_whole(b) == b;
  const Value half = b * 0.5;
  const Value is_odd = is_whole & (nearest_whole(half) != half);

  Value result = positive_power(floats, size, b);
  const Value is_zero = size == 0;
  const Value extreme = select(is_zero == (b < 0), a.like(infinity), 0);
  const Value is_extreme = is_zero | (size == infinity);
  result = select(is_extreme, extreme, result);
  result = select(is_odd, with_sign(result, a), result);
  const Value has_no_real_root = (a < 0) & ~is_whole & ~is_extreme;
  result = select(has_no_real_root | is_nan(a) | is_nan(b), not_a_number, result);
  return select((a == 1) | (b == 0), 1, result);
}

Value erf(const Floats& floats, Value x) {
  // erf(x) / x - 1 in x squared, up to 1.
  const Value excess = floats.polynomial(
      x * x,
      {0.128379166, -0.37612626, 0.112835996, -0.0268544331, 0.00518951332, -0.000802064314, 7.88845646e-05},
      {0.12837916709551256, -0.3761263890318355, 0.11283791670945252, -0.026866170643275043,
       0.005223977607410402, -0.0008548325989007586, 0.00012055295299515941, -1.4924744266977919e-05,
       1.6447512938917403e-06, -1.6209140917422999e-07, 1.3722830268351152e-08, -7.800925198165544e-10});
  const Value small = floats.multiply_add(x, excess, x);

  // log(1 - erf(x)) in x - 1, from there until erf rounds to 1. Beyond that, float32's fit keeps falling.
  const Value size = absolute(x);
  const Value logarithm = floats.polynomial(
      (floats.type == DType::float32 ? size : at_most(size, 6)) - 1,
      {-1.84960556, -2.63895845, -0.843227327, -0.0410245843, 0.00902461447, -0.001150075},
      {-1.8496055099332485, -2.638967514234721, -0.8431072563623471, -0.04156109796411289,
       0.010033824529362082, -0.0019778971187636714, 0.00023729981145029943, 2.6342112352171108e-05,
       -2.728763728144679e-05, 9.794860077213916e-06, -2.2572408794619454e-06, 2.978794876379351e-07,
       7.612720273329254e-09, -1.377499348587688e-08, 3.1884491701225446e-09, -3.6153552310821586e-10,
       1.7351454620648063e-11});
  // The complement is under 1/6, so the device's own exp is close enough.
  const Value complement =
      uses_own_exp(floats) ? ir::maths(ir::Maths::exp, logarithm) : exp(floats, logarithm);
  const Value large = with_sign(1 - complement, x);
  return select(size >= 1, large, small);
}

}  // namespace offhand::ir::expand
