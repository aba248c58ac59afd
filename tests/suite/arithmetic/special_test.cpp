#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <limits>
#include <offhand/offhand.hpp>
#include <vector>

namespace {

namespace oh = offhand;

template <class T>
std::vector<T> spread_over(double low, double high, std::vector<T> more = {}) {
  for (int step = 0; step <= 997; ++step) more.push_back(static_cast<T>(low + (high - low) * step / 997));
  return more;
}

/// The error counts in units of the last place of the result, or of `floor` if that is larger.
template <class T, class Function>
void expect_near(const char* name, Function function, const std::vector<T>& inputs, double units,
                 double floor = 0) {
  const std::vector<T> found = function(oh::array(inputs)).to_vector();
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const double exact = function(static_cast<double>(inputs[at]));
    if (std::isnan(exact) || std::isinf(static_cast<T>(exact))) {
      EXPECT_TRUE(std::isnan(exact) ? std::isnan(found[at]) : found[at] == static_cast<T>(exact))
          << name << " " << inputs[at];
    } else {
      ASSERT_NEAR(found[at], exact,
                  units * std::numeric_limits<T>::epsilon() * std::max(std::abs(exact), floor))
          << name << " " << inputs[at];
    }
  }
}

template <class T>
void expect_special_functions() {
  constexpr T inf = std::numeric_limits<T>::infinity(), nan = std::numeric_limits<T>::quiet_NaN();
  constexpr T below_one = 1 - std::numeric_limits<T>::epsilon() / 2;
  const auto lgamma = [](auto x) { return oh::lgamma(x); };
  expect_near<T>("lgamma", lgamma, spread_over<T>(0, 14, {1, 2, T(1e-30), T(1e30), inf, -inf, nan, -3}), 8);
  expect_near<T>("lgamma", lgamma, spread_over<T>(-30.1, 0), 16, 1);
  expect_near<T>(
      "gamma", [](auto x) { return oh::gamma(x); },
      spread_over<T>(-20.1, 34, {0, -T(0), 180, -2, inf, -inf, nan}), 10);
  expect_near<T>(
      "erfinv", [](auto x) { return oh::erfinv(x); },
      spread_over<T>(-1, 1, {T(1e-20), below_one, T(0.99999), T(0.9991), 2, nan}), 6);
  expect_near<T>(
      "exp2", [](auto x) { return oh::exp2(x); }, spread_over<T>(-120, 130, {inf, -inf, nan, 5000}), 4);
  EXPECT_EQ(oh::exp2(oh::array<T>({-3, 0, 20})).to_vector(), (std::vector<T>{0.125, 1, 1 << 20}));

  const std::vector<T> numbers = {0, -3, T(1e30), T(1e-30), inf, std::numeric_limits<T>::max()};
  const auto [mantissas, exponents] = oh::frexp(oh::array(numbers));
  EXPECT_EQ(mantissas(1).item(), -0.75);
  EXPECT_EQ(exponents(oh::Slice{0, 5}).to_vector(), (std::vector<int>{0, 2, 100, -99, 0}));
  EXPECT_EQ(oh::ldexp(mantissas, exponents).to_vector(), numbers);
  EXPECT_EQ(oh::ldexp(T(3), oh::array<std::int64_t>({-(1LL << 40), 2, 1LL << 40})).to_vector(),
            (std::vector<T>{0, 12, inf}));
}

TEST(SpecialFunctions, OfFloats) { expect_special_functions<float>(); }
TEST(SpecialFunctions, OfDoubles) { expect_special_functions<double>(); }

TEST(SpecialFunctions, TheInverseErrorFunctionUndoesErf) {
  for (const double x : {1e-12, 0.3, -1.5, 2.5}) EXPECT_NEAR(oh::erfinv(std::erf(x)), x, 1e-13 * std::abs(x));
}

template <class T>
auto gamma(const T& brightness) {
  return brightness * brightness;
}

TEST(SpecialFunctions, AProgramKeepsItsOwnGamma) {
  const auto four = oh::full({}, 4.0);
  EXPECT_EQ(gamma(four).item(), 16);
  EXPECT_EQ(oh::map([](auto x) { return gamma(x); }, four).item(), 16);
  EXPECT_NEAR(oh::map([](auto x) { return tgamma(x); }, four).item(), 6, 1e-13);
}

TEST(SpecialFunctions, BitsAndParts) {
  EXPECT_EQ(oh::bitwise_count(oh::array<std::int8_t>({0, -3, -128, 127})).to_vector(),
            (std::vector<std::uint8_t>{0, 2, 1, 7}));
  const auto ones = oh::ones<float>({2});
  EXPECT_EQ(oh::bit_cast<unsigned>(ones)(0).item(), 0x3f800000U);
  const auto made =
      oh::map([](auto x) { return oh::make_complex(oh::lgamma(x + 1), oh::frexp(x * 8).second); }, ones);
  EXPECT_EQ(made(1).item(), std::complex<float>(0, 4));
}

}  // namespace
