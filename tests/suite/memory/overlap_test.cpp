// Overlapping assignments read the old data.
#include <algorithm>
#include "watching.hpp"

namespace suite {
namespace {

using oh::Slice;

void expect_shift_reads_old_data(int size) {
  Ints expected = counting(size);
  const auto a = oh::array(expected);
  a(Slice{1}) = a(Slice{.stop = -1});
  std::shift_right(expected.begin(), expected.end(), 1);
  EXPECT_TRUE(a.to_vector() == expected);
}

TEST(Overlap, AShiftReadsTheOldData) {
  expect_shift_reads_old_data(6);
  expect_shift_reads_old_data(5000);
}

TEST(Overlap, ALongShiftReadsTheOldData) {
  SKIP_IF_SMALL();
  expect_shift_reads_old_data(10'000'000);
}

TEST(Overlap, AShiftOfAPendingArray) {
  const auto a = oh::arange(6);
  a(Slice{1}) = a(Slice{.stop = -1});
  EXPECT_EQ(a.to_vector(), (Ints{0, 0, 1, 2, 3, 4}));
}

TEST(Overlap, AReversedUpdate) {
  const auto v = oh::arange(5);
  const auto r = oh::ones<std::int64_t>({5});
  r(Slice{.step = -1}) += v(Slice{.step = -1}) * 10;
  EXPECT_EQ(r.to_vector(), (std::vector<std::int64_t>{1, 11, 21, 31, 41}));
}

TEST(Overlap, EveryPairOfSlicesOfOneArray) {
  constexpr int size = 60, length = 20;
  struct Run {
    int start, step;
    Slice slice() const { return {start, start + length * step, step}; }
  };
  const Run runs[] = {{0, 1}, {1, 1}, {19, 1},  {20, 1},  {0, 2},  {1, 2},
                      {2, 2}, {0, 3}, {20, -1}, {40, -2}, {59, -1}};
  const Ints old = counting(size);
  for (const Run to : runs) {
    for (const Run from : runs) {
      Ints expected = old;
      for (int k = 0; k < length; ++k)
        expected[to.start + k * to.step] += old[from.start + k * from.step] * 100;
      const auto a = oh::array(old);
      a(to.slice()) += a(from.slice()) * 100;
      ASSERT_EQ(a.to_vector(), expected)
          << to.start << ':' << to.step << " from " << from.start << ':' << from.step;
    }
  }
}

TEST(Overlap, AMatrixPlusItsTranspose) {
  constexpr int side = 70;
  const auto a = oh::array(counting(side * side), {side, side});
  a += oh::transpose(a);
  const Ints result = a.to_vector();
  for (int at = 0; at < side * side; ++at) ASSERT_EQ(result[at], (at / side + at % side) * (side + 1)) << at;
}

TEST(Overlap, ABroadcastPartOfTheTarget) {
  const auto a = oh::array(Ints(6000, 2), {3, 2000});
  a += a(0);
  a *= a(0, 0);
  EXPECT_EQ(a.to_vector(), Ints(6000, 16));
}

TEST(Overlap, AReductionOfTheTarget) {
  const auto a = oh::array({1.0, 2.0, 5.0});
  a /= oh::sum(a);
  EXPECT_EQ(a.to_vector(), (std::vector{0.125, 0.25, 0.625}));
}

TEST(Overlap, ANamedSourceKeepsItsValueAfterTheWrite) {
  const auto a = oh::array({1, 2, 3});
  const auto doubled = a * 2;
  a.assign(doubled);
  a += doubled;
  EXPECT_EQ(doubled.to_vector(), (Ints{2, 4, 6}));
  EXPECT_EQ(a.to_vector(), (Ints{4, 8, 12}));
}

TEST(Overlap, LoadsFromTheTargetSeeTheOldData) {
  constexpr int size = 5000;
  Ints reversed = counting(size);
  const auto a = oh::array(reversed);
  std::ranges::reverse(reversed);
  a.assign(oh::map([&](auto i) { return a.at(size - 1 - i); }, oh::index({size})));
  EXPECT_EQ(a.to_vector(), reversed);
  oh::for_each([&](auto& x, auto i) { x = a.at(size - 1 - i); }, a, oh::index({size}));
  EXPECT_EQ(a.to_vector(), counting(size));
}

TEST(Overlap, AnArgumentThatIsOnlyReadMayOverlapAWrittenOne) {
  const auto a = oh::array(Ints(5000, 1));
  oh::for_each([](auto& x, auto before) { x += before; }, a(Slice{1}), a(Slice{.stop = -1}));
  EXPECT_EQ(a(Slice{1}).to_vector(), Ints(4999, 2));
}

}  // namespace
}  // namespace suite
