// Each function of `ir::Maths` under its own name, and the other instructions that are expanded.
//
// Series have Taylor's coefficients. Listed coefficients are weighted minimax fits, whose own error is under
// a third of an ULP.
#pragma once

#include <numbers>

#include "ir/passes/expand/floats.hpp"

namespace offhand::ir::expand {

inline constexpr long double ln2 = std::numbers::ln2_v<long double>;

#define OFFHAND_OPERANDS_1 Value x
#define OFFHAND_OPERANDS_2 Value a, Value b
#define OFFHAND_MATHS(name, arity) Value name(const Floats& floats, OFFHAND_OPERANDS_##arity);
OFFHAND_IR_MATHS(OFFHAND_MATHS)
#undef OFFHAND_MATHS

/// The logarithm of a finite, positive number, to about 12 more bits than a float has.
Pair long_log(const Floats& floats, Value x);

Value fused_multiply_add(const Floats& floats, Value a, Value b, Value c);
/// Of two 64-bit integers.
Value multiply_high(Value a, Value b);
Value half_to_float(Value bits);
Value float_to_half(Value x);

}  // namespace offhand::ir::expand
