#include <fmt/format.h>

#include "offhand/sorting.hpp"
#include "ops/sorting/composing.hpp"

namespace offhand::detail {
namespace {

using ops::Expr;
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
    throw TypeError(fmt::format("{}: the sorter must hold integers, but holds {}", search_name,
                                name_of(sorter.node->dtype)));
  }
  if (sorter.layout.shape != shape) {
    throw ShapeError(fmt::format("{}: the sorter must have the searched array's shape {}, but has {}",
                                 search_name, to_string(shape), to_string(sorter.layout.shape)));
  }
}

}  // namespace

AnyArray searchsorted_array(const AnyArray& sorted, const Operand& values, DType type,
                            const SearchOptions& options) {
  check_search(sorted, type, options);
  if (values.is != Operand::Is::number) ops::view_of(values, search_name);
  constexpr DType index = DType::int64;
  const std::int64_t size = sorted.size();
  const Context context{.name = search_name};

  const auto search = [&](AnyValues arguments) {
    const Expr value(context,
                     Input(new_variable(values.is == Operand::Is::number ? values : arguments[0], type)));
    const auto passes = [&](const Expr& rank) {
      const Expr place = options.sorter ? ops::element_at(context, *options.sorter, {rank}) : rank;
      const Operand position = place.input().operand;
      const Bounds bounds = options.sorter ? Bounds::checked : Bounds::trusted;
      const Expr element =
          Expr(context, Input(ops::load(sorted, {&position, 1}, bounds, search_name))).to(type);
      return options.side == Side::left ? precedes(element, value) : ~precedes(value, element);
    };
    return std::vector{new_variable(ops::count_passing(context, size, passes).input().operand, index)};
  };
  const AnyArray one_element = make_index({}, index, {});
  const Operand argument = values.is == Operand::Is::number ? Operand(one_element) : values;
  return std::move(ops::map({&argument, 1}, search, search_name)[0]);
}

}  // namespace offhand::detail
