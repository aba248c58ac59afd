#include <fmt/format.h>

#include "api/elementwise.hpp"
#include "api/numbers.hpp"
#include "api/reductions.hpp"
#include "exec/exec.hpp"

namespace offhand::detail {
namespace {

/// Records a recipe that lacks only its kind and its axis.
std::vector<AnyArray> record_scan(graph::Recipe recipe, std::span<const DType> dtypes,
                                  const ScanOptions& options) {
  if (recipe.domain.empty()) {
    recipe.domain = {1};
    for (graph::View& input : recipe.inputs) input.layout = graph::broadcast(input.layout, recipe.domain);
  }
  if (!options.axis && recipe.domain.size() > 1) {
    throw ShapeError(fmt::format("{}: needs an axis for an array that has several, but got none for shape {}",
                                 recipe.name, to_string(recipe.domain)));
  }
  const std::size_t axis = api::normalize_axis(options.axis.value_or(0), recipe.domain.size(), recipe.name);
  recipe.kind = graph::Kind::scan;
  recipe.axes = std::uint64_t{1} << axis;
  recipe.option = options.include_initial ? 1 : 0;
  for (const DType dtype : dtypes) api::check_shape(graph::scanned_shape(recipe), dtype, recipe.name);

  std::vector<AnyArray> results;
  for (graph::Handle& result : exec::record(std::move(recipe), dtypes))
    results.push_back(api::wrap(std::move(result)));
  return results;
}

}  // namespace

AnyArray accumulate_array(Reduction reduction, const Operand& array, DType result,
                          const ScanOptions& options) {
  if (reduction != Reduction::sum && reduction != Reduction::prod)
    throw Error("accumulate: only sum and prod have a cumulative form; use scan for another operator");
  const bool multiplies = reduction == Reduction::prod;
  const char* name = multiplies ? "cumulative_prod" : "cumulative_sum";
  const DType working = is_half(result) ? DType::float32 : result;
  // The caller's temporary is given up only once nothing can be refused.
  api::view_of(array, name);
  const AnyArray input = api::in_type(api::in_type(*array.array, result, name), working, name);
  const graph::View& view = api::view_of(input, name);
  if (multiplies && kind_of(working) > 1) {
    graph::Recipe recipe = api::scaled_product_recipe(input, view.layout.size(), name);
    const DType dtypes[] = {working, recipe.inputs[1].node->dtype};
    std::vector<AnyArray> parts = record_scan(std::move(recipe), dtypes, options);
    api::release({&array, 1});
    return api::in_type(join_scaled(std::move(parts), name), result, name);
  }
  // The kernel rounds as it stores. With no elements there is no kernel, only the identity.
  const DType stored = view.layout.size() > 0 ? result : working;
  std::vector<AnyArray> results =
      record_scan({.name = name,
                   .domain = view.layout.shape,
                   .inputs = {view},
                   .op = multiplies ? Op::multiply : Op::add,
                   .combiner = {.identities = {api::cast_number(scalar_of(multiplies), working)}}},
                  {&stored, 1}, options);
  api::release({&array, 1});
  return api::in_type(std::move(results[0]), result, name);
}

std::vector<AnyArray> scan_with(Combine combine, std::span<const Scalar> identities, Operands arrays,
                                const ScanOptions& options) {
  graph::Recipe recipe = api::combining_recipe(combine, identities, arrays, "scan");
  std::vector<DType> dtypes;
  for (const graph::View& input : recipe.inputs) dtypes.push_back(input.node->dtype);
  std::vector<AnyArray> results = record_scan(std::move(recipe), dtypes, options);
  api::release(arrays);
  return results;
}

}  // namespace offhand::detail
