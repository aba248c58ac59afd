// Short last axes, and all pairs of two arrays.
#include "watching.hpp"

namespace suite {
namespace {

using oh::Slice;

oh::Array<float> noise(const oh::Shape& shape, int seed) {
  auto numbers = oh::random::Generator(seed).uniform<float>(shape);
  oh::eval(numbers);
  return numbers;
}

TEST(AllPairs, ASumHasTheBitsOfTheSameSumOfStoredPairs) {
  for (const auto& [rows, others] : {std::pair{700, 40}, {530, 333}, {513, 1024}, {30, 70'001}}) {
    const auto pairs = [a = noise({rows, 1}, 1), b = noise({1, others}, 2)] { return (a - b) * b; };
    const auto stored = pairs();
    oh::eval(stored);
    EXPECT_EQ(oh::sum(pairs(), {.axes = {1}}).to_vector(), oh::sum(stored, {.axes = {1}}).to_vector())
        << others;
    EXPECT_EQ(oh::argmin(pairs(), {.axes = {1}}).to_vector(), oh::argmin(stored, {.axes = {1}}).to_vector())
        << others;
  }
}

TEST(AllPairs, ForcesAreOneKernelThatStoresNoPairs) {
  constexpr int count = 600;
  const Ints numbers = counting(std::int64_t{count} * 3);
  const auto positions = oh::reshape(oh::array(numbers), {count, 3}) % 17;
  oh::eval(positions);
  const Meter meter;
  const auto forces =
      [&] {
        const auto gaps = oh::expand_dims(positions, 0) - oh::expand_dims(positions, 1);
        return oh::sum(gaps * oh::sum(gaps * gaps, {.axes = {2}, .keepdims = true}), {.axes = {1}});
      }()
          .to_vector();
  EXPECT_LE(meter.launched(), 2);
  std::vector<std::int64_t> expected(numbers.size());
  for (int i = 0; i < count * count; ++i) {
    const auto gap = [&](int k) { return (i % count * 3 + k) % 17 - (i / count * 3 + k) % 17; };
    for (int k = 0; k < 3; ++k)
      expected[i / count * 3 + k] +=
          std::int64_t{gap(k)} * (gap(0) * gap(0) + gap(1) * gap(1) + gap(2) * gap(2));
  }
  EXPECT_EQ(forces, expected);
}

TEST(Components, ColumnsJoinInOneKernelAndPartAgain) {
  constexpr int rows = 9001;
  const auto first = oh::array(counting(rows));
  for (const int columns : {2, 3, 4, 8, 9, 31}) {
    const Meter meter;
    std::vector<oh::Array<int>> parts;
    for (int column = 0; column < columns; ++column) parts.push_back(first * columns + column);
    const auto joined = oh::stack(std::exchange(parts, {}), {.axis = 1});
    EXPECT_EQ(joined.to_vector(), counting(std::int64_t{rows} * columns));
    EXPECT_EQ(meter.launched(), 1) << columns;
    const auto sums = oh::sum(joined(Slice{1}), {.axes = {1}}) - columns * (columns - 1) / 2;
    EXPECT_TRUE(oh::all(sums == first(Slice{1}) * (columns * columns)).item()) << columns;
  }
}

}  // namespace
}  // namespace suite
