// Operations that are plain elementwise work on coordinates and views, and so fuse in both directions.
#include <fmt/format.h>

#include <algorithm>

#include "offhand/detail/rearranging.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/rearranging/coordinates.hpp"

namespace offhand::detail {
namespace {

/// Compares each element's diagonal, which is its column less its row, with `k`.
AnyArray compare_diagonal(Op op, std::int64_t rows, std::int64_t columns, std::int64_t k,
                          runtime::Device& device, const char* operation) {
  const DType type = ops::coordinate_type(std::max(rows, columns));
  const std::vector<AnyArray> at = ops::coordinates({rows, columns}, type, device);
  return ops::apply(op, type, {ops::apply(Op::subtract, type, {at[1], at[0]}, operation), scalar_of(k)},
                    operation);
}

}  // namespace

AnyArray keep_triangle(const Operand& array, bool upper, std::int64_t k) {
  const char* name = upper ? "triu" : "tril";
  const graph::View& view = ops::view_of(array, name);
  const Shape& shape = view.layout.shape;
  if (shape.size() < 2)
    throw ShapeError(fmt::format("{}: needs at least two axes, but the shape is {}", name, to_string(shape)));
  AnyArray kept = compare_diagonal(upper ? Op::greater_equal : Op::less_equal, shape[shape.size() - 2],
                                   shape.back(), k, *view.node->device, name);
  return ops::apply(Op::where, view.node->dtype, {std::move(kept), array, scalar_of(false)}, name);
}

AnyArray make_eye(std::int64_t rows, std::int64_t columns, std::int64_t k, DType dtype,
                  const Placement& placement) {
  constexpr const char* name = "eye";
  ops::check_shape({rows, columns}, dtype, name);
  AnyArray on_diagonal =
      compare_diagonal(Op::equal, rows, columns, k, ops::device_for(placement, name), name);
  AnyArray one = make_full({}, scalar_of(true), dtype, {placement.device});
  return ops::placed(
      ops::apply(Op::where, dtype, {std::move(on_diagonal), std::move(one), scalar_of(false)}, name),
      placement);
}

std::vector<AnyArray> make_meshgrid(std::span<const AnyArray> vectors, bool cartesian) {
  constexpr const char* name = "meshgrid";
  Shape shape;
  for (const AnyArray& vector : vectors) {
    if (ops::view_of(vector, name).layout.shape.size() != 1) {
      throw ShapeError(fmt::format("meshgrid: takes arrays with one axis, but array {} has shape {}",
                                   shape.size() + 1, to_string(vector.shape())));
    }
    shape.push_back(vector.size());
  }
  const bool swaps = cartesian && shape.size() > 1;
  if (swaps) std::swap(shape[0], shape[1]);
  std::vector<AnyArray> grids;
  for (std::size_t at = 0; at < vectors.size(); ++at) {
    const DType dtype = vectors[at].dtype();
    ops::check_shape(shape, dtype, name);
    grids.push_back(
        ops::converted(ops::spread(vectors[at], shape, swaps && at < 2 ? 1 - at : at), dtype, name));
  }
  return grids;
}

AnyArray diff_array(const AnyArray& array, std::int64_t axis, std::int64_t order) {
  constexpr const char* name = "diff";
  const Shape& shape = ops::view_of(array, name).layout.shape;
  const std::size_t along = ops::normalize_axis(axis, shape.size(), name);
  if (order < 0) throw ShapeError(fmt::format("diff: n cannot be negative, but is {}", order));
  const DType dtype = array.dtype();
  if (order >= shape[along]) return ops::converted(ops::part_of(array, along, 0, 0), dtype, name);

  AnyArray result = order == 0 ? ops::converted(array, dtype, name) : ops::in_type(array, dtype, name);
  for (std::int64_t length = shape[along]; length > shape[along] - order; --length) {
    result = ops::apply(dtype == DType::boolean ? Op::not_equal : Op::subtract, dtype,
                        {ops::part_of(result, along, 1, length), ops::part_of(result, along, 0, length - 1)},
                        name);
  }
  return result;
}

}  // namespace offhand::detail
