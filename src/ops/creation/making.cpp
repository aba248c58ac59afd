#include <fmt/format.h>

#include <cmath>

#include "exec/exec.hpp"
#include "exec/paging/memory.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/numbers.hpp"

namespace offhand::detail {
namespace {

using ops::WideInteger;

runtime::Device& checked_device(const Shape& shape, DType dtype, const Placement& placement,
                                const char* operation) {
  ops::check_shape(shape, dtype, operation);
  return ops::device_for(placement, operation);
}

/// Lets a user function that indexes with it know that no two elements are equal.
AnyArray as_progression(AnyArray array, WideInteger first, WideInteger step) {
  graph::Node& node = *ops::view_of(array, "arange").node;
  if (is_integer(node.dtype) && first <= INT64_MAX && step > INT32_MIN && step <= INT32_MAX) {
    node.first = static_cast<std::int64_t>(first);
    node.step = static_cast<std::int64_t>(step);
  }
  return array;
}

AnyArray positions(const Shape& shape, DType dtype, const Placement& placement, bool unplaced,
                   const char* operation) {
  runtime::Device& device = checked_device(shape, dtype, placement, operation);
  return as_progression(
      ops::wrap(graph::generate({.name = operation, .domain = shape, .attributes = graph::Index{}}, dtype,
                                device, unplaced)),
      0, 1);
}

/// `index * step + start`, in the type of the numbers.
AnyArray ramp(const Operand& index, Scalar start, Scalar step, const char* operation) {
  const DType type = start.dtype;
  return ops::apply(Op::add, type, {ops::apply(Op::multiply, type, {index, step}, operation), start},
                    operation);
}

[[noreturn]] void refuse_range(double start, double stop, double step) {
  throw ShapeError(fmt::format(
      "arange: needs a step other than 0 and fewer than 2^63 elements, but goes from {} to {} by {}", start,
      stop, step));
}

Scalar scalar_of_wide(WideInteger number) {
  return number < 0 ? scalar_of(static_cast<std::int64_t>(number))
                    : scalar_of(static_cast<std::uint64_t>(number));
}

AnyArray integer_range(WideInteger start, WideInteger stop, WideInteger step, DType dtype,
                       const Placement& placement) {
  const WideInteger distance = step < 0 ? start - stop : stop - start;
  const WideInteger count = step == 0 || distance <= 0 ? 0 : (distance - 1) / (step < 0 ? -step : step) + 1;
  if (step == 0 || count > INT64_MAX) {
    refuse_range(static_cast<double>(start), static_cast<double>(stop), static_cast<double>(step));
  }
  const Shape shape = static_cast<std::int64_t>(count);
  const Scalar first = scalar_of_wide(start);
  const Scalar last = scalar_of_wide(count > 0 ? start + (count - 1) * step : start);
  if (count > 0) {
    ops::adopt_number(first, dtype, "arange");
    ops::adopt_number(last, dtype, "arange");
  }
  if (start == 0 && step == 1) return positions(shape, dtype, placement, false, "arange");

  // Wrapping on the way does no harm, since every result fits.
  const DType widest =
      ops::fits(first, DType::int64) && ops::fits(last, DType::int64) ? DType::int64 : DType::uint64;
  const DType type = is_integer(dtype) ? dtype : widest;
  AnyArray numbers = ramp(positions(shape, type, placement, false, "arange"), ops::cast_number(first, type),
                          ops::cast_number(scalar_of_wide(step), type), "arange");
  return as_progression(ops::in_type(std::move(numbers), dtype, "arange"), start, step);
}

AnyArray real_range(double start, double stop, double step, DType dtype, const Placement& placement) {
  const double steps = std::ceil((stop - start) / step);
  if (step == 0 || std::isnan(steps) || steps >= 0x1p63) refuse_range(start, stop, step);
  const bool heads_for_stop = step > 0 ? start < stop : start > stop;
  const auto count = static_cast<std::int64_t>(heads_for_stop ? std::fmax(steps, 1) : 0);
  // NumPy's step: the distance between the first two elements, as they round.
  const double stride = count > 1 ? (start + step) - start : 0;
  return ops::in_type(ramp(positions(count, DType::float64, placement, false, "arange"), scalar_of(start),
                           scalar_of(stride), "arange"),
                      dtype, "arange");
}

}  // namespace

AnyArray make_empty(const Shape& shape, DType dtype, const Placement& placement) {
  return ops::wrap(
      exec::allocate(dtype, shape, checked_device(shape, dtype, placement, "empty"), placement.memory));
}

AnyArray make_full(const Shape& shape, Scalar value, DType dtype, const Placement& placement) {
  runtime::Device& device = checked_device(shape, dtype, placement, "full");
  const Scalar element = ops::adopt_number(value, dtype, "full");
  if (placement.memory == Memory::paged) return ops::wrap(exec::fill_paged(element, shape, device, "full"));
  return ops::placed(
      ops::wrap(graph::generate({.name = "full", .domain = shape, .attributes = graph::Constant{element}},
                                dtype, device, false)),
      placement);
}

AnyArray make_index(const Shape& shape, DType dtype, const Placement& placement) {
  return ops::placed(positions(shape, dtype, placement, !placement.device, "index"), placement);
}

AnyArray make_arange(Scalar start, Scalar stop, Scalar step, DType dtype, const Placement& placement) {
  if (kind_of(start.dtype) <= 1 && kind_of(stop.dtype) <= 1 && kind_of(step.dtype) <= 1) {
    return ops::placed(
        integer_range(ops::integer_of(start), ops::integer_of(stop), ops::integer_of(step), dtype, placement),
        placement);
  }
  return ops::placed(
      real_range(ops::real_of(start), ops::real_of(stop), ops::real_of(step), dtype, placement), placement);
}

AnyArray make_linspace(double start, double stop, std::int64_t count, bool endpoint, DType dtype,
                       const Placement& placement) {
  constexpr const char* name = "linspace";
  const AnyArray index = positions(count, DType::float64, placement, false, name);
  const auto steps = static_cast<double>(endpoint ? count - 1 : count);
  AnyArray points = ramp(index, scalar_of(start), scalar_of(steps > 0 ? (stop - start) / steps : 0.0), name);
  if (endpoint && count > 1) {
    AnyArray is_last = ops::apply(Op::equal, DType::float64, {index, scalar_of(steps)}, name);
    points = ops::apply(Op::where, DType::float64, {std::move(is_last), scalar_of(stop), points}, name);
  }
  return ops::placed(ops::in_type(std::move(points), dtype, name), placement);
}

AnyArray make_from_host(const void* data, std::int64_t count, const Shape& shape, DType dtype,
                        const Placement& placement) {
  runtime::Device& device = checked_device(shape, dtype, placement, "array");
  if (element_count(shape) != count) {
    throw ShapeError(fmt::format("array: shape {} holds {} elements, but the range has {}", to_string(shape),
                                 element_count(shape), count));
  }
  return ops::wrap(exec::upload(data, dtype, shape, device, placement.memory));
}

}  // namespace offhand::detail
