// Counter-based random numbers: each is a pure function of a seed and two counters, by Philox4x32-10.
#pragma once

#include <cstdint>

#include "offhand/array.hpp"
#include "offhand/detail/iteration.hpp"
#include "offhand/value.hpp"

namespace offhand {

namespace detail {

enum class Distribution : std::uint8_t {
  bits,
  uniform,
  normal,
  integers,         ///< from `low` to just below `high`
  closed_integers,  ///< from `low` to `high` itself
};

/// The operands are integers: the seed and the two counters, and for integers then `low` and `high`.
/// Arrays among them broadcast.
OFFHAND_API AnyArray draw_arrays(Distribution distribution, DType dtype, Operands operands);
/// The same inside a user function, from values and plain numbers.
OFFHAND_API AnyValue draw_values(Distribution distribution, DType dtype, Operands operands);
/// Counts the first counter over the row-major positions of `shape`; the second is `stream`.
/// Only integers take `bounds`, which are numbers or arrays that broadcast to `shape`.
OFFHAND_API AnyArray make_random(Distribution distribution, DType dtype, const Shape& shape,
                                 std::uint64_t seed, std::uint64_t stream, Operands bounds,
                                 const Placement& placement);

constexpr bool can_draw(Distribution distribution, DType dtype) {
  if (distribution == Distribution::bits) return is_unsigned(dtype);
  return distribution >= Distribution::integers ? is_integer(dtype) : is_float(dtype);
}

template <Distribution distribution, class T, class... Xs>
constexpr void expect_drawable() {
  static_assert(can_draw(distribution, dtype_of<T>),
                "offhand: uniform and normal give real floats, integers gives integers, and bits gives "
                "unsigned ones");
  static_assert((is_integer(typed<Xs>.dtype) && ...),
                "offhand: seeds, counters and bounds are integers; write cast<std::int64_t>(x)");
}

template <Distribution distribution, class T, class... Xs>
auto draw(const Xs&... operands) {
  expect_drawable<distribution, T, Xs...>();
  static_assert((IsArray<Xs> || ...) != (IsValue<Xs> || ...),
                "offhand: give random numbers either Arrays or, inside a user function, Values as counters; "
                "index<std::int64_t>(shape) numbers the elements for free");
  const Operand erased[] = {operand_of(operands)...};
  if constexpr ((IsValue<Xs> || ...)) {
    return Value<T>(draw_values(distribution, dtype_of<T>, erased));
  } else {
    return Array<T>(draw_arrays(distribution, dtype_of<T>, erased));
  }
}

}  // namespace detail

// The seed and the counters are integers of up to 64 bits: plain numbers, and either arrays or `Value`s.
// Draws that differ in any of the three are independent, and those that differ in none are not.
namespace random {

/// In [0, 1).
template <class T, detail::IsOperand Seed, detail::IsOperand I, detail::IsOperand J = int>
auto uniform(const Seed& seed, const I& i, const J& j = 0) {
  return detail::draw<detail::Distribution::uniform, T>(seed, i, j);
}

/// With mean 0 and variance 1.
template <class T, detail::IsOperand Seed, detail::IsOperand I, detail::IsOperand J = int>
auto normal(const Seed& seed, const I& i, const J& j = 0) {
  return detail::draw<detail::Distribution::normal, T>(seed, i, j);
}

/// In [low, high).
template <class T, detail::IsOperand Low, detail::IsOperand High, detail::IsOperand Seed, detail::IsOperand I,
          detail::IsOperand J = int>
auto integers(const Low& low, const High& high, const Seed& seed, const I& i, const J& j = 0) {
  return detail::draw<detail::Distribution::integers, T>(seed, i, j, low, high);
}

/// Any value of an unsigned type.
template <class T, detail::IsOperand Seed, detail::IsOperand I, detail::IsOperand J = int>
auto bits(const Seed& seed, const I& i, const J& j = 0) {
  return detail::draw<detail::Distribution::bits, T>(seed, i, j);
}

/// Makes whole arrays, each independent of the last. Element `i` of array `j` has the counters `i` and `j`.
class Generator {
 public:
  explicit Generator(std::uint64_t seed) : seed_(seed) {}

  template <class T>
  Array<T> uniform(const Shape& shape, const Placement& placement = {}) {
    return next<detail::Distribution::uniform, T>(shape, {}, placement);
  }

  template <class T>
  Array<T> normal(const Shape& shape, const Placement& placement = {}) {
    return next<detail::Distribution::normal, T>(shape, {}, placement);
  }

  template <class T, detail::IsOperand Low, detail::IsOperand High>
  Array<T> integers(const Low& low, const High& high, const Shape& shape, const Placement& placement = {}) {
    const detail::Operand bounds[] = {detail::operand_of(low), detail::operand_of(high)};
    return next<detail::Distribution::integers, T, Low, High>(shape, bounds, placement);
  }

  template <class T>
  Array<T> bits(const Shape& shape, const Placement& placement = {}) {
    return next<detail::Distribution::bits, T>(shape, {}, placement);
  }

 private:
  template <detail::Distribution distribution, class T, class... Bounds>
  Array<T> next(const Shape& shape, detail::Operands bounds, const Placement& placement) {
    detail::expect_drawable<distribution, T, Bounds...>();
    Array<T> drawn(detail::make_random(distribution, detail::dtype_of<T>, shape, seed_, stream_.peek(),
                                       bounds, placement));
    stream_.advance();
    return drawn;
  }

  std::uint64_t seed_;
  detail::StreamCounter stream_;
};

}  // namespace random
}  // namespace offhand
