// Products that only the registry publishes. Each converts both arrays to `type`, which is the result's.
#pragma once

#include <cstdint>

#include "ops/handles/arrays.hpp"

namespace offhand::ops {

/// One operand's part in a contraction.
struct Factor {
  const Operand& array;
  Axes summed;
  Axes batch = {};  ///< paired with those of the other operand, and kept
};

/// The result has the batch axes, then the other axes of `left`, then those of `right`.
AnyArray contract(const Factor& left, const Factor& right, DType type);

AnyArray vecdot(const Operand& left, const Operand& right, DType type, std::int64_t axis);

/// Each list has one number for all the spatial axes, or one for each.
struct Convolution {
  Shape strides;
  Shape before;  ///< zeros, or if negative the elements that are cut off
  Shape after;
  Shape dilations;
  Shape input_dilations;
  std::int64_t groups;        ///< of channels, each with its own filters
  std::int64_t batch_groups;  ///< the same, of the batch
};

/// `input` is (batch, channels, spatial...), and `filters` (results, channels of a group, spatial...).
AnyArray convolve(const AnyArray& input, const AnyArray& filters, DType type, const Convolution& options);

}  // namespace offhand::ops
