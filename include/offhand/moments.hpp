// Statistics that ignore NaN, weighted means and covariances. Integers give `double`.
#pragma once

#include "offhand/detail/combining.hpp"
#include "offhand/detail/entries/calls.hpp"
#include "offhand/reductions.hpp"

namespace offhand {

namespace detail {

template <class T>
auto call_spread(std::string_view name, const Array<T>& array, const VarianceOptions& options) {
  return Array<RealOf<InexactElement<Array<T>>>>(call_entry(
      name, {Input(array), axes_argument(options.axes), options.keepdims.set, options.correction}));
}

}  // namespace detail

// These are their namesakes, of the elements that are not NaN.

template <class T>
auto nansum(const Array<T>& array, const ReduceOptions& options = {}) {
  return decltype(offhand::sum(array))(detail::call_reduction("nansum", array, options));
}

template <class T>
Array<T> nanmin(const Array<T>& array, const ReduceOptions& options = {}) {
  return Array<T>(detail::call_reduction("nanmin", array, options));
}

template <class T>
Array<T> nanmax(const Array<T>& array, const ReduceOptions& options = {}) {
  return Array<T>(detail::call_reduction("nanmax", array, options));
}

template <class T>
Array<std::int64_t> nanargmin(const Array<T>& array, const ReduceOptions& options = {}) {
  return Array<std::int64_t>(detail::call_reduction("nanargmin", array, options));
}

template <class T>
Array<std::int64_t> nanargmax(const Array<T>& array, const ReduceOptions& options = {}) {
  return Array<std::int64_t>(detail::call_reduction("nanargmax", array, options));
}

template <class T>
auto nanmean(const Array<T>& array, const ReduceOptions& options = {}) {
  return Array<detail::InexactElement<Array<T>>>(detail::call_reduction("nanmean", array, options));
}

template <class T>
auto nanvar(const Array<T>& array, const VarianceOptions& options = {}) {
  return detail::call_spread("nanvar", array, options);
}

template <class T>
auto nanstd(const Array<T>& array, const VarianceOptions& options = {}) {
  return detail::call_spread("nanstd", array, options);
}

/// The weights have the array's shape, or that of the axes.
template <class T, class W>
auto average(const Array<T>& array, const Array<W>& weights, const ReduceOptions& options = {}) {
  return Array<detail::InexactElement<Array<T>, Array<W>>>(
      detail::call_entry_for_several("average", {detail::Input(array), detail::axes_argument(options.axes),
                                                 options.keepdims.set, detail::Input(weights)})[0]);
}

struct CovarianceOptions {
  /// The divisor is the number of columns less this.
  double correction = 1;
  /// For each column: how often it was seen, and how much it is trusted.
  std::optional<AnyArray> frequencies = {};
  std::optional<AnyArray> weights = {};
};

/// The covariances of a matrix's rows.
template <class T>
auto cov(const Array<T>& rows, const CovarianceOptions& options = {}) {
  return Array<detail::InexactElement<Array<T>>>(detail::call_entry(
      "cov", {detail::Input(rows), options.correction, detail::optional_argument(options.frequencies),
              detail::optional_argument(options.weights)}));
}

template <class T>
auto corrcoef(const Array<T>& rows) {
  return Array<detail::InexactElement<Array<T>>>(detail::call_entry("corrcoef", {detail::Input(rows)}));
}

}  // namespace offhand
