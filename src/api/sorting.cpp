#include "api/sorting.hpp"

#include <fmt/format.h>

#include <numeric>

#include "api/elementwise.hpp"
#include "exec/exec.hpp"
#include "graph/sort_options.hpp"
#include "offhand/sorting.hpp"

namespace offhand::api {

Sorted sort_rows(const Operand& array, SortGives gives, bool descending, const char* operation) {
  const graph::View& view = view_of(array, operation);
  const DType dtype = view.node->dtype;
  const Shape shape = view.layout.shape;
  if (is_complex(dtype)) {
    throw Error(fmt::format("{}: is not defined for {}, which has no order", operation, name_of(dtype)));
  }
  std::vector<DType> dtypes;
  if (gives != SortGives::positions) dtypes.push_back(dtype);
  if (gives != SortGives::elements) dtypes.push_back(DType::int64);
  check_shape(shape, dtypes.back(), operation);

  const AnyArray rows = is_row_major(view.layout) ? *array.array : converted(array, dtype, operation);
  std::vector<graph::Handle> results =
      exec::record({.kind = graph::Kind::sort,
                    .name = operation,
                    .domain = shape,
                    .tables = {view_of(rows, operation)},
                    .axes = std::uint64_t{1} << (shape.size() - 1),
                    .option = (descending ? graph::sorts_descending : 0) |
                              (gives == SortGives::positions ? graph::gives_only_positions : 0)},
                   dtypes);
  release({&array, 1});

  Sorted sorted;
  if (gives != SortGives::positions) sorted.elements = wrap(std::move(results.front()));
  if (gives != SortGives::elements) sorted.positions = wrap(std::move(results.back()));
  return sorted;
}

}  // namespace offhand::api

namespace offhand::detail {
namespace {

/// Another axis than the last changes places with it, and the two copies that this takes are tiled.
AnyArray sort_along(const Operand& array, api::SortGives gives, const SortOptions& options,
                    const char* name) {
  const std::size_t rank = api::view_of(array, name).layout.shape.size();
  std::vector<std::int64_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  const std::size_t axis = api::normalize_axis(options.axis, rank, name);
  std::swap(order[axis], order.back());

  api::Sorted sorted = api::sort_rows(view_permuted(array, order), gives, options.descending, name);
  AnyArray result =
      view_permuted(std::move(gives == api::SortGives::elements ? sorted.elements : sorted.positions), order);
  if (is_row_major(api::view_of(result, name).layout)) return result;
  const DType dtype = result.dtype();
  return api::converted(std::move(result), dtype, name);
}

}  // namespace

AnyArray sort_array(const Operand& array, const SortOptions& options) {
  return sort_along(array, api::SortGives::elements, options, "sort");
}

AnyArray argsort_array(const Operand& array, const SortOptions& options) {
  return sort_along(array, api::SortGives::positions, options, "argsort");
}

}  // namespace offhand::detail
