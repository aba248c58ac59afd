// Medians, quantiles and selections. None of them sorts a long row, and none waits.
#pragma once

#include <vector>

#include "offhand/detail/entries/calls.hpp"
#include "offhand/estimators.hpp"
#include "offhand/sorting.hpp"

namespace offhand {

struct QuantileOptions {
  Axes axes = Axes::all();
  detail::Flag keepdims = false;
  Quantile method = Quantile::linear;
  /// For `inverted_cdf` only. They have the array's shape, or that of the axes.
  std::optional<AnyArray> weights = {};
};

struct AxisOptions {
  std::int64_t axis = -1;
};

struct TopKOptions {
  std::int64_t axis = -1;
  detail::Flag largest = true;
};

template <class T>
struct TopK {
  Array<T> values;
  Array<std::int64_t> indices;
};

namespace detail {

template <class T, class Q>
auto call_quantile(std::string_view name, const Array<T>& array, const Q& q, const QuantileOptions& options) {
  expect_ordered<Array<T>, Q>();
  const AnyArray found =
      call_entry(name, {Input(array), Input(operand_of(q)), axes_argument(options.axes), options.keepdims.set,
                        static_cast<std::int64_t>(options.method), optional_argument(options.weights)});
  // The method, which may keep the array's type, is not known while the program compiles.
  using Result = InexactElement<Array<T>, Q>;
  const Operand operand = found;
  return Array<Result>(apply_to_arrays(Op::cast, dtype_of<Result>, {&operand, 1}));
}

}  // namespace detail

/// The middle element, or the mean of the middle two. Integers give `double`.
template <class T>
auto median(const Array<T>& array, const ReduceOptions& options = {}) {
  return Array<detail::InexactElement<Array<T>>>(detail::call_reduction("median", array, options));
}

template <class T>
auto nanmedian(const Array<T>& array, const ReduceOptions& options = {}) {
  return Array<detail::InexactElement<Array<T>>>(detail::call_reduction("nanmedian", array, options));
}

/// `q` is a number from 0 to 1, or an array of them whose axes come first in the result.
template <class T, detail::IsOperand Q>
auto quantile(const Array<T>& array, const Q& q, const QuantileOptions& options = {}) {
  return detail::call_quantile("quantile", array, q, options);
}

template <class T, detail::IsOperand Q>
auto nanquantile(const Array<T>& array, const Q& q, const QuantileOptions& options = {}) {
  return detail::call_quantile("nanquantile", array, q, options);
}

/// Each `kth` element is where a sort would put it, with none greater before it and none less after.
template <class T>
Array<T> partition(const Array<T>& array, const Shape& kth, const AxisOptions& options = {}) {
  return Array<T>(detail::call_entry("partition", {detail::Input(array), kth, options.axis}));
}

template <class T>
Array<std::int64_t> argpartition(const Array<T>& array, const Shape& kth, const AxisOptions& options = {}) {
  return Array<std::int64_t>(detail::call_entry("argpartition", {detail::Input(array), kth, options.axis}));
}

/// The first `k` of what `sort` and `argsort` give, by default in descending order.
template <class T>
TopK<T> top_k(const Array<T>& array, std::int64_t k, const TopKOptions& options = {}) {
  detail::expect_ordered<Array<T>>();
  const std::vector<AnyArray> best =
      detail::call_entry_for_several("top_k", {detail::Input(array), k, options.axis, options.largest.set});
  return {Array<T>(best[0]), Array<std::int64_t>(best[1])};
}

/// `argsort` by the last key, with ties settled by the one before, and so on.
inline Array<std::int64_t> lexsort(const std::vector<AnyArray>& keys, const AxisOptions& options = {}) {
  return Array<std::int64_t>(
      detail::call_entry("lexsort", {std::vector<detail::Input>(keys.begin(), keys.end()), options.axis}));
}

}  // namespace offhand
