// Interpolation, derivatives and integrals of functions that are known at some points. Integers give
// `double`.
#pragma once

#include "offhand/detail/entries/calls.hpp"
#include "offhand/order_statistics.hpp"

namespace offhand {

struct InterpOptions {
  /// The values beyond the ends, which by default are those at the ends.
  std::optional<double> left = {};
  std::optional<double> right = {};
  std::optional<double> period = {};
};

/// Linear interpolation between the points (`xp`, `fp`), whose `xp` rise unless there is a period.
template <class X, class P, class F>
auto interp(const Array<X>& x, const Array<P>& xp, const Array<F>& fp, const InterpOptions& options = {}) {
  return Array<detail::InexactElement<Array<X>, Array<P>, Array<F>>>(detail::call_entry(
      "interp",
      {detail::Input(x), detail::Input(xp), detail::Input(fp), detail::optional_argument(options.left),
       detail::optional_argument(options.right), options.period ? *options.period : detail::Argument()}));
}

struct GradientOptions {
  std::int64_t axis = -1;
  /// Of the one-sided differences at the ends: 1 or 2.
  std::int64_t edge_order = 1;
};

/// The derivative by central differences. `spacing` is a step, or an array of the coordinates.
template <class T, detail::IsOperand X = int>
auto gradient(const Array<T>& array, const X& spacing = 1, const GradientOptions& options = {}) {
  return Array<detail::InexactElement<Array<T>>>(detail::call_entry(
      "gradient",
      {detail::Input(array), detail::Input(detail::operand_of(spacing)), options.axis, options.edge_order}));
}

/// The integral by the trapezoidal rule. `spacing` is a step, or an array of the coordinates.
template <class T, detail::IsOperand X = int>
auto trapezoid(const Array<T>& array, const X& spacing = 1, const AxisOptions& options = {}) {
  const detail::Input given(detail::operand_of(spacing));
  const bool is_step = given.is_number() || given.operand.array->shape().empty();
  return Array<detail::InexactElement<Array<T>, X>>(detail::call_entry(
      "trapezoid", {detail::Input(array), is_step ? detail::Argument() : given, given, options.axis}));
}

}  // namespace offhand
