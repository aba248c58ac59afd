// More elementwise functions, and <cmath>'s spellings. Each takes arrays, `Value`s, small arrays or numbers.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "offhand/detail/type_rules.hpp"
#include "offhand/maths.hpp"
#include "offhand/small_maths.hpp"

// <complex> is slow to compile, so only a program that makes complex numbers includes it.
#ifdef __GLIBCXX__
namespace std {
template <class>
class complex;
}
#else
#include <complex>
#endif

namespace offhand {

namespace detail {

OFFHAND_API double erfinv_on_host(double x);

template <class T>
concept IsComplete = sizeof(T) > 0;

template <class Part>
struct IncludedComplex {
  static_assert(IsComplete<std::complex<Part>>, "offhand: the result is complex; include <complex>");
  using type = std::complex<Part>;
};

template <class Part>
using ComplexOf = typename IncludedComplex<Part>::type;

template <class X>
concept IsElementwise = IsOperand<X> || IsSmall<X>;

template <class X>
using Floating = Type<working_type(Op::erf, typed<X>.dtype), ElementOf<X>>;

/// One of the registry's, whose result is a `T`. `on_host` computes it for plain numbers.
template <class T, class OnHost, class... Xs>
auto registered(const char* name, const OnHost& on_host, const Xs&... operands) {
  if constexpr ((IsSmall<Xs> || ...)) {
    return spread([&](const auto&... each) { return registered<T>(name, on_host, each...); }, operands...);
  } else if constexpr ((IsValue<Xs> || ...)) {
    return Value<T>(call_entry_on_values(name, {Input(operand_of(operands))...}));
  } else if constexpr ((IsArray<Xs> || ...)) {
    return Array<T>(call_entry(name, {Input(operand_of(operands))...}));
  } else {
    return static_cast<T>(on_host(operands...));
  }
}

}  // namespace detail

#define OFFHAND_SPECIAL(name, on_host)                                     \
  template <detail::IsElementwise X>                                       \
  auto name(const X& x) {                                                  \
    return detail::registered<detail::Floating<X>>(                        \
        #name, [](auto y) { return on_host(static_cast<double>(y)); }, x); \
  }
OFFHAND_SPECIAL(cbrt, __builtin_cbrt)
OFFHAND_SPECIAL(erfc, __builtin_erfc)
OFFHAND_SPECIAL(erfinv, detail::erfinv_on_host)
OFFHAND_SPECIAL(exp2, __builtin_exp2)
OFFHAND_SPECIAL(lgamma, __builtin_lgamma)
// Argument-dependent lookup ignores a using-directive. So a bare `gamma(x)` stays the program's own, and
// never differs between a `Value` and a double, for which the C library's `gamma` is `lgamma`.
namespace detail::qualified {
OFFHAND_SPECIAL(gamma, __builtin_tgamma)
}
using namespace detail::qualified;
#undef OFFHAND_SPECIAL

/// `x` times 2 to the integer `n`.
template <detail::IsElementwise X, detail::IsElementwise N>
auto ldexp(const X& x, const N& n) {
  static_assert(detail::kind_of(detail::typed<N>.dtype) <= 1, "offhand: the exponent of ldexp is an integer");
  const auto on_host = [](auto y, auto m) { return __builtin_ldexp(y, cast<int>(static_cast<double>(m))); };
  return detail::registered<detail::Floating<X>>("ldexp", on_host, x, n);
}

/// A mantissa whose magnitude is in [0.5, 1), and the exponent that `ldexp` takes to give `x` again.
template <detail::IsElementwise X>
auto frexp(const X& x) {
  int exponent = 0;
  auto mantissa = detail::registered<detail::Floating<X>>(
      "frexp_mantissa", [&](auto y) { return __builtin_frexp(y, &exponent); }, x);
  return std::pair(std::move(mantissa), detail::registered<std::int32_t>(
                                            "frexp_exponent", [&](auto) { return exponent; }, x));
}

/// How many bits of `abs(x)` are set.
template <detail::IsElementwise X>
auto bitwise_count(const X& x) {
  static_assert(detail::kind_of(detail::typed<X>.dtype) <= 1,
                "offhand: bitwise_count takes integers; write bit_cast<T>(x)");
  const auto on_host = [](auto y) { return __builtin_popcountll(detail::bits_of(abs(y))); };
  return detail::registered<std::uint8_t>("bitwise_count", on_host, x);
}

/// The same bits, as another real type of the same size.
template <detail::Element T, detail::IsElementwise X>
auto bit_cast(const X& x) {
  static_assert(sizeof(T) == sizeof(detail::ElementOf<X>),
                "offhand: bit_cast keeps the size; write cast<T>(x) to convert");
  if constexpr (detail::IsSmall<X>) {
    return detail::spread([](const auto& each) { return offhand::bit_cast<T>(each); }, x);
  } else if constexpr (detail::IsPlain<X>) {
    return __builtin_bit_cast(T, x);
  } else {
    return detail::record<T>(detail::Op::bitcast, detail::dtype_of<T>, x);
  }
}

/// The `std::complex` with these real and imaginary parts.
template <detail::IsElementwise X, detail::IsElementwise Y>
auto make_complex(const X& x, const Y& y) {
  constexpr DType part = detail::real_type(
      detail::complex_type(detail::working_type(detail::Op::make_complex, detail::common_dtype<X, Y>())));
  using Result = detail::ComplexOf<detail::Type<part>>;
  return detail::registered<Result>(
      "make_complex", [](auto a, auto b) { return Result(a, b); }, x, y);
}

// What a template for plain numbers calls after `using std::fabs` and the like.

template <detail::IsValue X>
auto fabs(const X& x) {
  return abs(cast<detail::Floating<X>>(x));
}
template <detail::IsValue X>
auto tgamma(const X& x) {
  return offhand::gamma(x);
}
template <detail::IsValue X>
auto rint(const X& x) {
  return round(cast<detail::Floating<X>>(x));
}
template <detail::IsScalar X, detail::IsScalar Y>
requires detail::IsValue<X> || detail::IsValue<Y>
auto fmod(const X& x, const Y& y) { return detail::elementwise<detail::Op::truncating_remainder>(x, y); }
/// These two give the number, where the other operand is NaN.
template <detail::IsScalar X, detail::IsScalar Y>
requires detail::IsValue<X> || detail::IsValue<Y>
auto fmin(const X& x, const Y& y) { return where(y < x || isnan(x), y, x); }
template <detail::IsScalar X, detail::IsScalar Y>
requires detail::IsValue<X> || detail::IsValue<Y>
auto fmax(const X& x, const Y& y) { return where(x < y || isnan(x), y, x); }

/// As in <algorithm>, these give `x` where a comparison meets NaN. Each has a second form, for operands of
/// one type, which is chosen before that of `std`.
template <detail::IsScalar X, detail::IsScalar Y>
requires(detail::IsValue<X> || detail::IsValue<Y>) &&
    (!std::is_same_v<X, Y>)auto min(const X& x, const Y& y) {
  return where(y < x, y, x);
}
template <class T>
Value<T> min(const Value<T>& x, const Value<T>& y) {
  return where(y < x, y, x);
}
template <detail::IsScalar X, detail::IsScalar Y>
requires(detail::IsValue<X> || detail::IsValue<Y>) &&
    (!std::is_same_v<X, Y>)auto max(const X& x, const Y& y) {
  return where(x < y, y, x);
}
template <class T>
Value<T> max(const Value<T>& x, const Value<T>& y) {
  return where(x < y, y, x);
}
template <detail::IsScalar X, detail::IsScalar Low, detail::IsScalar High>
requires(detail::IsValue<X> || detail::IsValue<Low> || detail::IsValue<High>) &&
    (!std::is_same_v<X, Low> || !std::is_same_v<X, High>)auto clamp(const X& x, const Low& low,
                                                                    const High& high) {
  return where(x < low, low, where(high < x, high, x));
}
template <class T>
Value<T> clamp(const Value<T>& x, const Value<T>& low, const Value<T>& high) {
  return where(x < low, low, where(high < x, high, x));
}

}  // namespace offhand
