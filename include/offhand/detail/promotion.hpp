// The type rules of the C++ front end.
#pragma once

#include <initializer_list>

#include "offhand/detail/ops.hpp"
#include "offhand/dtype.hpp"

namespace offhand::detail {

/// Bool, integer, float and complex, in rising order.
constexpr int kind_of(DType type) {
  if (is_complex(type)) return 3;
  if (is_float(type)) return 2;
  return is_integer(type) ? 1 : 0;
}

constexpr DType integer_type(bool with_sign, int bytes) {
  const int step = bytes >= 8 ? 3 : bytes / 2;
  return static_cast<DType>(static_cast<int>(with_sign ? DType::int8 : DType::uint8) + step);
}

constexpr DType complex_type(DType part) {
  return part == DType::float64 ? DType::complex128 : DType::complex64;
}

constexpr DType promote(DType left, DType right) {
  if (left == right) return left;
  if (kind_of(left) < kind_of(right)) return promote(right, left);
  if (is_complex(left)) return complex_type(promote(real_type(left), real_type(right)));
  if (kind_of(left) > kind_of(right)) return left;
  if (is_half(left) && is_half(right)) return DType::float32;
  if (is_unsigned(left) && is_signed(right)) return promote(right, left);
  if (is_signed(left) && is_unsigned(right) && size_of(left) <= size_of(right)) {
    return integer_type(true, 2 * size_of(right));
  }
  return size_of(left) > size_of(right) ? left : right;
}

struct Typed {
  DType dtype;
  bool plain;
};

struct Common {
  DType dtype = DType::boolean;
  bool present = false;
  bool has_signed = false;
  bool has_uint64 = false;

  constexpr void include(DType type) {
    dtype = promote(dtype, type);
    present = true;
    has_signed = has_signed || is_signed(type);
    has_uint64 = has_uint64 || type == DType::uint64;
  }
  /// False where no integer holds them all.
  constexpr bool exists() const { return !(has_signed && has_uint64 && is_integer(dtype)); }
};

/// Plain numbers adopt the type of the rest, unless their kind is higher.
template <class Range = std::initializer_list<Typed>>
constexpr Common common_of(const Range& operands) {
  Common typed;
  Common plain;
  for (const Typed& operand : operands) (operand.plain ? plain : typed).include(operand.dtype);
  if (typed.present && kind_of(plain.dtype) <= kind_of(typed.dtype)) return typed;
  if (is_float(typed.dtype)) plain.dtype = complex_type(typed.dtype);
  return plain;
}

constexpr bool accepts(Op op, DType type) {
  switch (info(op).accepts) {
    case Accepts::any: return true;
    case Accepts::number: return type != DType::boolean;
    case Accepts::ordered: return !is_complex(type);
    case Accepts::real_number: return is_integer(type) || is_float(type);
    case Accepts::inexact: return is_float(type) || is_complex(type);
    case Accepts::floating: return is_float(type);
    case Accepts::integer: return is_integer(type);
    case Accepts::bits: return kind_of(type) <= 1;
    case Accepts::boolean: return type == DType::boolean;
  }
  return false;
}

/// The type that `op` works in, given its operands' common one. `op` may still not accept it.
constexpr DType working_type(Op op, DType common) {
  const Accepts wanted = info(op).accepts;
  if (wanted == Accepts::boolean) return DType::boolean;
  if (accepts(op, common) || kind_of(common) > 1) return common;
  if (wanted == Accepts::inexact || wanted == Accepts::floating) {
    if (op == Op::divide || size_of(common) > 2) return DType::float64;
    return size_of(common) == 2 ? DType::float32 : DType::float16;
  }
  return op == Op::subtract || op == Op::negative ? common : DType::int8;
}

/// For the operations whose result is not chosen by the caller.
constexpr DType result_type(Op op, DType working) {
  if (op == Op::make_complex) return complex_type(working);
  if (info(op).yields == Yields::boolean) return DType::boolean;
  return info(op).yields == Yields::real ? real_type(working) : working;
}

}  // namespace offhand::detail
