// Traces the operator of `reduce` or `scan`.
#include <fmt/format.h>

#include "ops/functions/tracing.hpp"
#include "ops/numbers.hpp"
#include "ops/reductions/reductions.hpp"

namespace offhand::ops {
namespace {

/// A GPU's block holds one tuple for each of its threads in shared memory.
constexpr int most_tuple_bytes = 128;

std::shared_ptr<const trace::Function> trace_operator(detail::Combine combine,
                                                      const std::vector<DType>& dtypes,
                                                      const char* operation) {
  std::vector<DType> parameters = dtypes;
  parameters.insert(parameters.end(), dtypes.begin(), dtypes.end());
  const auto body = [&](AnyValues variables) {
    std::vector<AnyValue> results = combine(variables);
    if (results.size() != dtypes.size()) {
      throw Error(fmt::format("{}: the operator must return one value for each of {} arrays, but returned {}",
                              operation, dtypes.size(), results.size()));
    }
    for (std::size_t at = 0; at < results.size(); ++at)
      results[at] = detail::new_variable(results[at], dtypes[at]);
    return results;
  };
  const trace::Trace trace = trace_function(parameters, body, operation);
  if (trace.function->has_effects() || trace.function->can_fault() || !trace.indexed.empty()) {
    throw Error(
        fmt::format("{}: the operator runs on partial results, any number of times, so it cannot use at, "
                    "dispatch, check or print; do that in a map before or after",
                    operation));
  }
  return trace.function;
}

}  // namespace

Combination traced_combination(detail::Combine combine, std::span<const Scalar> identities, Operands arrays,
                               const char* operation) {
  if (arrays.empty() || identities.size() != arrays.size()) {
    throw Error(fmt::format("{}: needs at least one array and an identity for each, but got {} and {}",
                            operation, arrays.size(), identities.size()));
  }
  Combination combination{.name = operation, .combiner = {.commutative = false}};
  std::vector<DType> dtypes;
  int bytes = 0;
  for (std::size_t at = 0; at < arrays.size(); ++at) {
    const graph::View& view = combination.inputs.emplace_back(view_of(arrays[at], operation));
    broadcast_together(combination.domain, view.layout.shape, operation);
    bytes += size_of(dtypes.emplace_back(view.node->dtype));
    combination.combiner.identities.push_back(adopt_number(identities[at], dtypes[at], operation));
  }
  if (bytes > most_tuple_bytes) {
    throw Error(fmt::format("{}: one element of each array may take {} bytes in all, but these {} take {}",
                            operation, most_tuple_bytes, arrays.size(), bytes));
  }
  for (graph::View& input : combination.inputs) {
    check_shape(combination.domain, input.node->dtype, operation);
    input.layout = graph::broadcast(input.layout, combination.domain);
  }
  combination.combiner.function = trace_operator(combine, dtypes, operation);
  return combination;
}

}  // namespace offhand::ops
