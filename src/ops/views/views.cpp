#include <fmt/format.h>

#include <algorithm>

#include "ops/elementwise/elementwise.hpp"

namespace offhand::detail {
namespace {

struct Run {
  std::int64_t first;
  std::int64_t count;
};

Run resolve_slice(const Slice& slice, std::int64_t extent, std::size_t axis) {
  if (slice.step == 0)
    throw ShapeError(fmt::format("view: a slice's step cannot be 0, but is on axis {}", axis));
  const bool forward = slice.step > 0;
  const std::int64_t lowest = forward ? 0 : -1;
  const std::int64_t highest = lowest + extent;
  const auto clip = [&](std::int64_t end) {
    return std::clamp(end < 0 ? end + extent : end, lowest, highest);
  };
  const std::int64_t start = slice.start ? clip(*slice.start) : forward ? lowest : highest;
  const std::int64_t stop = slice.stop ? clip(*slice.stop) : forward ? highest : lowest;
  if (forward ? start >= stop : start <= stop) return {0, 0};
  return {start, (stop - start + (forward ? -1 : 1)) / slice.step + 1};
}

/// Fills in an extent of -1, and checks the size.
Shape resolve_shape(const Shape& wanted, const graph::View& view) {
  Shape shape = wanted;
  const auto open = std::ranges::find(shape, -1);
  if (std::ranges::count(shape, -1) > 1) {
    throw ShapeError(
        fmt::format("reshape: only one extent can be -1, but the shape is {}", to_string(wanted)));
  }
  if (open != shape.end()) *open = 1;
  ops::check_shape(shape, view.node->dtype, "reshape");
  const std::int64_t known = element_count(shape);
  const std::int64_t size = view.layout.size();
  if (open != shape.end() && known > 0) *open = size / known;
  if (element_count(shape) != size || (open != shape.end() && known == 0)) {
    throw ShapeError(fmt::format("reshape: the size must stay {}, so shape {} cannot become {}", size,
                                 to_string(view.layout.shape), to_string(wanted)));
  }
  return shape;
}

}  // namespace

AnyArray view_subscripted(const Operand& array, std::span<const Subscript> subscripts) {
  const graph::Layout& base = ops::view_of(array, "view").layout;
  if (subscripts.size() > base.shape.size()) {
    throw IndexError(fmt::format("view: takes at most one subscript for each axis, but got {} for shape {}",
                                 subscripts.size(), to_string(base.shape)));
  }
  graph::Layout layout{.offset = base.offset};
  for (std::size_t axis = 0; axis < base.shape.size(); ++axis) {
    static const Subscript whole = Slice{};
    const Subscript& subscript = axis < subscripts.size() ? subscripts[axis] : whole;
    const std::int64_t extent = base.shape[axis];
    const std::int64_t stride = base.strides[axis];
    if (subscript.position) {
      const std::int64_t position = *subscript.position;
      if (position < -extent || position >= extent) {
        throw IndexError(
            fmt::format("view: index {} is out of range for axis {} with extent {}", position, axis, extent));
      }
      layout.offset += (position < 0 ? position + extent : position) * stride;
    } else {
      const Run run = resolve_slice(subscript.slice, extent, axis);
      layout.offset += run.first * stride;
      layout.shape.push_back(run.count);
      // A step that is never taken may be large enough to overflow.
      layout.strides.push_back(run.count > 1 ? stride * subscript.slice.step : stride);
    }
  }
  if (layout.size() == 0) layout.offset = 0;
  return ops::wrap_view(array, std::move(layout));
}

AnyArray view_reshaped(const Operand& array, const Shape& shape) {
  const graph::View& view = ops::view_of(array, "reshape");
  const Shape resolved = resolve_shape(shape, view);
  if (auto layout = graph::reshape(view.layout, resolved)) return ops::wrap_view(array, std::move(*layout));
  return ops::wrap_view(
      ops::converted(array, view.node->dtype, "reshape"), graph::row_major(resolved),
      "a reshape that had to copy, since the original would not change; take a copy() of it, "
      "or write to the original");
}

AnyArray view_permuted(const Operand& array, const Axes& order) {
  constexpr const char* name = "permute_dims";
  const graph::Layout& base = ops::view_of(array, name).layout;
  const std::size_t count = base.shape.size();
  if (ops::axis_mask(order, count, name) != ops::axis_mask(Axes::all(), count, name)) {
    throw ShapeError(fmt::format("permute_dims: the order must name every axis, but is {} for shape {}",
                                 to_string(order.listed()), to_string(base.shape)));
  }
  graph::Layout layout = base;
  for (std::size_t axis = 0; axis < count; ++axis) {
    const std::size_t from =
        order.is_all() ? count - 1 - axis : ops::normalize_axis(order.listed()[axis], count, name);
    layout.shape[axis] = base.shape[from];
    layout.strides[axis] = base.strides[from];
  }
  return ops::wrap_view(array, std::move(layout));
}

AnyArray view_broadcast(const Operand& array, const Shape& shape) {
  constexpr const char* name = "broadcast_to";
  const graph::View& view = ops::view_of(array, name);
  ops::check_shape(shape, view.node->dtype, name);
  ops::check_broadcast(view.layout.shape, shape, name);
  return ops::wrap_view(array, graph::broadcast(view.layout, shape),
                        "a broadcast view, whose elements share memory; take a copy() of it");
}

}  // namespace offhand::detail
