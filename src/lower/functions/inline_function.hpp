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

/// The indexed operands that are computed where they are loaded, as a `FusedValue` names them.
struct FusedTables {
  std::span<const Group> groups;
  std::span<const int> numbers;

  const Group* find(int table) const {
    return numbers.empty() || numbers[table] < 0 ? nullptr : &groups[numbers[table]];
  }
};

/// A reduction's or a scan's operator, of the left values and then the right ones.
std::vector<Number> apply_combiner(Writer& writer, int operation, std::span<const Argument> arguments);

/// Writes the traced function of `operation` into the kernel, with its checks, and yields its results.
/// `element` is the position that a fault reports. A failed element's results are its variables at that
/// moment.
std::vector<Number> inline_function(Writer& writer, int operation, std::span<const Argument> arguments,
                                    ir::Value element, FusedTables tables = {});

}  // namespace offhand::lower
