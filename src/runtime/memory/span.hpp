#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace offhand::runtime {

/// Bytes from `begin` up to `end`.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - begin; }
  bool empty() const { return begin >= end; }
  bool meets(Span other) const { return !within(other).empty(); }
  bool holds(Span other) const { return begin <= other.begin && other.end <= end; }
  Span within(Span other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  /// Grown to multiples of `unit`.
  Span widened(std::size_t unit) const { return {begin / unit * unit, (end + unit - 1) / unit * unit}; }

  friend auto operator<=>(const Span&, const Span&) = default;
};

/// Sorts them, and joins those that overlap or lie at most `gap` apart.
void merge(std::vector<Span>& spans, std::size_t gap = 0);
/// What is left of `span`, in order.
std::vector<Span> without(Span span, std::span<const Span> holes);

}  // namespace offhand::runtime
