// Programs whose bookkeeping could grow faster than their work, or whose luck with memory could run out.
#include "child.hpp"
#include "watching.hpp"

namespace suite {
namespace {

constexpr int mebibyte = 1 << 20;

TEST(Growth, AChainThroughAnyResultOfAMapIsCut) {
  auto a = oh::array({0, 0});
  const Meter meter;
  const auto step = [](auto x, auto y) { return std::pair(x - y, x + y - x + 1); };
  for (int round = 0; round < 3000; ++round) a = std::get<1>(oh::map(step, a, a));
  EXPECT_GE(meter.launched(), 3000 / 512);
  EXPECT_EQ(a.to_vector(), Ints(2, 3000));
}

TEST(Growth, AFaultInEveryStepOfALongLoopIsRaisedOnce) {
  const auto table = oh::array({1, 2}), indices = oh::array({1, 777}), total = oh::array({0, 0});
  for (int round = 0; round < 5000; ++round) total += oh::map([&](auto i) { return table.at(i); }, indices);
  expect_error<oh::IndexError>([&] { total.to_vector(); }, {"777"});
  EXPECT_EQ(total(0).item(), 10'000);
  EXPECT_NO_THROW(oh::sync());
}

TEST(Growth, OnlyTheFirstFewFaultsArePrintedAtExit) {
  if (!in_child()) {
    const std::string errors = Child().finish().errors;
    EXPECT_EQ(count_of("too small", errors), 8) << errors;
    EXPECT_EQ(count_of("92 more", errors), 1) << errors;
    return;
  }
  const auto a = oh::array({1});
  for (int round = 0; round < 100; ++round) oh::for_each([](auto x) { oh::check(x > 1, "too small"); }, a);
}

TEST(Growth, ReadingPartOfAnIndexStoresNoneOfIt) {
  constexpr std::int64_t huge = std::int64_t{1} << 40;
  const auto positions = oh::index({huge});
  EXPECT_EQ(positions(-1).item(), huge - 1);
  EXPECT_EQ(positions(oh::Slice{.step = -huge / 2}).to_vector(), (std::vector{huge - 1, huge / 2 - 1}));
  EXPECT_EQ(oh::full({huge}, 7)(5).item(), 7);
}

TEST(Growth, SmallResultsDoNotKeepTheirInputs) {
  const Floats ones(60'000, 1);
  std::vector<oh::Array<float>> sums, firsts;
  const Meter meter;
  for (int round = 0; round < 600; ++round) {
    sums.push_back(oh::sum(oh::array(ones)));
    firsts.push_back(oh::array(ones)(0) + 1);
  }
  EXPECT_LT(meter.in_use(), 64 << 20);
  EXPECT_EQ(sums[300].item(), 60'000);
  EXPECT_EQ(firsts[599].item(), 2);
}

TEST(OutOfMemory, AValueThatIsOnlyWorthKeepingIsRecomputedInstead) {
  if (!in_child()) return void(Child({"OFFHAND_MEMORY_LIMIT=1M"}).finish());
  const auto i = oh::index<int>({mebibyte / 2});
  const auto large = (i % 7 + i % 5) * 0 + 1;
  const auto total = oh::array({std::int64_t{0}});
  for (int round = 0; round < 3; ++round) EXPECT_EQ(oh::sum(large).item(), mebibyte / 2);
  total.assign(oh::sum(large));
  EXPECT_EQ(total.item(), mebibyte / 2);
}

TEST(OutOfMemory, AWriteThatFailsCanBeWrittenOver) {
  if (!in_child()) return void(Child({"OFFHAND_MEMORY_LIMIT=3M"}).finish());
  const auto target = oh::full<std::int8_t>({mebibyte}, 7);
  const auto before = target + 1;
  target.assign(oh::cast<std::int8_t>(oh::sort(oh::index<int>({mebibyte}))));
  EXPECT_THROW(oh::eval(target), oh::OutOfMemory);
  EXPECT_THROW(oh::sync(), oh::OutOfMemory);
  target.assign(9);
  EXPECT_TRUE(oh::all(target == 9).item());
  EXPECT_TRUE(oh::all(before == 8).item());
}

}  // namespace
}  // namespace suite
