// With s = f / (2 + f), log(1 + f) = 2 atanh(s), whose series is short for 1 + f within a factor √2 of 1.
#include <numbers>
#include <vector>

#include "ir/passes/expand/functions.hpp"

namespace offhand::ir::expand {
namespace {

constexpr long double log10e = std::numbers::log10e_v<long double>;
constexpr int exponent_bits = 11;

/// `octaves * log(2) + head + rest`
struct Logarithm {
  Value octaves;
  Value head;
  Value rest;
};

/// 2/first + 2/(first + 2) z + ... + 2/last z^n
Value atanh_series(const Floats& floats, Value z, int first, int last) {
  std::vector<double> series;
  for (int power = first; power <= last; power += 2) series.push_back(2.0 / power);
  return floats.polynomial(z, series);
}

Logarithm logarithm(const Floats& floats, Value x) {
  const Scaled parts = floats.decompose(x, std::numbers::sqrt2 / 2);
  const Value f = parts.fraction - 1;
  const Value divisor = f + 2;
  const Value s = floats.type == DType::float32 ? f / divisor : floats.quotient(f, divisor);
  const Value z = s * s;
  // 2s = f - f²/2 + s f²/2, which leaves the error of s only in small terms.
  const Value half_square = f * 0.5 * f;
  const Value factor = floats.multiply_add(atanh_series(floats, z, 3, floats.pick(9, 21)), z, half_square);
  return {parts.exponent.to(floats.type), f, floats.multiply_add(s, factor, -half_square)};
}

Value natural(const Floats& floats, const Logarithm& parts) {
  const Split octave = floats.split(ln2, exponent_bits);
  const Value small = parts.head + floats.multiply_add(parts.octaves, octave.tail, parts.rest);
  return floats.multiply_add(parts.octaves, octave.head, small);
}

/// `(head + rest) * factor`
Value times(const Floats& floats, const Logarithm& parts, long double factor) {
  const Split split = floats.split(factor);
  const Value small = floats.multiply_add(parts.head, split.tail, parts.rest * split.head);
  return floats.multiply_add(parts.head, split.head, small);
}

Value with_special_cases(Value x, Value result) {
  result = select(x < infinity, result, x);
  result = select(x < 0, not_a_number, result);
  return select(x == 0, -infinity, result);
}

/// log(1 + x), or log(2 + 2x) where `doubled`, which may be absent.
Value log_of_successor(const Floats& floats, Value x, Value doubled = {}) {
  const Value sum = x + 1;
  Logarithm parts = logarithm(floats, sum);
  const Value lost = x - (sum - 1);
  parts.rest = parts.rest + floats.quotient(lost, sum);
  if (doubled) parts.octaves = select(doubled, parts.octaves + 1, parts.octaves);
  return with_special_cases(sum, natural(floats, parts));
}

/// From here on, x and sqrt(x² ± 1) are the same float, and so is 1 + x.
double huge(const Floats& floats) { return floats.pick(0x1p26, 0x1p55); }

}  // namespace

Value log(const Floats& floats, Value x) {
  return with_special_cases(x, natural(floats, logarithm(floats, x)));
}

Value log2(const Floats& floats, Value x) {
  const Logarithm parts = logarithm(floats, x);
  return with_special_cases(x, parts.octaves + times(floats, parts, 1 / ln2));
}

Value log10(const Floats& floats, Value x) {
  const Logarithm parts = logarithm(floats, x);
  const Split octave = floats.split(ln2 * log10e, exponent_bits);
  const Value small = floats.multiply_add(parts.octaves, octave.tail, times(floats, parts, log10e));
  return with_special_cases(x, floats.multiply_add(parts.octaves, octave.head, small));
}

Value log1p(const Floats& floats, Value x) {
  const Value result = log_of_successor(floats, x);
  return select(x == 0, x, result);
}

Value asinh(const Floats& floats, Value x) {
  const Value size = absolute(x);
  const Value square = size * size;
  const Value excess = size + floats.quotient(square, floats.root(square + 1) + 1);
  const Value is_huge = size > huge(floats);
  return with_sign(log_of_successor(floats, select(is_huge, size, excess), is_huge), x);
}

Value acosh(const Floats& floats, Value x) {
  const Value above = x - 1;
  const Value excess = above + floats.root(floats.multiply_add(above, above, above + above));
  const Value is_huge = x > huge(floats);
  const Value result = log_of_successor(floats, select(is_huge, x, excess), is_huge);
  return select(x < 1, not_a_number, result);
}

Value atanh(const Floats& floats, Value x) {
  const Value size = absolute(x);
  const Value twice = size + size;
  const Value excess = floats.quotient(twice, 1 - size);
  const Value result = with_sign(log_of_successor(floats, excess) * 0.5, x);
  return select(size > 1, not_a_number, result);
}

Pair long_log(const Floats& floats, Value x) {
  const Scaled parts = floats.decompose(x, std::numbers::sqrt2 / 2);
  const Value f = parts.fraction - 1;
  const Pair divisor = ordered_sum(f.like(2), f);
  const Value reciprocal = floats.quotient(1, divisor.head);
  const Value s = f * reciprocal;
  const Pair back = floats.exact_product(s, divisor.head);
  const Value unexplained = (f - back.head) - back.tail;
  const Value s_tail = floats.multiply_add(-s, divisor.tail, unexplained) * reciprocal;

  // The cubic term is a hundredth of the whole, so it too needs more digits than a float has.
  const Pair square = floats.exact_product(s, s);
  const Pair cube = floats.exact_product(square.head, s);
  const Split two_thirds = floats.split(2.0L / 3);
  const Pair cubic = floats.exact_product(cube.head, s.like(two_thirds.head));
  Value tail =
      floats.multiply_add(floats.multiply_add(square.tail, s, cube.tail), two_thirds.head, cubic.tail);
  const Value series = atanh_series(floats, square.head, 5, floats.pick(13, 25));
  tail = floats.multiply_add(floats.multiply_add(series, square.head, two_thirds.tail), cube.head, tail);
  const Value slope = floats.polynomial(square.head, {2, 2, 2}, {2, 2, 2});
  tail = floats.multiply_add(s_tail, slope, tail);

  const Value octaves = parts.exponent.to(floats.type);
  const Split octave = floats.split(ln2, exponent_bits);
  const Pair leading = ordered_sum(s + s, cubic.head);
  const Pair sum = ordered_sum(octaves * octave.head, leading.head);
  // A long double has too few digits for float64's tail.
  const double octave_tail = floats.pick(octave.tail, 0x1.ef35793c7673p-45);
  tail = floats.multiply_add(octaves, octave_tail, tail + leading.tail);
  return ordered_sum(sum.head, sum.tail + tail);
}

}  // namespace offhand::ir::expand
