// What the operations that combine elements share.
#pragma once

#include <cstdint>
#include <vector>

#include "offhand/detail/combining.hpp"
#include "ops/handles/arrays.hpp"

namespace offhand::ops {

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

/// What a reduction and a scan have in common.
struct Combination {
  const char* name;
  Shape domain;
  graph::Views inputs;
  graph::Combiner combiner;
};

/// There is one result for each input.
std::vector<AnyArray> record_reduction(ops::Combination combination, const ReducedAxes& axes);

/// As `detail::reduce_array`, under the name of the operation that it is part of.
AnyArray reduce(detail::Reduction reduction, const Operand& array, DType result, const ReduceOptions& options,
                const char* operation);

/// Combines the broadcast arrays, in order, with a traced operator.
Combination traced_combination(detail::Combine combine, std::span<const Scalar> identities, Operands arrays,
                               const char* operation);

/// Multiplies `count` floats at a time. The results are for `detail::join_scaled`.
Combination scaled_product(const AnyArray& array, std::int64_t count, const char* operation);

}  // namespace offhand::ops
