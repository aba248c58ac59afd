// The registry's views.
#include <numeric>

#include "offhand/detail/rearranging.hpp"
#include "offhand/detail/windows.hpp"
#include "ops/registry/topic.hpp"

namespace offhand::ops {
namespace {

AnyArray view_along(const Context& context, const AnyArray& x, std::int64_t axis,
                    const detail::Subscript& subscript) {
  std::vector<detail::Subscript> subscripts(normalize_axis(axis, x.shape().size(), context.name), Slice{});
  subscripts.push_back(subscript);
  return detail::view_subscripted(x, subscripts);
}

}  // namespace

void add_views(std::vector<Entry>& entries) {
  using End = std::optional<std::int64_t>;
  Topic topic(entries, "Views", Form::view);
  topic.add("slice(x, axis, start=, stop=, step=1)", "Python's `start:stop:step` along one axis.",
            [](const Context& context, const AnyArray& x, std::int64_t axis, End start, End stop,
               std::int64_t step) {
              return view_along(context, x, axis, Slice{start, stop, step});
            });
  topic.add("select(x, axis, position)", "One position along an axis, which is dropped.",
            [](const Context& context, const AnyArray& x, std::int64_t axis, std::int64_t position) {
              return view_along(context, x, axis, position);
            });
  topic
      .add("reshape(x, shape)",
           "The same elements under another shape, where one extent may be -1. If strides cannot express it, "
           "a read-only copy.",
           [](const Context&, const Operand& x, const Shape& shape) {
             return detail::view_reshaped(x, shape);
           })
      .form = Form::arranging;
  topic.add(
      "broadcast_to(x, shape)", "A read-only view that repeats the elements.",
      [](const Context&, const Operand& x, const Shape& shape) { return detail::view_broadcast(x, shape); });
  topic.add("transpose(x)", "A view with the axes reversed.",
            [](const Context&, const Operand& x) { return detail::view_permuted(x, Axes::all()); });
  topic.add("matrix_transpose(x)", "A view with the last two axes swapped.",
            [](const Context&, const Operand& x) { return detail::view_matrix_transposed(x); });
  topic.add("swapaxes(x, axis1, axis2)", "A view with two axes swapped.",
            [](const Context& context, const AnyArray& x, std::int64_t first, std::int64_t second) {
              Shape order = x.shape();
              std::iota(order.begin(), order.end(), 0);
              std::swap(order[normalize_axis(first, order.size(), context.name)],
                        order[normalize_axis(second, order.size(), context.name)]);
              return detail::view_permuted(x, order);
            });
  topic.add("moveaxis(x, from, to)", "A view with some axes in new places, and the others in their order.",
            [](const Context&, const Operand& x, const Shape& from, const Shape& to) {
              return detail::view_moved(x, from, to);
            });

  const auto over_axes = [](AnyArray (*view)(const Operand&, const Axes&)) {
    return [view](const Context&, const Operand& x, const Axes& axes) { return view(x, axes); };
  };
  topic.add("permute_dims(x, axes)", "A view whose axis `k` is axis `axes[k]`.",
            over_axes(detail::view_permuted));
  topic.add("squeeze(x, axes=)", "A view without these axes of extent 1; by default, without any.",
            over_axes(detail::view_squeezed));
  topic.add("expand_dims(x, axes)", "A view with new axes of extent 1, at these places of the result.",
            over_axes(detail::view_expanded));
  topic.add("flip(x, axes=)", "A view that runs backwards along these axes; by default, along all.",
            over_axes(detail::view_flipped));
  topic.add(
      "unstack(x, axis=0)", "A view for each position along the axis.",
      [](const Context&, const AnyArray& x, std::int64_t axis) { return detail::views_unstacked(x, axis); });
  topic.add("windows(x, extents, steps, dilations)",
            "A read-only view with twice the axes: which sliding window, then where in it. Each list has a "
            "number for every axis.",
            [](const Context&, const Operand& x, const Shape& extents, const Shape& steps,
               const Shape& dilations) { return detail::view_windows(x, extents, steps, dilations); });
}

}  // namespace offhand::ops
