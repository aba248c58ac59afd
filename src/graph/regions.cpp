#include "graph/regions.hpp"

#include <algorithm>
#include <cstdlib>

namespace offhand::graph {
namespace {

struct RegionAxis {
  std::int64_t extent;
  std::int64_t stride;    ///< positive
  std::int64_t position;  ///< what a step adds to the row-major position
};

/// A region in the order of its storage.
struct Ascending {
  explicit Ascending(const Layout& region) : lowest(region.offset) {
    const Strides positions = row_major(region.shape).strides;
    for (std::size_t axis = 0; axis < region.shape.size(); ++axis) {
      RegionAxis own{region.shape[axis], region.strides[axis], positions[axis]};
      if (own.extent == 1) continue;
      if (own.stride < 0) {
        lowest += own.stride * (own.extent - 1);
        position_of_lowest += own.position * (own.extent - 1);
        own = {own.extent, -own.stride, -own.position};
      }
      axes.push_back(own);
    }
    std::ranges::sort(axes, std::greater{}, &RegionAxis::stride);
  }

  void coalesce() {
    for (std::size_t at = axes.size(); at-- > 1;) {
      const RegionAxis inner = axes[at], outer = axes[at - 1];
      if (outer.stride != inner.stride * inner.extent || outer.position != inner.position * inner.extent)
        continue;
      axes[at - 1] = {outer.extent * inner.extent, inner.stride, inner.position};
      axes.erase(axes.begin() + static_cast<std::ptrdiff_t>(at));
    }
  }

  std::optional<Shape> coordinates_of(std::int64_t element) const {
    std::int64_t rest = element - lowest;
    Shape coordinates;
    for (const RegionAxis& axis : axes) {
      if (rest < 0 || rest / axis.stride >= axis.extent) return std::nullopt;
      coordinates.push_back(rest / axis.stride);
      rest %= axis.stride;
    }
    return rest == 0 ? std::optional(coordinates) : std::nullopt;
  }

  std::int64_t lowest;
  std::int64_t position_of_lowest = 0;
  std::vector<RegionAxis> axes;
};

struct GridBox {
  Shape corner;
  Shape extents;
};

/// `grid` has descending strides, each of which divides the one before.
std::optional<GridBox> box_in(const Shape& grid, const Ascending& region) {
  GridBox box{grid, grid};
  std::int64_t rest = region.lowest;
  for (std::size_t axis = 0; axis < grid.size(); rest %= grid[axis++]) {
    box.corner[axis] = rest / grid[axis];
    box.extents[axis] = 1;
  }
  for (const RegionAxis& own : region.axes) {
    auto axis = static_cast<std::size_t>(std::ranges::find(grid, own.stride) - grid.begin());
    // An axis that runs on through whole lines of the grid is several of the grid's.
    for (std::int64_t extent = own.extent;; --axis) {
      if (box.extents[axis] != 1) return std::nullopt;
      const std::int64_t line = axis == 0 ? INT64_MAX : grid[axis - 1] / grid[axis];
      box.extents[axis] = std::min(extent, line);
      if (box.corner[axis] + extent <= line) break;
      if (box.corner[axis] != 0 || extent % line != 0) return std::nullopt;
      extent /= line;
    }
  }
  return box;
}

Layout layout_of_box(const Shape& grid, const GridBox& box) {
  Layout layout;
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    layout.offset += box.corner[axis] * grid[axis];
    if (box.extents[axis] == 1) continue;
    layout.shape.push_back(box.extents[axis]);
    layout.strides.push_back(grid[axis]);
  }
  return layout;
}

}  // namespace

std::optional<Layout> within(const Layout& part, const Layout& region) {
  if (part == region) return row_major(part.shape);
  Ascending grid(region);
  grid.coalesce();
  const std::optional<Shape> origin = grid.coordinates_of(part.offset);
  if (!origin) return std::nullopt;
  Layout result{part.shape, part.shape, grid.position_of_lowest};
  for (std::size_t axis = 0; axis < origin->size(); ++axis)
    result.offset += (*origin)[axis] * grid.axes[axis].position;

  // Each axis of the part takes a fixed step through the region. It stays inside if every corner does.
  Shape lowest = *origin;
  Shape highest = *origin;
  for (std::size_t axis = 0; axis < part.shape.size(); ++axis) {
    result.strides[axis] = 0;
    if (part.shape[axis] == 1) continue;
    const std::optional<Shape> next = grid.coordinates_of(part.offset + part.strides[axis]);
    if (!next) return std::nullopt;
    for (std::size_t at = 0; at < origin->size(); ++at) {
      const std::int64_t step = (*next)[at] - (*origin)[at];
      result.strides[axis] += step * grid.axes[at].position;
      (step < 0 ? lowest : highest)[at] += step * (part.shape[axis] - 1);
      if (lowest[at] < 0 || highest[at] >= grid.axes[at].extent) return std::nullopt;
    }
  }
  return result;
}

std::optional<std::vector<Layout>> subtract(const Layout& region, const Layout& removed) {
  if (!overlap(region, removed)) return std::vector{region};
  if (within(region, removed)) return std::vector<Layout>{};

  const Ascending ours(region), theirs(removed);
  std::vector<std::int64_t> strides = {1};
  for (const Ascending* each : {&ours, &theirs}) {
    for (const RegionAxis& axis : each->axes) strides.push_back(axis.stride);
  }
  std::ranges::sort(strides, std::greater{});
  strides.erase(std::unique(strides.begin(), strides.end()), strides.end());
  const auto is_no_multiple = [](std::int64_t outer, std::int64_t inner) { return outer % inner != 0; };
  if (strides.size() > max_axes || std::ranges::adjacent_find(strides, is_no_multiple) != strides.end())
    return std::nullopt;

  const Shape grid = strides;
  std::optional<GridBox> left = box_in(grid, ours);
  const std::optional<GridBox> hole = box_in(grid, theirs);
  if (!left || !hole) return std::nullopt;

  // The slabs on either side of the hole, from the outermost axis in, so that each is as contiguous as can
  // be.
  std::vector<Layout> boxes;
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    const std::int64_t begin = left->corner[axis], end = begin + left->extents[axis];
    const std::int64_t low = std::clamp(hole->corner[axis], begin, end);
    const std::int64_t high = std::clamp(hole->corner[axis] + hole->extents[axis], begin, end);
    const auto keep = [&](std::int64_t from, std::int64_t to) {
      left->corner[axis] = from;
      left->extents[axis] = to - from;
      return to > from;
    };
    if (keep(begin, low)) boxes.push_back(layout_of_box(grid, *left));
    if (keep(high, end)) boxes.push_back(layout_of_box(grid, *left));
    if (!keep(low, high)) break;
  }
  return boxes;
}

Layout slice(const Layout& layout, std::size_t axis, std::int64_t position) {
  Layout sliced{.offset = layout.offset + position * layout.strides[axis]};
  for (std::size_t other = 0; other < layout.shape.size(); ++other) {
    if (other == axis) continue;
    sliced.shape.push_back(layout.shape[other]);
    sliced.strides.push_back(layout.strides[other]);
  }
  return sliced;
}

Layout narrow(const Layout& layout, const Shape& corner, const Shape& shape) {
  Layout part{shape, layout.strides, layout.offset};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) part.offset += corner[axis] * layout.strides[axis];
  return part;
}

}  // namespace offhand::graph
