// What the operations that combine elements share.
#pragma once

#include <cstdint>
#include <vector>

#include "api/arrays.hpp"
#include "offhand/detail/combining.hpp"

namespace offhand::api {

/// A reduction's options, checked against the shape that it reduces.
struct ReducedAxes {
  ReducedAxes(const Shape& domain, const ReduceOptions& options, const char* operation);

  /// For a reduction that has no identity to give.
  void expect_elements() const;

  const char* operation;
  Shape domain;
  std::uint64_t mask;
  Shape result;
  std::int64_t count = 1;  ///< of the elements behind each result
};

/// Records a recipe that lacks only its kind and its axes. There is one result for each input.
std::vector<AnyArray> record_reduction(graph::Recipe recipe, const ReducedAxes& axes);

/// As `detail::reduce_array`, under the name of the operation that it is part of.
AnyArray reduce(detail::Reduction reduction, const Operand& array, DType result, const ReduceOptions& options,
                const char* operation);

/// A recipe that combines the broadcast arrays, in order, with a traced operator.
graph::Recipe combining_recipe(detail::Combine combine, std::span<const Scalar> identities, Operands arrays,
                               const char* operation);

/// One that multiplies `count` floats at a time, and whose results are for `detail::join_scaled`.
graph::Recipe scaled_product_recipe(const AnyArray& array, std::int64_t count, const char* operation);

}  // namespace offhand::api
