// Histograms of values. Each bin has its lower edge, and the last one its upper edge too.
#pragma once

#include <vector>

#include "offhand/detail/entries/calls.hpp"
#include "offhand/estimators.hpp"

namespace offhand {

struct BinOptions {
  std::int64_t bins = 10;
  /// The outer edges, which by default are the extremes.
  std::optional<double> low = {};
  std::optional<double> high = {};
  /// Any other waits, and chooses the number of bins from the data.
  BinRule rule = BinRule::given;
};

template <class Edge>
struct Histogram {
  Array<std::int64_t> counts;
  Array<Edge> edges;
};

/// The edges of even bins. Integers give `double`.
template <class T>
auto histogram_bin_edges(const Array<T>& array, const BinOptions& options = {}) {
  return Array<detail::InexactElement<Array<T>>>(detail::call_entry(
      "histogram_bin_edges", {detail::Input(array), detail::Input(detail::scalar_of(options.bins)),
                              detail::optional_argument(options.low), detail::optional_argument(options.high),
                              static_cast<std::int64_t>(options.rule)}));
}

template <class T>
auto histogram(const Array<T>& array, const BinOptions& options = {}) {
  using Edge = detail::InexactElement<Array<T>>;
  const std::vector<AnyArray> found = detail::call_entry_for_several(
      "histogram", {detail::Input(array), detail::Input(detail::scalar_of(options.bins)),
                    detail::optional_argument(options.low), detail::optional_argument(options.high),
                    static_cast<std::int64_t>(options.rule)});
  return Histogram<Edge>{Array<std::int64_t>(found[0]), Array<Edge>(found[1])};
}

namespace detail {

inline AnyArray call_histogramdd(const std::vector<AnyArray>& coordinates, const std::vector<AnyArray>& edges,
                                 const std::optional<AnyArray>& weights) {
  if (coordinates.size() != edges.size()) throw ShapeError("histogramdd: needs edges for each coordinate");
  std::vector<Input> inputs(coordinates.begin(), coordinates.end());
  for (const AnyArray& each : edges) inputs.emplace_back(each);
  return call_entry("histogramdd", {inputs, optional_argument(weights)});
}

}  // namespace detail

/// The counts of points between rising edges, with an axis for each of their coordinates.
inline Array<std::int64_t> histogramdd(const std::vector<AnyArray>& coordinates,
                                       const std::vector<AnyArray>& edges) {
  return Array<std::int64_t>(detail::call_histogramdd(coordinates, edges, {}));
}

/// The sums of their weights.
template <class W>
Array<W> histogramdd(const std::vector<AnyArray>& coordinates, const std::vector<AnyArray>& edges,
                     const Array<W>& weights) {
  return Array<W>(detail::call_histogramdd(coordinates, edges, weights));
}

struct DigitizeOptions {
  /// Whether a bin has its upper edge, and not its lower one.
  detail::Flag right = false;
};

/// The bin that each element is in, among rising or falling edges. 0 is before the first edge.
inline Array<std::int64_t> digitize(const AnyArray& array, const AnyArray& edges,
                                    const DigitizeOptions& options = {}) {
  return Array<std::int64_t>(
      detail::call_entry("digitize", {detail::Input(array), detail::Input(edges), options.right.set}));
}

}  // namespace offhand
