#pragma once

#include <cstddef>
#include <cstdint>

namespace offhand {

/// An element type, as a run-time value.
enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
};

namespace detail {

inline constexpr int dtype_count = static_cast<int>(DType::complex128) + 1;

constexpr bool is_signed(DType type) { return type >= DType::int8 && type <= DType::int64; }
constexpr bool is_unsigned(DType type) { return type >= DType::uint8 && type <= DType::uint64; }
constexpr bool is_integer(DType type) { return is_signed(type) || is_unsigned(type); }
constexpr bool is_half(DType type) { return type == DType::float16 || type == DType::bfloat16; }
constexpr bool is_float(DType type) { return type >= DType::float16 && type <= DType::float64; }
constexpr bool is_complex(DType type) { return type >= DType::complex64; }

constexpr int size_of(DType type) {
  constexpr int sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
  return sizes[static_cast<std::size_t>(type)];
}

constexpr const char* name_of(DType type) {
  constexpr const char* names[] = {"bool",     "int8",    "int16",   "int32",     "int64",
                                   "uint8",    "uint16",  "uint32",  "uint64",    "float16",
                                   "bfloat16", "float32", "float64", "complex64", "complex128"};
  return names[static_cast<std::size_t>(type)];
}

/// The type of a complex number's parts; any other type is its own.
constexpr DType real_type(DType type) {
  if (type == DType::complex64) return DType::float32;
  return type == DType::complex128 ? DType::float64 : type;
}

/// One element of any type. Each part holds the element's own bits, zero-extended.
struct Scalar {
  DType dtype = DType::boolean;
  std::uint64_t real = 0;
  std::uint64_t imag = 0;
};

}  // namespace detail
}  // namespace offhand
