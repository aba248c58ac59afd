// Views that add, drop, reorder or reverse axes.
#include <fmt/format.h>

#include <algorithm>

#include "offhand/detail/rearranging.hpp"
#include "ops/handles/arrays.hpp"

namespace offhand::detail {
namespace {

bool has(std::uint64_t mask, std::size_t axis) { return (mask >> axis & 1U) != 0; }

void append_axis(graph::Layout& layout, const graph::Layout& from, std::size_t axis) {
  layout.shape.push_back(from.shape[axis]);
  layout.strides.push_back(from.strides[axis]);
}

}  // namespace

Shape common_shape(Operands arrays) {
  constexpr const char* name = "broadcast_arrays";
  Shape shape;
  for (const Operand& array : arrays)
    ops::broadcast_together(shape, ops::view_of(array, name).layout.shape, name);
  return shape;
}

AnyArray view_matrix_transposed(const Operand& array) {
  const Shape& shape = ops::view_of(array, "matrix_transpose").layout.shape;
  if (shape.size() < 2) {
    throw ShapeError(
        fmt::format("matrix_transpose: needs at least two axes, but the shape is {}", to_string(shape)));
  }
  return view_moved(array, -1, -2);
}

AnyArray view_moved(const Operand& array, const Axes& from, const Axes& to) {
  constexpr const char* name = "moveaxis";
  const std::size_t rank = ops::view_of(array, name).layout.shape.size();
  if (from.is_all() || to.is_all() || from.listed().size() != to.listed().size()) {
    throw ShapeError(fmt::format("moveaxis: needs one destination for each listed axis, but moves {} to {}",
                                 to_string(from.listed()), to_string(to.listed())));
  }
  const std::uint64_t moved = ops::axis_mask(from, rank, name);
  const std::uint64_t taken = ops::axis_mask(to, rank, name);
  std::vector<std::size_t> order(rank);
  for (std::size_t at = 0; at < from.listed().size(); ++at)
    order[ops::normalize_axis(to.listed()[at], rank, name)] =
        ops::normalize_axis(from.listed()[at], rank, name);
  for (std::size_t axis = 0, source = 0; axis < rank; ++axis) {
    if (has(taken, axis)) continue;
    while (has(moved, source)) ++source;
    order[axis] = source++;
  }
  return view_permuted(array, order);
}

AnyArray view_squeezed(const Operand& array, const Axes& axes) {
  constexpr const char* name = "squeeze";
  const graph::Layout& base = ops::view_of(array, name).layout;
  const std::uint64_t mask = ops::axis_mask(axes, base.shape.size(), name);
  graph::Layout layout{.offset = base.offset};
  for (std::size_t axis = 0; axis < base.shape.size(); ++axis) {
    if (has(mask, axis) && base.shape[axis] == 1) continue;
    if (has(mask, axis) && !axes.is_all()) {
      throw ShapeError(fmt::format("squeeze: drops only extents of 1, but axis {} of shape {} has {}", axis,
                                   to_string(base.shape), base.shape[axis]));
    }
    append_axis(layout, base, axis);
  }
  return ops::wrap_view(array, std::move(layout));
}

AnyArray view_expanded(const Operand& array, const Axes& axes) {
  constexpr const char* name = "expand_dims";
  const graph::Layout& base = ops::view_of(array, name).layout;
  const std::size_t rank = base.shape.size() + axes.listed().size();
  if (axes.is_all()) throw ShapeError("expand_dims: the new axes must be listed, but are Axes::all()");
  if (rank > max_axes) {
    throw ShapeError(
        fmt::format("expand_dims: an array has at most {} axes, but this would have {}", max_axes, rank));
  }
  const std::uint64_t mask = ops::axis_mask(axes, rank, name);
  graph::Layout layout{.offset = base.offset};
  for (std::size_t axis = 0, source = 0; axis < rank; ++axis) {
    if (has(mask, axis)) {
      layout.shape.push_back(1);
      layout.strides.push_back(0);
    } else {
      append_axis(layout, base, source++);
    }
  }
  return ops::wrap_view(array, std::move(layout));
}

AnyArray view_flipped(const Operand& array, const Axes& axes) {
  const std::size_t rank = ops::view_of(array, "flip").layout.shape.size();
  const std::uint64_t mask = ops::axis_mask(axes, rank, "flip");
  std::vector<Subscript> slices;
  for (std::size_t axis = 0; axis < rank; ++axis)
    slices.emplace_back(Slice{.step = has(mask, axis) ? -1 : 1});
  return view_subscripted(array, slices);
}

std::vector<AnyArray> views_unstacked(const AnyArray& array, std::int64_t axis) {
  const Shape& shape = ops::view_of(array, "unstack").layout.shape;
  const std::size_t along = ops::normalize_axis(axis, shape.size(), "unstack");
  std::vector<Subscript> subscripts(along + 1, Slice{});
  std::vector<AnyArray> views;
  for (std::int64_t position = 0; position < shape[along]; ++position) {
    subscripts[along] = position;
    views.push_back(view_subscripted(array, subscripts));
  }
  return views;
}

}  // namespace offhand::detail
