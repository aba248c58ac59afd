#include <fmt/format.h>

#include "offhand/detail/selection.hpp"
#include "offhand/selecting.hpp"
#include "ops/indexing/masks.hpp"
#include "ops/indexing/picked.hpp"

namespace offhand::detail {
namespace {

AnyArray gather(const AnyArray& array, Picks picks, const char* operation, SourcePosition position) {
  const ops::Picked picked(array, picks, operation, position);
  const auto body = [&](AnyValues at) { return std::vector{picked.element(at)}; };
  return ops::as_picked(std::move(ops::map(ops::operands_of(picked.arguments()), body, operation)[0]));
}

}  // namespace

AnyArray gather_picked(const AnyArray& array, Picks picks, SourcePosition position) {
  constexpr const char* name = "indexing";
  if (const AnyArray* mask = ops::lone_mask(picks, name)) return select_masked(array, *mask);
  return gather(array, ops::without_masks(array, picks, name), name, position);
}

AnyArray as_selection(AnyArray&& gathered) {
  const AnyArray taken = std::move(gathered);
  return ops::wrap(graph::Handle(ops::view_of(taken, "indexing")),
                   "the copy that an array of indices picked, since the original would not change; write "
                   "a(indices) = x in one expression, or use take or copy() for an array of its own");
}

AnyArray take_from(const AnyArray& array, const AnyArray& indices, std::optional<std::int64_t> axis,
                   SourcePosition position) {
  constexpr const char* name = "take";
  const AnyArray table = axis ? array : ops::flattened(array, name);
  return gather(table, ops::picks_along(table, indices, axis.value_or(0), name), name, position);
}

AnyArray take_along(const AnyArray& array, const AnyArray& indices, std::int64_t axis,
                    SourcePosition position) {
  constexpr const char* name = "take_along_axis";
  const graph::View& view = ops::view_of(array, name);
  const Shape& shape = view.layout.shape;
  const Shape& index_shape = ops::index_view_of(indices, name).layout.shape;
  const std::size_t along = ops::normalize_axis(axis, shape.size(), name);
  bool matches = index_shape.size() == shape.size();
  for (std::size_t other = 0; matches && other < shape.size(); ++other) {
    matches =
        other == along || shape[other] == index_shape[other] || shape[other] == 1 || index_shape[other] == 1;
  }
  if (!matches) {
    throw ShapeError(
        fmt::format("{}: the indices need the array's axes, which must broadcast but for axis {}; the array "
                    "has shape {} and the indices {}",
                    name, along, to_string(shape), to_string(index_shape)));
  }

  Shape rows = shape;
  rows[along] = 1;
  std::vector<Pick> picks;
  for (std::size_t other = 0; other < shape.size(); ++other) {
    picks.emplace_back(
        other == along ? indices
                       : ops::coordinate(rows, other, ops::coordinate_type(rows[other]), *view.node->device));
  }
  return gather(array, picks, name, position);
}

}  // namespace offhand::detail
