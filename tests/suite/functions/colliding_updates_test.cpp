// Updates of one place by several elements add up.
#include <complex>

#include "watching.hpp"

namespace suite {
namespace {

constexpr int count = 1000;

/// What place 1 of a table of `start` holds after each of `count` elements has run `update(table, 1, i)`.
template <class T, class Update>
T after(T start, const Update& update) {
  const auto table = oh::full<T>({3}, start);
  oh::for_each([&](auto k, auto i) { update(table, k, i); }, oh::ones<int>({count}), oh::arange<int>(count));
  const std::vector<T> result = table.to_vector();
  EXPECT_EQ(result[0], start);
  EXPECT_EQ(result[2], start);
  return result[1];
}

#define UPDATE(...) []([[maybe_unused]] auto& t, auto k, [[maybe_unused]] auto i) { __VA_ARGS__; }

TEST(CollidingUpdates, EverySpellingOfASum) {
  EXPECT_EQ(after(0, UPDATE(t.at(k) += 1)), count);
  EXPECT_EQ(after(0, UPDATE(t.at(k) -= 2)), -2 * count);
  EXPECT_EQ(after(0, UPDATE(++t.at(k))), count);
  EXPECT_EQ(after(0, UPDATE(t.at(k)--)), -count);
  EXPECT_EQ(after(0, UPDATE(t.at(k) = t.at(k) + 1)), count);
  EXPECT_EQ(after(0, UPDATE(t.at(k) = 1 + t.at(k) + 2)), 3 * count);
  EXPECT_EQ(after(0, UPDATE(auto old = t.at(k); old += i; t.at(k) = old)), count * (count - 1) / 2);
  EXPECT_EQ(after(0, UPDATE(auto&& place = t.at(k); place += 1; place += 1)), 2 * count);
  EXPECT_EQ(after(0, UPDATE(t.at(k * 0 + 1) += 1)), count);
  EXPECT_EQ(after(0, UPDATE(t.at(k / 2 + 1) = t.at(1 + k / 2) + 1)), count);
  EXPECT_EQ(after(0, UPDATE(oh::loop(3, [&] { t.at(k) += 1; }))), 3 * count);
  EXPECT_EQ(after(0, UPDATE(oh::when(i % 2 == 0, [&] { t.at(k) += 1; }))), count / 2);
}

TEST(CollidingUpdates, EveryType) {
  const auto add_one = UPDATE(t.at(k) += 1);
  EXPECT_EQ(after<std::uint8_t>(0, add_one), count % 256);
  EXPECT_EQ(after<std::int16_t>(0, add_one), count);
  EXPECT_EQ(after<std::int64_t>(0, add_one), count);
  EXPECT_EQ(float(after<oh::float16>(0, add_one)), count);
  EXPECT_EQ(after<float>(0, add_one), count);
  EXPECT_EQ(after<double>(0, add_one), count);
  EXPECT_EQ(after<std::complex<float>>(0, add_one), std::complex<float>(count));
  EXPECT_TRUE(after(false, UPDATE(t.at(k) |= i == 500)));
}

TEST(CollidingUpdates, Extremes) {
  EXPECT_EQ(after(0, UPDATE(t.at(k) = oh::maximum(t.at(k), i * 7 % count))), count - 1);
  EXPECT_EQ(after(5.f, UPDATE(t.at(k) = oh::minimum(oh::cast<float>(i - 9), t.at(k)))), -9);
  EXPECT_EQ(after(0, UPDATE(oh::when(i > t.at(k), [&] { t.at(k) = i; }))), count - 1);
  EXPECT_EQ(after(0, UPDATE(t.at(k) = oh::where(i > t.at(k), i, t.at(k)))), count - 1);
}

TEST(CollidingUpdates, AnyFunctionOfTheOldValue) {
  unsigned expected = 1;
  for (int round = 0; round < count; ++round) expected = expected * 3 + 1;
  EXPECT_EQ(after(1U, UPDATE(t.at(k) = t.at(k) * 3 + 1)), expected);
  EXPECT_EQ(after(0, UPDATE(t.at(k) |= 1 << (i % 31))), 0x7fffffff);
  EXPECT_EQ(after(0, UPDATE(t.at(k) = oh::minimum(t.at(k) + 1, 700))), 700);
}

TEST(CollidingUpdates, EachElementSeesAnOldValueOfItsOwn) {
  const auto next = oh::zeros<int>({1});
  const auto tickets = oh::map([&](auto k) { return next.at(k)++; }, oh::zeros<int>({count}));
  EXPECT_EQ(oh::sort(tickets).to_vector(), counting(count));
}

TEST(CollidingUpdates, ACounterThatIsReadAndThenRaisedGivesEachElementItsOwnSlot) {
  const auto next = oh::zeros<int>({2}), taken = oh::zeros<int>({2, count});
  const auto append = [&](auto) {
    const auto slot = next.at(0);
    next.at(0) += 1;
    taken.at(0, slot) = 1;
    taken.at(1, next.at(1)) = 1;
    next.at(1) += 1;
  };
  oh::for_each(append, oh::index({count}));
  EXPECT_EQ(next.to_vector(), Ints(2, count));
  EXPECT_EQ(taken.to_vector(), Ints(count + count, 1));
}

TEST(CollidingUpdates, NeighboursOfTheOwnIndexCollide) {
  const auto forces = oh::zeros<int>({count + 1});
  const auto spring = [&](auto i) {
    forces.at(i) += 1;
    forces.at(i + 1) += 1;
  };
  oh::for_each(spring, oh::index({count}));
  EXPECT_EQ(oh::sum(forces).item(), 2 * count);
}

TEST(CollidingUpdates, AnIndexThatIsBroadcastOrWasWrittenCollides) {
  const auto table = oh::zeros<int>({4});
  const auto add = [&](auto i, auto x) { table.at(i) += x; };
  oh::for_each(add, oh::index({4}), oh::ones<int>({count, 4}));
  EXPECT_EQ(table.to_vector(), Ints(4, count));

  const auto indices = oh::arange<int>(count);
  indices %= 4;
  oh::for_each(add, indices, -4);
  EXPECT_EQ(table.to_vector(), Ints(4, 0));
}

TEST(CollidingUpdates, OneThatCannotBeAtomicIsRightOrRefused) {
  const auto table = oh::zeros<int>({2});
  const auto mix = [&](auto k) {
    const auto first = table.at(k), second = table.at(1 - k);
    table.at(1 - k) = second + 1;
    table.at(k) = first + 1 + (second < 0);
  };
  oh::for_each(mix, oh::zeros<int>({count}));
  try {
    EXPECT_EQ(table.to_vector(), Ints(2, count));
  } catch (const oh::Error& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "two elements updated one place at once", error.what());
  }
}

TEST(CollidingUpdates, ABadIndexIsStillAFault) {
  const auto table = oh::zeros<int>({2});
  oh::for_each([&](auto k) { table.at(k) += 1; }, oh::array({0, 2, 0}));
  expect_error<oh::IndexError>([&] { table.to_vector(); }, {"index 2"});
  EXPECT_EQ(table.to_vector(), (Ints{2, 0}));
}

}  // namespace
}  // namespace suite
