// Between the last axes of an array and the values of a user function.
#include <fmt/format.h>

#include "offhand/detail/function/small.hpp"
#include "offhand/detail/rearranging.hpp"
#include "ops/functions/tracing.hpp"
#include "ops/numbers.hpp"

namespace offhand::detail {
namespace {

void expect_last_axes(const Shape& whole, std::size_t leading, const Shape& shape, const char* operation) {
  if (whole.size() != leading + shape.size() ||
      !std::equal(shape.begin(), shape.end(), whole.begin() + leading)) {
    throw ShapeError(
        fmt::format("{}: needs an array whose last axes have shape {}, after {} others, but its shape is {}",
                    operation, to_string(shape), leading, to_string(whole)));
  }
  if (element_count(shape) < 1 || element_count(shape) > most_small_elements) {
    throw ShapeError(
        fmt::format("{}: a small array lives in registers, and has from 1 to {} elements, but this one has "
                    "shape {}; index each element",
                    operation, most_small_elements, to_string(shape)));
  }
}

/// Calls `visit` with each position of a shape, in row-major order.
template <class Visit>
void each_position(const Shape& shape, const Visit& visit) {
  Shape position = shape;
  for (std::int64_t at = 0; at < element_count(shape); ++at) {
    std::int64_t rest = at;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
      position[axis] = rest % shape[axis];
    visit(position);
  }
}

AnyValue subscript(trace::Tracer::Row row, const Operand& index) {
  const AnyValue position = ops::index_of(index, "[]");
  row.indices.push_back(position);
  if (row.indices.size() >= row.shape.size())
    return load_at(*row.table, std::vector<Operand>(row.indices.begin(), row.indices.end()), row.position);
  // The user's variable may be assigned before the row is read.
  row.indices.back() = new_variable(position, position.dtype);
  return ops::open_trace("[]").add_row(std::move(row));
}

}  // namespace

Components split_components(const Operand& array, const Shape& shape, const char* operation) {
  const Shape whole = ops::view_of(array, operation).layout.shape;
  const std::size_t leading = whole.size() - std::min(whole.size(), shape.size());
  expect_last_axes(whole, leading, shape, operation);
  Components components{.is_discarded = array.temporary != nullptr && ops::is_only_handle(*array.array)};
  each_position(shape, [&](const Shape& position) {
    std::vector<Subscript> subscripts(leading, Slice{});
    subscripts.insert(subscripts.end(), position.begin(), position.end());
    components.views.push_back(view_subscripted(*array.array, subscripts));
  });
  return components;
}

AnyArray join_components(std::span<const AnyArray> components, const Shape& shape) {
  Shape whole = components[0].shape();
  for (const std::int64_t extent : shape) whole.push_back(extent);
  const DType dtype = components[0].dtype();
  return view_reshaped(stack_arrays(components, -1, dtype), whole);
}

std::vector<AnyValue> load_row(const AnyArray& table, Operands indices, const Shape& shape,
                               SourcePosition position) {
  if (!is_tracing()) load_at(table, indices, position);  // It says what to write on the host.
  expect_last_axes(table.shape(), indices.size(), shape, "[]");
  std::vector<Operand> all;
  for (const Operand& index : indices) all.emplace_back(ops::index_of(index, "[]"));
  std::vector<AnyValue> values;
  each_position(shape, [&](const Shape& within) {
    all.erase(all.begin() + std::ssize(indices), all.end());
    for (const std::int64_t index : within)
      all.emplace_back(new_literal(DType::int64, static_cast<int>(index)));
    values.push_back(load_at(table, all, position));
  });
  return values;
}

AnyValue subscript_table(const AnyArray& table, const Operand& index, SourcePosition position) {
  if (!is_tracing()) return load_at(table, {&index, 1}, position);
  return subscript({std::make_shared<const AnyArray>(table), table.dtype(), table.shape(), {}, position},
                   index);
}

AnyValue subscript_row(AnyValue row, const Operand& index, SourcePosition position) {
  const trace::Tracer::Row* found = ops::open_trace("[]").row_of(row);
  if (found == nullptr) throw ShapeError("[]: takes one index for each axis, but got more");
  return subscript({found->table, found->dtype, found->shape, found->indices, position}, index);
}

std::vector<AnyValue> load_row(AnyValue row, const Shape& shape) {
  const trace::Tracer::Row* found = ops::open_trace("[]").row_of(row);
  if (found == nullptr) return {};
  return load_row(*found->table, std::vector<Operand>(found->indices.begin(), found->indices.end()), shape,
                  found->position);
}

void refuse_position(std::int64_t position, std::int64_t extent) {
  throw IndexError(
      fmt::format("[]: index {} is out of bounds for a small array of extent {}", position, extent));
}

AnyValue checked_position(const Operand& index, std::int64_t count, const char* operation,
                          SourcePosition position) {
  const AnyValue given = ops::index_of(index, operation);
  // As unsigned numbers, negative ones are too large.
  const DType type = size_of(given.dtype) == 8 ? DType::uint64 : DType::uint32;
  const AnyValue chosen = new_variable(given, type);
  trace_when(ops::compute(Op::greater_equal, type, {chosen, scalar_of(count)}), [&] {
    ops::open_trace(operation).load(new_local(DType::uint8, count), given, trace::Bounds::checked,
                                    ops::site_at(position, operation));
  });
  return chosen;
}

}  // namespace offhand::detail
