// A write to a temporary, or to a copy inside a user function, is carried out or refused.
#include <complex>
#include <limits>

#include "watching.hpp"

namespace suite {
namespace {

using Int = oh::Value<int>;
using oh::Slice;

class LostWrites : public testing::Test {
 protected:
  const oh::Array<int> a = oh::array({0, 1, 2, 3});
  const oh::Array<int> table = oh::array({10, 20, 30, 40});
  const oh::Array<int> some = oh::array({1, 3});
};

TEST_F(LostWrites, ATemporaryThatIsNoViewIsRefused) {
  const std::function<void()> mistakes[] = {
      [&] { (a * 2) += 1; },
      [&] { (a * 2).assign(1); },
      [&] { (a * 2)(0) = 1; },
      [&] { (a * 2)(some) = 1; },
      [&] { a.copy() *= 2; },
      [&] { oh::take(a, some).assign(9); },
      [&] { oh::sort(a)(Slice{1}) -= 1; },
      [&] { oh::scatter_add(a + 1, some, 1); },
      [&] { oh::for_each([](auto& x) { x += 1; }, a * 2); },
      [&] { oh::for_each([](auto& x) { x += 1; }, oh::take(a, some)); },
  };
  for (const auto& mistake : mistakes) {
    SCOPED_TRACE(&mistake - mistakes);
    expect_error<oh::Error>(mistake, {"the write would be lost"});
  }
  EXPECT_THROW(oh::for_each([](auto& x) { x += 1; }, a(some)), oh::Error);
  EXPECT_EQ(a.to_vector(), counting(4));
}

TEST_F(LostWrites, APartOfAComplexArray) {
  const auto z = oh::array({std::complex<float>(1, 2)});
  expect_error<oh::Error>([&] { oh::real(z).assign(5.f); }, {"the write would be lost"});
  EXPECT_EQ(z.item(), std::complex<float>(1, 2));
}

TEST_F(LostWrites, ATemporaryViewOrHandleWritesThrough) {
  const auto get = [&] { return a; };
  get() += 1;
  a(Slice{2}) *= 10;
  oh::reshape(a, {2, 2})(0, 0) = 7;
  oh::for_each([](auto& x) { x = -x; }, a(Slice{.step = 2}));
  EXPECT_EQ(a.to_vector(), (Ints{-7, 2, -30, 40}));
}

TEST_F(LostWrites, ATemporaryArgumentMayBeScratch) {
  const auto step = [](auto& x, auto& scratch) {
    scratch += 1;
    x += scratch;
  };
  oh::for_each(step, a, table * 2);
  EXPECT_EQ(a.to_vector(), (Ints{21, 42, 63, 84}));
}

TEST_F(LostWrites, AReferenceToAnAtStores) {
  const auto halve = [](auto&& place) { place /= 2; };
  const auto other = oh::zeros<int>({4});
  oh::for_each(
      [&](auto& i) {
        auto&& y = other.at(i);
        y = 2;
        y += i;
        halve(table.at(i));
        i = -1;
      },
      a);
  EXPECT_EQ(other.to_vector(), (Ints{2, 3, 4, 5}));
  EXPECT_EQ(table.to_vector(), (Ints{5, 10, 15, 20}));
}

TEST_F(LostWrites, AReferenceKeepsItsPlaceWhenTheIndexChanges) {
  oh::for_each(
      [&](auto i) {
        auto&& place = table.at(i);
        i = 3 - i;
        place = i;
      },
      a);
  EXPECT_EQ(table.to_vector(), (Ints{3, 2, 1, 0}));
}

TEST_F(LostWrites, ACopyOfAnAtStaysALocal) {
  const auto next = [](Int y) { return ++y; };
  const auto result = oh::map(
      [&](auto i) {
        auto y = table.at(i);
        y += 1;
        return y + next(table.at(i));
      },
      a);
  EXPECT_EQ(result.to_vector(), (Ints{22, 42, 62, 82}));
  EXPECT_EQ(table.to_vector(), (Ints{10, 20, 30, 40}));
}

TEST_F(LostWrites, AParameterByValueThatIsAssignedAndNeverUsed) {
  const auto step = [](auto x, auto& v) {
    v += 1;
    x += v;
  };
  expect_error<oh::Error>([&] { oh::for_each(step, a, table); },
                          {"argument 1", "assigned and never used", "auto& x"});
  EXPECT_EQ(table.to_vector(), (Ints{10, 20, 30, 40}));
}

TEST_F(LostWrites, AParameterByValueMayBeScratch) {
  const auto count_bits = [](auto n, auto& count) {
    count = 0;
    oh::loop_while([&] { return n > 0; },
                   [&] {
                     count += n & 1;
                     n >>= 1;
                   });
  };
  oh::for_each(count_bits, table, a);
  EXPECT_EQ(a.to_vector(), (Ints{2, 2, 4, 2}));
  EXPECT_EQ(table.to_vector(), (Ints{10, 20, 30, 40}));
}

TEST_F(LostWrites, APlainVariableThatABranchOrLoopChanges) {
  const auto absolute = [](auto x) {
    float sign = 1;
    oh::when(x < 0, [&] { sign = -1; });
    return sign * x;
  };
  const auto count = [](auto n) {
    int rounds = 0;
    oh::loop(n, [&] { ++rounds; });
    return n * 0 + rounds;
  };
  expect_error<oh::Error>([&] { oh::map(absolute, a); }, {"plain variable", "Value<T>"});
  expect_error<oh::Error>([&] { oh::map(count, a); }, {"plain variable", "Value<T>"});
}

TEST_F(LostWrites, APlainVariableMayCountWhatIsUnrolled) {
  const auto weigh = [](auto x) {
    int tap = 0;
    oh::when(x > 1, [&] {
      for (tap = 1; tap <= 3; ++tap) x += tap;
    });
    oh::when(x > 100, [] {});
    return x;
  };
  EXPECT_EQ(oh::map(weigh, a).to_vector(), (Ints{0, 1, 8, 9}));
}

TEST_F(LostWrites, AssigningToALoopsCounter) {
  const auto refuse = [&](const auto& body) {
    expect_error<oh::Error>(
        [&] { oh::for_each([&](auto& x) { oh::loop(9, [&](auto& i) { body(x, i); }); }, a); },
        {"assigning to the counter", "loop_while"});
  };
  refuse([](Int& x, auto& i) { x += i++; });
  refuse([](Int& x, auto& i) { oh::when(x > 1, [&] { i = 9; }); });

  const auto skips = [](auto& x) {
    oh::loop(9, [&](auto i) {
      x += i;
      i += 1;
    });
  };
  expect_error<oh::Error>([&] { oh::for_each(skips, a); }, {"assigning to the counter"});
}

TEST_F(LostWrites, ACopyOfTheCounterMayBeScratch) {
  const auto add_even = [](auto& x) {
    oh::loop(3, [&](auto i) {
      i *= 2;
      x += i;
    });
  };
  oh::for_each(add_even, a);
  EXPECT_EQ(a.to_vector(), (Ints{6, 7, 8, 9}));
}

TEST(Limits, OfAValueAreThoseOfItsType) {
  const auto limits = [](auto x) {
    using Limits = std::numeric_limits<decltype(x)>;
    static_assert(Limits::is_specialized && Limits::digits == 24);
    return std::tuple(Limits::max(), Limits::lowest(), Limits::epsilon(), Limits::infinity());
  };
  const auto [max, lowest, epsilon, infinity] = oh::map(limits, oh::array({0.f}));
  EXPECT_EQ(max.item(), std::numeric_limits<float>::max());
  EXPECT_EQ(lowest.item(), std::numeric_limits<float>::lowest());
  EXPECT_EQ(epsilon.item(), std::numeric_limits<float>::epsilon());
  EXPECT_EQ(infinity.item(), std::numeric_limits<float>::infinity());
}

TEST(Limits, OfTheHalves) {
  using Half = std::numeric_limits<oh::float16>;
  using Brain = std::numeric_limits<oh::bfloat16>;
  EXPECT_EQ((Floats{Half::max(), Half::lowest(), Half::min(), Half::denorm_min(), Half::epsilon()}),
            (Floats{65504, -65504, 0x1p-14, 0x1p-24, 0x1p-10}));
  EXPECT_EQ((Floats{Brain::max(), Brain::lowest(), Brain::min(), Brain::denorm_min(), Brain::epsilon()}),
            (Floats{0x1.fep127, -0x1.fep127, 0x1p-126, 0x1p-133, 0x1p-7}));
  EXPECT_TRUE(std::isinf(float(Half::infinity())) && std::isnan(float(Half::quiet_NaN())));
  EXPECT_TRUE(std::isinf(float(Brain::infinity())) && std::isnan(float(Brain::quiet_NaN())));
}

}  // namespace
}  // namespace suite
