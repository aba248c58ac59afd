// OFFHAND_TRAP_NAN is read once, so each test runs in a process of its own.
#include <cmath>

#include "../process.hpp"
#include "child.hpp"
#include "watching.hpp"

namespace suite {
namespace {

using offhand::testing::expect_message;
using Floats = std::vector<float>;

bool is_trapping() {
  if (!in_child()) Child({"OFFHAND_TRAP_NAN=1"}).finish();
  return in_child();
}

TEST(NanTrap, NamesTheArrayOperationWhereItIsCalled) {
  if (!is_trapping()) return;
  const auto a = oh::array({4.0F, 1.0F, -1.0F});
  expect_message<oh::Error>([&] { oh::exp(oh::sqrt(a * 2) + 1); }, {"sqrt made the first NaN", "element 2"});
  expect_message<oh::Error>([&] { oh::sum(a / 0); }, {"sum made the first NaN"});
  const auto row = oh::array({INFINITY, 1.0F});
  expect_message<oh::Error>([&] { oh::matmul(row, oh::array({0.0F, 1.0F})); }, {"matmul made the first NaN"});
}

TEST(NanTrap, PassesOnTheNansThatWereThere) {
  if (!is_trapping()) return;
  const auto a = oh::array({NAN, 4.0F, 9.0F});
  EXPECT_EQ(oh::sqrt(a)(1).item(), 2);
  EXPECT_TRUE(std::isnan(oh::sum(a).item()));
  EXPECT_TRUE(std::isnan(oh::map([](auto x) { return x + 1; }, a)(0).item()));
  expect_message<oh::Error>([&] { oh::sqrt(5 - a); }, {"sqrt made the first NaN", "element 2"});
}

TEST(NanTrap, ATrappedWriteIsNotMade) {
  if (!is_trapping()) return;
  auto a = oh::array({2.0F, 0.0F});
  const auto same = a;
  expect_message<oh::Error>([&] { a /= same; }, {"divide made the first NaN", "element 1"});
  a += 1;
  EXPECT_EQ(a.to_vector(), (Floats{3, 1}));
}

TEST(NanTrap, NamesTheOperationInsideAUserFunction) {
  if (!is_trapping()) return;
  const auto a = oh::array({1.0F, -1.0F});
  expect_message<oh::Error>([&] { oh::map([](auto x) { return oh::log(x) + 1; }, a); },
                            {"log made the first NaN", "element 1"});
  const auto copy = a.copy();
  expect_message<oh::Error>([&] { oh::for_each([](auto& x) { x = oh::sqrt(x); }, copy); },
                            {"sqrt made the first NaN"});
  oh::for_each([](auto& x) { oh::when(x > 0, [&] { x = oh::log(x); }); }, a);
  EXPECT_EQ(a.to_vector(), (Floats{0, -1}));
  EXPECT_EQ(oh::reduce([](auto x, auto y) { return x + y; }, 0.0F, a).item(), -1);
}

TEST(NanTrap, RefusesASettingThatMakesNoSense) {
  if (!in_child()) return static_cast<void>(Child({"OFFHAND_TRAP_NAN=yes"}).finish());
  expect_message<oh::Error>([] { oh::array({1.0F}) + 1; }, {"OFFHAND_TRAP_NAN must be 0 or 1"});
}

}  // namespace
}  // namespace suite
