#pragma once

#include <initializer_list>
#include <limits>
#include <span>

#include "ir/builder.hpp"
#include "ir/passes/expand/expand.hpp"

namespace offhand::ir::expand {

using ir::Operand;
using ir::Value;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// A number with twice the digits: `head + tail`, where the tail is much the smaller.
struct Pair {
  Value head;
  Value tail;
};

/// `fraction * 2^exponent`. The exponent is an int32.
struct Scaled {
  Value fraction;
  Value exponent;
};

/// A constant as the sum of two floats.
struct Split {
  double head;
  double tail;
};

/// The building blocks of maths functions, for one float type on one device.
class Floats {
 public:
  Floats(DType type, const FloatUnit& unit);

  template <class T>
  T pick(T for_float32, T for_float64) const {
    return type == DType::float32 ? for_float32 : for_float64;
  }
  /// The head leaves its last `spare_bits` zero, so that its product with a small integer is exact.
  Split split(long double constant, int spare_bits = 0) const;

  /// `a * b + c` in the fastest way, so rounded once or twice.
  Value multiply_add(Value a, Operand b, Operand c) const;
  /// The coefficients start with the constant one.
  Value polynomial(Value x, std::span<const double> coefficients) const;
  Value polynomial(Value x, std::initializer_list<double> for_float32,
                   std::initializer_list<double> for_float64) const;
  /// Short of overflow and underflow.
  Pair exact_product(Value a, Value b) const;
  /// Exact wherever the result is a float, and otherwise nearly always the nearest one.
  Value quotient(Operand dividend, Value divisor) const;
  Value root(Value x) const;

  /// For the exponent of a normal number.
  Value power_of_two(Value exponent) const;
  /// For any exponent, and an `x` near 1. Rounds once.
  Value scale(Value x, Value exponent) const;
  /// Of a finite, positive `x`, with a fraction from `least` to twice that.
  Scaled decompose(Value x, double least = 1) const;

  const DType type;
  const FloatUnit unit;
  const DType bits_type;
  const int digits;
  const int max_exponent;
  const double least_normal;
};

Pair exact_sum(Value a, Value b);
/// Cheaper, for an `a` that is zero or at least as large as `b`.
Pair ordered_sum(Value a, Value b);

Value bits_of(Value x);
Value with_sign(Value size, Value sign);
Value sign_bit(Value x);
/// These keep a NaN.
inline Value at_most(Value x, double limit) { return select(x > limit, limit, x); }
inline Value at_least(Value x, double limit) { return select(x < limit, limit, x); }
inline Value absolute(Value x) { return ir::unary(ir::Code::absolute, x); }
inline Value nearest_whole(Value x) { return ir::unary(ir::Code::round_even, x); }
inline Value is_finite(Value x) { return absolute(x) < infinity; }
inline Value is_nan(Value x) { return x != x; }  // NOLINT(misc-redundant-expression)

}  // namespace offhand::ir::expand
