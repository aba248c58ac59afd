#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <list>
#include <offhand/offhand.hpp>
#include <vector>

namespace {

namespace oh = offhand;
using Ints = std::vector<int>;
using Doubles = std::vector<double>;

TEST(Making, FillsWithOneValue) {
  const auto a = oh::full({2, std::size_t{3}}, 1.5F);
  EXPECT_EQ(a.shape(), oh::Shape(2, 3));
  EXPECT_EQ(a.size(), 6);
  EXPECT_EQ(a.dtype(), oh::DType::float32);
  EXPECT_EQ(a.device(), oh::default_device());
  EXPECT_EQ(a.to_vector(), std::vector<float>(6, 1.5F));
  EXPECT_EQ(oh::zeros_like<int>(a).to_vector(), Ints(6, 0));
  EXPECT_EQ(oh::ones_like(a).to_vector(), std::vector<float>(6, 1));
  EXPECT_EQ(oh::full<double>({}, 7).item(), 7);
  EXPECT_EQ(oh::ones<std::complex<float>>({}).item(), std::complex<float>(1, 0));
  EXPECT_EQ(oh::empty_like(a).shape(), a.shape());
  EXPECT_TRUE(oh::zeros<int>({4, 0}).to_vector().empty());
}

TEST(Making, IndexCountsInRowMajorOrder) {
  EXPECT_EQ(oh::index<int>({2, 3}).to_vector(), (Ints{0, 1, 2, 3, 4, 5}));
}

TEST(Making, ArangeOfIntegers) {
  EXPECT_EQ(oh::arange(4).to_vector(), (Ints{0, 1, 2, 3}));
  EXPECT_EQ(oh::arange(10, 2, -3).to_vector(), (Ints{10, 7, 4}));
  EXPECT_EQ(oh::arange(5, 2).size(), 0);
  EXPECT_EQ(oh::arange<double>(-1, 2).to_vector(), (Doubles{-1, 0, 1}));
  EXPECT_EQ(oh::arange<std::uint8_t>(255, -1, -85).to_vector(), (std::vector<std::uint8_t>{255, 170, 85, 0}));
  EXPECT_EQ(oh::arange(INT64_MIN, INT64_MAX, INT64_MAX).to_vector(),
            (std::vector<std::int64_t>{INT64_MIN, -1, INT64_MAX - 1}));
  EXPECT_THROW(oh::arange<std::uint8_t>(257), oh::Error);
  EXPECT_THROW(oh::arange(0, 5, 0), oh::ShapeError);
}

TEST(Making, ArangeOfFloats) {
  EXPECT_EQ(oh::arange(0, 1, 0.25).to_vector(), (Doubles{0, 0.25, 0.5, 0.75}));
  EXPECT_EQ(oh::arange(1, 1.25, 0.1).to_vector(), (Doubles{1, 1.1, 1.2000000000000002}));
  EXPECT_THROW(oh::arange(0.0, HUGE_VAL), oh::ShapeError);
  EXPECT_THROW(oh::arange(std::nan("")), oh::ShapeError);
}

TEST(Making, LinspaceEndsExactly) {
  EXPECT_EQ(oh::linspace(0, 1, 5).to_vector(), (Doubles{0, 0.25, 0.5, 0.75, 1}));
  EXPECT_EQ(oh::linspace(0, 1, 50).to_vector().back(), 1) << "49 * (1.0 / 49) is not 1";
  EXPECT_EQ(oh::linspace(3, 9, 1).to_vector(), Doubles{3});
  EXPECT_EQ(oh::linspace(3, 9, 0).size(), 0);
  EXPECT_THROW(oh::linspace(0, 1, -1), oh::ShapeError);
}

TEST(Making, CopiesHostRanges) {
  Ints host = {1, 2, 3, 4};
  const auto a = oh::array(host, {2, 2});
  host[0] = 9;
  EXPECT_EQ(a.shape(), oh::Shape(2, 2));
  EXPECT_EQ(a.to_vector(), (Ints{1, 2, 3, 4}));
  EXPECT_EQ(oh::array<double>(std::list<int>{5, 6}).to_vector(), (Doubles{5, 6}));
  const std::vector<bool> flags = {true, false, true};
  EXPECT_EQ(oh::array(flags).to_vector(), flags);
  EXPECT_THROW(oh::array(host, {3}), oh::ShapeError);
}

TEST(Making, RefusesImpossibleShapes) {
  EXPECT_THROW(oh::zeros<int>({2, -1}), oh::ShapeError);
  EXPECT_THROW(oh::zeros<int>({1LL << 31, 1LL << 31}), oh::ShapeError);
  EXPECT_THROW(oh::zeros<int>({1LL << 40, 1}) + oh::zeros<int>({1LL << 40}), oh::ShapeError);
}

TEST(Making, TakesAPlacement) {
  const oh::Device cpu("cpu");
  EXPECT_EQ(oh::zeros<int>({2}, cpu).device(), cpu);
  EXPECT_EQ(oh::arange(2, {.device = cpu}).device(), cpu);
  EXPECT_EQ(oh::zeros_like(oh::array({1}, cpu)).device(), cpu);
  EXPECT_EQ((oh::index<int>({2}) + oh::ones<int>({2}, cpu)).device(), cpu);
}

TEST(Making, CopiesAreDistinct) {
  const auto a = oh::array({1, 2});
  const auto copy = a.copy();
  const auto moved = a.to(a.device());
  a.assign(0);
  EXPECT_EQ(copy.to_vector(), (Ints{1, 2}));
  EXPECT_EQ(moved.to_vector(), (Ints{1, 2}));
}

template <class Half>
void expect_every_value_to_round_trip_and_ties_to_go_to_even() {
  const auto value_of = [](int bits) -> double {
    return __builtin_bit_cast(Half, static_cast<std::uint16_t>(bits));
  };
  const auto bits_of = [](double value) -> int { return __builtin_bit_cast(std::uint16_t, Half(value)); };
  for (int bits = 0; std::isfinite(value_of(bits + 1)); ++bits) {
    const double tie = (value_of(bits) + value_of(bits + 1)) / 2;
    ASSERT_EQ(bits_of(value_of(bits)), bits);
    ASSERT_EQ(bits_of(-value_of(bits)), bits | 0x8000);
    ASSERT_EQ(bits_of(tie), bits + bits % 2);
    ASSERT_EQ(bits_of(std::nextafter(tie, 0)), bits);
    ASSERT_EQ(bits_of(std::nextafter(tie, HUGE_VAL)), bits + 1);
  }
  EXPECT_TRUE(std::isnan(static_cast<float>(Half(std::nan("")))));
  EXPECT_EQ(static_cast<float>(Half(-1e300)), -HUGE_VALF);
}

TEST(Making, HalvesRoundToNearestEven) {
  expect_every_value_to_round_trip_and_ties_to_go_to_even<oh::float16>();
  expect_every_value_to_round_trip_and_ties_to_go_to_even<oh::bfloat16>();
  EXPECT_EQ(static_cast<float>(oh::float16(65519)), 65504);
  EXPECT_EQ(static_cast<float>(oh::float16(65520)), HUGE_VALF);
  EXPECT_EQ(static_cast<float>(oh::float16(6e-8)), 0x1p-24F);
  EXPECT_EQ(static_cast<float>(oh::bfloat16(3.14159)), 3.140625F);
}

}  // namespace
