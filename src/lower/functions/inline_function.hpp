#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lower/writer.hpp"

namespace offhand::lower {

struct Argument {
  Number number;
  std::optional<ConstantId> constant;  ///< if it is one of the launch's numbers
};

/// `op` of the arguments, in the faster form where the divisor is a constant.
Number apply_to(Writer& writer, Op op, DType result, std::span<const Argument> arguments);

/// Writes the traced function of `operation` into the kernel, with its checks, and yields its results.
/// `element` is the position that a fault reports. A failed element's results are its variables at that
/// moment.
std::vector<Number> inline_function(Writer& writer, int operation, std::span<const Argument> arguments,
                                    ir::Value element);

}  // namespace offhand::lower
