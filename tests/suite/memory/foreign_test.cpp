// Lent and borrowed memory never moves, and work on it is finished at once.
#include <offhand/detail/embedding.hpp>
#include <offhand/detail/foreign.hpp>

#include "watching.hpp"

namespace suite {
namespace {

using oh::Slice;
using oh::detail::Strided;

oh::Array<int> borrowed(const Strided& memory, std::shared_ptr<void> owner = nullptr) {
  return oh::Array<int>(oh::detail::borrow(memory, std::move(owner)));
}

Strided on_host(int* data, oh::Shape shape, oh::Shape strides = {}) {
  return {data, oh::DType::int32, std::move(shape), std::move(strides), "cpu"};
}

TEST(Foreign, BorrowedMemoryIsReadAtOnceAndWrittenInPlace) {
  Ints host = counting(8);
  const auto a = borrowed(on_host(&host[7], {2, 2}, {-4, -2}));
  const auto doubled = a * 2;
  host[7] = 100;
  EXPECT_EQ(doubled.to_vector(), (Ints{14, 10, 6, 2}));
  a += 1;
  EXPECT_EQ(host, (Ints{0, 2, 2, 4, 4, 6, 6, 101}));
}

TEST(Foreign, TheOwnerLivesAsLongAsAnyView) {
  auto host = std::make_shared<Ints>(counting(4));
  const std::weak_ptr<Ints> watcher = host;
  const Strided memory = on_host(host->data(), {4});
  std::optional<oh::Array<int>> tail = borrowed(memory, std::move(host))(Slice{2});
  const auto copy = tail->copy();
  EXPECT_FALSE(watcher.expired());
  tail.reset();
  EXPECT_TRUE(watcher.expired());
  EXPECT_EQ(copy.to_vector(), (Ints{2, 3}));
}

TEST(Foreign, WritesThatWouldBeLostOrForbiddenAreRefused) {
  Ints host = counting(4);
  Strided constant = on_host(host.data(), {4});
  constant.read_only = true;
  expect_error<oh::Error>([&] { borrowed(constant).assign(0); }, {"read-only"});
  expect_error<oh::Error>([&] { borrowed(on_host(host.data(), {2, 3}, {1, 1})).assign(0); }, {"overlap"});
  expect_error<oh::Error>([&] { borrowed(on_host(nullptr, {4})); }, {"address"});
  expect_error<oh::ShapeError>([&] { borrowed(on_host(host.data(), {2, 2}, {1})); }, {"stride"});
  EXPECT_EQ(host, counting(4));
}

TEST(Foreign, LendingFinishesPendingReaders) {
  const auto a = oh::array(counting(4));
  const auto before = a + 1;
  const auto loan = oh::detail::lend(a);
  borrowed(*loan).assign(9);
  EXPECT_EQ(before.to_vector(), (Ints{1, 2, 3, 4}));
  EXPECT_EQ(a.to_vector(), Ints(4, 9));
}

TEST(Foreign, OverlappingWritesNeitherMoveTheMemoryNorSeeTheirOwnResults) {
  constexpr int count = 5000;
  const auto a = oh::array(counting(count));
  const auto loan = oh::detail::lend(a);
  const auto alias = borrowed(*loan);
  a.assign(a(Slice{.step = -1}));
  EXPECT_EQ(alias(0).item(), count - 1);
  alias.assign(a(Slice{.step = -1}));
  EXPECT_EQ(a.to_vector(), counting(count));
  expect_error<oh::Error>([&] { oh::for_each([](auto& x, auto& y) { x = y = 0; }, a, alias); }, {"overlap"});
}

TEST(Foreign, AnArrayFusesAgainWhenItsLoanEnds) {
  const auto a = oh::array(counting(4));
  auto loan = oh::detail::lend(a);
  const Meter meter;
  const auto eager = a * 2;
  EXPECT_EQ(meter.launched(), 1);
  loan.reset();
  const auto lazy = a * 2;
  EXPECT_EQ(meter.launched(), 1);
}

TEST(Interrupts, AWaitCanEndEarlyAndTheWorkGoesOn) {
  if (!on_cpu()) GTEST_SKIP() << "the kernel waits for a flag in host memory";
  // The kernel spins until the flag is raised, which happens only after the wait has ended.
  const auto flag = oh::zeros<int>({1});
  auto* const raised = static_cast<volatile int*>(oh::detail::lend(flag)->data);
  oh::detail::exchange_interrupt_check([] { throw std::logic_error("interrupted"); });
  const auto rounds = oh::map(
      [&](auto x) {
        oh::loop_while([&] { return oh::atomic_add(flag.at(0), 0) == 0; }, [] {});
        return x + 1;
      },
      oh::zeros<int>({1}));
  expect_error<std::logic_error>([&] { rounds.item(); }, {"interrupted"});
  oh::detail::exchange_interrupt_check(nullptr);
  __atomic_store_n(raised, 1, __ATOMIC_SEQ_CST);
  EXPECT_EQ(rounds.item(), 1);
}

}  // namespace
}  // namespace suite
