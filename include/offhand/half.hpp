#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

namespace offhand {
namespace detail {

/// A 16-bit IEEE-style float. On the host it only stores a number: arithmetic goes through `float`.
template <int FractionBits>
class Half {
 public:
  Half() = default;
  /// Rounds once, to nearest even.
  template <class Number>
  requires std::is_arithmetic_v<Number>
  constexpr Half(Number number) : bits_(narrow(static_cast<double>(number))) {}

  constexpr operator float() const {
    const std::uint32_t sign = static_cast<std::uint32_t>(bits_ & 0x8000U) << 16;
    const std::uint32_t magnitude = bits_ & 0x7FFFU;
    const auto spread = __builtin_bit_cast(float, sign | magnitude << (23 - FractionBits));
    if constexpr (bias == 127) return spread;
    if (magnitude >= infinity) {
      return __builtin_bit_cast(float, __builtin_bit_cast(std::uint32_t, spread) | 0x7F800000U);
    }
    if (magnitude >> FractionBits != 0) return spread * 0x1p112F;
    return static_cast<float>(magnitude) * (sign != 0 ? -0x1p-24F : 0x1p-24F);
  }

 private:
  static constexpr int bias = (1 << (14 - FractionBits)) - 1;
  static constexpr std::uint32_t infinity = (2 * bias + 1) << FractionBits;

  static constexpr std::uint16_t narrow(double number) {
    const auto bits = __builtin_bit_cast(std::uint64_t, number);
    const std::uint64_t sign = bits >> 48 & 0x8000U;
    const std::uint64_t one = std::uint64_t{1} << 52;
    const int exponent = static_cast<int>(bits >> 52 & 0x7FFU) - 1023 + bias;
    if (number != number) return static_cast<std::uint16_t>(sign | infinity | 1U << (FractionBits - 1));
    if (exponent > 2 * bias) return static_cast<std::uint16_t>(sign | infinity);
    if (exponent < -FractionBits) return static_cast<std::uint16_t>(sign);

    const int dropped = 52 - FractionBits + (exponent < 1 ? 1 - exponent : 0);
    const std::uint64_t significand = (bits & (one - 1)) | one;
    const std::uint64_t nudge = (std::uint64_t{1} << (dropped - 1)) - 1 + (significand >> dropped & 1U);
    // The leading bit, and any carry out of the rounding, add to the exponent.
    const auto below = static_cast<std::uint64_t>(exponent < 1 ? 0 : exponent - 1) << FractionBits;
    return static_cast<std::uint16_t>(sign | (below + ((significand + nudge) >> dropped)));
  }

  std::uint16_t bits_;
};

}  // namespace detail

using float16 = detail::Half<10>;
using bfloat16 = detail::Half<7>;

}  // namespace offhand

template <int FractionBits>
class std::numeric_limits<offhand::detail::Half<FractionBits>> : public numeric_limits<float> {
  using Half = offhand::detail::Half<FractionBits>;
  static constexpr bool is_ieee = FractionBits == 10;
  static constexpr int one = 1 << FractionBits;
  static constexpr int infinity_bits = 0x8000 - one;
  static constexpr Half from_bits(int bits) {
    return __builtin_bit_cast(Half, static_cast<std::uint16_t>(bits));
  }

 public:
  static constexpr bool is_iec559 = is_ieee;
  static constexpr int digits = FractionBits + 1;
  static constexpr int digits10 = is_ieee ? 3 : 2;
  static constexpr int max_digits10 = is_ieee ? 5 : 4;
  static constexpr int min_exponent = is_ieee ? -13 : -125;
  static constexpr int max_exponent = is_ieee ? 16 : 128;
  static constexpr int min_exponent10 = is_ieee ? -4 : -37;
  static constexpr int max_exponent10 = is_ieee ? 4 : 38;

  static constexpr Half min() noexcept { return from_bits(one); }
  static constexpr Half max() noexcept { return from_bits(infinity_bits - 1); }
  static constexpr Half lowest() noexcept { return from_bits(0x8000 + infinity_bits - 1); }
  static constexpr Half epsilon() noexcept { return 1.0 / one; }
  static constexpr Half round_error() noexcept { return 0.5; }
  static constexpr Half infinity() noexcept { return from_bits(infinity_bits); }
  static constexpr Half quiet_NaN() noexcept { return from_bits(infinity_bits + one / 2); }
  static constexpr Half signaling_NaN() noexcept { return from_bits(infinity_bits + one / 4); }
  static constexpr Half denorm_min() noexcept { return from_bits(1); }
};
