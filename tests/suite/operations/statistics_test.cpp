#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <random>

#include "watching.hpp"

namespace suite {
namespace {

using Longs = std::vector<std::int64_t>;
constexpr float nan = std::numeric_limits<float>::quiet_NaN();
constexpr float infinity = std::numeric_limits<float>::infinity();

TEST(Statistics, TheFirstNanIsTheGreatestAndTheLeast) {
  const auto a = oh::array(Floats{2, 8, nan, -3, nan});
  EXPECT_EQ(oh::argmax(a).item(), 2);
  EXPECT_EQ(oh::argmin(a).item(), 2);
  EXPECT_EQ(oh::argmax(oh::array(Floats{-infinity, -infinity})).item(), 0);
  EXPECT_EQ(oh::argmax(oh::array(Floats{-1, -0.0F, 0})).item(), 1);
  EXPECT_EQ(oh::argmax(a > 5).item(), 1);
}

TEST(Statistics, TheFirstOfTiesWinsAlongRowsColumnsAndBoth) {
  constexpr int rows = 1100, columns = 131;
  std::mt19937 random(1);
  Ints values(std::size_t{rows} * columns);
  for (int& value : values) value = static_cast<int>(random() % 50);
  Longs in_rows(rows), in_columns(columns);
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      const int value = values[row * columns + column];
      if (value > values[std::int64_t{row} * columns + in_rows[row]]) in_rows[row] = column;
      if (value < values[in_columns[column] * columns + column]) in_columns[column] = row;
    }
  }
  const auto a = oh::array(values, {rows, columns});
  EXPECT_EQ(oh::argmax(a, {.axes = {1}}).to_vector(), in_rows);
  EXPECT_EQ(oh::argmin(a, {.axes = {0}}).to_vector(), in_columns);
  EXPECT_EQ(oh::argmin(a, {.axes = {0}, .keepdims = true}).shape(), (oh::Shape{1, columns}));

  const Ints transposed = oh::transpose(a).to_vector();
  EXPECT_EQ(oh::argmax(oh::transpose(a)).item(), std::ranges::max_element(transposed) - transposed.begin());
  EXPECT_EQ(oh::argmax(oh::full({}, 3)).item(), 0);
}

TEST(Statistics, PositionsAndCountsPastThirtyTwoBits) {
  SKIP_IF_SMALL();
  const auto a = oh::zeros<std::int8_t>({(std::int64_t{1} << 31) + 9});
  a(-2) = 1;
  EXPECT_EQ(oh::argmax(a).item(), 2147483655);
  EXPECT_EQ(oh::count_nonzero(a - 1).item(), 2147483656);
}

TEST(Statistics, AnEmptyAxisHasNoPosition) {
  const auto none = oh::ones<float>({0, 5});
  EXPECT_EQ(oh::argmin(none, {.axes = {1}}).shape(), oh::Shape{0});
  expect_error<oh::ShapeError>([&] { oh::argmin(none, {.axes = {0}}); }, {"argmin", "axis 0", "empty"});
  expect_error<oh::Error>([&] { oh::stddev(none, {.axes = {2}}); }, {"stddev", "axis", "2"});
}

TEST(Statistics, VarianceAndItsCorrection) {
  const auto a = oh::array({1, 3, 8, 2, 2, 2}, {2, 3});
  EXPECT_EQ(oh::var(a, {.axes = {1}, .correction = 1}).to_vector(), (std::vector<double>{13, 0}));
  EXPECT_EQ(oh::stddev(a, {.axes = {0}}).to_vector(), (std::vector<double>{0.5, 0.5, 3}));
  EXPECT_EQ(oh::var(a, {.keepdims = true}).shape(), (oh::Shape{1, 1}));
  EXPECT_EQ(oh::var(oh::array(std::vector<std::complex<float>>{{1, 2}, {3, -2}})).item(), 5);
  EXPECT_TRUE(std::isnan(oh::var(oh::array(Floats{4}), {.correction = 1}).item()));
  EXPECT_TRUE(std::isnan(oh::var(oh::zeros<float>({0})).item()));
  EXPECT_TRUE(std::isnan(oh::var(oh::array(Floats{1, infinity, 2})).item()));
  EXPECT_EQ(oh::var(oh::array(Floats{1e30F, -3e30F, 7e29F})).item(), infinity);
}

TEST(Statistics, VarianceSurvivesAMeanFarLargerThanTheSpread) {
  // Floats this large are whole numbers, so no float is near their mean.
  Floats values(100'000);
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = 1e7F + static_cast<float>(at % 2);
  EXPECT_NEAR(oh::var(oh::array(values)).item(), 0.25, 1e-5);
}

TEST(Statistics, TheVarianceOfRowsIsOneKernel) {
  const auto a = oh::array(counting(std::int64_t{64} * 100), {64, 100});
  const Meter meter;
  const auto variances = oh::var(a, {.axes = {1}}).to_vector();
  EXPECT_EQ(meter.launched(), 1);
  EXPECT_EQ(variances, std::vector<double>(64, 833.25));
}

TEST(Statistics, CountNonzero) {
  const auto a = oh::array(Floats{0, -0.0F, nan, 0.5F, 0, -2}, {2, 3});
  EXPECT_EQ(oh::count_nonzero(a).item(), 3);
  EXPECT_EQ(oh::count_nonzero(a, {.axes = {1}}).to_vector(), (Longs{1, 2}));
}

}  // namespace
}  // namespace suite
