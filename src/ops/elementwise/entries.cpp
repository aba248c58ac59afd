// The registry's elementwise operations.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numbers>

#include "ops/elementwise/divisors.hpp"
#include "ops/elementwise/special.hpp"
#include "ops/registry/topic.hpp"

namespace offhand::ops {
namespace {

void add_primitive(Topic& topic, Op op, const char* doc) {
  constexpr const char* lists[] = {"x", "x, y", "x, y, z"};
  const std::size_t arity = info(op).arity;
  const auto run = [op, arity](const Context& context, std::span<const Argument> arguments) {
    const auto input = [&](std::size_t at) { return std::get<Input>(arguments[std::min(at, arity - 1)]); };
    const std::array inputs = {input(0), input(1), input(2)};
    return detail::apply_promoted(context.promotion, op, {inputs.data(), arity});
  };
  topic
      .add(fmt::format("{}({})", info(op).name, op == Op::where ? "condition, x, y" : lists[arity - 1]), doc,
           std::vector<detail::EntryParameter>(arity, {.takes = Takes::operand}), run)
      .primitive = op;
}

/// `x` in the type that `like` works in, but float32 for 16 bits.
Expr widened(const Context& context, Op like, const Expr& x) {
  const DType type = detail::working_type(like, x.dtype());
  if (!accepts(like, type))
    throw detail::TypeError(fmt::format("{}: is not defined for {}", context.name, name_of(type)));
  return x.to(is_half(type) ? DType::float32 : type);
}

/// Applies a function of floats to what `like` accepts. A 16-bit float is rounded once, at the end.
Expr on_floats(const Context& context, Op like, const Expr& x, Expr (*function)(const Expr&)) {
  return function(widened(context, like, x)).to(detail::working_type(like, x.dtype()));
}

/// The bits of an integer, as an unsigned one of at least 32.
Expr raw_bits(const Context& context, const Expr& x) {
  if (!is_integer(x.dtype()))
    throw detail::TypeError(fmt::format("{}: is not defined for {}", context.name, name_of(x.dtype())));
  const int bytes = size_of(x.dtype());
  return x.to(detail::integer_type(false, bytes)).to(detail::integer_type(false, std::max(bytes, 4)));
}

/// Adds neighbouring fields of 1, 2, 4... bits.
Expr count_ones(Expr bits) {
  const int width = 8 * size_of(bits.dtype());
  for (int field = 1; field < width; field *= 2) {
    const std::uint64_t mask = (UINT64_MAX >> (64 - width)) / ((std::uint64_t{1} << field) + 1);
    bits = (bits & mask) + (bits >> field & mask);
  }
  return bits;
}

Expr complex_from(const Context& context, const Expr& x, const Expr& y) {
  const DType common = detail::common_type(context.promotion, std::array{x.input(), y.input()}, context.name);
  expect_ordered(common, context.name);
  const DType part = real_type(detail::complex_type(detail::working_type(Op::make_complex, common)));
  return Expr::apply(Op::make_complex, {x.to(part), y.to(part)});
}

/// It scales, rounds and scales back, as NumPy does.
Expr rounded(const Context& context, const Expr& x, std::int64_t decimals) {
  Expr whole = round(x);
  if (decimals == 0 || (decimals > 0 && detail::kind_of(whole.dtype()) <= 1)) return whole;
  if (is_complex(x.dtype()))
    return complex_from(context, rounded(context, real(x), decimals), rounded(context, imag(x), decimals));
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  return decimals > 0 ? round(x * scale) / scale : (round(x / scale) * scale).to(whole.dtype());
}

/// Applies `function` to both operands in the type that `like` works in.
auto in_type_of(Op like, Expr (*function)(const Context&, const Expr&, const Expr&)) {
  return [like, function](const Context& context, const Expr& x, const Expr& y) {
    const std::array inputs = {x.input(), y.input()};
    const DType common = detail::common_type(context.promotion, inputs, context.name);
    const DType type = detail::working_type(like, common);
    const bool orders_any =
        context.promotion == detail::Promotion::numpy && (like == Op::minimum || like == Op::maximum);
    if (!(orders_any || accepts(like, type)) || (is_integer(type) && common == DType::boolean))
      throw detail::TypeError(fmt::format("{}: is not defined for {}", context.name, name_of(common)));
    for (const Input& input : inputs) detail::expect_in_range(input, type);
    return function(context, x.to(type), y.to(type));
  };
}

Expr step_function(const Context&, const Expr& x, const Expr& y) {
  return where(x == 0, y, where(isnan(x), x, (x > 0).to(x.dtype())));
}

Expr log_of_powers_of_two(const Context& context, const Expr& first, const Expr& second) {
  const Expr x = widened(context, Op::erf, first), y = widened(context, Op::erf, second);
  // Unlike `abs` and `maximum`, one choice for both keeps the derivatives right at a tie.
  const Expr high = where(x > y, x, y), low = where(x > y, y, x);
  const Expr excess = log1p(power_of_two(low - high)) * std::numbers::log2e;
  return where(isinf(high) & (x == y), high, high + excess).to(first.dtype());
}

/// The exponential of a real number never overflows here, which would make the derivative NaN.
Expr logistic(const Expr& x) {
  if (is_complex(x.dtype())) return 1 / (1 + exp(-x));
  const Expr small = exp(where(x < 0, x, -x));
  return where(x < 0, small, 1) / (1 + small);
}

void add_pairs(Topic& topic) {
  topic.add("fmin(x, y)", "The lesser, or the other if one is NaN.",
            in_type_of(Op::minimum, [](const Context&, const Expr& x, const Expr& y) {
              return where(isnan(y), x, where(isnan(x), y, minimum(x, y)));
            }));
  topic.add("fmax(x, y)", "The greater, or the other if one is NaN.",
            in_type_of(Op::maximum, [](const Context&, const Expr& x, const Expr& y) {
              return where(isnan(y), x, where(isnan(x), y, maximum(x, y)));
            }));
  topic.add("gcd(x, y)", "The greatest common divisor of two integers.",
            in_type_of(Op::truncating_divide, greatest_common_divisor));
  topic.add("lcm(x, y)", "The least common multiple of two integers.",
            in_type_of(Op::truncating_divide, least_common_multiple));
  topic.add("heaviside(x, y)", "0 where `x` is negative, `y` where it is 0, and 1 where it is positive.",
            in_type_of(Op::hypot, step_function));
  topic.add("logaddexp2(x, y)", "`log2(exp2(x) + exp2(y))`.", in_type_of(Op::hypot, log_of_powers_of_two));
}

void add_composites(Topic& topic) {
  topic.add("clip(x, low, high)", "`x`, held between the bounds.",
            [](const Context&, const Expr& x, const Expr& low, const Expr& high) {
              return minimum(maximum(x, low), high);
            });
  topic.add("around(x, decimals=0)",
            "`x` times 10 to the `decimals`, rounded as by `round`, and divided again.", rounded);
  topic.add(
      "isclose(x, y, rtol=1e-5, atol=1e-8, equal_nan=)", "Whether `abs(x - y) <= atol + rtol * abs(y)`.",
      [](const Context& context, const Expr& x, const Expr& given, const Expr& rtol, const Expr& atol,
         bool equal_nan) {
        // The difference of integers would wrap.
        Input inexact = given.input();
        if (detail::kind_of(inexact.dtype) <= 1) inexact.dtype = DType::float64;
        const Expr y =
            given.to(detail::common_type(context.promotion, std::array{x.input(), inexact}, context.name));
        const Expr close = ((abs(x - y) <= atol + rtol * abs(y)) & isfinite(y)) | (x == y);
        return equal_nan ? close | (isnan(x) & isnan(y)) : close;
      });
  topic.add("make_complex(x, y)", "The complex number with these real and imaginary parts.", complex_from);
  const auto add_special = [&](std::string_view signature, const char* doc, Expr (*function)(const Expr&)) {
    topic.add(signature, doc, [function](const Context& context, const Expr& x) {
      return on_floats(context, Op::erf, x, function);
    });
  };
  add_special("cbrt(x)", "The cube root.", cube_root);
  add_special("erfc(x)", "`1 - erf(x)`, accurate far into the tail.", complementary_erf);
  add_special("erfinv(x)", "The inverse of `erf`.", inverse_erf);
  add_special("gamma(x)", "The gamma function.", gamma_function);
  add_special("lgamma(x)", "`log(abs(gamma(x)))`, with no overflow on the way.", log_gamma);
  add_special("i0(x)", "The modified Bessel function of the first kind and order 0.", bessel_i0);
  add_special("frexp_mantissa(x)", "`x` times the power of 2 that brings its magnitude into [0.5, 1).",
              mantissa_of);
  topic.add("frexp_exponent(x)", "The int32 `n` for which `x` is `ldexp(frexp_mantissa(x), n)`.",
            [](const Context& context, const Expr& x) { return exponent_of(widened(context, Op::erf, x)); });
  topic.add(
      "ldexp(x, n)", "`x` times 2 to the integer `n`.",
      [](const Context& context, const Expr& x, const Expr& n) {
        if (detail::kind_of(n.dtype()) > 1)
          throw detail::TypeError(
              fmt::format("ldexp: the exponent is an integer, but got {}", name_of(n.dtype())));
        return scaled_by_two(widened(context, Op::erf, x), n).to(detail::working_type(Op::erf, x.dtype()));
      });
  topic.add("exp2(x)", "2 to the power `x`.", [](const Context& context, const Expr& x) {
    return is_complex(x.dtype()) ? exp(x * std::numbers::ln2) : on_floats(context, Op::exp, x, power_of_two);
  });
  topic.add("bit_cast(x, dtype)", "The same bits, as another real type of the same size.",
            [](const Context&, const Expr& x, DType dtype) { return x.bits_as(dtype); });
  topic.add("bitwise_count(x)", "How many bits of `abs(x)` are set, as a uint8.",
            [](const Context& context, const Expr& x) {
              return (x.dtype() == DType::boolean
                          ? x
                          : count_ones(raw_bits(context, is_integer(x.dtype()) ? abs(x) : x)))
                  .to(DType::uint8);
            });
  topic.add("sigmoid(x)", "`1 / (1 + exp(-x))`.",
            [](const Context& context, const Expr& x) { return on_floats(context, Op::exp, x, logistic); });
  topic.add(
      "population_count(x)", "How many of an integer's bits are set.",
      [](const Context& context, const Expr& x) { return count_ones(raw_bits(context, x)).to(x.dtype()); });
  topic.add("count_leading_zeros(x)", "How many of an integer's bits lie above the highest that is set.",
            [](const Context& context, const Expr& x) {
              const int width = 8 * size_of(x.dtype());
              Expr smeared = raw_bits(context, x);
              for (int shift = 1; shift < width; shift *= 2) smeared = smeared | smeared >> shift;
              return (width - count_ones(smeared)).to(x.dtype());
            });
}

}  // namespace

void add_elementwise(std::vector<Entry>& entries) {
  Topic topic(entries, "Elementwise", Form::elementwise);
#define OFFHAND_OP(name, arity, accepts, yields, doc) add_primitive(topic, Op::name, doc);
  OFFHAND_PUBLIC_OPS(OFFHAND_OP)
#undef OFFHAND_OP
  add_primitive(topic, Op::where, "`x` where the condition holds, else `y`. Both are computed.");
  add_primitive(topic, Op::truncating_divide, "C's `/` on integers.");
  add_primitive(topic, Op::truncating_remainder, "C's `%` on integers, and `fmod` on floats.");

  topic.add("cast(x, dtype)", "Converts. Float to integer saturates, and NaN gives 0.",
            [](const Context&, const Input& x, DType dtype) -> detail::Result {
              if (detail::is_tracing()) return detail::apply_to_values(Op::cast, dtype, {&x.operand, 1});
              return detail::apply_to_arrays(Op::cast, dtype, {&x.operand, 1});
            });
  add_composites(topic);
  add_pairs(topic);
}

}  // namespace offhand::ops
