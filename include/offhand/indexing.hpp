// Reading and writing through arrays of indices. Each index is checked on the device, and a bad one raises
// `IndexError` from the first read or `sync()` that depends on it. Negative ones count from the end.
#pragma once

#include <cstdint>
#include <optional>

#include "offhand/array.hpp"
#include "offhand/detail/picking.hpp"
#include "offhand/reductions.hpp"

namespace offhand {

namespace detail {

/// An array of indices and the place where the user passed it.
struct Indices {
  template <IsArray A>
  Indices(A&& indices, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : operand(static_cast<A&&>(indices)), position{file, line} {
    static_assert(is_integer(typed<A>.dtype), "offhand: an index is an integer; write cast<std::int64_t>(x)");
  }

  Operand operand;
  SourcePosition position;
};

}  // namespace detail

struct TakeOptions {
  std::optional<std::int64_t> axis = {};
};

/// The axes of `indices` replace the axis. With no axis, they count all the elements in row-major order.
template <class T>
Array<T> take(const Array<T>& array, const detail::Indices& indices, const TakeOptions& options = {}) {
  return Array<T>(detail::take_from(array, *indices.operand.array, options.axis, indices.position));
}

/// Each row along the axis, by default the last, has its own indices, as `argsort` gives them. The other axes
/// broadcast.
template <class T>
Array<T> take_along_axis(const Array<T>& array, const detail::Indices& indices,
                         const TakeOptions& options = {}) {
  return Array<T>(
      detail::take_along(array, *indices.operand.array, options.axis.value_or(-1), indices.position));
}

#define OFFHAND_SCATTER(name, how)                                                                           \
  template <class T, detail::IsOperand X>                                                                    \
  void name(const Array<T>& array, const detail::Indices& indices, X&& values,                               \
            const TakeOptions& options = {}) {                                                               \
    detail::expect_storable<T, X>();                                                                         \
    detail::scatter_into(array, *indices.operand.array, options.axis, detail::Scatter::how,                  \
                         detail::operand_of(static_cast<X&&>(values)), indices.position);                    \
  }                                                                                                          \
  template <class T, detail::IsOperand X>                                                                    \
  void name(Array<T>&& array, const detail::Indices& indices, X&& values, const TakeOptions& options = {}) { \
    detail::expect_lasting(array, #name);                                                                    \
    offhand::name(array, indices, static_cast<X&&>(values), options);                                        \
  }                                                                                                          \
  template <class T, detail::IsOperand X>                                                                    \
  void name(detail::Selection<T>&& picked, X&& values) {                                                     \
    static_cast<detail::Selection<T>&&>(picked).scatter(detail::Scatter::how, static_cast<X&&>(values));     \
  }
/// Writes `values`, broadcast, to the elements that `take` would read, or that `a(i, j)` picks. Among
/// duplicate indices the last write wins. An array with several axes needs one named.
OFFHAND_SCATTER(scatter, set)
/// With these, every duplicate counts. Floats are added in no set order.
OFFHAND_SCATTER(scatter_add, add)
OFFHAND_SCATTER(scatter_min, min)
OFFHAND_SCATTER(scatter_max, max)
#undef OFFHAND_SCATTER

struct BincountOptions {
  /// Of the result. Without it, the call waits for the largest element and takes one more.
  std::optional<std::int64_t> length = {};
};

/// How often each of 0, 1, 2... occurs. An element that is negative, or not below the length, is a bad index.
inline Array<std::int64_t> bincount(const detail::Indices& bins, const BincountOptions& options = {}) {
  return Array<std::int64_t>(
      detail::count_bins(bins.operand, nullptr, options.length, DType::int64, bins.position));
}

/// The sum of the weights in each bin, in the type that `sum` gives. They broadcast to the shape of `bins`.
template <class T>
auto bincount(const detail::Indices& bins, const Array<T>& weights, const BincountOptions& options = {}) {
  constexpr DType result = detail::reduced_type(detail::Reduction::sum, detail::dtype_of<T>);
  return Array<detail::Type<result, T>>(
      detail::count_bins(bins.operand, &weights, options.length, result, bins.position));
}

}  // namespace offhand
