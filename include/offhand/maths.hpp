// Elementwise functions and operators. Each takes any mix of plain numbers with arrays, or with `Value`s.
#pragma once

#include "offhand/array.hpp"
#include "offhand/detail/elementwise.hpp"
#include "offhand/value.hpp"

namespace offhand {

#define OFFHAND_FUNCTION_1(name)                                       \
  template <detail::IsOperand X>                                       \
  auto name(X&& x) {                                                   \
    return detail::elementwise<detail::Op::name>(static_cast<X&&>(x)); \
  }
#define OFFHAND_FUNCTION_2(name)                                                            \
  template <detail::IsOperand X, detail::IsOperand Y>                                       \
  auto name(X&& x, Y&& y) {                                                                 \
    return detail::elementwise<detail::Op::name>(static_cast<X&&>(x), static_cast<Y&&>(y)); \
  }
#define OFFHAND_FUNCTION_3(name)                                                           \
  template <detail::IsOperand X, detail::IsOperand Y, detail::IsOperand Z>                 \
  auto name(X&& x, Y&& y, Z&& z) {                                                         \
    return detail::elementwise<detail::Op::name>(static_cast<X&&>(x), static_cast<Y&&>(y), \
                                                 static_cast<Z&&>(z));                     \
  }
#define OFFHAND_FUNCTION(name, arity, ...) OFFHAND_FUNCTION_##arity(name)
OFFHAND_PUBLIC_OPS(OFFHAND_FUNCTION)
#undef OFFHAND_FUNCTION
#undef OFFHAND_FUNCTION_3
#undef OFFHAND_FUNCTION_2
#undef OFFHAND_FUNCTION_1

/// Converts to `T`. Float to integer saturates, and NaN gives 0.
template <detail::Element T, class X>
requires detail::IsScalar<X> || detail::IsAnyArray<X>
auto cast(X&& x) {
  if constexpr (detail::IsPlain<X>) {
    return detail::host::convert<T>(x);
  } else {
    return detail::record<T>(detail::Op::cast, detail::dtype_of<T>, static_cast<X&&>(x));
  }
}

/// `x` where the condition holds, else `y`. Both are computed: guard a load with `when`.
template <detail::IsOperand Condition, detail::IsOperand X, detail::IsOperand Y>
auto where(Condition&& condition, X&& x, Y&& y) {
  using T = detail::CommonElement<X, Y>;
  if constexpr (detail::IsPlain<Condition> && detail::IsPlain<X> && detail::IsPlain<Y>) {
    return cast<bool>(condition) ? cast<T>(x) : cast<T>(y);
  } else {
    return detail::record<T>(detail::Op::where, detail::dtype_of<T>, static_cast<Condition&&>(condition),
                             static_cast<X&&>(x), static_cast<Y&&>(y));
  }
}

template <detail::IsOperand X, detail::IsOperand Low, detail::IsOperand High>
auto clip(X&& x, Low&& low, High&& high) {
  return offhand::minimum(offhand::maximum(static_cast<X&&>(x), static_cast<Low&&>(low)),
                          static_cast<High&&>(high));
}

#define OFFHAND_UNARY(symbol, name)                                    \
  template <detail::IsOperand X>                                       \
  requires(!detail::IsPlain<X>) auto operator symbol(X&& x) {          \
    return detail::elementwise<detail::Op::name>(static_cast<X&&>(x)); \
  }
OFFHAND_UNARY(+, positive)
OFFHAND_UNARY(-, negative)
OFFHAND_UNARY(~, bitwise_invert)
OFFHAND_UNARY(!, logical_not)
#undef OFFHAND_UNARY

#define OFFHAND_BINARY(symbol, name)                                                        \
  template <detail::IsOperand X, detail::IsOperand Y>                                       \
  requires(!detail::IsPlain<X> || !detail::IsPlain<Y>) auto operator symbol(X&& x, Y&& y) { \
    return detail::elementwise<detail::Op::name>(static_cast<X&&>(x), static_cast<Y&&>(y)); \
  }
OFFHAND_BINARY(+, add)
OFFHAND_BINARY(-, subtract)
OFFHAND_BINARY(*, multiply)
OFFHAND_BINARY(/, truncating_divide)
OFFHAND_BINARY(%, truncating_remainder)
OFFHAND_BINARY(&, bitwise_and)
OFFHAND_BINARY(|, bitwise_or)
OFFHAND_BINARY(^, bitwise_xor)
OFFHAND_BINARY(<<, bitwise_left_shift)
OFFHAND_BINARY(>>, bitwise_right_shift)
OFFHAND_BINARY(&&, logical_and)
OFFHAND_BINARY(||, logical_or)
OFFHAND_BINARY(==, equal)
OFFHAND_BINARY(!=, not_equal)
OFFHAND_BINARY(<, less)
OFFHAND_BINARY(<=, less_equal)
OFFHAND_BINARY(>, greater)
OFFHAND_BINARY(>=, greater_equal)
#undef OFFHAND_BINARY

}  // namespace offhand
