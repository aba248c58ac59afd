#include "graph/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace offhand::graph {
namespace {

/// The same positions over the fewest axes.
Layout coalesce(const Layout& layout) {
  Layout merged{.offset = layout.offset};
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    const std::int64_t extent = layout.shape[axis];
    if (extent == 1) continue;
    if (!merged.shape.empty() && merged.strides.back() == layout.strides[axis] * extent) {
      merged.shape.back() *= extent;
      merged.strides.back() = layout.strides[axis];
    } else {
      merged.shape.push_back(extent);
      merged.strides.push_back(layout.strides[axis]);
    }
  }
  return merged;
}

Shape coordinates_of(std::int64_t position, const Shape& shape) {
  Shape coordinates = shape;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    coordinates[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return coordinates;
}

/// Between 0 and `most` steps of one size.
struct Steps {
  std::int64_t size;
  std::int64_t most;
};

/// Searches for steps that add up to a distance, the longest first.
class StepSearch {
 public:
  explicit StepSearch(std::vector<Steps> steps)
      : steps_(std::move(steps)), reach_(steps_.size() + 1), divisor_(steps_.size() + 1) {
    std::ranges::sort(steps_, std::greater{}, &Steps::size);
    for (std::size_t at = steps_.size(); at-- > 0;) {
      reach_[at] = reach_[at + 1] + steps_[at].size * steps_[at].most;
      divisor_[at] = std::gcd(divisor_[at + 1], steps_[at].size);
    }
  }

  bool may_cover(std::int64_t distance, std::size_t from = 0) {
    if (distance == 0 || --tries_left_ < 0) return true;
    if (distance > reach_[from] || distance % divisor_[from] != 0) return false;
    const auto [size, most] = steps_[from];
    const std::int64_t fewest = ceil_divide(std::max<std::int64_t>(distance - reach_[from + 1], 0), size);
    for (std::int64_t count = std::min(most, distance / size); count >= fewest; --count) {
      if (may_cover(distance - count * size, from + 1)) return true;
    }
    return false;
  }

 private:
  std::vector<Steps> steps_;
  std::vector<std::int64_t> reach_;
  std::vector<std::int64_t> divisor_;
  int tries_left_ = 100'000;
};

}  // namespace

bool operator==(const Layout& left, const Layout& right) {
  if (left.offset != right.offset || left.shape != right.shape) return false;
  for (std::size_t axis = 0; axis < left.shape.size(); ++axis) {
    if (left.shape[axis] != 1 && left.strides[axis] != right.strides[axis]) return false;
  }
  return true;
}

Layout row_major(const Shape& shape) {
  Layout layout{shape, shape, 0};
  std::uint64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    layout.strides[axis] = static_cast<std::int64_t>(stride);
    stride *= static_cast<std::uint64_t>(shape[axis]);
  }
  return layout;
}

bool is_row_major(const Layout& layout) {
  if (layout.size() == 0) return true;
  std::int64_t stride = 1;
  for (std::size_t axis = layout.shape.size(); axis-- > 0;) {
    if (layout.shape[axis] != 1 && layout.strides[axis] != stride) return false;
    stride *= layout.shape[axis];
  }
  return true;
}

Layout broadcast(const Layout& layout, const Shape& shape) {
  Layout result{shape, shape, layout.offset};
  const std::size_t added = shape.size() - layout.shape.size();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool kept = axis >= added && layout.shape[axis - added] == shape[axis];
    result.strides[axis] = kept ? layout.strides[axis - added] : 0;
  }
  return result;
}

std::optional<Layout> reshape(const Layout& layout, const Shape& shape) {
  return compose(row_major(shape), layout);
}

std::optional<Layout> compose(const Layout& outer, const Layout& inner) {
  if (outer.size() == 0) return row_major(outer.shape);
  if (outer.offset == 0 && outer.shape == inner.shape && is_row_major(outer)) return inner;

  const Layout grid = coalesce(inner);
  const Shape origin = coordinates_of(outer.offset, grid.shape);
  Layout result{outer.shape, outer.shape, grid.offset};
  for (std::size_t axis = 0; axis < origin.size(); ++axis) result.offset += origin[axis] * grid.strides[axis];

  // Each outer axis takes a fixed step through the grid. The result is affine if no corner falls off it.
  Shape lowest = origin;
  Shape highest = origin;
  for (std::size_t axis = 0; axis < outer.shape.size(); ++axis) {
    result.strides[axis] = 0;
    if (outer.shape[axis] == 1) continue;
    const Shape next = coordinates_of(outer.offset + outer.strides[axis], grid.shape);
    for (std::size_t grid_axis = 0; grid_axis < origin.size(); ++grid_axis) {
      const std::int64_t step = next[grid_axis] - origin[grid_axis];
      result.strides[axis] += step * grid.strides[grid_axis];
      (step < 0 ? lowest : highest)[grid_axis] += step * (outer.shape[axis] - 1);
      if (lowest[grid_axis] < 0 || highest[grid_axis] >= grid.shape[grid_axis]) return std::nullopt;
    }
  }
  return result;
}

Reach reach_of(const Layout& layout) {
  if (layout.size() == 0) return {};
  Reach reach{layout.offset, layout.offset + 1};
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    const std::int64_t span = layout.strides[axis] * (layout.shape[axis] - 1);
    (span < 0 ? reach.begin : reach.end) += span;
  }
  return reach;
}

bool overlap(const Layout& left, const Layout& right) {
  const Reach first = reach_of(left);
  const Reach second = reach_of(right);
  if (std::max(first.begin, second.begin) >= std::min(first.end, second.end)) return false;
  if (left.offset == right.offset) return true;

  // They meet if steps up from one's lowest element and down from the other's highest close the gap.
  std::vector<Steps> steps;
  for (const Layout* layout : {&left, &right}) {
    for (std::size_t axis = 0; axis < layout->shape.size(); ++axis) {
      const Steps more{std::abs(layout->strides[axis]), layout->shape[axis] - 1};
      if (more.size == 0 || more.most == 0) continue;
      const auto same = std::ranges::find(steps, more.size, &Steps::size);
      if (same == steps.end()) {
        steps.push_back(more);
      } else {
        same->most += more.most;
      }
    }
  }
  return StepSearch(std::move(steps)).may_cover(second.end - 1 - first.begin);
}

}  // namespace offhand::graph
