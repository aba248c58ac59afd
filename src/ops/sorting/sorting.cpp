#include "ops/sorting/sorting.hpp"

#include <numeric>

#include "exec/exec.hpp"
#include "offhand/sorting.hpp"
#include "ops/elementwise/elementwise.hpp"

namespace offhand::ops {

Sorted sort_rows(const Operand& array, SortGives gives, bool descending, const char* operation) {
  const graph::View& view = view_of(array, operation);
  const DType dtype = view.node->dtype;
  const Shape shape = view.layout.shape;
  expect_ordered(dtype, operation);
  std::vector<DType> dtypes;
  if (gives != SortGives::positions) dtypes.push_back(dtype);
  if (gives != SortGives::elements) dtypes.push_back(DType::int64);
  check_shape(shape, dtypes.back(), operation);

  const AnyArray rows = is_row_major(view.layout) ? *array.array : converted(array, dtype, operation);
  std::vector<graph::Handle> results =
      exec::record({.name = operation,
                    .domain = shape,
                    .indexed = {view_of(rows, operation)},
                    .attributes = graph::Sort{descending, gives == SortGives::positions}},
                   dtypes);
  release({&array, 1});

  Sorted sorted;
  if (gives != SortGives::positions) sorted.elements = wrap(std::move(results.front()));
  if (gives != SortGives::elements) sorted.positions = wrap(std::move(results.back()));
  return sorted;
}

}  // namespace offhand::ops

namespace offhand::detail {
namespace {

/// Another axis than the last changes places with it, and the two copies that this takes are tiled.
AnyArray sort_along(const Operand& array, ops::SortGives gives, const SortOptions& options,
                    const char* name) {
  const std::size_t rank = ops::view_of(array, name).layout.shape.size();
  std::vector<std::int64_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  const std::size_t axis = ops::normalize_axis(options.axis, rank, name);
  std::swap(order[axis], order.back());

  ops::Sorted sorted = ops::sort_rows(view_permuted(array, order), gives, options.descending, name);
  AnyArray result =
      view_permuted(std::move(gives == ops::SortGives::elements ? sorted.elements : sorted.positions), order);
  if (is_row_major(ops::view_of(result, name).layout)) return result;
  const DType dtype = result.dtype();
  return ops::converted(std::move(result), dtype, name);
}

}  // namespace

AnyArray sort_array(const Operand& array, const SortOptions& options) {
  return sort_along(array, ops::SortGives::elements, options, "sort");
}

AnyArray argsort_array(const Operand& array, const SortOptions& options) {
  return sort_along(array, ops::SortGives::positions, options, "argsort");
}

}  // namespace offhand::detail
