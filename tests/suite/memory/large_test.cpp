// Huge arrays, full devices, long chains and many arguments.
#include <malloc.h>

#include "child.hpp"
#include "watching.hpp"

namespace suite {
namespace {

using oh::Slice;

TEST(Large, MoreElementsThanThirtyTwoBitsCanCount) {
  SKIP_IF_SMALL();
  constexpr std::int64_t size = (std::int64_t{1} << 31) + 9;
  const auto a = oh::zeros<std::int8_t>({size});
  a(-2) = 1;
  a += 1;
  EXPECT_EQ(oh::max(oh::where(a == 2, oh::index({size}), 0)).item(), 2147483655);
  EXPECT_EQ(a(Slice{.start = -2, .step = -(1 << 30)}).to_vector(), (std::vector<std::int8_t>{2, 1, 1}));
  EXPECT_EQ(oh::map([&](auto i) { return a.at(i); }, oh::array({size - 2})).item(), 2);
}

TEST(Large, TheLastOfManyBlocksIsComputed) {
  SKIP_IF_SMALL();
  const auto a = oh::ones<float>({1 << 27}) + 1;
  oh::eval(a);
  EXPECT_EQ(a(-1).item(), 2);
  EXPECT_TRUE(oh::all(a == 2).item());
}

constexpr int mebibyte = 1 << 20;

oh::Array<std::int8_t> mebibytes(int count) {
  auto array = oh::empty<std::int8_t>({count * mebibyte});
  array(0) = 1;
  return array;
}

TEST(OutOfMemory, IsAnErrorThatNamesTheSizeAndLosesNothing) {
  if (!in_child()) return void(Child({"OFFHAND_MEMORY_LIMIT=8M"}).finish());
  std::vector<oh::Array<std::int8_t>> arrays;
  expect_error<oh::OutOfMemory>(
      [&] {
        while (arrays.size() < 100) arrays.push_back(mebibytes(1));
      },
      {std::to_string(mebibyte), "OFFHAND_MEMORY_LIMIT"});
  ASSERT_GE(arrays.size(), 6U);
  EXPECT_LE(oh::stats().peak_bytes, 8 * mebibyte);

  const auto pending = arrays[0] + 1;
  EXPECT_THROW(oh::eval(pending), oh::OutOfMemory);
  arrays.clear();
  EXPECT_EQ(pending(0).item(), 2);
  EXPECT_EQ(oh::sum(oh::ones<double>({8})).item(), 8);
}

TEST(OutOfMemory, AWriteThatFailsStaysPendingAndIsDoneOnce) {
  if (!in_child()) return void(Child({"OFFHAND_MEMORY_LIMIT=5M"}).finish());
  const auto a = mebibytes(2);
  {
    const auto in_the_way = mebibytes(2);
    a(-1) = 1;
    a(Slice{0, 1}) += 1;
    a.assign(a(Slice{.step = -1}));
    a(Slice{0, 1}) += 4;
    for (int attempt = 0; attempt < 2; ++attempt) EXPECT_THROW(a(0).item(), oh::OutOfMemory);
    EXPECT_EQ(in_the_way(0).item(), 1);
  }
  EXPECT_EQ(a(0).item(), 5);
  EXPECT_EQ(a(-1).item(), 2);

  const auto in_the_way = mebibytes(2);
  {
    const auto reader = a + 1;
    a(0) = 7;
    EXPECT_THROW(oh::sync(), oh::OutOfMemory);
  }
  EXPECT_EQ(a(0).item(), 7);
}

TEST(OutOfMemory, FreedMemoryServesOtherSizes) {
  if (!in_child()) return void(Child({"OFFHAND_MEMORY_LIMIT=8M"}).finish());
  for (const int count : {1, 2, 3, 4, 5, 6, 7, 3}) EXPECT_EQ(mebibytes(count)(0).item(), 1);
}

TEST(OutOfMemory, ALazyLoopDoesNotKeepEveryInputAlive) {
  SKIP_IF_SMALL();
  if (!in_child()) return void(Child({"OFFHAND_MEMORY_LIMIT=32M"}).finish());
  const Ints batch(mebibyte, 1);
  auto total = oh::zeros<int>({mebibyte});
  for (int round = 0; round < 40; ++round) total = total + oh::array(batch);
  EXPECT_EQ(total(-1).item(), 40);
}

TEST(OutOfMemory, MoreThanAnyDeviceHoldsIsRefused) {
  EXPECT_THROW(oh::eval(oh::ones<double>({std::int64_t{1} << 39})), oh::OutOfMemory);
  EXPECT_EQ(oh::sum(oh::ones<double>({8})).item(), 8);
}

oh::Array<double> chain(int length) {
  auto a = oh::zeros<double>({3});
  for (int step = 0; step < length; ++step) a = a + 1;
  return a;
}

TEST(LongChains, CanBeDroppedOrReadInBoundedMemory) {
  SKIP_IF_SMALL();
  chain(500'000);
  const std::size_t heap = mallinfo2().uordblks;
  const Meter meter;
  const auto a = chain(500'000);
  EXPECT_LT(mallinfo2().uordblks, heap + 16 * mebibyte);
  EXPECT_EQ(a.to_vector(), std::vector(3, 500'000.0));
  EXPECT_LE(meter.compiled(), 2);
}

TEST(LongChains, OneExpressionMayAddTwoThousandStoredArrays) {
  std::vector<oh::Array<int>> arrays;
  for (int k = 0; k < 2000; ++k) arrays.push_back(oh::array(Ints(5, k)));
  auto total = oh::zeros<int>({5});
  for (const oh::Array<int>& array : arrays) total = total + array;
  EXPECT_EQ(total.to_vector(), Ints(5, 1'999'000));
}

TEST(LongChains, AWriteSparesThousandsOfPendingReaders) {
  const auto a = oh::array({1, 2});
  std::vector<oh::Array<int>> readers;
  for (int k = 0; k < 2000; ++k) readers.push_back(a + k);
  a.assign(0);
  for (int k = 0; k < 2000; ++k) ASSERT_EQ(readers[k].to_vector(), (Ints{1 + k, 2 + k}));
}

}  // namespace
}  // namespace suite
