#include <fmt/format.h>

#include <algorithm>

#include "exec/exec.hpp"
#include "exec/faults/failed.hpp"
#include "offhand/detail/rearranging.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/rearranging/coordinates.hpp"

namespace offhand::detail {
namespace {

using Arrays = std::span<const AnyArray>;

/// That one kernel picks among.
constexpr std::size_t most_parts = 8;
/// A part with this many elements pays for a launch of its own.
constexpr std::int64_t large_part = 1 << 16;

bool is_stored(const AnyArray& array) { return ops::view_of(array, "concat").node->stored; }

std::int64_t length_of(Arrays parts, std::size_t axis) {
  std::int64_t length = 0;
  for (const AnyArray& part : parts) length += part.shape()[axis];
  return length;
}

/// Each element finds its part by halving, and loads from it.
void load_from(Arrays parts, std::size_t axis, std::int64_t start, AnyValues at, AnyValue result) {
  if (parts.size() == 1) {
    std::vector<AnyValue> inside(at.begin(), at.end());
    inside[axis] = ops::compute(Op::subtract, at[axis], start);
    return assign_variable(result, ops::load_trusted(parts[0], inside));
  }
  const Arrays low = parts.first(parts.size() / 2);
  const std::int64_t middle = start + length_of(low, axis);
  trace_when(
      ops::compute(Op::less, at[axis], middle), [&] { load_from(low, axis, start, at, result); },
      [&] { load_from(parts.subspan(low.size()), axis, middle, at, result); });
}

AnyArray join_lazily(Arrays parts, std::size_t axis, DType dtype, const char* operation) {
  if (parts.size() == 1) return ops::converted(parts[0], dtype, operation);
  Shape shape = parts[0].shape();
  shape[axis] = length_of(parts, axis);
  const auto body = [&](AnyValues at) {
    const AnyValue result = new_variable(scalar_of(false), dtype);
    load_from(parts, axis, 0, at, result);
    return std::vector{result};
  };
  const std::vector<AnyArray> coordinates = ops::coordinates(
      shape, ops::coordinate_type(std::ranges::max(shape)), *ops::view_of(parts[0], operation).node->device);
  return std::move(ops::map(ops::operands_of(coordinates), body, operation)[0]);
}

/// Small stored parts go several to a kernel. Any other has its own, which fuses with what computes it.
AnyArray join_by_writing(Arrays parts, std::size_t axis, const Shape& shape, DType dtype, Device device,
                         const char* operation) {
  AnyArray whole = make_empty(shape, dtype, {device});
  const auto is_small = [](const AnyArray& part) { return part.size() < large_part && is_stored(part); };
  for (std::int64_t start = 0; !parts.empty();) {
    std::size_t count = 1;
    while (count < std::min(parts.size(), most_parts) && is_small(parts[0]) && is_small(parts[count]))
      ++count;
    const std::int64_t end = start + length_of(parts.first(count), axis);
    assign(ops::part_of(whole, axis, start, end), join_lazily(parts.first(count), axis, dtype, operation));
    parts = parts.subspan(count);
    start = end;
  }
  exec::mark_as_new(ops::view_of(whole, operation));
  return whole;
}

Device common_device(Arrays arrays, const char* operation) {
  const AnyArray* placed = nullptr;
  for (const AnyArray& array : arrays) {
    if (ops::view_of(array, operation).node->unplaced) continue;
    if (placed != nullptr && placed->device() != array.device()) {
      throw Error(fmt::format(
          "{}: all arrays must be on one device, but one is on {} and another on {}; move one with to()",
          operation, placed->device().name(), array.device().name()));
    }
    placed = &array;
  }
  return (placed != nullptr ? *placed : arrays[0]).device();
}

const Shape& first_shape(Arrays arrays, const char* operation) {
  if (arrays.empty()) throw ShapeError(fmt::format("{}: needs at least one array, but got none", operation));
  return ops::view_of(arrays[0], operation).layout.shape;
}

AnyArray join(Arrays arrays, std::int64_t given_axis, DType dtype, const char* operation) {
  Shape shape = first_shape(arrays, operation);
  const std::size_t axis = ops::normalize_axis(given_axis, shape.size(), operation);
  shape[axis] = 0;
  std::vector<AnyArray> parts;
  std::int64_t pending = 0;
  for (const AnyArray& array : arrays) {
    Shape expected = shape;
    const Shape& found = ops::view_of(array, operation).layout.shape;
    if (found.size() == shape.size()) expected[axis] = found[axis];
    if (found != expected) {
      throw ShapeError(fmt::format(
          "{}: shapes must match but for axis {}, but array 1 has {} and array {} has {}", operation, axis,
          to_string(arrays[0].shape()), &array - arrays.data() + 1, to_string(found)));
    }
    if (__builtin_add_overflow(shape[axis], found[axis], &shape[axis]))
      throw ShapeError(fmt::format("{}: axis {} would have 2^63 elements or more", operation, axis));
    ops::check_shape(shape, dtype, operation);
    if (array.size() > 0) parts.push_back(array);
    if (exec::can_fuse_into_write(ops::view_of(array, operation))) pending += array.size();
  }

  const Device device = common_device(arrays, operation);
  if (parts.empty()) return make_empty(shape, dtype, {device});
  // A lazy join loads its parts, so it would store the pending ones only to copy them.
  const bool lazy = parts.size() == 1 || (parts.size() <= most_parts && pending <= element_count(shape) / 2);
  return lazy ? join_lazily(parts, axis, dtype, operation)
              : join_by_writing(parts, axis, shape, dtype, device, operation);
}

}  // namespace

AnyArray concat_arrays(Arrays arrays, std::optional<std::int64_t> axis, DType dtype) {
  constexpr const char* name = "concat";
  if (axis) return join(arrays, *axis, dtype, name);
  std::vector<AnyArray> flat;
  for (const AnyArray& array : arrays) flat.push_back(ops::flattened(array, name));
  return join(flat, 0, dtype, name);
}

AnyArray stack_arrays(Arrays arrays, std::int64_t axis, DType dtype) {
  constexpr const char* name = "stack";
  const Shape& shape = first_shape(arrays, name);
  ops::normalize_axis(axis, shape.size() + 1, name);
  std::vector<AnyArray> layers;
  for (const AnyArray& array : arrays) {
    if (ops::view_of(array, name).layout.shape != shape) {
      throw ShapeError(fmt::format("stack: shapes must be equal, but array 1 has {} and array {} has {}",
                                   to_string(shape), layers.size() + 1, to_string(array.shape())));
    }
    layers.push_back(view_expanded(array, axis));
  }
  return join(layers, axis, dtype, name);
}

}  // namespace offhand::detail
