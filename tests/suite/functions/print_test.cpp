// `print` from a kernel.
#include <algorithm>
#include <complex>
#include <sstream>

#include "child.hpp"
#include "watching.hpp"

namespace suite {
namespace {

using Lines = std::vector<std::string>;

/// Elements print in no set order, so the lines are sorted.
Lines printed_by(const std::function<void()>& work) {
  testing::internal::CaptureStdout();
  EXPECT_NO_THROW(work(); oh::sync());
  std::istringstream text(testing::internal::GetCapturedStdout());
  Lines lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  std::ranges::sort(lines);
  return lines;
}

void print_positions(std::int64_t count) {
  oh::for_each([](auto i) { oh::print("i = {}", i); }, oh::index({count}));
}

TEST(Print, EveryElementPrintsOnce) {
  Lines expected;
  for (int i = 0; i < 3000; ++i) expected.push_back("i = " + std::to_string(i));
  std::ranges::sort(expected);
  EXPECT_EQ(printed_by([] { print_positions(3000); }), expected);
  EXPECT_EQ(printed_by([] {}), Lines());
}

TEST(Print, EachTypePrintsAsItself) {
  const auto show = [](auto x) {
    oh::print("{} {} {} {} {} {:.2f} {:#x}", x < 0, oh::cast<std::int8_t>(x), oh::cast<std::uint64_t>(x),
              x / 10.0, oh::cast<oh::float16>(x) / 2, oh::cast<float>(x) / 7, -x * 85);
  };
  EXPECT_EQ(printed_by([&] { oh::for_each(show, oh::array({-3})); }),
            Lines{"true -3 18446744073709551613 -0.3 -1.5 -0.43 0xff"});
}

TEST(Print, APrecisionAppliesToBothPartsOfAComplexNumber) {
  const auto show = [](auto z) { oh::print("{:.3} {:.1f}|{:>16.3}", z, z, z); };
  EXPECT_EQ(printed_by([&] { oh::for_each(show, oh::array({std::complex<float>(1.23456F, -9.87654F)})); }),
            Lines{"(1.23,-9.88) (1.2,-9.9)|    (1.23,-9.88)"});
}

TEST(Print, TheFormatStaysText) {
  const auto show = [](auto i) { oh::print("\"%s%n\" */ \\ {{}} é {}", i); };
  EXPECT_EQ(printed_by([&] { oh::for_each(show, oh::index({1})); }), Lines{"\"%s%n\" */ \\ {} é 0"});
}

TEST(Print, FollowsBranchesAndLoops) {
  const auto show = [](auto i) {
    oh::when(i == 1, [] { oh::print("one"); });
    oh::loop(i, [&](auto k) { oh::print("{} of {}", k, i); });
  };
  EXPECT_EQ(printed_by([&] { oh::for_each(show, oh::index({3})); }),
            (Lines{"0 of 1", "0 of 2", "1 of 2", "one"}));
}

TEST(Print, AMapThatPrintsRunsOnceHoweverItIsUsed) {
  const auto work = [] {
    const auto noisy = [](auto x) {
      oh::print("saw {}", x);
      return x;
    };
    oh::map(noisy, oh::array({5}));
    const auto used = oh::map(noisy, oh::array({6}));
    EXPECT_EQ(oh::sum(used + oh::index<int>({3})).item(), 21);
    EXPECT_EQ(used.item(), 6);
  };
  EXPECT_EQ(printed_by(work), (Lines{"saw 5", "saw 6"}));
}

TEST(Print, EveryLineOfALargeArrayAppears) {
  SKIP_IF_SMALL();
  constexpr int count = 2'000'000;
  if (in_child()) {
    print_positions(count);
    oh::sync();
    return;
  }
  EXPECT_EQ(count_of("i = ", Child().finish().output), count);
}

TEST(Print, MoreThanTheBufferHoldsIsAnError) {
  SKIP_IF_SMALL();
  if (!in_child()) return static_cast<void>(Child().finish());
  const auto chatter = [](auto x) {
    oh::loop(3000, [&] { oh::print("{}{}{}{}{}{}{}", x, x, x, x, x, x, x); });
  };
  oh::for_each(chatter, oh::zeros<int>({400}));
  expect_error<oh::Error>(oh::sync, {"64 MiB", "151424 lines were lost"});
}

TEST(Print, LinesAppearAtExitWithoutASync) {
  if (in_child()) return print_positions(3);
  EXPECT_EQ(count_of("i = ", Child().finish().output), 3);
}

}  // namespace
}  // namespace suite
