#include "ops/handles/arrays.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/selection.hpp"
#include "offhand/detail/type_rules.hpp"
#include "runtime/memory/allocator.hpp"
#include "support/recycler.hpp"
#include "trace/tracer.hpp"

namespace offhand::ops {

using detail::Access;

// These are out of line so that the checks, which each call makes many times, stay a few instructions.
[[noreturn, gnu::cold, gnu::noinline]] static void refuse_array_in_function(const char* operation) {
  throw Error(
      fmt::format("{}: inside a user function an array can only be indexed; do this before the call, "
                  "and capture the result",
                  operation));
}

[[noreturn, gnu::cold, gnu::noinline]] static void refuse_empty_handle(const char* operation) {
  throw Error(
      fmt::format("{}: this handle holds no array; it was moved from, or never given one", operation));
}

void refuse_while_tracing(const char* operation) {
  if (trace::Tracer::current() != nullptr) refuse_array_in_function(operation);
}

const detail::ArrayImpl& impl_of(const AnyArray& array, const char* operation) {
  if (!Access::impl(array)) refuse_empty_handle(operation);
  return *Access::impl(array);
}

const graph::View& view_of(const AnyArray& array, const char* operation) {
  refuse_while_tracing(operation);
  Access::mark_used(array);
  return impl_of(array, operation).handle.view();
}

const graph::View& view_of(const Operand& operand, const char* operation) {
  if (operand.is == Operand::Is::array) return view_of(*operand.array, operation);
  throw Error(fmt::format("{}: needs an array, but got a {}", operation,
                          operand.is == Operand::Is::value ? "Value of a user function" : "plain number"));
}

const graph::View& writable_view_of(const AnyArray& array, const char* operation) {
  const graph::View& view = view_of(array, operation);
  if (const char* what = Access::impl(array)->read_only) {
    throw Error(fmt::format("{}: cannot write to {} (its shape is {})", operation, what,
                            to_string(view.layout.shape)));
  }
  return view;
}

AnyArray as_picked(AnyArray array) {
  Access::impl(array)->handle.view().node->picked = true;
  return array;
}

AnyArray wrap(graph::Handle handle, const char* read_only) {
  AnyArray array;
  Access::impl(array) = make_recycled<detail::ArrayImpl>(read_only, std::move(handle));
  return array;
}

AnyArray wrap_view(const Operand& array, graph::Layout&& layout, const char* read_only) {
  const detail::ArrayImpl& base = *Access::impl(*array.array);
  AnyArray view;
  Access::impl(view) = make_recycled<detail::ArrayImpl>(read_only != nullptr ? read_only : base.read_only,
                                                        base.handle.view().node, std::move(layout));
  Access::mark_view(view);
  release({&array, 1});
  return view;
}

void release(Operands operands) {
  for (const Operand& operand : operands) {
    if (operand.temporary != nullptr) Access::impl(*operand.temporary).reset();
  }
}

void take_temporary(const Operand& operand, std::vector<std::shared_ptr<const void>>& temporaries) {
  if (operand.temporary != nullptr) temporaries.push_back(std::move(Access::impl(*operand.temporary)));
}

runtime::Device& device_for(const Placement& placement, const char* operation) {
  refuse_while_tracing(operation);
  runtime::Device& device = placement.device ? Access::device(*placement.device) : backends::default_device();
  runtime::expect_memory(device, placement.memory, operation);
  return device;
}

void check_shape(const Shape& shape, DType dtype, const char* operation) {
  std::int64_t bytes = size_of(dtype);
  for (const std::int64_t extent : shape) {
    if (extent < 0) {
      throw ShapeError(
          fmt::format("{}: extents cannot be negative, but the shape is {}", operation, to_string(shape)));
    }
    // An empty axis excuses nothing: the strides of the others must still fit.
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes)) {
      throw ShapeError(fmt::format("{}: an array has fewer than 2^63 bytes, but {} of {} is too large",
                                   operation, to_string(shape), name_of(dtype)));
    }
  }
}

void broadcast_together(Shape& shape, const Shape& other, const char* operation) {
  if (other.empty() || shape == other) return;
  const bool longer = other.size() > shape.size();
  Shape result = longer ? other : shape;
  for (std::size_t back = 1; back <= std::min(shape.size(), other.size()); ++back) {
    const std::int64_t left = shape[shape.size() - back];
    const std::int64_t right = other[other.size() - back];
    if (left != right && left != 1 && right != 1) {
      throw ShapeError(fmt::format(
          "{}: extents must be equal or one of them 1, but axis {} has {} and {} (shapes {} and {})",
          operation, result.size() - back, left, right, to_string(shape), to_string(other)));
    }
    result[result.size() - back] = left == 1 ? right : left;
  }
  shape = std::move(result);
}

void check_broadcast(const Shape& from, const Shape& to, const char* operation) {
  const auto stretches = [](std::int64_t extent, std::int64_t wanted) {
    return extent == 1 || extent == wanted;
  };
  if (from.size() <= to.size() && std::equal(from.begin(), from.end(), to.end() - from.size(), stretches))
    return;
  throw ShapeError(
      fmt::format("{}: only missing axes and extents of 1 broadcast, so shape {} cannot become {}", operation,
                  to_string(from), to_string(to)));
}

void expect_ordered(DType dtype, const char* operation) {
  if (!is_complex(dtype)) return;
  throw detail::TypeError(fmt::format("{}: is not defined for {}, which has no order; use abs(x) or real(x)",
                                      operation, name_of(dtype)));
}

std::size_t normalize_axis(std::int64_t axis, std::size_t count, const char* operation) {
  const auto limit = static_cast<std::int64_t>(count);
  if (axis < -limit || axis >= limit) {
    throw detail::AxisError(fmt::format("{}: axis {} is out of range for an array with {} {}", operation,
                                        axis, count, count == 1 ? "axis" : "axes"));
  }
  return static_cast<std::size_t>(axis < 0 ? axis + limit : axis);
}

std::uint64_t axis_mask(const Axes& axes, std::size_t count, const char* operation) {
  if (axes.is_all()) return count == 0 ? 0 : ~std::uint64_t{0} >> (max_axes - count);
  std::uint64_t mask = 0;
  for (const std::int64_t listed : axes.listed()) {
    const std::size_t axis = normalize_axis(listed, count, operation);
    if ((mask >> axis & 1U) != 0) {
      throw ShapeError(fmt::format("{}: axes must differ, but {} names axis {} twice", operation,
                                   to_string(axes.listed()), axis));
    }
    mask |= std::uint64_t{1} << axis;
  }
  return mask;
}

}  // namespace offhand::ops

void offhand::detail::expect_lasting(const AnyArray& temporary, const char* operation) {
  const Shape& shape = ops::view_of(temporary, operation).layout.shape;
  if (!ops::is_only_handle(temporary)) return;
  throw Error(
      fmt::format("{}: the write would be lost, since it goes to a temporary of shape {} that is no view of "
                  "another array; name the array first, or write to the original, as in a(indices) = x or "
                  "a.assign(x)",
                  operation, to_string(shape)));
}
