// Scans, statistics, and reductions by a user's operator, with run-time types.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "offhand/detail/tracing.hpp"

namespace offhand {

struct ScanOptions {
  /// Needed if the array has more than one.
  std::optional<std::int64_t> axis = {};
  /// Whether the result starts with the identity, and so is one longer.
  detail::Flag include_initial = false;
};

struct VarianceOptions {
  Axes axes = Axes::all();
  /// The divisor is the count less this: 1 gives the sample variance.
  double correction = 0;
  detail::Flag keepdims = false;
};

namespace detail {

/// An associative operator on k values. It gets the k left ones and then the k right ones, and returns k,
/// which are converted to the arrays' types.
using Combine = Callback<std::vector<AnyValue>(AnyValues)>;

/// The arrays broadcast together, and each has one identity and one result.
OFFHAND_API std::vector<AnyArray> reduce_with(Combine combine, std::span<const Scalar> identities,
                                              Operands arrays, const ReduceOptions& options);
OFFHAND_API std::vector<AnyArray> scan_with(Combine combine, std::span<const Scalar> identities,
                                            Operands arrays, const ScanOptions& options);

/// `reduction` is `sum` or `prod`. Works in the type of the `result`, or in float32 for a 16-bit float.
OFFHAND_API AnyArray accumulate_array(Reduction reduction, const Operand& array, DType result,
                                      const ScanOptions& options);

// Floats as a significand and an exponent of their own. Multiplied so, in any order, no partial product
// overflows or underflows.

/// `count` is the most elements that will be multiplied together.
OFFHAND_API std::vector<AnyArray> split_scaled(const Operand& array, std::int64_t count,
                                               const char* operation);
OFFHAND_API std::vector<AnyValue> multiply_scaled(AnyValues operands);
inline constexpr Scalar scaled_identities[] = {{DType::int32, 1}, {DType::int32, 0}};
OFFHAND_API AnyArray join_scaled(std::vector<AnyArray> parts, const char* operation);

/// `argmin` or `argmax`, as `reduction` is `min` or `max`. The result is int64.
OFFHAND_API AnyArray locate_extreme(Reduction reduction, const Operand& array, const ReduceOptions& options);

enum class Dispersion : std::uint8_t { var, stddev };
/// `result` is a float type, for complex numbers too.
OFFHAND_API AnyArray variance_of(Dispersion dispersion, const Operand& array, DType result,
                                 const VarianceOptions& options);

OFFHAND_API AnyArray count_nonzero_elements(const Operand& array, const ReduceOptions& options);

}  // namespace detail
}  // namespace offhand
