// What the typed declarations of the registry's entries share.
#pragma once

#include <optional>

#include "offhand/array.hpp"
#include "offhand/axes.hpp"
#include "offhand/detail/type_rules.hpp"

namespace offhand::detail {

inline Argument axes_argument(const Axes& axes) { return axes.is_all() ? Argument() : axes.listed(); }
inline Argument optional_argument(const std::optional<AnyArray>& array) {
  return array ? Input(*array) : Argument();
}
inline Argument optional_argument(std::optional<double> number) {
  return number ? Input(scalar_of(*number)) : Argument();
}

/// The common type of some operands, or `double` if that is an integer or `bool`.
template <class... Xs>
using InexactElement = std::conditional_t<(kind_of(common_dtype<Xs...>()) > 1), CommonElement<Xs...>, double>;

template <class T>
using RealOf = Type<real_type(dtype_of<T>), T>;

inline AnyArray call_reduction(std::string_view name, const AnyArray& array, const ReduceOptions& options) {
  return call_entry(name, {Input(array), axes_argument(options.axes), options.keepdims.set});
}

}  // namespace offhand::detail
