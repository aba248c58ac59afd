// Data moves only when it must, and no host copy is stale.
#include "watching.hpp"

namespace suite {
namespace {

using oh::Slice;

Ints contents(const oh::HostView<const int>& view) { return {view.begin(), view.end()}; }

TEST(HostViews, NothingMovesUntilItIsRead) {
  const Meter meter;
  const auto a = oh::full({1000}, 1.5f), r = oh::zeros<float>({1000});
  for (int round = 0; round < 10; ++round) r += a * round;
  oh::sync();
  EXPECT_EQ(meter.to_device(), 0);
  EXPECT_EQ(meter.to_host(), 0);
  EXPECT_EQ(r(7).item(), 67.5f);
  EXPECT_LE(meter.to_host(), 4);
}

TEST(HostViews, ElementsAreReadWithNoKernelAndNeverStale) {
  constexpr int count = 2500;
  const auto a = oh::array(counting(count));
  const auto expect_elements = [&](int added) {
    for (int at = 0; at < count; at += 7) ASSERT_EQ(a(at).copy().item(), at + added);
    for (int at = count - 1; at >= 0; at -= 7) ASSERT_EQ(a(at).item(), at + added);
  };
  const Meter meter;
  expect_elements(0);
  EXPECT_EQ(meter.launched(), 0);

  const auto earlier = a(3).copy();
  a += 1;
  EXPECT_EQ(earlier.item(), 3);
  expect_elements(1);
  for (int& element : a.write()) ++element;
  expect_elements(2);
  oh::for_each([&](auto at) { a.at(at) += 1; }, oh::array(counting(count)));
  expect_elements(3);
}

TEST(HostViews, TransfersAreCountedAndReadOnlyViewsSendNothingBack) {
  if (on_cpu()) GTEST_SKIP() << "the CPU shares the host's memory";
  const Meter meter;
  const auto a = oh::array(counting(1000));
  EXPECT_EQ(meter.to_device(), 4000);
  EXPECT_EQ(a(Slice{.step = 10}).read()[3], 30);
  EXPECT_EQ(meter.to_host(), 400);
  EXPECT_EQ(meter.to_device(), 4000);
}

TEST(HostViews, AReadIsNeverStale) {
  const auto a = oh::array({1, 2, 3});
  EXPECT_EQ(contents(a.read()), (Ints{1, 2, 3}));
  a(1) = 9;
  EXPECT_EQ(contents(a.read()), (Ints{1, 9, 3}));
  a.write()[0] = 5;
  EXPECT_EQ(contents((a * 2).read()), (Ints{10, 18, 6}));
}

TEST(HostViews, AStridedViewIsRowMajorAndWritesOnlyItsOwnElements) {
  const auto a = oh::array(counting(6), {2, 3});
  EXPECT_EQ(contents(oh::transpose(a).read()), (Ints{0, 3, 1, 4, 2, 5}));
  {
    const auto corners = a(Slice{}, Slice{.step = -2}).write();
    ASSERT_EQ(corners.size(), 4U);
    for (int at = 0; at < 4; ++at) corners[at] += 10 * (at + 1);
  }
  EXPECT_EQ(a.to_vector(), (Ints{20, 1, 12, 43, 4, 35}));
}

TEST(HostViews, AReadViewAllowsReadersAndRefusesWriters) {
  const auto a = oh::array({1, 2, 3});
  {
    const auto view = a.read();
    EXPECT_EQ(oh::sum(a).item(), 6);
    EXPECT_EQ(a.read()[2], 3);
    expect_error<oh::Error>([&] { a.assign(0); }, {"host view"});
    expect_error<oh::Error>([&] { a(1) += 1; }, {"host view"});
    expect_error<oh::Error>([&] { a.write(); }, {"host view"});
    expect_error<oh::Error>([&] { oh::for_each([&](auto i) { a.at(i) = 0; }, oh::index({3})); },
                            {"host view"});
    EXPECT_EQ(contents(view), (Ints{1, 2, 3}));
  }
  a += 1;
  EXPECT_EQ(a.to_vector(), (Ints{2, 3, 4}));
}

TEST(HostViews, AWriteViewRefusesAllOtherUse) {
  const auto a = oh::array({1, 2, 3}), other = oh::array({0, 0, 0});
  const auto earlier = a * 2;
  {
    const auto view = a.write();
    view[0] = 7;
    expect_error<oh::Error>([&] { (a + 1).to_vector(); }, {"host view"});
    expect_error<oh::Error>([&] { other.assign(a); }, {"host view"});
    expect_error<oh::Error>([&] { a.to_vector(); }, {"host view"});
    expect_error<oh::Error>([&] { a.read(); }, {"host view"});
    expect_error<oh::Error>([&] { oh::map([&](auto i) { return a.at(i); }, other).to_vector(); },
                            {"host view"});
    EXPECT_EQ(earlier.to_vector(), (Ints{2, 4, 6}));
  }
  EXPECT_EQ(a.to_vector(), (Ints{7, 2, 3}));
  EXPECT_EQ(other.to_vector(), (Ints{0, 0, 0}));
}

TEST(HostViews, SeparatePartsOfOneArrayDoNotConflict) {
  const auto a = oh::array({1, 2, 3, 4});
  {
    const auto front = a(Slice{0, 2}).write();
    a(Slice{2}) *= 10;
    front[1] = 0;
  }
  EXPECT_EQ(a.to_vector(), (Ints{1, 0, 30, 40}));
}

TEST(HostViews, AViewKeepsItsArrayAlive) {
  const auto view = (oh::array({1, 2, 3}) * 2).read();
  oh::eval(oh::array({7, 7, 7}) * 2);
  EXPECT_EQ(contents(view), (Ints{2, 4, 6}));
}

TEST(HostViews, OfEmptyAndZeroDimensionalArrays) {
  EXPECT_TRUE(oh::zeros<int>({0, 3}).write().empty());
  EXPECT_EQ(contents(oh::full({}, 4).read()), Ints{4});
}

TEST(HostViews, ToGivesADistinctArrayOnEveryDevice) {
  for (const oh::Device& device : oh::devices()) {
    const auto a = oh::array({1, 2, 3});
    const auto moved = a(Slice{.step = -1}).to(device);
    a.assign(0);
    moved += 1;
    EXPECT_EQ(moved.device(), device);
    EXPECT_EQ(moved.to(a.device()).to_vector(), (Ints{4, 3, 2}));
    EXPECT_EQ(a.to_vector(), (Ints{0, 0, 0}));
  }
}

}  // namespace
}  // namespace suite
