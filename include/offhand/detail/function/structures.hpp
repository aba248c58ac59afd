// Structures of `Value`s: small arrays, tuples and the user's aggregates, nested in any way.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "offhand/detail/invoke.hpp"
#include "offhand/detail/traits.hpp"

namespace offhand::detail {

template <class X>
concept TupleLike = (std::tuple_size<std::remove_cvref_t<X>>::value > 0);

template <class X>
concept IsAggregate = std::is_aggregate_v<std::remove_cvref_t<X>> &&
                      std::is_class_v<std::remove_cvref_t<X>> && !std::is_empty_v<std::remove_cvref_t<X>> &&
                      !IsPlain<X>;

template <class X>
concept IsStructure = IsSmall<X> || TupleLike<X> || IsAggregate<X>;

struct AnyField {
  template <class Field>
  operator Field() const;
};

/// As many as its braces take.
template <class Aggregate, class... Fields>
constexpr std::size_t count_fields() {
  if constexpr (requires { Aggregate{Fields{}..., AnyField{}}; }) {
    return count_fields<Aggregate, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

/// Calls `use` with a reference to each member of a tuple or an aggregate.
template <class Structure, class Use>
auto with_fields(Structure& structure, const Use& use) {
  if constexpr (TupleLike<Structure>) {
    return [&]<std::size_t... at>(std::index_sequence<at...>) {
      using std::get;
      return use(get<at>(structure)...);
    }
    (std::make_index_sequence<std::tuple_size_v<std::remove_cv_t<Structure>>>());
  } else {
    constexpr std::size_t count = count_fields<std::remove_cv_t<Structure>>();
    static_assert(count >= 1 && count <= 24,
                  "offhand: a struct of Values has up to 24 members, and no base or C array; nest structs, "
                  "and write Vec<T, N>");
#define OFFHAND_FIELDS(number, ...)  \
  if constexpr (count == number) {   \
    auto& [__VA_ARGS__] = structure; \
    return use(__VA_ARGS__);         \
  }
    OFFHAND_FIELDS(1, a)
    OFFHAND_FIELDS(2, a, b)
    OFFHAND_FIELDS(3, a, b, c)
    OFFHAND_FIELDS(4, a, b, c, d)
    OFFHAND_FIELDS(5, a, b, c, d, e)
    OFFHAND_FIELDS(6, a, b, c, d, e, f)
    OFFHAND_FIELDS(7, a, b, c, d, e, f, g)
    OFFHAND_FIELDS(8, a, b, c, d, e, f, g, h)
    OFFHAND_FIELDS(9, a, b, c, d, e, f, g, h, i)
    OFFHAND_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
    OFFHAND_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
    OFFHAND_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
    OFFHAND_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
    OFFHAND_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
    OFFHAND_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
    OFFHAND_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
    OFFHAND_FIELDS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
    OFFHAND_FIELDS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
    OFFHAND_FIELDS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
    OFFHAND_FIELDS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
    OFFHAND_FIELDS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
    OFFHAND_FIELDS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
    OFFHAND_FIELDS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
    OFFHAND_FIELDS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
#undef OFFHAND_FIELDS
  }
}

/// Calls `visit` with each `Value` or plain number, in order.
template <class X, class Visit>
void each_leaf(X& x, const Visit& visit) {
  if constexpr (IsScalar<X>) {
    visit(x);
  } else if constexpr (IsSmall<X>) {
    for (auto& item : x) each_leaf(item, visit);
  } else if constexpr (IsStructure<X>) {
    with_fields(x, [&](auto&... fields) { (each_leaf(fields, visit), ...); });
  } else {
    static_assert(
        never<X>,
        "offhand: this must be a Value, a number, a Vec or a Mat, or a tuple or a struct of them with no "
        "constructor or private member");
  }
}

/// The same, where the device decides what the structure holds.
template <class X, class Visit>
void each_value(X& x, const Visit& visit) {
  each_leaf(x, [&]<class Leaf>(Leaf& leaf) {
    static_assert(IsValue<Leaf>,
                  "offhand: each member of this struct or tuple differs from element to element; declare it "
                  "as a Value<T>, not as a plain number");
    if constexpr (IsValue<Leaf>) visit(leaf);
  });
}

template <class X>
std::vector<Operand> operands_in(const X& x) {
  std::vector<Operand> leaves;
  each_leaf(x, [&](const auto& leaf) { leaves.push_back(operand_of(leaf)); });
  return leaves;
}

}  // namespace offhand::detail
