// Elementwise work on distributed arrays, which is recorded and fused on each rank, and is not collective.
// An ordinary array among the operands stands for one that is the same on every rank.
#pragma once

#include <utility>

#include "offhand/maths.hpp"
#include "offhand/mpi/array.hpp"
#include "offhand/user_functions.hpp"

// Each is defined beside `mpi::Array`, where unqualified calls find it, and joins its namesakes in `offhand`.
#define OFFHAND_DISTRIBUTED(name)                                                         \
  namespace mpi {                                                                         \
  template <class... Xs>                                                                  \
  requires detail::AreDistributed<Xs...>                                                  \
  auto name(Xs&&... operands) {                                                           \
    const auto work = [](auto... shares) { return offhand::name(std::move(shares)...); }; \
    return detail::on_shares(#name, work, static_cast<Xs&&>(operands)...);                \
  }                                                                                       \
  }                                                                                       \
  using mpi::name;

namespace offhand {

#define OFFHAND_FUNCTION(name, arity, ...) OFFHAND_DISTRIBUTED(name)
OFFHAND_PUBLIC_OPS(OFFHAND_FUNCTION)
#undef OFFHAND_FUNCTION
OFFHAND_DISTRIBUTED(where)
OFFHAND_DISTRIBUTED(clip)
#undef OFFHAND_DISTRIBUTED

namespace mpi {

#define OFFHAND_UNARY(symbol)                                             \
  template <detail::IsDistributed X>                                      \
  auto operator symbol(X&& x) {                                           \
    const auto work = [](auto share) { return symbol std::move(share); }; \
    return detail::on_shares(#symbol, work, static_cast<X&&>(x));         \
  }
OFFHAND_UNARY(+)
OFFHAND_UNARY(-)
OFFHAND_UNARY(~)
OFFHAND_UNARY(!)
#undef OFFHAND_UNARY

#define OFFHAND_BINARY(symbol)                                                                       \
  template <class X, class Y>                                                                        \
  requires detail::AreDistributed<X, Y>                                                              \
  auto operator symbol(X&& x, Y&& y) {                                                               \
    const auto work = [](auto left, auto right) { return std::move(left) symbol std::move(right); }; \
    return detail::on_shares(#symbol, work, static_cast<X&&>(x), static_cast<Y&&>(y));               \
  }
OFFHAND_BINARY(+)
OFFHAND_BINARY(-)
OFFHAND_BINARY(*)
OFFHAND_BINARY(/)
OFFHAND_BINARY(%)
OFFHAND_BINARY(&)
OFFHAND_BINARY(|)
OFFHAND_BINARY(^)
OFFHAND_BINARY(<<)
OFFHAND_BINARY(>>)
OFFHAND_BINARY(&&)
OFFHAND_BINARY(||)
OFFHAND_BINARY(==)
OFFHAND_BINARY(!=)
OFFHAND_BINARY(<)
OFFHAND_BINARY(<=)
OFFHAND_BINARY(>)
OFFHAND_BINARY(>=)
#undef OFFHAND_BINARY

template <detail::Element T, detail::IsDistributed X>
Array<T> cast(X&& x) {
  const auto work = [](auto share) { return offhand::cast<T>(std::move(share)); };
  return detail::on_shares("cast", work, static_cast<X&&>(x));
}

/// For an element's position in the whole array, pass `index(shape)` too. An array that `function` captures
/// is this rank's own.
template <class F, class... Xs>
requires detail::AreDistributed<Xs...>
auto map(F&& function, Xs&&... arguments) {
  const auto work = [&](auto... shares) { return offhand::map(function, std::move(shares)...); };
  return detail::on_shares("map", work, static_cast<Xs&&>(arguments)...);
}

template <class F, class... Xs>
requires detail::AreDistributed<Xs...>
void for_each(F&& function, Xs&&... arguments) {
  const auto work = [&](auto... shares) { offhand::for_each(function, std::move(shares)...); };
  detail::on_shares("for_each", work, static_cast<Xs&&>(arguments)...);
}

}  // namespace mpi

using mpi::cast;
using mpi::for_each;
using mpi::map;

}  // namespace offhand
