// Types, literals and the instructions that yield a value.
#include <fmt/format.h>

#include <bit>
#include <limits>

#include "emit/printer.hpp"

namespace offhand::emit {

using ir::Code;

Printer::Text Printer::type(DType type) {
  switch (type) {
    case DType::boolean: return "bool";
    case DType::int8: return "signed char";
    case DType::int16: return "short";
    case DType::int32: return "int";
    case DType::int64: return "long long";
    case DType::uint8: return "unsigned char";
    case DType::uint16: return "unsigned short";
    case DType::uint32: return "unsigned";
    case DType::uint64: return "unsigned long long";
    case DType::float32: return "float";
    case DType::float64: return "double";
    default: internal_error(fmt::format("kernel {} holds a {}", kernel_.name, name_of(type)));
  }
}

Printer::Text Printer::cast(DType to, const Text& value) { return fmt::format("({})({})", type(to), value); }

Printer::Text Printer::literal(DType type, std::uint64_t bits) {
  if (type == DType::boolean) return bits ? "1" : "0";
  const bool wide = size_of(type) == 8;
  if (is_unsigned(type)) {
    return size_of(type) < 4 ? cast(type, std::to_string(bits))
                             : fmt::format("{}u{}", bits, wide ? "ll" : "");
  }
  const int width = 8 * size_of(type);
  const bool negative = bits >> (width - 1);
  if (is_signed(type)) {
    const std::int64_t value = static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width);
    if (width < 32) return cast(type, std::to_string(value));
    const char* suffix = wide ? "ll" : "";
    // The lowest value's magnitude is no literal of its type.
    if (bits == std::uint64_t{1} << (width - 1)) return fmt::format("({}{} - 1)", value + 1, suffix);
    return negative ? fmt::format("({}{})", value, suffix) : fmt::format("{}{}", value, suffix);
  }

  // A whole number times a power of two: exact, and with no decimal point for a locale to change.
  const int fraction_bits =
      (wide ? std::numeric_limits<double>::digits : std::numeric_limits<float>::digits) - 1;
  const int exponent_mask = (1 << (width - 1 - fraction_bits)) - 1;
  const int exponent = static_cast<int>(bits >> fraction_bits) & exponent_mask;
  const std::uint64_t unit = std::uint64_t{1} << fraction_bits;
  const std::uint64_t fraction = bits & (unit - 1);
  const bool is_zero = exponent == 0 && fraction == 0;
  if (exponent == exponent_mask || (exponent == 0 && !is_zero)) {
    return reinterpret(type, bits_type(type), literal(bits_type(type), bits));
  }
  const int zeros = std::countr_zero(unit | fraction);
  const Text magnitude = is_zero ? "0x0p0"
                                 : fmt::format("0x{:x}p{}", (unit | fraction) >> zeros,
                                               exponent - exponent_mask / 2 - fraction_bits + zeros);
  const char* suffix = wide ? "" : "f";
  return negative ? fmt::format("(-{}{})", magnitude, suffix) : magnitude + suffix;
}

Printer::Text Printer::function(std::string_view stem, DType type) {
  return fmt::format("{}{}", stem, type == DType::float32 ? "f" : "");
}

Printer::Text Printer::call(std::string_view callee, const ir::Instruction& it) {
  Text operands = name(it.a);
  for (const ir::Id operand : {it.b, it.c}) {
    if (operand != ir::none) operands += ", " + name(operand);
  }
  return fmt::format("{}({})", callee, operands);
}

Printer::Text Printer::bitcast(DType to, DType from, const Text& value) {
  if (to == from) return value;
  if (to == DType::boolean) return fmt::format("{} != {}", value, literal(from, 0));
  const DType bits = bits_type(to);
  if (is_float(to)) return reinterpret(to, bits, from == bits ? value : cast(bits, value));
  if (!is_float(from)) return cast(to, value);
  const Text raw = reinterpret(bits, from, value);
  return to == bits ? raw : cast(to, raw);
}

Printer::Text Printer::parameter(const ir::Instruction& it) {
  const DType bits = bits_type(it.type);
  const Text word = slot(it.immediate);
  return bitcast(it.type, bits, bits == DType::uint64 ? word : cast(bits, word));
}

/// Computes in an unsigned type that is not promoted to int, since overflow is undefined in any other.
Printer::Text Printer::wrapping(DType type, const Text& left, std::string_view operation, const Text& right) {
  const DType modular = size_of(type) == 8 ? DType::uint64 : DType::uint32;
  if (type == modular) return fmt::format("{} {} {}", left, operation, right);
  return cast(type, fmt::format("{} {} {}", cast(modular, left), operation, cast(modular, right)));
}

/// For operations that cannot overflow.
Printer::Text Printer::arithmetic(const ir::Instruction& it, std::string_view operation) {
  const Text plain = fmt::format("{} {} {}", name(it.a), operation, name(it.b));
  return is_integer(it.type) && size_of(it.type) < 4 ? cast(it.type, plain) : plain;
}

Printer::Text Printer::extreme(const ir::Instruction& it, std::string_view comparison) {
  const Text a = name(it.a);
  const Text b = name(it.b);
  if (!is_float(it.type)) return fmt::format("{0} {1} {2} ? {0} : {2}", a, comparison, b);
  return fmt::format("({0} {1} {2} || {0} != {0}) ? {0} : {2}", a, comparison, b);
}

Printer::Text Printer::multiply_high(const ir::Instruction& it) {
  if (size_of(it.type) == 8) {
    return cast(it.type, fmt::format("({}__int128){} * {} >> 64", is_signed(it.type) ? "" : "unsigned ",
                                     name(it.a), name(it.b)));
  }
  const DType wide = is_signed(it.type) ? DType::int64 : DType::uint64;
  return cast(it.type, fmt::format("{} * {} >> 32", cast(wide, name(it.a)), cast(wide, name(it.b))));
}

Printer::Text Printer::float_to_bfloat(const Text& value) {
  return cast(DType::uint16,
              fmt::format("{0} != {0} ? {1} >> 16 | 0x40u : ({1} + 0x7fffu + ({1} >> 16 & 1u)) >> 16", value,
                          reinterpret(DType::uint32, DType::float32, value)));
}

Printer::Text Printer::expression(const ir::Instruction& it) {
  const auto may_wrap = [&](std::string_view operation) {
    return is_float(it.type) ? arithmetic(it, operation)
                             : wrapping(it.type, name(it.a), operation, name(it.b));
  };
  const auto library = [&](std::string_view stem) { return call(function(stem, it.type), it); };

  switch (it.code) {
    case Code::parameter: return parameter(it);
    case Code::add: return may_wrap("+");
    case Code::subtract: return may_wrap("-");
    case Code::multiply: return may_wrap("*");
    case Code::shift_left: return may_wrap("<<");
    case Code::divide: return arithmetic(it, "/");
    case Code::remainder: return arithmetic(it, "%");
    case Code::multiply_high: return multiply_high(it);
    case Code::negate:
      return is_float(it.type) ? "-" + name(it.a) : wrapping(it.type, literal(it.type, 0), "-", name(it.a));
    case Code::minimum: return extreme(it, "<");
    case Code::maximum: return extreme(it, ">");
    case Code::bit_and: return arithmetic(it, "&");
    case Code::bit_or: return arithmetic(it, "|");
    case Code::bit_xor: return arithmetic(it, "^");
    case Code::bit_not: return it.type == DType::boolean ? "!" + name(it.a) : cast(it.type, "~" + name(it.a));
    case Code::shift_right: return arithmetic(it, ">>");
    case Code::count_bits: return cast(it.type, call("__builtin_popcount", it));
    case Code::equal: return arithmetic(it, "==");
    case Code::not_equal: return arithmetic(it, "!=");
    case Code::less: return arithmetic(it, "<");
    case Code::less_equal: return arithmetic(it, "<=");
    case Code::select: return fmt::format("{} ? {} : {}", name(it.a), name(it.b), name(it.c));
    case Code::convert:
      if (it.type != DType::boolean) return cast(it.type, name(it.a));
      return fmt::format("{} != {}", name(it.a), literal(kernel_[it.a].type, 0));
    case Code::bitcast: return bitcast(it.type, kernel_[it.a].type, name(it.a));
    case Code::float_to_bfloat: return float_to_bfloat(name(it.a));
    case Code::absolute: return library("fabs");
    case Code::copysign: return library("copysign");
    case Code::floor: return library("floor");
    case Code::ceil: return library("ceil");
    case Code::trunc: return library("trunc");
    case Code::round_even: return library("rint");
    case Code::sqrt: return library("sqrt");
    case Code::rsqrt: return fmt::format("{} / {}", cast(it.type, "1"), library("sqrt"));
    case Code::fma: return library("fma");
    case Code::maths: return library(ir::name_of(static_cast<ir::Maths>(it.immediate)));
    case Code::variable:
    case Code::get: return name(it.a);
    case Code::load: return bitcast(it.type, stored_type(it.type), read(it.a, name(it.b)));
    default:
      internal_error(fmt::format("kernel {} has instruction code {}, which this dialect cannot print",
                                 kernel_.name, static_cast<int>(it.code)));
  }
}

}  // namespace offhand::emit
