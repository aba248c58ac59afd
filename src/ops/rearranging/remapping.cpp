// Operations whose every element is one load, at coordinates that follow from its own.
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "graph/regions.hpp"
#include "offhand/detail/combining.hpp"
#include "offhand/detail/picking.hpp"
#include "offhand/detail/rearranging.hpp"
#include "offhand/sorting.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/rearranging/coordinates.hpp"
#include "ops/rearranging/rearrangement.hpp"

namespace offhand::detail {
namespace {

using ops::compute;
using ops::WideInteger;

/// The array's coordinate along an axis, from the result's.
using Source = Callback<AnyValue(std::size_t axis, AnyValue position)>;

using Windows = Callback<std::vector<graph::Window>()>;
using Parameters = std::vector<std::int64_t>;

AnyArray remap(const AnyArray& array, const Shape& shape, Parameters parameters, Source source,
               const char* operation, Windows windows,
               std::shared_ptr<const ops::Derivative> derivative = nullptr) {
  ops::check_shape(shape, array.dtype(), operation);
  if (element_count(shape) == 0) return make_empty(shape, array.dtype(), {array.device()});
  if (shape.empty()) return ops::converted(array, array.dtype(), operation);
  const auto element = [&](std::span<const AnyArray> tables, AnyValues at) {
    std::vector<AnyValue> from;
    for (std::size_t axis = 0; axis < at.size(); ++axis) from.push_back(source(axis, at[axis]));
    return ops::load_trusted(tables[0], from);
  };
  return ops::rearrange(
      {operation, shape, array.dtype(), {&array, 1}, std::move(parameters), std::move(derivative)}, element,
      windows);
}

AnyArray remap(const AnyArray& array, const Shape& shape, Parameters parameters, Source source,
               const char* operation) {
  return remap(array, shape, std::move(parameters), source, operation,
               [] { return std::vector<graph::Window>(); });
}

std::int64_t as_extent(WideInteger extent, std::size_t axis, const char* operation) {
  if (extent <= INT64_MAX) return static_cast<std::int64_t>(extent);
  throw ShapeError(fmt::format("{}: axis {} would have 2^63 elements or more", operation, axis));
}

std::int64_t floor_remainder(WideInteger number, std::int64_t divisor) {
  return static_cast<std::int64_t>((number % divisor + divisor) % divisor);
}

AnyValue as_unsigned(AnyValue value) {
  return new_variable(value, integer_type(false, size_of(value.dtype)));
}

/// Brings [0, 2 * period) into [0, period). As an unsigned number, a negative difference is not the lesser.
AnyValue wrap_once(AnyValue position, std::int64_t period) {
  const AnyValue bits = as_unsigned(position);
  return new_variable(compute(Op::minimum, bits, compute(Op::subtract, bits, period)), position.dtype);
}

/// Of a position that is not negative.
AnyValue divided(Op op, AnyValue position, std::int64_t divisor) {
  return new_variable(compute(op, as_unsigned(position), divisor), position.dtype);
}

struct PaddedAxis {
  std::int64_t before;
  std::int64_t extent;
  std::int64_t after;

  bool is_padded() const { return before > 0 || after > 0; }

  AnyValue source(Pad mode, AnyValue position) const {
    if (!is_padded()) return position;
    const std::int64_t last = extent - 1;
    const AnyValue inside = compute(Op::subtract, position, before);
    if (mode == Pad::edge || last == 0) return compute(Op::minimum, compute(Op::maximum, inside, 0), last);

    const std::int64_t period = mode == Pad::wrap ? extent : 2 * (mode == Pad::symmetric ? extent : last);
    const auto cycled = [&] {
      const AnyValue shifted = compute(Op::add, position, floor_remainder(-before, period));
      return divided(Op::truncating_remainder, shifted, period);
    };
    // Padding that goes round at most once needs no division.
    const bool narrow = std::max(before, after) <= last;
    if (mode == Pad::wrap) {
      return narrow ? wrap_once(ops::from_end(inside, extent), extent) : cycled();
    }
    // The mirror is on the first element, or for `symmetric` just before it.
    const std::int64_t mirror = mode == Pad::symmetric ? -1 : 0;
    const auto nearer = [](Op op, AnyValue at, std::int64_t sum) {
      return compute(op, at, ops::compute(Op::subtract, at.dtype, {scalar_of(sum), at}));
    };
    return nearer(Op::minimum, narrow ? nearer(Op::maximum, inside, mirror) : cycled(), period + mirror);
  }
};

AnyArray pad_with_constant(const AnyArray& array, const Shape& shape, std::span<const PaddedAxis> axes,
                           Scalar value, Parameters parameters, Windows windows) {
  if (array.size() == 0) return make_full(shape, value, value.dtype, {array.device()});
  parameters.insert(parameters.end(),
                    {static_cast<std::int64_t>(value.real), static_cast<std::int64_t>(value.imag)});
  const auto element = [&](std::span<const AnyArray> tables, AnyValues at) {
    std::vector<AnyValue> from(at.begin(), at.end());
    std::optional<AnyValue> inside;
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      if (!axes[axis].is_padded()) continue;
      from[axis] = compute(Op::subtract, at[axis], axes[axis].before);
      const AnyValue within = compute(Op::less, as_unsigned(from[axis]), axes[axis].extent);
      inside = inside ? compute(Op::logical_and, *inside, within) : within;
    }
    const AnyValue result = new_variable(value, value.dtype);
    trace_when(inside.value(), [&] { assign_variable(result, ops::load_trusted(tables[0], from)); });
    return result;
  };
  Shape before, after;
  for (const PaddedAxis& axis : axes) {
    before.push_back(axis.before);
    after.push_back(axis.after);
  }
  auto derivative = ops::linear_derivative(
      [=](const AnyArray& t) { return pad_array(t, before, after, Pad::constant, scalar_of(0)); },
      [before, inside = array.shape()](const AnyArray& c) {
        return ops::wrap_view(c, graph::narrow(ops::view_of(c, "pad").layout, before, inside));
      });
  return ops::rearrange(
      {"pad", shape, array.dtype(), {&array, 1}, std::move(parameters), std::move(derivative)}, element,
      windows);
}

/// `counts` holds int64, and `ends` its running sums.
std::int64_t checked_total(const AnyArray& counts, const AnyArray& ends) {
  const auto read = [](const AnyArray& number) {
    std::int64_t result = 0;
    read_item(number, DType::int64, &result);
    return result;
  };
  const auto least_of = [&](const AnyArray& numbers) {
    return read(reduce_array(Reduction::min, numbers, DType::int64, {}));
  };
  // The first sum to wrap round is negative.
  if (least_of(ops::apply(Op::minimum, DType::int64, {counts, ends}, "repeat")) < 0) {
    if (const std::int64_t least = least_of(counts); least < 0)
      throw ShapeError(
          fmt::format("repeat: counts must be from 0 to 2^63 - 1, but as int64 one is {}", least));
    throw ShapeError("repeat: the counts must total under 2^53, but total 2^63 or more");
  }
  const std::int64_t total = read(view_subscripted(ends, std::array{Subscript(-1)}));
  if (total >= std::int64_t{1} << 53)
    throw ShapeError(fmt::format("repeat: the counts must total under 2^53, but total {}", total));
  return total;
}

AnyArray repeat_by_counts(const AnyArray& array, const AnyArray& given, std::size_t axis) {
  constexpr const char* name = "repeat";
  Shape shape = array.shape();
  ops::check_broadcast(given.shape(), shape[axis], name);
  const AnyArray counts = view_broadcast(ops::in_type(given, DType::int64, name), shape[axis]);
  const AnyArray ends = accumulate_array(Reduction::sum, counts, DType::int64, {});
  shape[axis] = counts.size() == 0 ? 0 : checked_total(counts, ends);
  ops::check_shape(shape, array.dtype(), name);
  const AnyArray positions =
      ops::coordinate(shape[axis], 0, DType::int64, *ops::view_of(array, name).node->device);
  return take_from(array, searchsorted_array(ends, positions, DType::int64, {.side = Side::right}), axis);
}

}  // namespace

AnyArray pad_array(const AnyArray& array, const Shape& before, const Shape& after, Pad mode, Scalar value) {
  constexpr const char* name = "pad";
  Shape shape = ops::view_of(array, name).layout.shape;
  for (const Shape* widths : {&before, &after}) {
    if (widths->size() != 1 && widths->size() != shape.size()) {
      throw ShapeError(
          fmt::format("pad: needs one pair of widths, or one for each axis, but got {} for shape {}",
                      widths->size(), to_string(shape)));
    }
    if (std::ranges::any_of(*widths, [](std::int64_t width) { return width < 0; }))
      throw ShapeError(fmt::format("pad: widths cannot be negative, but are {}", to_string(*widths)));
  }

  std::vector<PaddedAxis> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const PaddedAxis padded{before[axis % before.size()], shape[axis], after[axis % after.size()]};
    if (mode != Pad::constant && padded.extent == 0 && padded.is_padded()) {
      throw ShapeError(
          fmt::format("pad: only a constant can extend an empty axis, but axis {} of shape {} is empty", axis,
                      to_string(array.shape())));
    }
    shape[axis] = as_extent(WideInteger{padded.before} + padded.extent + padded.after, axis, name);
    axes.push_back(padded);
  }
  ops::check_shape(shape, array.dtype(), name);
  if (shape == array.shape()) return ops::converted(array, array.dtype(), name);
  Shape corner;
  for (const PaddedAxis& axis : axes) corner.push_back(axis.before);
  Parameters parameters(corner.begin(), corner.end());
  parameters.push_back(static_cast<int>(mode));
  const auto inside = [&] {
    return std::vector<graph::Window>{{corner, array.shape(), 0, Parameters(shape.size())}};
  };
  if (mode == Pad::constant)
    return pad_with_constant(array, shape, axes, ops::adopt_number(value, array.dtype(), name),
                             std::move(parameters), inside);
  const auto source = [&](std::size_t axis, AnyValue position) { return axes[axis].source(mode, position); };
  return remap(array, shape, std::move(parameters), source, name, inside);
}

AnyArray roll_array(const AnyArray& array, const Shape& shifts, const Axes& axes) {
  constexpr const char* name = "roll";
  const Shape& shape = ops::view_of(array, name).layout.shape;
  const std::size_t count = axes.is_all() ? 1 : axes.listed().size();
  if (shifts.size() != 1 && shifts.size() != count) {
    throw ShapeError(fmt::format("roll: needs one shift, or one for each listed axis, but got {} for axes {}",
                                 to_string(shifts), to_string(axes.listed())));
  }
  if (axes.is_all()) {
    const AnyArray rolled = roll_array(ops::flattened(array, name), shifts, 0);
    return ops::wrap(graph::Handle(ops::view_of(rolled, name).node, graph::row_major(shape)));
  }

  // As in NumPy, the shifts of an axis that is listed twice add up.
  std::vector<std::optional<WideInteger>> totals(shape.size());
  for (std::size_t at = 0; at < count; ++at) {
    std::optional<WideInteger>& total = totals[ops::normalize_axis(axes.listed()[at], shape.size(), name)];
    total = total.value_or(0) + shifts[at % shifts.size()];
  }
  // How far ahead each element finds its source, or -1 along an axis that is not listed.
  Parameters ahead(shape.size(), -1);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (totals[axis] && shape[axis] > 0) ahead[axis] = floor_remainder(-*totals[axis], shape[axis]);
  }
  const auto source = [&](std::size_t axis, AnyValue position) {
    return ahead[axis] < 0 ? position : wrap_once(compute(Op::add, position, ahead[axis]), shape[axis]);
  };
  const auto larger_side = [&] {
    graph::Window window{Parameters(shape.size()), shape, 0, Parameters(shape.size())};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::int64_t behind = shape[axis] - ahead[axis];
      if (ahead[axis] <= 0) continue;
      window.shape[axis] = std::max(ahead[axis], behind);
      (ahead[axis] > behind ? window.corner[axis] : window.table_corner[axis]) =
          std::min(ahead[axis], behind);
    }
    return element_count(window.shape) >= array.size() / 8 * 7 ? std::vector{window}
                                                               : std::vector<graph::Window>();
  };
  const auto rolling = [&](std::int64_t sign) {
    Shape by, along;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (ahead[axis] < 0) continue;
      by.push_back(sign * ahead[axis]);
      along.push_back(static_cast<std::int64_t>(axis));
    }
    return [=](const AnyArray& x) { return roll_array(x, by, along); };
  };
  return remap(array, shape, ahead, source, name, larger_side,
               ops::linear_derivative(rolling(-1), rolling(1)));
}

AnyArray tile_array(const AnyArray& array, const Shape& repetitions) {
  constexpr const char* name = "tile";
  if (std::ranges::any_of(repetitions, [](std::int64_t count) { return count < 0; }))
    throw ShapeError(fmt::format("tile: repetitions cannot be negative, but are {}", to_string(repetitions)));
  AnyArray table = array;
  while (ops::view_of(table, name).layout.shape.size() < repetitions.size()) table = view_expanded(table, 0);

  const Shape& extents = table.shape();
  Shape shape = extents;
  for (std::size_t at = 0; at < repetitions.size(); ++at) {
    const std::size_t axis = shape.size() - repetitions.size() + at;
    shape[axis] = as_extent(WideInteger{shape[axis]} * repetitions[at], axis, name);
  }
  ops::check_shape(shape, table.dtype(), name);
  const auto broadcasts = [](std::int64_t from, std::int64_t to) { return from == 1 || from == to; };
  if (std::ranges::equal(extents, shape, broadcasts))
    return ops::converted(view_broadcast(table, shape), table.dtype(), name);
  const auto source = [&](std::size_t axis, AnyValue position) {
    return shape[axis] == extents[axis] ? position
                                        : divided(Op::truncating_remainder, position, extents[axis]);
  };
  return remap(table, shape, {}, source, name);
}

AnyArray repeat_array(const AnyArray& array, const Operand& counts, std::optional<std::int64_t> axis) {
  constexpr const char* name = "repeat";
  const AnyArray table = axis ? array : ops::flattened(array, name);
  Shape shape = ops::view_of(table, name).layout.shape;
  const std::size_t along = ops::normalize_axis(axis.value_or(0), shape.size(), name);
  const DType count_type =
      counts.is == Operand::Is::number ? counts.number.dtype : ops::view_of(counts, name).node->dtype;
  if (!is_integer(count_type))
    throw Error(fmt::format("repeat: counts must be integers, but are {}", name_of(count_type)));
  if (counts.is != Operand::Is::number) return repeat_by_counts(table, *counts.array, along);

  const WideInteger count = ops::integer_of(counts.number);
  if (count < 0) {
    throw ShapeError(
        fmt::format("repeat: a count cannot be negative, but is {}", static_cast<std::int64_t>(count)));
  }
  shape[along] = as_extent(count * shape[along], along, name);
  const auto source = [&](std::size_t other, AnyValue position) {
    return other == along ? divided(Op::truncating_divide, position, static_cast<std::int64_t>(count))
                          : position;
  };
  return remap(table, shape, {}, source, name);
}

}  // namespace offhand::detail
