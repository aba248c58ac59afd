#include <fmt/format.h>

#include <bit>

#include "offhand/sorting.hpp"
#include "ops/functions/tracing.hpp"

namespace offhand::detail {
namespace {

using ops::compute;
using trace::Bounds;

constexpr const char* search_name = "searchsorted";

void check_search(const AnyArray& sorted, DType type, const SearchOptions& options) {
  const Shape& shape = ops::view_of(sorted, search_name).layout.shape;
  if (shape.size() != 1) {
    throw ShapeError(fmt::format("{}: the searched array must have one axis, but has shape {}", search_name,
                                 to_string(shape)));
  }
  ops::expect_ordered(type, search_name);
  if (!options.sorter) return;
  const graph::View& sorter = ops::view_of(*options.sorter, search_name);
  if (!is_integer(sorter.node->dtype)) {
    throw Error(fmt::format("{}: the sorter must hold integers, but holds {}", search_name,
                            name_of(sorter.node->dtype)));
  }
  if (sorter.layout.shape != shape) {
    throw ShapeError(fmt::format("{}: the sorter must have the searched array's shape {}, but has {}",
                                 search_name, to_string(shape), to_string(sorter.layout.shape)));
  }
}

/// In the order of `sort`.
AnyValue precedes(AnyValue left, AnyValue right, DType type) {
  if (!is_float(type)) return compute(Op::less, type, {left, right});
  // Nothing is at least NaN, and NaN is at least nothing.
  const AnyValue not_before =
      compute(Op::logical_or, DType::boolean,
              {compute(Op::greater_equal, type, {left, right}), compute(Op::isnan, type, {left})});
  return compute(Op::logical_not, DType::boolean, {not_before});
}

}  // namespace

AnyArray searchsorted_array(const AnyArray& sorted, const Operand& values, DType type,
                            const SearchOptions& options) {
  check_search(sorted, type, options);
  if (values.is != Operand::Is::number) ops::view_of(values, search_name);
  constexpr DType index = DType::int64;
  const std::int64_t size = sorted.size();

  const auto search = [&](AnyValues arguments) {
    const AnyValue value = new_variable(values.is == Operand::Is::number ? values : arguments[0], type);
    const auto passes = [&](Operand position) {
      if (options.sorter) position = ops::load(*options.sorter, {&position, 1}, Bounds::trusted, search_name);
      const Bounds bounds = options.sorter ? Bounds::checked : Bounds::trusted;
      const AnyValue element = new_variable(ops::load(sorted, {&position, 1}, bounds, search_name), type);
      if (options.side == Side::left) return precedes(element, value, type);
      return compute(Op::logical_not, DType::boolean, {precedes(value, element, type)});
    };

    // The answer stays within [first, first + count]. Every value takes the same rounds, so none diverge.
    const AnyValue first = new_variable(scalar_of(0), index);
    const AnyValue count = new_variable(scalar_of(size), index);
    const int rounds = std::bit_width(static_cast<std::uint64_t>(size));
    trace_loop(scalar_of(0), scalar_of(rounds), DType::int32, [&](AnyValue) {
      const AnyValue half = compute(Op::bitwise_right_shift, index, {count, scalar_of(1)});
      const AnyValue beyond = compute(Op::add, index, {first, compute(Op::subtract, index, {count, half})});
      const AnyValue goes_on = passes(compute(Op::add, index, {first, half}));
      assign_variable(first, compute(Op::where, index, {goes_on, beyond, first}));
      assign_variable(count, half);
    });
    return std::vector{first};
  };
  const AnyArray one_element = make_index({}, index, {});
  const Operand argument = values.is == Operand::Is::number ? Operand(one_element) : values;
  return std::move(ops::map({&argument, 1}, search, search_name)[0]);
}

}  // namespace offhand::detail
