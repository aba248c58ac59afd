// Indivisible updates of `table.at(i)`. Each returns the old value, and orders no other load or store.
#pragma once

#include <type_traits>

#include "offhand/value.hpp"

namespace offhand {

namespace detail {

template <class Place, class... Xs>
constexpr void expect_place() {
  static_assert(!std::is_reference_v<Place> && !std::is_const_v<Place>,
                "offhand: a named Value is a local copy; write atomic_add(table.at(i), x)");
  (expect_storable<ElementOf<Place>, Xs>(), ...);
}

}  // namespace detail

#define OFFHAND_ATOMIC(name, op)                                                       \
  template <detail::IsValue Place, detail::IsScalar X>                                 \
  auto name(Place&& place, const X& x) {                                               \
    detail::expect_place<Place, X>();                                                  \
    return Value<detail::ElementOf<Place>>(                                            \
        detail::atomic_at(detail::Op::op, variable_of(place), detail::operand_of(x))); \
  }
OFFHAND_ATOMIC(atomic_add, add)
OFFHAND_ATOMIC(atomic_min, minimum)
OFFHAND_ATOMIC(atomic_max, maximum)
OFFHAND_ATOMIC(atomic_exchange, positive)
#undef OFFHAND_ATOMIC

/// Stores `desired` if the place has the bits of `expected`.
template <detail::IsValue Place, detail::IsScalar X, detail::IsScalar Y>
auto atomic_compare_exchange(Place&& place, const X& expected, const Y& desired) {
  detail::expect_place<Place, X, Y>();
  return Value<detail::ElementOf<Place>>(detail::compare_exchange_at(
      variable_of(place), detail::operand_of(expected), detail::operand_of(desired)));
}

}  // namespace offhand
