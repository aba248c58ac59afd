// Vectors and matrices of `Value`s, which live in registers, and the arrays whose elements they are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "offhand/array.hpp"
#include "offhand/detail/function/small.hpp"
#include "offhand/detail/function/structures.hpp"
#include "offhand/maths.hpp"

namespace offhand {

template <class T, std::int64_t N>
class Vec;
template <class T, std::int64_t R, std::int64_t C>
class Mat;

namespace detail {

/// Asks for a small array whose values name no variables yet.
struct Unbound {};

template <class Item, std::size_t>
using Repeated = Item;

/// `v[k]` for a `k` that only the device knows. Assigning to it changes that one of the vector's values.
template <class Vector, class T = typename std::remove_reference_t<Vector>::value_type>
class ComputedItem : public Value<T> {
 public:
  ComputedItem(const Value<T>& loaded, Vector vector, AnyValue position)
      : Value<T>(loaded), vector_(vector), position_(position) {}
  ComputedItem(const ComputedItem&) = delete;

  void operator=(const ComputedItem& source) && {
    static_cast<ComputedItem&&>(*this).operator=<Value<T>>(source);
  }
  template <IsScalar X>
  void operator=(const X& source) && {
    const Value<T> value = source;
    const Value<std::uint64_t> position(new_variable(position_, DType::uint64));
    for (std::int64_t at = 0; at < std::remove_reference_t<Vector>::extent; ++at)
      trace_when(variable_of(position == at), [&] { vector_[at] = value; });
  }
#define OFFHAND_COMPOUND(symbol, name)                                         \
  template <IsScalar X>                                                        \
  void operator symbol(const X& source)&& {                                    \
    static_cast<ComputedItem&&>(*this) = elementwise<Op::name>(*this, source); \
  }
  OFFHAND_COMPOUND_OPERATORS(OFFHAND_COMPOUND)
#undef OFFHAND_COMPOUND

 private:
  Vector vector_;
  AnyValue position_;
};

/// A matrix's values, in row-major order.
template <class Matrix, std::int64_t rows, std::int64_t columns>
struct Flattened {
  using value_type = typename Matrix::value_type;
  static constexpr std::int64_t extent = rows * columns;
  auto& operator[](std::int64_t at) const { return matrix[at / columns][at % columns]; }
  Matrix& matrix;
};

template <class Self, class Item, class Positions>
class Small;

/// What `Vec`, whose items are `Value`s, shares with `Mat`, whose items are `Vec`s.
template <class Self, class Item, std::size_t... at>
class Small<Self, Item, std::index_sequence<at...>> : public SmallBase {
  static_assert(sizeof...(at) > 0, "offhand: a Vec or a Mat has at least one element");

 public:
  using value_type = typename Item::value_type;
  static constexpr int rank = IsValue<Item> ? 1 : 2;

  /// Zeros.
  Small() = default;
  Small(const Small&) = default;
  Small(const Repeated<Item, at>&... items) : items_{items...} {}
  template <IsPlain X>
  requires(sizeof...(at) > 1) explicit Small(X number) : items_{Item((static_cast<void>(at), number))...} {}
  /// A row of a captured array, `x[i]`. Any other value goes in every place.
  template <IsValue X>
  Small(const X& source) : Small(Unbound{}) {
    expect_storable<value_type, X>();
    const std::vector<AnyValue> row = load_row(variable_of(source), Self::shape());
    bind([&](std::int64_t leaf) {
      return new_variable(row.empty() ? variable_of(source) : row[leaf], dtype_of<value_type>);
    });
  }
  template <IsSmall X>
  requires(X::rank == rank) Small(const X& source) : items_{source[at]...} {
    static_assert(X::extent == extent, "offhand: these small arrays differ in shape");
  }
  explicit Small(Unbound) : items_{Item((static_cast<void>(at), unbound()))...} {}

  template <class Source>
  Small(Unbound unbound, const Source& source, bool are_places = false) : Small(unbound) {
    bind(source, are_places);
  }

  Small& operator=(const Small& source) & = default;
  void operator=(const Small& source) && { ((static_cast<Item&&>(items_[at]) = source.items_[at]), ...); }

#define OFFHAND_COMPOUND(symbol, name)                                         \
  template <class X>                                                           \
  requires IsSmall<X> || IsScalar<X> Self& operator symbol(const X& source)& { \
    const auto& copy = held(source);                                           \
    ((items_[at] symbol item_of<at>(copy)), ...);                              \
    return static_cast<Self&>(*this);                                          \
  }                                                                            \
  template <class X>                                                           \
  requires IsSmall<X> || IsScalar<X>                                           \
  void operator symbol(const X& source)&& {                                    \
    const auto& copy = held(source);                                           \
    ((static_cast<Item&&>(items_[at]) symbol item_of<at>(copy)), ...);         \
  }
  OFFHAND_COMPOUND_OPERATORS(OFFHAND_COMPOUND)
#undef OFFHAND_COMPOUND

  static constexpr std::int64_t extent = sizeof...(at);

  Item& operator[](std::int64_t position) & { return items_[checked(position)]; }
  const Item& operator[](std::int64_t position) const& { return items_[checked(position)]; }
  Item&& operator[](std::int64_t position) && { return static_cast<Item&&>(items_[checked(position)]); }
  /// With an index that the device computes, which is checked. It selects among the registers.
  template <IsValue X>
  const Item operator[](const X& index) const& {  // NOLINT(readability-const-return-type)
    return chosen(checked_position(Index::checked(index), extent, "[]", {}));
  }
  template <IsValue X>
  requires(rank == 1) auto operator[](const X& index) & {
    const AnyValue position = checked_position(Index::checked(index), extent, "[]", {});
    return ComputedItem<Self&>(chosen(position), static_cast<Self&>(*this), position);
  }

  Item* begin() { return items_; }
  Item* end() { return items_ + extent; }
  const Item* begin() const { return items_; }
  const Item* end() const { return items_ + extent; }
  template <std::size_t position>
  const Item& get() const {
    return items_[position];
  }
  template <std::size_t position>
  Item& get() {
    return items_[position];
  }

 protected:
  /// Makes each value name the variable that `source` gives for its row-major position.
  template <class Source>
  void bind(const Source& source, bool are_places = false) {
    std::int64_t leaf = 0;
    for (Item& item : items_)
      each_leaf(item, [&](auto& value) { rebind(value, source(leaf++), are_places); });
  }

 private:
  template <class>
  friend class offhand::Value;
  template <class>
  friend class ArrayOf;

  /// It lives in the trace, so that `auto&&` binds to the places and `auto` copies from them.
  static Self&& places(const std::vector<AnyValue>& loaded) {
    const auto source = [&](std::int64_t leaf) { return loaded[leaf]; };
    return static_cast<Self&&>(*new (room_for_place(sizeof(Self))) Self(Unbound{}, source, true));
  }
  static Self&& row(AnyValue row) {
    const std::vector<AnyValue> loaded = load_row(row, Self::shape());
    if (loaded.empty())
      throw ShapeError("[]: a Vec or a Mat can be stored in a row of an array, but this is one number");
    return places(loaded);
  }

  static auto unbound() {
    if constexpr (IsValue<Item>) {
      return AnyValue{};
    } else {
      return Unbound{};
    }
  }
  static std::int64_t checked(std::int64_t position) {
    if (position < 0 || position >= extent) refuse_position(position, extent);
    return position;
  }
  /// A copy, as the source may be one of this array's own values.
  template <class X>
  static auto held(const X& source) {
    if constexpr (IsValue<X>) {
      return typename Self::template With<ElementOf<X>>(source);
    } else {
      return source;
    }
  }
  template <std::size_t position, class X>
  static const auto& item_of(const X& source) {
    if constexpr (IsSmall<X>) {
      static_assert(X::rank < rank || (X::rank == rank && X::extent == extent),
                    "offhand: these small arrays differ in shape");
      if constexpr (X::rank == rank) return source[position];
      if constexpr (X::rank != rank) return source;
    } else {
      return source;
    }
  }
  Item chosen(AnyValue position) const {
    Item item = items_[0];
    for (std::int64_t other = 1; other < extent; ++other) {
      const Operand compared[] = {position, scalar_of(other)};
      const Value<bool> is_other(apply_to_values(Op::equal, position.dtype, compared));
      const std::vector<Operand> leaves = operands_in(items_[other]);
      auto leaf = leaves.begin();
      each_leaf(item,
                [&](auto& value) { value = where(is_other, Value<value_type>((leaf++)->value), value); });
    }
    return item;
  }

  Item items_[extent];
};

/// An array whose last axes are the elements of a `map` or `for_each`.
template <class Element>
class ArrayOf {
 public:
  using element_type = Element;

  explicit ArrayOf(Array<typename Element::value_type> array) : array(std::move(array)) {}

  /// Inside a user function, loads one vector or matrix. Assigning to the `at` itself stores.
  template <IsScalar... Rest>
  Element&& at(const Index& first, const Rest&... rest) const {
    const Operand indices[] = {first.operand, Index::checked(rest)...};
    return Element::places(load_row(array, indices, Element::shape(), first.position));
  }
  Element&& operator[](const Index& index) const { return at(index); }

  Array<typename Element::value_type> array;
};

template <class X>
concept IsArrayOf = IsSmall<typename std::remove_cvref_t<X>::element_type>;

}  // namespace detail

/// `N` values of type `T`, inside a user function. It acts as a C++ variable, and starts as zeros.
template <class T, std::int64_t N>
class Vec : public detail::Small<Vec<T, N>, Value<detail::ElementOf<T>>, std::make_index_sequence<N>> {
  using Base = detail::Small<Vec, Value<detail::ElementOf<T>>, std::make_index_sequence<N>>;

 public:
  template <class Other>
  using With = Vec<Other, N>;

  using Base::Base;
  Vec() = default;
  Vec(const Vec&) = default;
  Vec& operator=(const Vec&) & = default;
  void operator=(const Vec& source) && { static_cast<Base&&>(*this) = source; }

  static Shape shape() { return {N}; }
  static constexpr std::int64_t size() { return N; }
};

template <detail::IsScalar X, detail::IsScalar... Rest>
Vec(X, Rest...) -> Vec<detail::CommonElement<X, Rest...>, 1 + sizeof...(Rest)>;

/// `R` rows, each a `Vec<T, C>`.
template <class T, std::int64_t R, std::int64_t C>
class Mat : public detail::Small<Mat<T, R, C>, Vec<detail::ElementOf<T>, C>, std::make_index_sequence<R>> {
  using Base = detail::Small<Mat, Vec<detail::ElementOf<T>, C>, std::make_index_sequence<R>>;

 public:
  template <class Other>
  using With = Mat<Other, R, C>;

  using Base::Base;
  Mat() = default;
  Mat(const Mat&) = default;
  /// From its elements, in row-major order.
  template <detail::IsScalar... Xs>
  requires(sizeof...(Xs) == R * C && C > 1) Mat(const Xs&... elements) : Base(detail::Unbound{}) {
    const detail::AnyValue variables[] = {variable_of(Value<detail::ElementOf<T>>(elements))...};
    this->bind([&](std::int64_t leaf) { return variables[leaf]; });
  }
  Mat& operator=(const Mat&) & = default;
  void operator=(const Mat& source) && { static_cast<Base&&>(*this) = source; }

  static Shape shape() { return {R, C}; }
  static constexpr std::int64_t size() { return R * C; }
  static Mat identity() {
    Mat matrix;
    for (std::int64_t step = 0; step < R && step < C; ++step) matrix[step][step] = true;
    return matrix;
  }

  template <detail::IsScalar Row, detail::IsScalar Column>
  decltype(auto) operator()(const Row& row, const Column& column) & {
    if constexpr (detail::IsPlain<Row>) {
      return (*this)[row][column];
    } else {
      const Value<detail::ElementOf<T>> loaded = std::as_const(*this)(row, column);
      const Value<std::int64_t> position = cast<std::int64_t>(row) * C + cast<std::int64_t>(column);
      return detail::ComputedItem<detail::Flattened<Mat, R, C>>(loaded, {*this}, variable_of(position));
    }
  }
  template <detail::IsScalar Row, detail::IsScalar Column>
  const Value<detail::ElementOf<T>> operator()(
      const Row& row, const Column& column) const& {  // NOLINT(readability-const-return-type)
    return (*this)[row][column];
  }
};

template <class T, std::int64_t C, class... Rest>
Mat(Vec<T, C>, Rest...) -> Mat<T, 1 + sizeof...(Rest), C>;

/// Makes the last axis, of extent `N`, the element of a `map` or `for_each`, and what `at` and `[]` load.
template <std::int64_t N, detail::IsArray A>
auto vectors(A&& array) {
  return detail::ArrayOf<Vec<detail::ElementOf<A>, N>>(static_cast<A&&>(array));
}

/// The same for the last two axes.
template <std::int64_t R, std::int64_t C, detail::IsArray A>
auto matrices(A&& array) {
  return detail::ArrayOf<Mat<detail::ElementOf<A>, R, C>>(static_cast<A&&>(array));
}

}  // namespace offhand

/// For `auto [x, y, z] = v`.
template <class T, std::int64_t N>
struct std::tuple_size<offhand::Vec<T, N>> : integral_constant<size_t, N> {};
template <std::size_t position, class T, std::int64_t N>
struct std::tuple_element<position, offhand::Vec<T, N>> {
  using type = offhand::Value<offhand::detail::ElementOf<T>>;
};
