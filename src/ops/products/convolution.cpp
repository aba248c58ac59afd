// Convolution as a matrix product: each window is laid out as a column (im2col).
#include <fmt/format.h>

#include <algorithm>

#include "offhand/detail/rearranging.hpp"
#include "offhand/detail/windows.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/numbers.hpp"
#include "ops/products/products.hpp"

namespace offhand::ops {
namespace {

constexpr const char* conv_name = "conv";
/// The batch and the channels.
constexpr std::size_t leading_axes = 2;
/// Far past any real use, and small enough that extents computed from them cannot overflow unseen.
constexpr std::int64_t largest_option = INT32_MAX;

/// One number for each axis of the input, with `leading` for the batch and the channels.
Shape for_each_axis(const Shape& given, std::size_t rank, std::int64_t leading, const char* parameter) {
  const std::int64_t least = leading == 0 ? -largest_option : 1;
  const auto is_bad = [&](std::int64_t number) { return number < least || number > largest_option; };
  if ((given.size() != 1 && given.size() != rank - leading_axes) || std::ranges::any_of(given, is_bad)) {
    throw ShapeError(fmt::format(
        "conv: `{}` needs one number, or one for each of {} spatial axes, from {} to {}, but is {}",
        parameter, rank - leading_axes, least, largest_option, to_string(given)));
  }
  Shape numbers = {leading, leading};
  while (numbers.size() < rank)
    numbers.push_back(given[given.size() == 1 ? 0 : numbers.size() - leading_axes]);
  return numbers;
}

/// With zeros between the elements.
AnyArray dilated(const AnyArray& input, const Shape& dilations) {
  if (std::ranges::count(dilations, 1) == std::ssize(dilations)) return input;
  Shape shape = input.shape();
  std::vector<detail::Subscript> places;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const WideInteger extent = shape[axis] == 0 ? 0 : WideInteger{shape[axis] - 1} * dilations[axis] + 1;
    shape[axis] = static_cast<std::int64_t>(std::min<WideInteger>(extent, INT64_MAX));
    places.emplace_back(Slice{.step = dilations[axis]});
  }
  AnyArray spread = detail::make_full(shape, scalar_of(0), input.dtype(), input.device());
  detail::assign(detail::view_subscripted(spread, places), input);
  return spread;
}

AnyArray padded(AnyArray input, Shape before, Shape after) {
  std::vector<detail::Subscript> kept;
  for (std::size_t axis = 0; axis < before.size(); ++axis) {
    kept.emplace_back(Slice{.start = std::max<std::int64_t>(-before[axis], 0),
                            .stop = after[axis] < 0 ? std::optional(after[axis]) : std::nullopt});
    for (Shape* widths : {&before, &after}) (*widths)[axis] = std::max<std::int64_t>((*widths)[axis], 0);
  }
  const auto is_zero = [](std::int64_t width) { return width == 0; };
  if (!std::ranges::all_of(before, is_zero) || !std::ranges::all_of(after, is_zero))
    input = detail::pad_array(input, before, after, Pad::constant, scalar_of(0));
  return detail::view_subscripted(input, kept);
}

void check_groups(const Shape& input, const Shape& filters, const Convolution& options) {
  const auto divides = [](std::int64_t count, std::int64_t total) {
    return count >= 1 && total % count == 0;
  };
  const char* broken = nullptr;
  if (input.size() <= leading_axes || input.size() != filters.size()) {
    broken = "both need two leading axes, and the same number of spatial ones, at least one";
  } else if (!divides(options.groups, input[1]) || input[1] / options.groups != filters[1]) {
    broken = "the input needs the filters' channels for each group";
  } else if (!divides(options.batch_groups, input[0]) || !divides(options.groups, filters[0]) ||
             !divides(options.batch_groups, filters[0] / options.groups)) {
    broken = "the groups must share the batch and the filters evenly";
  }
  if (broken == nullptr) return;
  throw ShapeError(fmt::format("conv: {}, but the shapes are {} and {}, in {} groups and {} batch groups",
                               broken, to_string(input), to_string(filters), options.groups,
                               options.batch_groups));
}

}  // namespace

AnyArray convolve(const AnyArray& input, const AnyArray& filters, DType type, const Convolution& options) {
  const Shape& given = view_of(input, conv_name).layout.shape;
  const Shape& bank = view_of(filters, conv_name).layout.shape;
  check_groups(given, bank, options);
  const std::size_t rank = given.size();

  Shape window = bank;
  window[0] = window[1] = 1;
  const AnyArray source = padded(dilated(in_type(input, type, conv_name),
                                         for_each_axis(options.input_dilations, rank, 1, "input_dilations")),
                                 for_each_axis(options.before, rank, 0, "before"),
                                 for_each_axis(options.after, rank, 0, "after"));
  const Shape dilations = for_each_axis(options.dilations, rank, 1, "dilations");
  for (std::size_t axis = leading_axes; axis < rank; ++axis) {
    if (window[axis] >= 1 && WideInteger{window[axis] - 1} * dilations[axis] < source.shape()[axis]) continue;
    throw ShapeError(
        fmt::format("conv: a filter must fit in the input, but the shapes are {} and, padded, {}",
                    to_string(bank), to_string(source.shape())));
  }
  const AnyArray windows =
      detail::view_windows(source, window, for_each_axis(options.strides, rank, 1, "strides"), dilations);

  // Both are given the axes (batch group, group, ...), which pair up.
  const std::int64_t batch = given[0] / options.batch_groups;
  Shape columns = {options.batch_groups, batch, options.groups, bank[1]};
  Shape rows = {options.batch_groups, options.groups, bank[0] / options.groups / options.batch_groups,
                bank[1]};
  Shape result = {bank[0], batch};
  Shape within_rows = {3};
  Shape within_columns = {3};
  for (std::size_t axis = leading_axes; axis < rank; ++axis) {
    columns.push_back(windows.shape()[axis]);
    result.push_back(windows.shape()[axis]);
  }
  for (std::size_t axis = leading_axes; axis < rank; ++axis) {
    within_rows.push_back(std::ssize(rows));
    within_columns.push_back(std::ssize(columns));
    rows.push_back(bank[axis]);
    columns.push_back(bank[axis]);
  }
  const AnyArray product = contract({detail::view_reshaped(filters, rows), within_rows, {0, 1}},
                                    {detail::view_reshaped(windows, columns), within_columns, {0, 2}}, type);
  return detail::view_moved(detail::view_reshaped(product, result), 0, 1);
}

}  // namespace offhand::ops
