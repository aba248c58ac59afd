#include "ops/reductions/reductions.hpp"

#include <fmt/format.h>

#include "exec/exec.hpp"
#include "graph/regions.hpp"
#include "offhand/detail/rearranging.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/gradients/combining.hpp"
#include "ops/numbers.hpp"

namespace offhand::ops {
namespace {

using detail::Reduction;

struct BuiltIn {
  const char* name;
  Op op;
};

/// In the order of `Reduction`.
constexpr BuiltIn built_ins[] = {{"sum", Op::add},        {"prod", Op::multiply}, {"min", Op::minimum},
                                 {"max", Op::maximum},    {"mean", Op::add},      {"any", Op::logical_or},
                                 {"all", Op::logical_and}};

Scalar identity_of(Op op, DType dtype) {
  if (op == Op::minimum) return highest_of(dtype);
  if (op == Op::maximum) return lowest_of(dtype);
  return cast_number(scalar_of(op == Op::multiply || op == Op::logical_and), dtype);
}

/// Whether the last axis is a few components, such as x, y and z, of many long rows.
bool has_components(const graph::View& input, const ReducedAxes& axes) {
  constexpr std::int64_t most_components = 4, fewest_rows = 256, shortest_row = 32;
  const std::int64_t components = axes.domain.back();
  return (axes.mask >> (axes.domain.size() - 1)) == 0 && components > 1 && components <= most_components &&
         axes.count >= shortest_row && element_count(axes.result) >= fewest_rows * components &&
         axes.domain.size() > 2 && (axes.mask >> (axes.domain.size() - 2) & 1) != 0 &&
         input.node->memory != Memory::paged;
}

/// Each component is reduced as a row of its own. They run in one kernel, which does once what they have in
/// common.
AnyArray reduce_components(const Combination& whole, const ReducedAxes& axes) {
  const graph::View& input = whole.inputs[0];
  const std::size_t last = axes.domain.size() - 1;
  std::vector<AnyArray> parts;
  for (std::int64_t component = 0; component < axes.domain[last]; ++component) {
    const graph::Layout layout = graph::slice(input.layout, last, component);
    graph::Operation reduction{
        whole.name, layout.shape, {{input.node, layout}}, {}, graph::Reduce{axes.mask, whole.combiner}};
    parts.push_back(wrap(exec::record(std::move(reduction), input.node->dtype)));
  }
  return detail::view_reshaped(detail::stack_arrays(parts, -1, input.node->dtype), axes.result);
}

}  // namespace

ReducedAxes::ReducedAxes(const Shape& domain, const ReduceOptions& options, const char* operation)
    : operation(operation), domain(domain), mask(axis_mask(options.axes, domain.size(), operation)) {
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    const bool reduced = (mask >> axis & 1U) != 0;
    if (!reduced || options.keepdims) result.push_back(reduced ? 1 : domain[axis]);
    if (reduced) count *= domain[axis];
  }
}

void ReducedAxes::expect_elements() const {
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    if ((mask >> axis & 1U) == 0 || domain[axis] > 0) continue;
    throw ShapeError(fmt::format("{}: needs at least one element, but axis {} of shape {} is empty",
                                 operation, axis, to_string(domain)));
  }
}

std::vector<AnyArray> record_reduction(Combination combination, const ReducedAxes& axes) {
  auto& [name, domain, inputs, combiner] = combination;
  std::vector<AnyArray> results;
  if (axes.mask == 0) {
    for (const graph::View& input : inputs)
      results.push_back(converted(wrap(graph::Handle(input)), input.node->dtype, name));
    return results;
  }
  std::vector<DType> dtypes;
  for (const graph::View& input : inputs) dtypes.push_back(input.node->dtype);
  graph::Operation reduction{
      name, domain, std::move(inputs), {}, graph::Reduce{axes.mask, std::move(combiner)}};
  for (const graph::Handle& result : exec::record(std::move(reduction), dtypes))
    results.push_back(wrap(graph::Handle(result.view().node, graph::row_major(axes.result))));
  return results;
}

AnyArray reduce(Reduction reduction, const Operand& array, DType result, const ReduceOptions& options,
                const char* operation) {
  const Op op = built_ins[static_cast<int>(reduction)].op;
  const ReducedAxes axes(view_of(array, operation).layout.shape, options, operation);
  if (op == Op::minimum || op == Op::maximum) expect_ordered(result, operation);
  if (!accepts(op, result) || (reduction == Reduction::mean && !accepts(Op::divide, result))) {
    throw Error(fmt::format("{}: is not defined for {}", operation, name_of(result)));
  }
  if (axes.mask == 0) return converted(array, result, operation);
  if (op == Op::minimum || op == Op::maximum) axes.expect_elements();

  const DType working = is_half(result) ? DType::float32 : result;
  const AnyArray input = in_type(array, working, operation);
  if (op == Op::multiply && detail::kind_of(working) > 1) {
    const auto product = [&](ArraySpan factors) {
      return Arrays{detail::join_scaled(
          record_reduction(scaled_product(factors[0], axes.count, operation), axes), operation)};
    };
    Arrays total = with_derivative({&input, 1}, product, derivative_of_product(axes.mask), operation);
    return in_type(std::move(total[0]), result, operation);
  }
  Combination combination{.name = operation,
                          .domain = axes.domain,
                          .inputs = {view_of(input, operation)},
                          .combiner = {.op = op, .identities = {identity_of(op, working)}}};
  AnyArray total = has_components(combination.inputs[0], axes)
                       ? reduce_components(combination, axes)
                       : std::move(record_reduction(std::move(combination), axes)[0]);
  if (reduction == Reduction::mean)
    total = apply(Op::divide, working, {total, scalar_of(axes.count)}, operation);
  return in_type(std::move(total), result, operation);
}

}  // namespace offhand::ops

namespace offhand::detail {

AnyArray reduce_array(Reduction reduction, const Operand& array, DType result, const ReduceOptions& options) {
  return ops::reduce(reduction, array, result, options, ops::built_ins[static_cast<int>(reduction)].name);
}

std::vector<AnyArray> reduce_with(Combine combine, std::span<const Scalar> identities, Operands arrays,
                                  const ReduceOptions& options) {
  ops::Combination combination = ops::traced_combination(combine, identities, arrays, "reduce");
  const ops::ReducedAxes axes(combination.domain, options, combination.name);
  std::vector<AnyArray> results = ops::record_reduction(std::move(combination), axes);
  ops::release(arrays);
  return results;
}

}  // namespace offhand::detail
