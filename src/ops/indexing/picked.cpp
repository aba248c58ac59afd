#include "ops/indexing/picked.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace offhand::ops {

const graph::View& index_view_of(const Operand& indices, const char* operation) {
  const graph::View& view = view_of(indices, operation);
  if (is_integer(view.node->dtype)) return view;
  throw Error(fmt::format("{}: indices must be integers, but are {}", operation, name_of(view.node->dtype)));
}

Picked::Picked(const AnyArray& array, detail::Picks picks, const char* operation,
               detail::SourcePosition position)
    : operation_(operation), position_(position) {
  const Shape& extents = view_of(array, operation).layout.shape;
  if (picks.size() > extents.size()) {
    throw IndexError(fmt::format("{}: takes at most one subscript for each axis, but got {} for shape {}",
                                 operation, picks.size(), to_string(extents)));
  }

  std::vector<detail::Subscript> slices(extents.size(), Slice{});
  std::vector<std::size_t> dropped;
  const detail::Pick whole = detail::Subscript(Slice{});
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const detail::Pick& pick = axis < picks.size() ? picks[axis] : whole;
    if (pick.indices) {
      broadcast_together(index_shape, index_view_of(*pick.indices, operation).layout.shape, operation);
      indices.push_back({*pick.indices, axis});
    } else if (const auto at = pick.subscript.position) {
      if (*at < -extents[axis] || *at >= extents[axis]) {
        throw IndexError(fmt::format("{}: index {} is out of range for axis {} with extent {}", operation,
                                     *at, axis, extents[axis]));
      }
      const std::int64_t start = *at < 0 ? *at + extents[axis] : *at;
      slices[axis] = Slice{start, start + 1};
    } else {
      slices[axis] = pick.subscript;
      sliced_.push_back(axis);
      continue;
    }
    dropped.push_back(axis);
  }
  table = detail::view_subscripted(array, slices);

  // The axes of the indices stand where their subscripts do; or first, if a slice parts those.
  if (!dropped.empty() && dropped.back() - dropped.front() + 1 == dropped.size())
    first_index_axis_ = dropped.front();
  for (std::size_t at = 0; at <= sliced_.size(); ++at) {
    if (at == first_index_axis_) {
      for (const std::int64_t extent : index_shape) shape.push_back(extent);
    }
    if (at < sliced_.size()) shape.push_back(table.shape()[sliced_[at]]);
  }
  check_shape(shape, table.dtype(), operation);
  for (Indices& some : indices) some.array = detail::view_broadcast(some.array, index_shape);
}

std::vector<AnyArray> Picked::arguments() const {
  const Shape& extents = table.shape();
  runtime::Device& device = *view_of(table, operation_).node->device;
  // A position has become an axis of extent 1. The only axis of a 0-d table is imagined.
  std::vector<AnyArray> all(std::max<std::size_t>(extents.size(), 1));
  for (const Indices& some : indices) all[some.axis] = spread_indices(some.array);
  for (std::size_t at = 0; at < sliced_.size(); ++at) {
    const std::size_t axis = at < first_index_axis_ ? at : at + index_shape.size();
    all[sliced_[at]] = coordinate(shape, axis, coordinate_type(shape[axis]), device);
  }
  for (AnyArray& argument : all) {
    if (!detail::Access::impl(argument))
      argument = spread(coordinates({}, DType::int32, device)[0], shape, 0);
  }
  return all;
}

AnyValue Picked::element(AnyValues arguments) const {
  const std::vector<Operand> at(arguments.begin(), arguments.begin() + std::ssize(table.shape()));
  return load(table, at, trace::Bounds::from_end, operation_, position_);
}

std::vector<detail::Pick> picks_along(const AnyArray& array, const AnyArray& indices, std::int64_t axis,
                                      const char* operation) {
  const std::size_t rank = view_of(array, operation).layout.shape.size();
  index_view_of(indices, operation);
  std::vector<detail::Pick> picks(normalize_axis(axis, rank, operation), detail::Subscript(Slice{}));
  picks.emplace_back(indices);
  return picks;
}

}  // namespace offhand::ops
