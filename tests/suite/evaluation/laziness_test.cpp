// Lazy, but as if eager.
#include <algorithm>
#include <random>

#include "watching.hpp"

namespace suite {
namespace {

using oh::Slice;

TEST(Laziness, APendingValueSurvivesALaterWriteWhicheverIsReadFirst) {
  for (const bool source_first : {false, true}) {
    const auto a = oh::array({4, 5, 6});
    const auto b = a * 3;
    a(Slice{1, 2}) = 0;
    if (source_first) a.to_vector();
    EXPECT_EQ(b.to_vector(), (Ints{12, 15, 18}));
    EXPECT_EQ(a.to_vector(), (Ints{4, 0, 6}));
  }
}

TEST(Laziness, EveryKindOfReaderSeesTheOldData) {
  const auto a = oh::array({1, 2, 3});
  const auto far = (a + 1) * 2 - 1;
  const auto total = oh::sum(a);
  const auto copy = a.copy();
  const auto of_view = a(Slice{.step = -1}) + 0;
  const auto gathered = oh::map([&](auto i) { return a.at(2 - i); }, oh::index({3}));
  a.assign(0);
  EXPECT_EQ(far.to_vector(), (Ints{3, 5, 7}));
  EXPECT_EQ(total.item(), 6);
  EXPECT_EQ(copy.to_vector(), (Ints{1, 2, 3}));
  EXPECT_EQ(of_view.to_vector(), (Ints{3, 2, 1}));
  EXPECT_EQ(gathered.to_vector(), (Ints{3, 2, 1}));
}

TEST(Laziness, EveryKindOfWriteSparesEarlierReaders) {
  const std::vector<std::function<void(const oh::Array<int>&)>> writes = {
      [](const auto& a) { a += 5; },
      [](const auto& a) { oh::for_each([](auto& x) { x = 6; }, a); },
      [](const auto& a) { oh::for_each([&](auto i) { a.at(i) = 6; }, oh::index({2})); },
      [](const auto& a) { oh::for_each([&](auto i) { oh::atomic_add(a.at(i), 5); }, oh::index({2})); },
      [](const auto& a) { std::ranges::fill(a.write(), 6); },
  };
  for (const auto& write : writes) {
    for (const oh::Array<int>& a : {oh::array({1, 1}), oh::ones<int>({2}), oh::array({0, 0}) + 1}) {
      const auto before = a * 2;
      write(a);
      EXPECT_EQ((a * 2).to_vector(), (Ints{12, 12}));
      EXPECT_EQ(before.to_vector(), (Ints{2, 2}));
    }
  }
}

TEST(Laziness, HandlesAndViewsShareAPendingArray) {
  const auto a = oh::array({1, 2, 3, 4}) * 10;
  const oh::Array<int> handle = a;  // NOLINT(performance-unnecessary-copy-initialization)
  const auto tail = a(Slice{2});
  tail += 1;
  handle(0) = 7;
  EXPECT_EQ(a.to_vector(), (Ints{7, 20, 31, 41}));
  EXPECT_EQ(tail.to_vector(), (Ints{31, 41}));
}

TEST(Laziness, EqualResultsAreDistinctArrays) {
  const auto a = oh::array({1, 2});
  const auto first = a + 1, second = a + 1, same = +a, converted = oh::cast<int>(a);
  oh::eval(first, second, same, converted);
  first.assign(0);
  same.assign(8);
  converted.assign(9);
  EXPECT_EQ(second.to_vector(), (Ints{2, 3}));
  EXPECT_EQ(same.to_vector(), (Ints{8, 8}));
  EXPECT_EQ(a.to_vector(), (Ints{1, 2}));
}

TEST(Laziness, HostDataIsCopiedAtOnce) {
  for (const int size : {1, 100, 100'000}) {
    Ints host(size, 1);
    const auto on_device = oh::array(host);
    std::ranges::fill(host, 7);
    EXPECT_EQ(on_device.to_vector(), Ints(size, 1));
  }
}

TEST(Laziness, StatsStartsTheWritesAndNoOtherWork) {
  const auto a = oh::array({1, 2, 3});
  const Meter meter;
  const auto pending = oh::sum(oh::array({1, 2}) * 2);
  EXPECT_EQ(meter.launched(), 0);
  a.assign(a + 1);
  EXPECT_EQ(meter.launched(), 1);
  oh::for_each([](auto& x) { x *= 2; }, a);
  EXPECT_EQ(meter.launched(), 2);
}

/// An array, and the same numbers worked out at once on the host.
struct Twin {
  oh::Array<std::uint32_t> lazy;
  std::vector<std::uint32_t> eager;
};

constexpr int twin_size = 12;

void take_random_step(std::vector<Twin>& twins, std::mt19937& random) {
  Twin& target = twins[random() % twins.size()];
  const Twin& source = twins[random() % twins.size()];
  const std::vector<std::uint32_t> old = source.eager;
  const auto number = static_cast<std::uint32_t>(random());
  const int shift = static_cast<int>(number % twin_size);
  std::vector<std::uint32_t>& host = target.eager;
  switch (random() % 6) {
    case 0:
      target.lazy = target.lazy * number + source.lazy;
      for (int at = 0; at < twin_size; ++at) host[at] = host[at] * number + old[at];
      return;
    case 1:
      target.lazy = source.lazy(Slice{.step = -1}) + source.lazy(shift);
      for (int at = 0; at < twin_size; ++at) host[at] = old[twin_size - 1 - at] + old[shift];
      return;
    case 2:
      target.lazy(Slice{shift}) = source.lazy(Slice{0, twin_size - shift});
      std::copy_n(old.begin(), twin_size - shift, host.begin() + shift);
      return;
    case 3:
      target.lazy += oh::max(source.lazy);
      for (std::uint32_t& value : host) value += std::ranges::max(old);
      return;
    case 4: target.lazy.write()[shift] = host[shift] = number; return;
    default: ASSERT_EQ(target.lazy.to_vector(), host);
  }
}

TEST(Laziness, RandomProgramsAgreeWithEagerEvaluation) {
  std::mt19937 random(11);
  std::vector<Twin> twins(4);
  for (Twin& twin : twins) {
    for (int at = 0; at < twin_size; ++at) twin.eager.push_back(static_cast<std::uint32_t>(random()));
    twin.lazy = oh::array(twin.eager);
  }
  for (int step = 0; step < 120; ++step) ASSERT_NO_FATAL_FAILURE(take_random_step(twins, random)) << step;
  for (const Twin& twin : twins) EXPECT_EQ(twin.lazy.to_vector(), twin.eager);
}

}  // namespace
}  // namespace suite
