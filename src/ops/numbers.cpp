#include "ops/numbers.hpp"

#include <fmt/format.h>

#include <bit>
#include <limits>

#include "offhand/detail/host_maths.hpp"

namespace offhand::ops {
namespace {

using detail::kind_of;

template <class From>
Scalar from_real(From number, DType dtype) {
  using detail::host::convert;
  switch (dtype) {
    case DType::boolean: return scalar_of(convert<bool>(number));
    case DType::int8: return scalar_of(convert<std::int8_t>(number));
    case DType::int16: return scalar_of(convert<std::int16_t>(number));
    case DType::int32: return scalar_of(convert<std::int32_t>(number));
    case DType::int64: return scalar_of(convert<std::int64_t>(number));
    case DType::uint8: return scalar_of(convert<std::uint8_t>(number));
    case DType::uint16: return scalar_of(convert<std::uint16_t>(number));
    case DType::uint32: return scalar_of(convert<std::uint32_t>(number));
    case DType::uint64: return scalar_of(convert<std::uint64_t>(number));
    case DType::float16: return scalar_of(convert<float16>(number));
    case DType::bfloat16: return scalar_of(convert<bfloat16>(number));
    case DType::float32: return scalar_of(convert<float>(number));
    case DType::float64: return scalar_of(convert<double>(number));
    case DType::complex64:
    case DType::complex128: break;
  }
  return {dtype, from_real(number, real_type(dtype)).real};
}

}  // namespace

WideInteger integer_of(Scalar number) {
  if (!is_signed(number.dtype)) return number.real;
  const int spare = 64 - 8 * size_of(number.dtype);
  return static_cast<std::int64_t>(number.real << spare) >> spare;
}

double real_of(Scalar number) {
  switch (real_type(number.dtype)) {
    case DType::float16: return std::bit_cast<float16>(static_cast<std::uint16_t>(number.real));
    case DType::bfloat16: return std::bit_cast<bfloat16>(static_cast<std::uint16_t>(number.real));
    case DType::float32: return std::bit_cast<float>(static_cast<std::uint32_t>(number.real));
    case DType::float64: return std::bit_cast<double>(number.real);
    default: return static_cast<double>(integer_of(number));
  }
}

Scalar cast_number(Scalar number, DType dtype) {
  if (number.dtype == dtype) return number;
  if (is_signed(number.dtype)) return from_real(static_cast<std::int64_t>(integer_of(number)), dtype);
  if (kind_of(number.dtype) <= 1) return from_real(number.real, dtype);

  Scalar result = from_real(real_of(number), dtype);
  if (is_complex(number.dtype)) {
    const std::uint64_t imag = from_real(real_of({number.dtype, number.imag}), dtype).real;
    if (is_complex(dtype)) result.imag = imag;
    if (dtype == DType::boolean) result.real |= imag;
  }
  return result;
}

bool fits(Scalar number, DType dtype) {
  if (kind_of(number.dtype) > 1 || kind_of(dtype) > 1) return true;
  return integer_of(cast_number(number, dtype)) == integer_of(number);
}

Scalar adopt_number(Scalar number, DType dtype, const char* operation) {
  if (fits(number, dtype)) return cast_number(number, dtype);
  throw Error(fmt::format("{}: a plain number takes the type that it meets, but {} does not fit in {}",
                          operation, integer_of(number), name_of(dtype)));
}

Scalar lowest_of(DType dtype) {
  return dtype == DType::boolean ? scalar_of(false)
                                 : from_real(-std::numeric_limits<double>::infinity(), dtype);
}

Scalar highest_of(DType dtype) { return from_real(std::numeric_limits<double>::infinity(), dtype); }

}  // namespace offhand::ops
