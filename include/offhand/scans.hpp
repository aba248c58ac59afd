// Running sums and products, and `scan` and `reduce` with the user's operator.
#pragma once

#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "offhand/detail/combining.hpp"
#include "offhand/reductions.hpp"
#include "offhand/user_functions.hpp"

namespace offhand {

namespace detail {

template <Reduction reduction, class T, class A>
auto accumulated(A&& array, const ScanOptions& options) {
  using Result =
      std::conditional_t<std::is_void_v<T>, Type<reduced_type(reduction, typed<A>.dtype), ElementOf<A>>, T>;
  return Array<Result>(accumulate_array(reduction, static_cast<A&&>(array), dtype_of<Result>, options));
}

template <class X, std::size_t count>
concept TupleOf = TupleLike<X> && std::tuple_size_v<std::remove_cvref_t<X>>
== count;

template <class T, class X>
Scalar identity_for(const X& identity) {
  static_assert(IsPlain<X>, "offhand: the identity of reduce and scan is a plain number");
  expect_storable<T, X>();
  return scalar_of(identity);
}

template <class T, class X>
AnyValue combined_variable(const X& result) {
  static_assert(IsScalar<X>, "offhand: an operator for reduce or scan returns a Value for each array");
  expect_storable<T, X>();
  return new_variable(operand_of(result), dtype_of<T>);
}

/// `run` is `reduce_with` or `scan_with`.
template <class Run, class F, class Identity, IsArray A, class Options>
auto combine(Run run, F& function, const Identity& identity, A&& array, const Options& options) {
  using T = ElementOf<A>;
  if constexpr (is_traceable<F, A>()) {
    const Scalar identities[] = {identity_for<T>(identity)};
    const Operand operands[] = {static_cast<A&&>(array)};
    const auto trace = [&](AnyValues variables) {
      Value<T> left(variables[0]), right(variables[1]);
      return std::vector{combined_variable<T>(call_user(function, left, right))};
    };
    return Array<T>(std::move(run(trace, std::span(identities), Operands(operands), options)[0]));
  }
}

template <class Run, class F, class Identities, TupleLike Arrays, class Options>
auto combine(Run run, F& function, const Identities& identity, Arrays&& arrays, const Options& options) {
  using std::get;
  constexpr std::size_t count = std::tuple_size_v<std::remove_cvref_t<Arrays>>;
  static_assert(TupleOf<Identities, count>, "offhand: a tuple of arrays needs a tuple of as many identities");
  return [&]<std::size_t... at>(std::index_sequence<at...>) {
    using Types = std::tuple<ElementOf<decltype(get<at>(arrays))>...>;
    using Values = std::tuple<Value<std::tuple_element_t<at, Types>>...>;
    const Scalar identities[] = {identity_for<std::tuple_element_t<at, Types>>(get<at>(identity))...};
    const Operand operands[] = {get<at>(static_cast<Arrays&&>(arrays))...};
    const auto trace = [&](AnyValues variables) {
      Values left{Value<std::tuple_element_t<at, Types>>(variables[at])...};
      Values right{Value<std::tuple_element_t<at, Types>>(variables[count + at])...};
      const auto results = [&] {
        if constexpr (std::is_invocable_v<F&, Values&, Values&>) {
          return function(left, right);
        } else {
          return call_user(function, get<at>(left)..., get<at>(right)...);
        }
      }();
      static_assert(TupleOf<decltype(results), count>,
                    "offhand: an operator on tuples returns a tuple with a Value for each array");
      return std::vector{combined_variable<std::tuple_element_t<at, Types>>(get<at>(results))...};
    };
    std::vector<AnyArray> results = run(trace, std::span(identities), Operands(operands), options);
    return std::tuple<Array<std::tuple_element_t<at, Types>>...>(std::move(results[at])...);
  }
  (std::make_index_sequence<count>());
}

}  // namespace detail

/// The result has the type that `sum` gives, or `T`, to which the elements are first converted.
template <class T = void, detail::IsArray A>
auto cumulative_sum(A&& array, const ScanOptions& options = {}) {
  return detail::accumulated<detail::Reduction::sum, T>(static_cast<A&&>(array), options);
}

template <class T = void, detail::IsArray A>
auto cumulative_prod(A&& array, const ScanOptions& options = {}) {
  return detail::accumulated<detail::Reduction::prod, T>(static_cast<A&&>(array), options);
}

/// Combines elements, in row-major order, with `function(left, right)`, which must be associative and leave
/// any element as it is when the other operand is `identity`. Given a tuple of arrays and one of identities,
/// `function` takes two tuples (or their members, left ones first) and returns one, as `reduce` then does.
template <class F, class Identity, class A>
requires detail::IsArray<A> || detail::TupleLike<A>
auto reduce(F&& function, const Identity& identity, A&& array, const ReduceOptions& options = {}) {
  return detail::combine(detail::reduce_with, function, identity, static_cast<A&&>(array), options);
}

/// As `reduce`, but element i of the result combines the elements up to and including i.
template <class F, class Identity, class A>
requires detail::IsArray<A> || detail::TupleLike<A>
auto scan(F&& function, const Identity& identity, A&& array, const ScanOptions& options = {}) {
  return detail::combine(detail::scan_with, function, identity, static_cast<A&&>(array), options);
}

}  // namespace offhand
