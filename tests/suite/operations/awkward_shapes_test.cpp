// Shapes on either side of each point where a schedule changes.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "watching.hpp"

namespace suite {
namespace {

using oh::Slice;

const oh::ReduceOptions along_rows{.axes = {1}, .keepdims = true};

Ints scrambled(std::int64_t count) {
  Ints values(static_cast<std::size_t>(count));
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = static_cast<int>(at * 7919 % 101);
  return values;
}

TEST(AwkwardShapes, SoftmaxOfRowsOfAnyLength) {
  for (const int length : {3, 12, 33, 47, 48, 512, 513, 640, 641, 768, 8193, 16'388}) {
    const int rows = length < 500 ? 19 : length == 8193 ? 2 : 33;
    Floats values;
    for (const int value : scrambled(rows * length)) values.push_back(static_cast<float>(value) / 16);
    const auto a = oh::array(values, {rows, length});
    const Floats shares =
        [&] {
          const auto weights = oh::exp(a - oh::max(a, along_rows));
          return weights / oh::sum(weights, along_rows);
        }()
            .to_vector();

    for (int first = 0; first < rows * length; first += length) {
      double total = 0;
      for (int at = first; at < first + length; ++at) total += std::exp(double{values[at]});
      for (int at = first; at < first + length; ++at) {
        const double expected = std::exp(double{values[at]}) / total;
        ASSERT_NEAR(shares[at], expected, expected * 1e-5) << "element " << at << ", rows of " << length;
      }
    }
  }
}

TEST(AwkwardShapes, ACostlyFunctionsResultsServeSeveralPassesOverARow) {
  constexpr int rows = 17, length = 70;
  const Ints values = scrambled(rows * length);
  const auto split = [](auto x) { return std::tuple(x / (x % 7 + 1), x % (x % 5 + 2)); };
  const Ints results =
      [&] {
        const auto [first, second] = oh::map(split, oh::array(values, {rows, length}));
        return second + first * oh::max(second + oh::max(first, along_rows), along_rows);
      }()
          .to_vector();

  for (int start = 0; start < rows * length; start += length) {
    int top_first = 0, top_second = 0;
    for (int at = start; at < start + length; ++at) {
      top_first = std::max(top_first, std::get<0>(split(values[at])));
      top_second = std::max(top_second, std::get<1>(split(values[at])));
    }
    for (int at = start; at < start + length; ++at) {
      const auto [first, second] = split(values[at]);
      ASSERT_EQ(results[at], second + first * (top_first + top_second)) << at;
    }
  }
}

TEST(AwkwardShapes, ANanInARowReachesThatRowsMaximumAlone) {
  for (const int length : {3, 37}) {
    Floats values(static_cast<std::size_t>((length + 20) * length), 1);
    for (int row = 0; row < length; ++row) values[row * length + row] = NAN;
    const Floats tops = oh::max(oh::array(values, {length + 20, length}), {.axes = {1}}).to_vector();
    for (int row = 0; row < length + 20; ++row)
      ASSERT_TRUE(row < length ? std::isnan(tops[row]) : tops[row] == 1) << row;
  }
}

TEST(AwkwardShapes, ColumnSumsOfLargeMatrices) {
  SKIP_IF_SMALL();
  for (const auto& [rows, columns] : {std::pair{259, 4099}, {1026, 1025}, {350'003, 3}}) {
    const Ints values = scrambled(std::int64_t{rows} * columns);
    std::vector<std::int64_t> expected(columns);
    for (std::size_t at = 0; at < values.size(); ++at) expected[at % columns] += values[at];
    ASSERT_EQ(oh::sum(oh::array(values, {rows, columns}), {.axes = {0}}).to_vector(), expected) << rows;
  }
}

TEST(AwkwardShapes, ASumsBitsDoNotDependOnWhatIsFusedWithIt) {
  for (const auto& [rows, columns, axis] : {std::tuple{20, 75, 1}, {1027, 1025, 0}}) {
    if (axis == 0 && small_tests_only()) continue;
    const auto a = oh::array(scrambled(std::int64_t{rows} * columns), {rows, columns});
    const auto terms = oh::exp(oh::sin(oh::cast<float>(a)));
    const auto fused = oh::sum(terms, {.axes = {axis}});
    oh::eval(terms, fused);
    EXPECT_TRUE(oh::sum(terms, {.axes = {axis}}).to_vector() == fused.to_vector()) << "axis " << axis;
  }
}

TEST(AwkwardShapes, ASumInALaterPassHasTheBitsOfOneAlone) {
  constexpr int rows = 33, length = 40'001;
  const auto a = oh::cast<float>(oh::array(scrambled(rows * length), {rows, length})) / 7;
  oh::eval(a);
  const Floats fused = oh::sum(a - oh::max(a, along_rows), along_rows).to_vector();
  const auto stored = a - oh::max(a, along_rows);
  oh::eval(stored);
  EXPECT_EQ(oh::sum(stored, along_rows).to_vector(), fused);
}

TEST(AwkwardShapes, BroadcastsOverShortLines) {
  for (const int length : {3, 11}) {
    const int rows = 17'000 / length;
    const Ints values = scrambled(rows * length);
    const auto a = oh::array(values, {rows, length});
    a += oh::array(counting(rows), {rows, 1}) * oh::array(counting(length));
    const Ints results = a.to_vector();
    for (int at = 0; at < rows * length; ++at) {
      ASSERT_EQ(results[at], values[at] + at / length * (at % length)) << at << ", lines of " << length;
    }
  }
}

TEST(AwkwardShapes, AHugeWriteToOddRowsSparesTheGapsBetweenThem) {
  SKIP_IF_SMALL();
  const auto check = [](auto zero) {
    using T = decltype(zero);
    constexpr int columns = 1003, rows = (66 << 20) / sizeof(T) / columns;
    const auto a = oh::zeros<T>({rows, columns});
    a(Slice{}, Slice{1, -1}) = oh::cast<T>(oh::array(counting(columns - 2)) + 1);
    const auto elements = a.read();
    std::vector<T> expected(columns);
    std::iota(expected.begin(), expected.end() - 1, 0);
    for (std::int64_t row = 0; row < rows; ++row) {
      ASSERT_TRUE(std::equal(expected.begin(), expected.end(), &elements[row * columns])) << row;
    }
  };
  check(std::int16_t{});
  check(std::int32_t{});
}

}  // namespace
}  // namespace suite
