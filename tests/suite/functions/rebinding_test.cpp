// A handle that is rebound where a write was meant is refused, and one that is rebound on purpose is not.
#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>

#include "watching.hpp"

namespace suite {
namespace {

using Array = oh::Array<float>;
using oh::Slice;

class Rebinding : public testing::Test {
 protected:
  static void expect_missed_write(const Array& array) {
    expect_error<oh::Error>([&] { array.to_vector(); }, {"missed a write", "r.assign(x)"});
  }
  void TearDown() override {
    EXPECT_EQ(a.to_vector(), (Floats{1, 2, 4}));
    oh::sync();
  }

  const Array a = oh::array({1.f, 2.f, 4.f});
  const Array result = oh::zeros<float>({3});
};

// NOLINTBEGIN(performance-unnecessary-value-param): passing by value is the subject.
void rebind_and_update(Array r, Array a) {
  r = a * a;
  r -= 1 / a;
}

TEST_F(Rebinding, AParameterThatIsReboundAndUpdated) {
  rebind_and_update(result, a);
  expect_missed_write(result);
}

TEST_F(Rebinding, EveryWayOfLosingTheWrite) {
  const std::function<void(Array, Array)> mistakes[] = {
      [](Array r, Array x) { r = x * 2; },
      [](Array r, Array x) { r = x; },
      [](Array r, Array x) { r = r + x; },
      [](Array r, Array x) { r = oh::map([](auto y) { return y + 1; }, x); },
      [](Array r, Array x) { r = oh::cumulative_sum(x); },
      [](Array r, Array x) { r = x.copy(); },
      [](Array r, Array) {
        r = oh::array({7.f, 8.f, 9.f});
      },
      [](Array r, Array x) { r = x(Slice{.step = -1}); },
      [](Array r, Array x) {
        const Array square = x * x;
        r = square + 1;
      },
      [](Array r, Array x) {
        r = x * 2;
        r(0) = 5;
        oh::for_each([](auto& y) { y += 1; }, r);
      },
      [](Array r, Array x) {
        for (int round = 0; round < 5; ++round) r = r * 0.5f + x;
      },
  };
  for (const auto& mistake : mistakes) {
    SCOPED_TRACE(&mistake - mistakes);
    const Array target = oh::zeros<float>({3});
    mistake(target, a);
    expect_missed_write(target);
  }
}

TEST_F(Rebinding, TwoParametersThatFeedEachOther) {
  const Array velocity = a.copy();
  [](Array x, Array v) {
    x = x + v;
    v = v - x;
  }(result, velocity);
  expect_missed_write(result);
  expect_missed_write(velocity);
}

TEST_F(Rebinding, WhatIsComputedFromTheArrayFailsToo) {
  rebind_and_update(result, a);
  expect_error<oh::Error>([&] { oh::sum(result * 2).item(); }, {"missed a write"});
}

TEST_F(Rebinding, ANamedViewAtAnyNumberOfPlaces) {
  for (int place = 0; place < 3; ++place) {
    const Array matrix = oh::ones<float>({2, 3});
    {
      Array row = matrix(0);
      row = matrix(1);
    }
    expect_missed_write(matrix);
  }
}

TEST_F(Rebinding, ReplacingAllOfTheArrayMakesItGoodAgain) {
  rebind_and_update(result, a);
  result.assign(a);
  EXPECT_EQ(result.to_vector(), (Floats{1, 2, 4}));
}

TEST_F(Rebinding, AssignAndAReferenceBothWork) {
  [](Array r, Array x) { r.assign(x * x); }(result, a);
  EXPECT_EQ(result.to_vector(), (Floats{1, 4, 16}));
  Array named = result;
  [](Array& r, Array x) { r = x + 1; }(named, a);
  EXPECT_EQ(named.to_vector(), (Floats{2, 3, 5}));
}

TEST_F(Rebinding, ACopyThatIsReturnedOrRead) {
  const auto doubled = [](Array x) {
    x = x * 2;
    return x;
  };
  const auto centred_total = [](Array x) {
    x = x - 1;
    return oh::sum(x);
  };
  const auto largest = [](Array x) {
    x = oh::sort(-x);
    return x(0).item();
  };
  EXPECT_EQ(doubled(a).to_vector(), (Floats{2, 4, 8}));
  EXPECT_EQ(centred_total(a).item(), 4);
  EXPECT_EQ(largest(a), -4);
  const Array unread = doubled(a), lazy = centred_total(a);
  EXPECT_EQ(a.to_vector(), (Floats{1, 2, 4}));
}

TEST_F(Rebinding, AScratchParameterThatFeedsAWrite) {
  [](Array out, Array scratch) {
    scratch = scratch * 3;
    out += scratch;
  }(result, a);
  EXPECT_EQ(result.to_vector(), (Floats{3, 6, 12}));

  [](Array out, Array table) {
    table = table + 1;
    oh::for_each([&](auto& y) { y = table.at(2); }, out);
  }(result, a);
  EXPECT_EQ(result.to_vector(), (Floats{5, 5, 5}));
}

TEST_F(Rebinding, ASolversLastRebindingIsUnused) {
  const auto solve = [](Array b, int rounds) {
    Array x = oh::zeros<float>({3}), residual = b, direction = b;
    for (int round = 0; round < rounds; ++round) {
      x = x + direction * 0.5f;
      residual = residual - direction * 0.5f;
      direction = residual;
    }
    return x;
  };
  EXPECT_EQ(solve(a, 0).to_vector(), (Floats{0, 0, 0}));
  EXPECT_EQ(solve(a, 1).to_vector(), (Floats{0.5, 1, 2}));
  EXPECT_EQ(solve(a, 3).to_vector(), (Floats{0.875, 1.75, 3.5}));
}

TEST_F(Rebinding, ALoopThatReadsAndThenRebinds) {
  const auto steps_until_small = [](Array x) {
    for (int step = 0;; ++step) {
      const bool is_small = oh::max(x).item() < 5;
      x = x * 0.5f;
      if (is_small) return step;
    }
  };
  EXPECT_EQ(steps_until_small(a), 0);
  EXPECT_EQ(steps_until_small(a * 4), 2);
}

TEST_F(Rebinding, AnEarlyReturnBeforeAnyRebinding) {
  const auto scaled = [](Array x, float factor) -> std::optional<Array> {
    if (factor == 0) return std::nullopt;
    x = x * factor;
    return x;
  };
  EXPECT_FALSE(scaled(a, 0));
  EXPECT_EQ(scaled(a, 2).value_or(a).to_vector(), (Floats{2, 4, 8}));
}

TEST_F(Rebinding, ARunThatIsOnlyTimed) {
  Array state = a;
  for (int step = 0; step < 3; ++step) state = state * 0.5f;
  oh::eval(state);
}

TEST_F(Rebinding, AnExceptionInFlight) {
  const auto fails = [](Array x) {
    x = x * 2;
    throw std::range_error("mine");
  };
  EXPECT_THROW(fails(a), std::range_error);
}

TEST_F(Rebinding, SwapsAndContainers) {
  const auto diffuse = [](Array now, Array next) {
    for (int round = 0; round < 3; ++round) {
      next.assign(now + 1);
      std::swap(now, next);
    }
  };
  const Array other = a.copy();
  diffuse(result, other);
  EXPECT_EQ(other.to_vector(), (Floats{3, 3, 3}));
  EXPECT_EQ(result.to_vector(), (Floats{2, 2, 2}));

  std::vector<Array> history = {a, result, other, a};
  history.erase(history.begin());
  std::rotate(history.begin(), history.begin() + 1, history.end());
  history[0] = a * 2;
  history.clear();
  EXPECT_EQ(other.to_vector(), (Floats{3, 3, 3}));
  EXPECT_EQ(result.to_vector(), (Floats{2, 2, 2}));
}

TEST_F(Rebinding, TheBestSoFarAndThePreviousValue) {
  Array x = a, best = a, previous = a;
  for (int round = 0; round < 3; ++round) {
    previous = x;
    x = x * 0.5f;
    if (oh::sum(x).item() < oh::sum(best).item()) best = x;
    EXPECT_GT(oh::max(previous - x).item(), 0);
  }
}

TEST_F(Rebinding, TheBestOfCandidatesThatWereRead) {
  struct Best {
    Array weights;
    float loss;
  } best{a, 1e9};
  for (int round = 0; round < 3; ++round) {
    const Array candidate = a + round;
    if (const float loss = -oh::sum(candidate).item(); loss < best.loss) best = {candidate, loss};
  }
  EXPECT_EQ(best.loss, -13);
}

TEST_F(Rebinding, AViewThatWalksThroughTheRows) {
  const Array matrix = oh::zeros<float>({3, 2});
  {
    Array row = matrix(0);
    for (int next = 1; next < 3; ++next) {
      row += next;
      row = matrix(next);
    }
  }
  EXPECT_EQ(matrix.to_vector(), (Floats{1, 1, 2, 2, 0, 0}));
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace
}  // namespace suite
