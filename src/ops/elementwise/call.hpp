#pragma once

#include <array>
#include <cstddef>

#include "offhand/detail/erased.hpp"
#include "support/types.hpp"

namespace offhand::ops {

/// An elementwise operation as the core wants it, whether on arrays or on traced values.
struct Call {
  static constexpr std::size_t most_inputs = 3;

  struct Input {
    const detail::Operand* operand = nullptr;
    DType dtype = DType::boolean;  ///< what it must be converted to
    Scalar number;                 ///< already converted, if the operand is a plain number
  };

  Op op;
  const char* name;
  DType result;
  std::size_t count = 0;
  std::array<Input, most_inputs> inputs;
};

/// Checks the types, and picks the special forms that a plain number allows. Without a `name`, errors use
/// the operation's own.
Call resolve_call(Op op, DType type, detail::Operands operands, const char* name = nullptr);

}  // namespace offhand::ops
