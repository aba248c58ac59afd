#include "offhand/detail/windows.hpp"

#include <fmt/format.h>

#include "ops/handles/arrays.hpp"

namespace offhand::detail {

AnyArray view_windows(const Operand& array, const Shape& extents, const Shape& steps,
                      const Shape& dilations) {
  constexpr const char* name = "windows";
  const graph::View& view = ops::view_of(array, name);
  const graph::Layout& base = view.layout;
  const auto refuse = [&](const char* rule) {
    throw ShapeError(fmt::format("{}: {}, but got extents {}, steps {} and dilations {} for shape {}", name,
                                 rule, to_string(extents), to_string(steps), to_string(dilations),
                                 to_string(base.shape)));
  };
  const std::size_t rank = base.shape.size();
  if (extents.size() != rank || steps.size() != rank || dilations.size() != rank)
    refuse("needs an extent, a step and a dilation for each axis");

  graph::Layout layout{.offset = base.offset};
  // A step that is never taken may be large enough to overflow.
  const auto add_axis = [&](std::int64_t extent, std::int64_t step, std::int64_t stride) {
    layout.shape.push_back(extent);
    layout.strides.push_back(extent > 1 ? step * stride : stride);
  };
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (extents[axis] < 1 || steps[axis] < 1 || dilations[axis] < 1) refuse("each number must be positive");
    const std::int64_t last = base.shape[axis] - 1;
    if (last < 0 || extents[axis] - 1 > last / dilations[axis]) refuse("a window must fit in the array");
    const std::int64_t last_start = last - (extents[axis] - 1) * dilations[axis];
    add_axis(last_start / steps[axis] + 1, steps[axis], base.strides[axis]);
  }
  for (std::size_t axis = 0; axis < rank; ++axis)
    add_axis(extents[axis], dilations[axis], base.strides[axis]);
  ops::check_shape(layout.shape, view.node->dtype, name);
  return ops::wrap_view(array, std::move(layout),
                        "a view of windows, which may overlap; take a copy() of it");
}

}  // namespace offhand::detail
