// Elementwise operations on arrays, for the operations that are composed from them.
#pragma once

#include <initializer_list>

#include "ops/handles/arrays.hpp"

namespace offhand::ops {

/// As `detail::apply_to_arrays`, under the name of the operation that it is part of.
AnyArray apply(Op op, DType type, Operands operands, const char* operation);
inline AnyArray apply(Op op, DType type, std::initializer_list<Operand> operands, const char* operation) {
  return apply(op, type, Operands(operands.begin(), operands.size()), operation);
}

/// A distinct array of this type, even if the type is already that.
AnyArray converted(const Operand& array, DType dtype, const char* operation);
/// The array itself if the type is already that.
AnyArray in_type(const Operand& array, DType dtype, const char* operation);

}  // namespace offhand::ops
