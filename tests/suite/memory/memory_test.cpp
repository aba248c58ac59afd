// Kinds of memory, and where pages are. Managed memory is tested against the driver's double alone.
#include <algorithm>
#include <complex>
#include <fstream>
#include <sstream>

#include "child.hpp"
#include "watching.hpp"

#ifdef __SANITIZE_THREAD__
#define NEEDS_A_TEBIBYTE_OF_ADDRESSES() \
  GTEST_SKIP() << "ThreadSanitizer does not always leave 1 TiB of addresses"
#else
#define NEEDS_A_TEBIBYTE_OF_ADDRESSES() static_cast<void>(0)
#endif

namespace suite {
namespace {

using oh::Slice;
using Place = oh::Residency::Place;
using Ranges = std::vector<oh::Residency::Range>;

constexpr std::int64_t page = 2 << 20;
constexpr std::int64_t per_page = page / 8;
const oh::Placement paged{.memory = oh::Memory::paged};
const oh::Placement pinned{.memory = oh::Memory::pinned};

bool has_pinned() {
  try {
    oh::empty<int>({1}, pinned);
    return true;
  } catch (const oh::DeviceError&) {
    return false;
  }
}

/// The process's own memory, without what a driver maps into it.
std::int64_t anonymous_bytes() {
#ifdef __SANITIZE_THREAD__
  return -1;  // Its shadow memory would count too.
#endif
  std::ifstream status("/proc/self/status");
  std::int64_t kibibytes = -1;
  for (std::string word; status >> word;) {
    if (word == "RssAnon:") status >> kibibytes;
  }
  return kibibytes * 1024;
}

template <class Printed>
std::string text_of(const Printed& printed) {
  std::ostringstream text;
  text << printed;
  return text.str();
}

TEST(Kinds, EveryMakerPlacesItsArray) {
  const ScratchFolder folder;
  oh::save(folder.path() + "/a.npy", oh::array({1.0, 2.0}));
  for (const oh::Placement& placement : {paged, pinned}) {
    if (placement.memory == oh::Memory::pinned && !has_pinned()) continue;
    const auto expect = [&](const oh::Array<double>& array, const std::vector<double>& values) {
      EXPECT_EQ(array.memory(), placement.memory);
      EXPECT_EQ(array.to_vector(), values);
      EXPECT_EQ(oh::residency(array).memory, placement.memory);
    };
    expect(oh::zeros<double>({2}, placement), {0, 0});
    expect(oh::full({2}, 2.5, placement), {2.5, 2.5});
    expect(oh::empty<double>({0}, placement), {});
    expect(oh::index<double>({2}, placement), {0, 1});
    expect(oh::arange(1.0, 3.0, 1.0, placement), {1, 2});
    expect(oh::eye<double>(2, placement), {1, 0, 0, 1});
    expect(oh::array(std::vector{3.0, 4.0}, placement), {3, 4});
    expect(oh::load<double>(folder.path() + "/a.npy", placement), {1, 2});
    expect(oh::array({5.0, 6.0}).to(placement), {5, 6});
    expect(oh::array({5.0, 6.0}, oh::Device("cpu")).to({oh::default_device(), placement.memory}), {5, 6});
    EXPECT_EQ(oh::random::Generator(1).uniform<double>({2}, placement).memory(), placement.memory);
    EXPECT_EQ(oh::zeros<double>({per_page}, placement).to(oh::default_device()).memory(), oh::Memory::device);
  }
}

TEST(Kinds, OneThatIsLackingNamesTheNearest) {
  expect_error<oh::DeviceError>(
      [] {
        oh::zeros<int>({1}, {"cpu", oh::Memory::managed});
      },
      {"full", "cpu has no managed memory", "nearest kind is paged"});
  expect_error<oh::Error>([] { oh::advise(oh::zeros<int>({1}, paged), oh::Advice::read_mostly); },
                          {"advise", "managed", "paged"});
  if (on_cpu()) return;
  expect_error<oh::Error>([] { oh::prefetch(oh::zeros<int>({1}), "cpu"); }, {"prefetch", "paged", "to()"});
}

TEST(Kinds, OverlappingWritesKeepTheKind) {
  for (const oh::Placement& placement : {paged, pinned}) {
    if (placement.memory == oh::Memory::pinned && !has_pinned()) continue;
    const auto a = oh::index<std::int64_t>({per_page / 8}, placement);
    a.assign(a(Slice{.step = -1}));
    EXPECT_EQ(a.read()[0], per_page / 8 - 1);
    EXPECT_EQ(oh::residency(a).host_bytes, page / 8);
  }
}

TEST(Pinned, BothSidesUseItInPlace) {
  if (!has_pinned()) GTEST_SKIP() << "the device has no pinned memory";
  const Meter meter;
  const auto a = oh::array(counting(6), {2, 3}, pinned);
  a += 10;
  const int* first = a.read().data();
  a.write()[0] = -1;
  std::ranges::fill(a(Slice{}, 2).write(), 7);
  a += 1;
  EXPECT_EQ(a.read().data(), first);
  EXPECT_EQ(a.to_vector(), (Ints{0, 12, 8, 14, 15, 8}));
  EXPECT_EQ(oh::transpose(a).to_vector(), (Ints{0, 14, 12, 15, 8, 8}));
  EXPECT_EQ(meter.to_device() + meter.to_host(), 0);
  EXPECT_EQ(oh::residency(a).ranges, (Ranges{{0, 24, Place::host}}));
}

TEST(Paged, EachSideHoldsOnlyThePageThatItUses) {
  const Meter meter;
  const auto a = oh::zeros<double>({4, per_page}, paged);
  for (int round = 0; round < 3; ++round) {
    for (double& element : a(1).write()) element += 1;
    a(2) += 2;
  }
  oh::sync();
  EXPECT_EQ(meter.to_device() + meter.to_host(), 0);

  const oh::Residency where = oh::residency(a);
  EXPECT_EQ(where.page_bytes, page);
  if (on_cpu()) {
    EXPECT_EQ(where.host_bytes, 2 * page);
  } else {
    EXPECT_EQ(where.ranges, (Ranges{{0, page, Place::nowhere},
                                    {page, 2 * page, Place::host},
                                    {2 * page, 3 * page, Place::device},
                                    {3 * page, 4 * page, Place::nowhere}}));
    EXPECT_EQ(where.host_bytes, page);
    EXPECT_EQ(where.device_bytes, where.eager ? 4 * page : page);
    EXPECT_EQ(meter.in_use(), where.device_bytes);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "\n[.HD.] 2 MiB each", text_of(where));
    EXPECT_EQ(count_of("eager", text_of(where)), where.eager ? 1 : 0);
  }
  EXPECT_EQ(a(Slice{}, 5).to_vector(), (std::vector<double>{0, 3, 6, 0}));
}

TEST(Paged, ATebibyteTouchedInThreePlacesCostsThreePages) {
  NEEDS_A_TEBIBYTE_OF_ADDRESSES();
  constexpr std::int64_t count = std::int64_t{1} << 37;
  const auto touch = [](const oh::Array<double>& a) {
    a(0) = 1;
    std::ranges::fill(a(Slice{a.size() / 2, a.size() / 2 + per_page}).write(), 2);
    a(-1) += 3;
    oh::sync();
  };
  touch(oh::zeros<double>({count}, paged));  // So that compilers and drivers have taken their memory.
  const std::int64_t before = anonymous_bytes();
  const auto a = oh::zeros<double>({count}, paged);
  touch(a);
  const oh::Residency where = oh::residency(a);
  EXPECT_EQ(where.host_bytes + where.device_bytes, 3 * page);
  if (before > 0) {
    EXPECT_GE(anonymous_bytes() - before, page / 2);
    EXPECT_LE(anonymous_bytes() - before, where.host_bytes + page);
  }
  EXPECT_EQ((std::vector{a(0).item(), a(1).item(), a(count / 2).item(), a(-1).item(), a(count / 4).item()}),
            (std::vector<double>{1, 0, 2, 3, 0}));
  EXPECT_EQ(oh::residency(a).ranges, where.ranges);
}

TEST(Paged, AStridedViewSkipsThePagesBetweenItsElements) {
  const auto a = oh::full({64 * per_page}, 1.5, paged);
  const auto sparse = a(Slice{.step = 16 * per_page});
  sparse += 1;
  const std::vector<oh::Residency::Range> ranges = oh::residency(a).ranges;
  EXPECT_EQ(std::ranges::count(ranges, Place::nowhere, &oh::Residency::Range::place), 4);
  EXPECT_EQ(sparse.to_vector(), std::vector<double>(4, 2.5));
  EXPECT_EQ(a(Slice{16 * per_page - 1, 16 * per_page + 2}).to_vector(), (std::vector{1.5, 2.5, 1.5}));
}

TEST(Paged, AnIndexedAccessTouchesItsWholeView) {
  const auto a = oh::full({4, per_page}, std::complex<float>(1, 2), paged);
  const auto table = a(Slice{1, 3});
  const auto picked = oh::map([&](auto row) { return table.at(row, 7); }, oh::array({1}));
  EXPECT_EQ(picked.item(), std::complex<float>(1, 2));
  EXPECT_EQ(oh::residency(a).ranges, (Ranges{{0, page, Place::nowhere},
                                             {page, 3 * page, on_cpu() ? Place::host : Place::device},
                                             {3 * page, 4 * page, Place::nowhere}}));
}

TEST(Paged, ChangingOneElementMovesAtMostOnePage) {
  const std::int64_t count = (small_tests_only() ? 4 : 512) * per_page;
  for (const oh::Placement& placement : {oh::Placement{}, paged}) {
    const auto a = oh::index<double>({count}, placement);
    oh::eval(a);
    const Meter meter;
    a(per_page + 5).write()[0] = -1;
    a += 1;
    EXPECT_LE(meter.to_host(), placement.memory == oh::Memory::paged ? page : 8);
    EXPECT_LE(meter.to_device(), placement.memory == oh::Memory::paged ? page : 8);
    EXPECT_EQ(a(Slice{per_page + 4, per_page + 7}).to_vector(),
              (std::vector<double>{per_page + 5, 0, per_page + 7}));
  }
}

TEST(Paged, APageThatBothSidesReadMovesOnce) {
  if (on_cpu()) GTEST_SKIP() << "the CPU has one side";
  const auto a = oh::array(std::vector<double>(2 * per_page, 1), paged);
  const Meter meter;
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(oh::max(a(Slice{0, 100})).item(), 1);
    EXPECT_EQ(a.read()[0], 1);
  }
  EXPECT_EQ(meter.to_device(), page);
  EXPECT_EQ(oh::residency(a).ranges, (Ranges{{0, page, Place::both}, {page, 2 * page, Place::host}}));
  a(Slice{per_page}) = 5;  // What is overwritten need not travel.
  EXPECT_EQ(meter.to_device(), page);
}

TEST(Paged, PrefetchMovesPagesAndFreesTheOtherSide) {
  if (on_cpu()) GTEST_SKIP() << "the CPU has one side";
  const auto a = oh::array(std::vector<double>(3 * per_page, 4), {3, per_page}, paged);
  const Meter meter;
  oh::prefetch(a(Slice{1}), a.device());
  EXPECT_EQ(meter.to_device(), 2 * page);
  EXPECT_EQ(oh::residency(a).host_bytes, page);
  EXPECT_EQ(oh::residency(a(2)).ranges, (Ranges{{2 * page, 3 * page, Place::device}}));
  oh::prefetch(a, "cpu");
  EXPECT_EQ(meter.to_host(), 2 * page);
  EXPECT_EQ(oh::residency(a).device_bytes, 0);
  EXPECT_EQ(meter.in_use(), 0);
  EXPECT_EQ(a.to_vector(), std::vector<double>(3 * per_page, 4));
}

TEST(Paged, PartsOfAnArrayLargerThanAnyDeviceWork) {
  NEEDS_A_TEBIBYTE_OF_ADDRESSES();
  const auto a = oh::zeros<float>({1 << 19, 1 << 19}, paged);
  a(2) += 2;
  oh::prefetch(a(Slice{2, 4}), a.device());
  a(3) += oh::index<float>({1 << 19});
  EXPECT_EQ(oh::take(a(3), oh::array({7, 5})).to_vector(), (std::vector<float>{7, 5}));
  EXPECT_EQ(oh::sum(a(Slice{0, 4}, 9)).item(), 11);
  if (on_cpu()) return;
  try {
    oh::prefetch(a, a.device());
    ADD_FAILURE() << "1 TiB was moved";
  } catch (const oh::OutOfMemory& error) {
    EXPECT_EQ(std::string(error.what()).find("EiB"), std::string::npos) << error.what();
  }
}

TEST(Paged, AHostViewAndAKernelCanShareAPage) {
  const auto a = oh::zeros<double>({per_page}, paged);
  {
    const auto view = a(Slice{0, 2}).write();
    view[0] = 1;
    a(Slice{2, 4}) += 5;
    view[1] = 2;
    EXPECT_EQ(a(Slice{2, 4}).read()[1], 5);
    a(Slice{2, 4}) += 5;
    view[0] += 2;
  }
  a(Slice{0, 5}) += 1;
  EXPECT_EQ(a(Slice{0, 5}).to_vector(), (std::vector<double>{4, 3, 11, 11, 1}));
}

TEST(Paged, AFailedElementKeepsItsOldValue) {
  const auto a = oh::array(std::vector<double>(per_page, 9), paged);
  const auto table = oh::array({1.0});
  a.assign(a);
  oh::prefetch(a, "cpu");
  oh::for_each([&](auto& x, auto i) { x = table.at(i); }, a, oh::index<int>({per_page}));
  EXPECT_THROW(a.read(), oh::IndexError);
  EXPECT_EQ(a(Slice{0, 2}).to_vector(), (std::vector<double>{1, 9}));
}

TEST(Paged, OtherOperationsTakeIt) {
  const auto a = oh::array(std::vector<float>{3, 1, 2, 0}, {2, 2}, paged);
  EXPECT_EQ(oh::matmul(a, a).to_vector(), (Floats{11, 3, 6, 2}));
  EXPECT_EQ(oh::sort(a).to_vector(), (Floats{1, 3, 0, 2}));
  EXPECT_EQ(oh::cumulative_sum(a(0)).to_vector(), (Floats{3, 4}));
}

TEST(Paged, ADeviceViewHoldsItsPagesThere) {
  if (on_cpu()) GTEST_SKIP() << "the CPU has one side";
  const auto a = oh::array(std::vector<double>(2 * per_page, 4), paged);
  {
    const auto view = a(Slice{0, 10}).read_on_device();
    a(20).write()[0] = 5;
    oh::prefetch(a, "cpu");
    EXPECT_EQ(oh::residency(a).ranges, (Ranges{{0, page, Place::device}, {page, 2 * page, Place::host}}));
  }
  oh::prefetch(a, "cpu");
  EXPECT_EQ(oh::residency(a).device_bytes, 0);
  EXPECT_EQ(a(Slice{19, 21}).to_vector(), (std::vector<double>{4, 5}));
}

TEST(Paged, MoreThanTheHostHoldsIsRefusedAtOnce) {
  NEEDS_A_TEBIBYTE_OF_ADDRESSES();
  const auto a = oh::zeros<double>({std::int64_t{1} << 39}, paged);
  expect_error<oh::OutOfMemory>([&] { a += 1; }, {"on the host", "4 TiB"});
  EXPECT_THROW(a.write(), oh::OutOfMemory);
  EXPECT_THROW(oh::prefetch(a, a.device()), oh::OutOfMemory);
  EXPECT_EQ(oh::residency(a).host_bytes + oh::residency(a).device_bytes, 0);
  expect_error<oh::OutOfMemory>([] { oh::zeros<double>({std::int64_t{1} << 56}, paged); }, {"addresses"});
}

TEST(OutOfMemory, AResultTooLargeForAKernelIsTooLargeForTheDevice) {
  constexpr std::int64_t side = 1 << 22;
  const auto huge = oh::index<float>({side, 1}) * oh::index<float>({side});
  expect_error<oh::OutOfMemory>([&] { oh::eval(huge); }, {"out of memory", "64 TiB"});
}

TEST(Transfers, EverySizeArrivesWhole) {
  for (const std::int64_t count : {65'536, 65'537, 300'001, 5'000'003}) {
    const Ints values = counting(count);
    const auto a = oh::array(values);
    EXPECT_TRUE(a.to_vector() == values) << count;
    EXPECT_TRUE(std::ranges::equal(a(Slice{3}).read(), std::span(values).subspan(3))) << count;
  }
}

}  // namespace
}  // namespace suite
