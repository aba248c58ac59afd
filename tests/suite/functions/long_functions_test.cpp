// A long function runs as several kernels, and means what it would as one.
#include "watching.hpp"

namespace suite {
namespace {

using Word = oh::Value<unsigned>;
using Words = std::vector<unsigned>;

constexpr int steps = 700;

template <class T>
T stirred(T x, int count = steps) {
  for (int step = 0; step < count; ++step) x = x * 3 + static_cast<unsigned>(step);
  return x;
}

TEST(LongFunctions, TenTimesTheLengthCompilesNoMore) {
  const auto a = oh::array({1U, 2U});
  const auto compiles_of = [&](int count) {
    const auto before = oh::stats().kernels_compiled;
    EXPECT_EQ(oh::map([=](Word x) { return stirred(x, count); }, a).to_vector(),
              (Words{stirred(1U, count), stirred(2U, count)}));
    return oh::stats().kernels_compiled - before;
  };
  EXPECT_LE(compiles_of(1000), 3);
  EXPECT_LE(compiles_of(10'000), 1);
}

TEST(LongFunctions, PastTheLimitOneIsRefusedWhileItIsTraced) {
  int traced = 0;
  const auto endless = [&](auto& x) {
    for (;; ++traced) x += 1;
  };
  expect_error<oh::Error>([&] { oh::for_each(endless, oh::zeros<int>({1})); },
                          {"100000 operations", "loop("});
  EXPECT_LE(traced, 100'000);
}

TEST(LongFunctions, EveryKindOfValueCrossesTheCuts) {
  const auto table = oh::array({5U, 6U}), counts = oh::zeros<unsigned>({2});
  const auto x = oh::array({0U, 1U, 2U}), y = oh::array({7U, 8U, 9U});
  const auto function = [&](auto& first, auto& second, auto factor) {
    const Word early = table.at(first % 2), constant = 11;
    const auto is_odd = first % 2 == 1;
    Word late = 1;
    counts.at(first % 2) += 1;
    first = stirred<Word>(first);
    oh::Local<unsigned, 2> local;
    local.at(1) = first;
    oh::when(is_odd, [&] { late = stirred<Word>(late, 100); });
    oh::loop(2, [&] { second += local.at(1); });
    second = stirred<Word>(second) + early * constant + late * factor;
    counts.at(0) += 10;
  };
  oh::for_each(function, x, y, 4U);
  for (unsigned at = 0; at < 3; ++at) {
    EXPECT_EQ(x(at).item(), stirred(at));
    EXPECT_EQ(y(at).item(),
              stirred(7 + at + 2 * stirred(at)) + (5 + at % 2) * 11 + (at == 1 ? stirred(1U, 100) : 1) * 4);
  }
  EXPECT_EQ(counts.to_vector(), (Words{32, 1}));
}

TEST(LongFunctions, BranchesAreCutToo) {
  const auto function = [](Word x) {
    Word y = 1;
    const auto inner = [&] { y = stirred(y); };
    oh::when(
        x < 2, [&] { oh::when(x == 0, inner, [&] { y = stirred(x + 5); }); },
        [&] {
          const Word kept = x * 7;
          x = stirred(x) + kept;
        });
    oh::Value<bool> goes_on = y == 1;
    oh::when(goes_on, [&] {
      goes_on = false;
      inner();
    });
    return x + y;
  };
  const Meter meter;
  EXPECT_EQ(oh::map(function, oh::array({0U, 1U, 2U})).to_vector(),
            (Words{stirred(1U), 1 + stirred(6U), stirred(2U) + 14 + stirred(1U)}));
  EXPECT_GT(meter.launched(), 8);
}

TEST(LongFunctions, AnElementThatFaultsStopsThere) {
  const auto table = oh::array({5U, 6U}), done = oh::zeros<unsigned>({3});
  const auto function = [&](auto i) {
    const Word x = stirred<Word>(table.at(i));
    done.at(i) = stirred(x) | 1;
  };
  oh::for_each(function, oh::index({3}));
  expect_error<oh::IndexError>([&] { done.to_vector(); }, {"index 2", "long_functions_test.cpp"});
  EXPECT_EQ(done.to_vector(), (Words{stirred(stirred(5U)) | 1, stirred(stirred(6U)) | 1, 0}));
  oh::sync();
}

TEST(LongFunctions, AnArgumentKeepsItsOldDataThoughItIsStoredTo) {
  const auto a = oh::array({1U, 2U});
  const auto function = [&](auto i, auto x) {
    a.at(1 - i) = 0;
    return stirred<Word>(oh::cast<unsigned>(i)) + x;
  };
  EXPECT_EQ(oh::map(function, oh::index({2}), a).to_vector(), (Words{stirred(0U) + 1, stirred(1U) + 2}));
}

}  // namespace
}  // namespace suite
