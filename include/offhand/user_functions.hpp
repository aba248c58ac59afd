// Each body is traced once per call, so plain host code in it runs once.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "offhand/array.hpp"
#include "offhand/atomics.hpp"
#include "offhand/detail/invoke.hpp"
#include "offhand/local.hpp"
#include "offhand/small.hpp"
#include "offhand/value.hpp"

namespace offhand {

namespace detail {

template <class Parameters>
inline constexpr bool takes_values = true;
template <class... Ps>
inline constexpr bool takes_values<List<Ps...>> = ((IsValue<Referent<Ps>> || IsSmall<Referent<Ps>>)&&...);

template <class X>
concept IsArgument = IsOperand<X> || IsArrayOf<X>;

template <class F, class... Xs>
constexpr bool is_traceable() {
  static_assert(
      takes_values<ParametersOf<F>>,
      "offhand: a function over plain numbers, such as void(double*), is host machine code and cannot "
      "run on a device; write its parameters as Value<double>*, Value<double>& or auto&");
  static_assert(((IsArray<Xs> || IsArrayOf<Xs>) || ...),
                "offhand: map and for_each need an Array; index(shape) makes one for free");
  static_assert(!(IsValue<Xs> || ...), "offhand: inside a user function, call the function directly");
  return takes_values<ParametersOf<F>>;
}

/// The operands of one call, with a view for each value of a small array.
class Arguments {
 public:
  template <class... Xs>
  explicit Arguments(const char* operation, Xs&&... arguments) {
    operands.reserve(sizeof...(Xs));
    components_.reserve((std::size_t{IsArrayOf<Xs>} + ... + 0));
    (add(operation, static_cast<Xs&&>(arguments)), ...);
  }

  std::vector<Operand> operands;

 private:
  template <class X>
  void add(const char* operation, X&& argument) {
    if constexpr (IsArrayOf<X>) {
      const Shape shape = std::remove_cvref_t<X>::element_type::shape();
      const Components& parts =
          components_.emplace_back(split_components(static_cast<X&&>(argument).array, shape, operation));
      for (const AnyArray& view : parts.views) operands.emplace_back(view).is_discarded = parts.is_discarded;
    } else {
      operands.push_back(operand_of(static_cast<X&&>(argument)));
    }
  }

  std::vector<Components> components_;
};

/// What the function gets for an argument, whose variables start at `first`.
template <class X>
auto parameter_for(const AnyValue* first) {
  if constexpr (IsArrayOf<X>) {
    return typename std::remove_cvref_t<X>::element_type(Unbound{},
                                                         [&](std::int64_t leaf) { return first[leaf]; });
  } else {
    return Value<ElementOf<X>>(*first);
  }
}

template <class X>
constexpr std::size_t variables_for() {
  if constexpr (IsArrayOf<X>) return std::remove_cvref_t<X>::element_type::size();
  return 1;
}

/// Calls `use` with a parameter for each argument.
template <class... Xs, class Use, std::size_t... positions>
auto with_values(AnyValues variables, std::index_sequence<positions...>, const Use& use) {
  const auto first_of = [&](std::size_t position) {
    return variables.data() + ((positions < position ? variables_for<Xs>() : 0) + ...);
  };
  return use(parameter_for<Xs>(first_of(positions))...);
}

template <class Result>
std::vector<AnyValue> result_variables(const Result& result) {
  std::vector<AnyValue> variables;
  each_leaf(result, [&]<class Leaf>(const Leaf& leaf) {
    variables.push_back(new_variable(operand_of(leaf), typed<Leaf>.dtype));
  });
  return variables;
}

/// What `map` makes of a function's result, from the arrays of its leaves.
template <class Result>
auto arrays_for(AnyArray*& next) {
  if constexpr (IsScalar<Result>) {
    return Array<ElementOf<Result>>(std::move(*next++));
  } else if constexpr (IsSmall<Result>) {
    next += Result::size();
    return Array<ElementOf<Result>>(join_components({next - Result::size(), next}, Result::shape()));
  } else {
    const auto list = []<class... Fields>(Fields&...) { return List<std::remove_cv_t<Fields>...>{}; };
    return [&]<class... Fields>(List<Fields...>) {
      return std::tuple<decltype(arrays_for<Fields>(next))...>{arrays_for<Fields>(next)...};
    }(decltype(with_fields(std::declval<Result&>(), list)){});
  }
}

}  // namespace detail

/// Applies `function` to each element of the broadcast arguments, which are arrays and plain numbers.
/// Returns an array, or a tuple with one for each member if the function returns a tuple, a pair, a
/// `std::array` or a struct. A `Vec` or a `Mat` adds its axes to the array.
template <class F, detail::IsArgument... Xs>
auto map(F&& function, Xs&&... arguments) {
  if constexpr (detail::is_traceable<F, Xs...>()) {
    using Result = decltype(detail::call_user(
        function, std::declval<decltype(detail::parameter_for<Xs>(nullptr))&>()...));
    constexpr bool has_result = detail::IsScalar<Result> || detail::IsStructure<Result>;
    static_assert(!std::is_same_v<Result, long double>,
                  "offhand: the functions of <cmath> take no Value; write offhand::sqrt(x), or in a template "
                  "`using std::sqrt; sqrt(x)`");
    static_assert(has_result || std::is_same_v<Result, long double>,
                  "offhand: a function for map returns a Value, a number, a Vec, a Mat, or a tuple or a "
                  "struct of them; "
                  "write for_each for one that returns nothing");
    if constexpr (has_result) {
      std::vector<AnyArray> results =
          detail::map_arrays(detail::Arguments("map", static_cast<Xs&&>(arguments)...).operands,
                             [&](detail::AnyValues variables) {
                               return detail::with_values<Xs...>(
                                   variables, std::index_sequence_for<Xs...>(), [&](auto&&... values) {
                                     return detail::result_variables(detail::call_user(function, values...));
                                   });
                             });
      AnyArray* next = results.data();
      return detail::arrays_for<Result>(next);
    }
  }
}

/// Runs `function` once for each element of the broadcast arguments. Those that it assigns, through a
/// reference or a pointer, are updated in place.
template <class F, detail::IsArgument... Xs>
void for_each(F&& function, Xs&&... arguments) {
  if constexpr (detail::is_traceable<F, Xs...>()) {
    detail::for_each_element(detail::Arguments("for_each", static_cast<Xs&&>(arguments)...).operands,
                             [&](detail::AnyValues variables) {
                               detail::with_values<Xs...>(
                                   variables, std::index_sequence_for<Xs...>(),
                                   [&](auto&&... values) { detail::call_user(function, values...); });
                             });
  }
}

}  // namespace offhand
