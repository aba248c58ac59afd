#include <fmt/format.h>

#include <array>
#include <optional>

#include "api/elementwise.hpp"
#include "api/indexing/claims.hpp"
#include "api/indexing/masks.hpp"
#include "api/indexing/tally.hpp"
#include "offhand/selecting.hpp"

namespace offhand::detail {
namespace {

struct Combination {
  const char* name;
  Op op;
};

/// In the order of `Scatter`.
constexpr Combination combinations[] = {{"scatter", Op::positive},
                                        {"scatter", Op::positive},
                                        {"scatter_add", Op::add},
                                        {"scatter_min", Op::minimum},
                                        {"scatter_max", Op::maximum}};

/// As in an assignment, leading axes of extent 1 that `shape` lacks are ignored.
AnyArray broadcast_values(const Operand& values, const Shape& shape, const char* operation) {
  const Shape given = api::view_of(values, operation).layout.shape;
  std::vector<Subscript> spare;
  while (given.size() - spare.size() > shape.size() && given[spare.size()] == 1) spare.emplace_back(0);
  AnyArray trimmed = view_subscripted(*values.array, spare);
  api::check_broadcast(trimmed.shape(), shape, operation);
  return view_broadcast(std::move(trimmed), shape);
}

/// Whether so many additions go to so few elements that atomics would queue for them.
bool is_crowded(const api::Picked& picked) {
  constexpr std::int64_t few_elements = 4096;
  constexpr std::int64_t many_additions = 1 << 16;
  const DType dtype = picked.table.dtype();
  return (is_integer(dtype) || is_float(dtype)) && picked.table.size() > 0 &&
         picked.table.size() <= few_elements && element_count(picked.shape) >= many_additions;
}

/// The last argument is what to add. An element that faults adds 0 to the first bin.
void add_through_bins(const api::Picked& picked, Operands arguments, const char* operation) {
  const AnyArray& table = picked.table;
  const DType dtype = table.dtype();
  const auto body = [&](AnyValues at) {
    picked.element(at);
    AnyValue bin = new_variable(scalar_of(0), DType::int32);
    for (std::size_t axis = 0; axis < table.shape().size(); ++axis) {
      const std::int64_t extent = table.shape()[axis];
      const AnyValue index = api::from_end(new_variable(at[axis], DType::int32), extent);
      bin = api::compute(Op::add, api::compute(Op::multiply, bin, extent), index);
    }
    return std::vector{bin, new_variable(at.back(), dtype)};
  };
  std::vector<AnyArray> parts = api::map(arguments, body, operation);
  AnyArray totals =
      view_reshaped(api::tally(parts[0], &parts[1], table.size(), dtype, operation), table.shape());
  parts.clear();
  const auto add = [](AnyValues pair) {
    // Adding nothing must not turn -0.0 into 0.0.
    trace_when(api::compute(Op::not_equal, pair[1], 0),
               [&] { assign_variable(pair[0], api::compute(Op::add, pair[0], pair[1])); });
  };
  api::for_each(std::array<Operand, 2>{table, std::move(totals)}, add, operation);
}

}  // namespace

void scatter_picked(const AnyArray& array, Picks picks, Scatter how, const Operand& values,
                    SourcePosition position) {
  const Combination combination = combinations[static_cast<int>(how)];
  const char* name = combination.name;
  const DType dtype = api::writable_view_of(array, name).node->dtype;
  if (!accepts(combination.op, dtype))
    throw Error(fmt::format("{}: is not defined for {}", name, name_of(dtype)));
  const AnyArray* mask = api::lone_mask(picks, name);
  if (mask != nullptr && combination.op == Op::positive) return assign_masked(array, *mask, values);
  const api::Picked picked(array, api::without_masks(array, picks, name), name, position);

  const bool is_number = values.is == Operand::Is::number;
  AnyArray source = is_number ? AnyArray() : broadcast_values(values, picked.shape, name);
  const Scalar number = is_number ? api::adopt_number(values.number, dtype, name) : Scalar{};
  if (element_count(picked.shape) == 0) return;

  // One value for all needs no order, and in an empty array every index is bad.
  std::optional<api::Claims> claims;
  if (how == Scatter::set && !is_number && values.array->size() > 1 &&
      element_count(picked.index_shape) > 1 && picked.table.size() > 0) {
    claims.emplace(picked, name);
  }

  std::vector<AnyArray> coordinates = picked.arguments();
  const std::size_t value_argument = coordinates.size();
  std::vector<Operand> arguments = api::operands_of(coordinates);
  arguments.push_back(is_number ? Operand(number) : Operand(std::move(source)));
  const AnyArray numbers = claims ? picked.spread_indices(claims->numbers) : AnyArray();
  if (claims) arguments.emplace_back(numbers);
  api::release({&values, 1});
  if (how == Scatter::add && is_crowded(picked)) return add_through_bins(picked, arguments, name);

  const auto body = [&](AnyValues at) {
    const auto store = [&] { store_at(picked.element(at), at[value_argument]); };
    if (combination.op != Op::positive) {
      atomic_at(combination.op, picked.element(at), at[value_argument]);
    } else if (claims) {
      std::vector<AnyValue> indices;
      for (const api::Picked::Indices& some : picked.indices) indices.push_back(at[some.axis]);
      trace_when(claims->stands(indices, at.back()), store);
    } else {
      store();
    }
  };
  api::for_each(arguments, body, name);
}

void scatter_into(const AnyArray& array, const AnyArray& indices, std::optional<std::int64_t> axis,
                  Scatter how, const Operand& values, SourcePosition position) {
  const char* name = combinations[static_cast<int>(how)].name;
  const Shape& shape = api::view_of(array, name).layout.shape;
  if (!axis && shape.size() != 1) {
    throw ShapeError(fmt::format("{}: needs an axis unless the array has just one, but its shape is {}", name,
                                 to_string(shape)));
  }
  scatter_picked(array, api::picks_along(array, indices, axis.value_or(0), name), how, values, position);
}

}  // namespace offhand::detail
