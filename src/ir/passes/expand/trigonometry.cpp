#include <array>
#include <numbers>
#include <vector>

#include "ir/passes/expand/functions.hpp"

namespace offhand::ir::expand {
namespace {

constexpr long double pi = std::numbers::pi_v<long double>;

/// `quarters * pi / 2 + rest`, where the rest is at most about pi / 4.
struct Angle {
  Value quarters;
  Pair rest;
};

double largest_modest_angle(const Floats& floats) { return floats.pick(0x1p11, 0x1p20); }

/// Cody and Waite's way: the first three pieces of pi / 2 are so short that their multiples are exact.
Angle reduce_modest(const Floats& floats, Value size) {
  const auto pieces =
      floats.pick(std::array{0x1.922p0, -0x1.2afp-18, 0x1.0b4p-34, 0x1.84698ap-48},
                  std::array{0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69, 0x1.b839a252049c1p-104});
  const Value quarters = nearest_whole(size * (2 * std::numbers::inv_pi));
  const Value first = floats.multiply_add(quarters, -pieces[0], size);
  const Pair second = exact_sum(first, quarters * -pieces[1]);
  const Pair third = exact_sum(second.head, quarters * -pieces[2]);
  const Value tail = floats.multiply_add(quarters, -pieces[3], second.tail + third.tail);
  return {quarters.to(DType::int32), ordered_sum(third.head, tail)};
}

/// Payne and Hanek's way: only a window of the bits of 2 / pi bears on the fraction of a turn.
Angle reduce_large(const Floats& floats, Value size) {
  static constexpr std::array<std::uint64_t, 20> two_over_pi = {
      0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
      0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
      0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  const std::uint64_t unit = std::uint64_t{1} << (floats.digits - 1);
  const Value bits = bits_of(size).to(DType::uint64);
  const Value significand = (bits & (unit - 1)) | unit;
  // The bits before the window would add whole turns.
  const int bias = floats.max_exponent + floats.digits - 1;
  const Value skipped = (bits >> (floats.digits - 1)).to(DType::int32) + (64 - 2 - bias);

  // Choosing among registers keeps the table out of memory.
  const int window_words = floats.pick(2, 3);
  std::vector<Value> words;
  for (int at = 0; at < floats.pick(5, 20); ++at) words.push_back(bits.like(two_over_pi[at]));
  for (int step = floats.pick(2, 16); step > 0; step /= 2) {
    const Value moves = (skipped & (64 * step)) != 0;
    for (int at = 0; at < window_words + step && at + step < std::ssize(words); ++at)
      words[at] = select(moves, words[at + step], words[at]);
  }
  const Value shift = (skipped & 63).to(DType::uint64);
  const auto window = [&](int at) {
    const Value upper = words[at] << shift;
    return upper | (words[at + 1] >> 1 >> (63 - shift));
  };

  // The fraction of a turn, in fixed point.
  const Value middle = window(1);
  Value high = significand * window(0);
  high = high + multiply_high(significand, middle);
  Value low = significand * middle;
  if (window_words == 3) {
    const Value carried = multiply_high(significand, window(2));
    low = low + carried;
    high = high + (low < carried).to(DType::uint64);
  }
  high = high + (low >> 63);  // The low word counts as signed.

  const Value quarters = (high + (std::uint64_t{1} << 61)) >> 62;
  const Value whole = (high - (quarters << 62)).to(DType::int64);
  const Value head = whole.to(floats.type);
  const Value lost = (whole - head.to(DType::int64)).to(floats.type);
  const Value tail = floats.multiply_add(low.to(DType::int64).to(floats.type), 0x1p-64, lost);
  const Split step = floats.split(pi * 0x1p-63L);
  const Pair product = floats.exact_product(head, head.like(step.head));
  const Value rest = floats.multiply_add(tail, step.head, floats.multiply_add(head, step.tail, product.tail));
  return {quarters.to(DType::int32), ordered_sum(product.head, rest)};
}

/// The sine and cosine of what is left of |x| after whole quarter turns. Both are NaN unless x is finite.
struct Turned {
  Value quarters;
  Value sine;
  Value cosine;
};

Turned turn(const Floats& floats, Value x) {
  ir::Builder& builder = *x.builder;
  const Value size = absolute(x);
  const Angle modest = reduce_modest(floats, size);
  const ir::Variable quarters = builder.variable(modest.quarters);
  const ir::Variable head = builder.variable(modest.rest.head);
  const ir::Variable tail = builder.variable(modest.rest.tail);
  const Value is_large = size > largest_modest_angle(floats);
  builder.when(is_large & is_finite(x), [&] {
    const Angle large = reduce_large(floats, size);
    quarters.set(large.quarters);
    head.set(large.rest.head);
    tail.set(large.rest.tail);
  });

  std::vector<double> sine_series{-1.0 / 6};
  std::vector<double> cosine_series{1.0 / 24};
  for (int power = 5; power <= floats.pick(9, 17); power += 2) {
    sine_series.push_back(-sine_series.back() / (power * (power - 1)));
    cosine_series.push_back(-cosine_series.back() / (power * (power + 1)));
  }
  const Value r = head.get();
  const Value t = tail.get();
  const Value z = r * r;
  const Value half_square = z * 0.5;
  const Value sine_factor = floats.polynomial(z, sine_series);
  const Value sine_slope = floats.multiply_add(-half_square, t, t);
  const Value sine = r + floats.multiply_add(r * z, sine_factor, sine_slope);
  const Value cosine_factor = floats.polynomial(z, cosine_series);
  const Value cosine_slope = -r * t;
  const Pair leading = ordered_sum(r.like(1), -half_square);
  const Value cosine =
      leading.head + (leading.tail + floats.multiply_add(z * z, cosine_factor, cosine_slope));
  return {quarters.get(), sine, cosine};
}

Value negated_if(Value condition, Value x) { return select(condition, -x, x); }

Value sine_after(Value quarters, const Turned& turned) {
  const Value size = select((quarters & 1) != 0, turned.cosine, turned.sine);
  return negated_if((quarters & 2) != 0, size);
}

/// The angle of the point (x, y), for y >= 0 and not both 0 or both infinite.
Value upper_angle(const Floats& floats, Value y, Value x) {
  const Value width = absolute(x);
  const Value is_steep = y > width;
  const Value smaller = select(is_steep, width, y);
  const Value larger = select(is_steep, y, width);
  // Near the diagonal, measure from there. The difference is exact, and halving keeps the sum finite.
  const Value is_diagonal = smaller > larger - smaller;
  const Value factor = select(larger > 1, x.like(0.5), 1);
  const Value low = smaller * factor;
  const Value high = larger * factor;
  const Value dividend = select(is_diagonal, low - high, smaller);
  const Value t = floats.quotient(dividend, select(is_diagonal, low + high, larger));

  // (atan(t) / t - 1) / t² in t², up to 1/4.
  const Value z = t * t;
  const Value excess = floats.polynomial(
      z, {-0.33333236, 0.199942961, -0.141758636, 0.101641171, -0.0513938181},
      {-0.3333333333333299, 0.19999999999905096, -0.14285714276547923, 0.11111110666197194,
       -0.09090896398715256, 0.07692076181846424, -0.06663832507614303, 0.05858439263307497,
       -0.0512259860589925, 0.04188089365469644, -0.027459262832827597, 0.010133147323563416});
  const Value is_behind = sign_bit(x);
  const Value offset = negated_if(is_steep != is_behind, floats.multiply_add(t * z, excess, t));
  Value eighths = select(is_diagonal, 1, select(is_steep, x.like(2), 0));
  eighths = select(is_behind, 4 - eighths, eighths);
  const Split eighth = floats.split(pi / 4, 2);
  return floats.multiply_add(eighths, eighth.head, floats.multiply_add(eighths, eighth.tail, offset));
}

/// sqrt(1 - x²)
Value other_side(const Floats& floats, Value x) {
  const Pair square = floats.exact_product(x, x);
  return floats.root((1 - square.head) - square.tail);
}

}  // namespace

Value sin(const Floats& floats, Value x) {
  const Turned turned = turn(floats, x);
  const Value result = sine_after(turned.quarters, turned);
  return negated_if(sign_bit(x), result);
}

Value cos(const Floats& floats, Value x) {
  const Turned turned = turn(floats, x);
  return sine_after(turned.quarters + 1, turned);
}

Value tan(const Floats& floats, Value x) {
  const Turned turned = turn(floats, x);
  const Value is_odd = (turned.quarters & 1) != 0;
  const Value dividend = select(is_odd, -turned.cosine, turned.sine);
  const Value result = floats.quotient(dividend, select(is_odd, turned.sine, turned.cosine));
  return negated_if(sign_bit(x), result);
}

Value atan2(const Floats& floats, Value a, Value b) {
  const Value height = absolute(a);
  // Two infinities lie on a diagonal, and two zeros on the x axis.
  const Value is_tie = height == absolute(b);
  const Value y = select(is_tie & (height != 0), 1, height);
  const Value x = select(is_tie, with_sign(b.like(1), b), b);
  return with_sign(upper_angle(floats, y, x), a);
}

Value atan(const Floats& floats, Value x) {
  const Value size = absolute(x);
  return with_sign(upper_angle(floats, size, x.like(1)), x);
}

Value asin(const Floats& floats, Value x) {
  const Value size = absolute(x);
  return with_sign(upper_angle(floats, size, other_side(floats, x)), x);
}

Value acos(const Floats& floats, Value x) { return upper_angle(floats, other_side(floats, x), x); }

Value hypot(const Floats& floats, Value a, Value b) {
  const Value width = absolute(a);
  const Value height = absolute(b);
  const Value larger = select(width > height, width, height);
  const Value smaller = select(width > height, height, width);
  // Scaled, so that the larger square neither overflows nor loses digits.
  const Value is_huge = larger > floats.pick(0x1p50, 0x1p400);
  const Value is_tiny = larger < floats.pick(0x1p-40, 0x1p-320);
  const double shrink = floats.pick(0x1p-80, 0x1p-640);
  const double grow = floats.pick(0x1p100, 0x1p800);
  const Value factor = select(is_huge, shrink, select(is_tiny, a.like(grow), 1));
  const Value inverse = select(is_huge, 1 / shrink, select(is_tiny, a.like(1 / grow), 1));
  const Value x = larger * factor;
  const Value y = smaller * factor;
  const Value length = floats.root(floats.multiply_add(x, x, y * y)) * inverse;
  const Value is_infinite = width == infinity;
  return select(is_infinite | (height == infinity), infinity, length);
}

}  // namespace offhand::ir::expand
