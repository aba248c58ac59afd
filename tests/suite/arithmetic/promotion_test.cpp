#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <offhand/offhand.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace {

namespace oh = offhand;
using std::int16_t, std::int64_t, std::int8_t, std::uint32_t, std::uint64_t, std::uint8_t;
using Ints = std::vector<int>;
using Bools = std::vector<bool>;
using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;

template <class T>
[[maybe_unused]] const oh::Array<T> of{};

#define EXPECT_ELEMENTS(type, ...) static_assert(std::is_same_v<decltype(__VA_ARGS__), oh::Array<type>>)

EXPECT_ELEMENTS(int16_t, of<int8_t> + of<uint8_t>);
EXPECT_ELEMENTS(int64_t, of<int> + of<uint32_t>);
EXPECT_ELEMENTS(uint8_t, of<bool> + of<uint8_t>);
EXPECT_ELEMENTS(float, of<int64_t> + of<float>);
EXPECT_ELEMENTS(float, of<oh::float16> + of<oh::bfloat16>);
EXPECT_ELEMENTS(Complex128, of<double> + of<Complex64>);

EXPECT_ELEMENTS(uint8_t, of<uint8_t> + 1);
EXPECT_ELEMENTS(uint64_t, of<uint64_t> + 1);
EXPECT_ELEMENTS(float, of<float> * 0.5);
EXPECT_ELEMENTS(double, of<int> * 0.5);
EXPECT_ELEMENTS(Complex64, of<float>* Complex128());

EXPECT_ELEMENTS(int, of<int> / of<int>);
EXPECT_ELEMENTS(double, oh::divide(of<int8_t>, of<int8_t>));
EXPECT_ELEMENTS(oh::float16, oh::sqrt(of<uint8_t>));
EXPECT_ELEMENTS(float, oh::sqrt(of<int16_t>));
EXPECT_ELEMENTS(double, oh::sqrt(of<int>));
EXPECT_ELEMENTS(float, oh::abs(of<Complex64>));
EXPECT_ELEMENTS(bool, of<float>&& of<int>);
EXPECT_ELEMENTS(double, oh::where(of<bool>, 1, 0.5));

EXPECT_ELEMENTS(int64_t, oh::sum(of<bool>));
EXPECT_ELEMENTS(uint64_t, oh::prod(of<uint8_t>));
EXPECT_ELEMENTS(oh::float16, oh::sum(of<oh::float16>));
EXPECT_ELEMENTS(double, oh::mean(of<int>));

TEST(Promotion, OperatorsTruncateAndFunctionsFloor) {
  const auto a = oh::array({-7, 7});
  EXPECT_EQ((a / 2).to_vector(), (Ints{-3, 3}));
  EXPECT_EQ((a % 2).to_vector(), (Ints{-1, 1}));
  EXPECT_EQ(oh::floor_divide(a, 2).to_vector(), (Ints{-4, 3}));
  EXPECT_EQ(oh::remainder(a, 2).to_vector(), (Ints{1, 1}));
  EXPECT_EQ(oh::divide(a, 2).to_vector(), (std::vector<double>{-3.5, 3.5}));
}

TEST(Promotion, APlainNumberMustFit) {
  const auto bytes = oh::array<uint8_t>({0, 255});
  EXPECT_THROW(bytes + 300, oh::Error);
  EXPECT_THROW(bytes * -1, oh::Error);
  EXPECT_THROW(bytes.assign(256), oh::Error);
  EXPECT_THROW(oh::map([](auto x) { return x + 300; }, bytes), oh::Error);
  EXPECT_EQ((bytes + 1).to_vector(), (std::vector<uint8_t>{1, 0}));
}

TEST(Promotion, ComparisonsWithNumbersOutOfRangeAreRight) {
  const auto bytes = oh::array<uint8_t>({0, 44, 255});
  EXPECT_EQ((bytes < 300).to_vector(), Bools(3, true));
  EXPECT_EQ((bytes == 300).to_vector(), Bools(3, false));
  EXPECT_EQ((bytes != -1).to_vector(), Bools(3, true));
  EXPECT_EQ((-1 >= bytes).to_vector(), Bools(3, false));
  EXPECT_EQ((300 > bytes).to_vector(), Bools(3, true));
  EXPECT_EQ(oh::map([](auto x) { return x > -1; }, bytes).to_vector(), Bools(3, true));
}

TEST(Promotion, AnUpdateComputesInTheWiderType) {
  const auto a = oh::array({1.0F});
  a -= oh::array({1 - 0x1p-40});
  EXPECT_EQ(a.item(), 0x1p-40F);
}

TEST(Promotion, SumsDoNotOverflowTheElementType) {
  EXPECT_EQ(oh::sum(oh::full<int8_t>({1000}, 100)).item(), 100'000);
  EXPECT_EQ(static_cast<float>(oh::mean(oh::full<oh::float16>({5000}, 100)).item()), 100);
}

TEST(Promotion, PlainNumbersFollowTheRulesOfKernels) {
  EXPECT_EQ(oh::add(INT32_MAX, 1), INT32_MIN);
  EXPECT_EQ(oh::floor_divide(INT32_MIN, -1), INT32_MIN);
  EXPECT_EQ(oh::floor_divide(-9, 4), -3);
  EXPECT_EQ(oh::remainder(9, -4), -3);
  EXPECT_EQ(oh::remainder(9, 0), 0);
  EXPECT_EQ(oh::remainder(-1.5, 4), 2.5);
  EXPECT_EQ(oh::bitwise_left_shift(5, 32), 0);
  EXPECT_EQ(oh::bitwise_right_shift(-5, 40), -1);
  EXPECT_EQ(oh::pow(-3, 3), -27);
  EXPECT_EQ(oh::pow(-1, -3), -1);
  EXPECT_EQ(oh::pow(2, -1), 0);
  EXPECT_EQ(oh::cast<int>(3e10), INT32_MAX);
  EXPECT_EQ(oh::cast<uint8_t>(-3.0), 0);
  EXPECT_EQ(oh::cast<int>(std::nan("")), 0);
  EXPECT_EQ(oh::round(2.5), 2);
  EXPECT_TRUE(std::isnan(oh::maximum(1.0, std::nan(""))));
  EXPECT_EQ(oh::abs(Complex64(3, 4)), 5);
}

TEST(Promotion, OneTemplateServesHostArraysAndValues) {
  const auto formula = [](auto x) {
    return oh::where(x > 2, oh::pow(x, 0.5F), oh::clip(oh::pow(x, 2), 2, 3));
  };
  const auto a = oh::array({1.0F, -1.5F, 16.0F});
  const std::vector<float> expected = {2, 2.25F, 4};
  EXPECT_EQ((std::vector<float>{formula(1.0F), formula(-1.5F), formula(16.0F)}), expected);
  EXPECT_EQ(formula(a).to_vector(), expected);
  EXPECT_EQ(oh::map(formula, a).to_vector(), expected);
}

}  // namespace
