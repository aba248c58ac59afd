#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <numeric>
#include <offhand/offhand.hpp>
#include <string>
#include <tuple>
#include <vector>

namespace {

namespace oh = offhand;
using Int = oh::Value<int>;
using Ints = std::vector<int>;

void twice(Int& x) { x *= 2; }
void negate(Int& x) { x = -x; }

template <class... Types>
void increment_all(Types*... values) {
  ((*values += 1), ...);
}

TEST(UserFunctions, TakeEveryKindOfCallable) {
  struct AddTo {
    void operator()(Int* x, const Int& amount) const { *x += amount; }
  };
  const auto a = oh::array({1, 2});
  void (*pointer)(Int&) = twice;
  oh::for_each(twice, a);
  oh::for_each(pointer, a);
  oh::for_each(std::function<void(Int&)>(negate), a);
  oh::for_each(AddTo(), a, 100);
  oh::for_each([](auto amount, Int* x) { *x += amount; }, 1, a);
  EXPECT_EQ(a.to_vector(), (Ints{97, 93}));

  const auto b = oh::array({0.5, 1.5});
  oh::for_each(increment_all<Int, oh::Value<double>>, a, b);
  EXPECT_EQ(a.to_vector(), (Ints{98, 94}));
  EXPECT_EQ(b.to_vector(), (std::vector<double>{1.5, 2.5}));
}

TEST(UserFunctions, MapBroadcastsAndReturnsTuples) {
  const auto column = oh::array({10, 20}, {2, 1});
  const auto row = oh::array({1, 2});
  const auto [total, flag, seven] =
      oh::map([](auto x, auto y) { return std::tuple(x + y, y > 1, 7); }, column, row);
  EXPECT_EQ(total.to_vector(), (Ints{11, 12, 21, 22}));
  EXPECT_EQ(flag.to_vector(), (std::vector<bool>{false, true, false, true}));
  EXPECT_EQ(seven.to_vector(), Ints(4, 7));

  const auto [first, second] = oh::map([](Int& x) { return std::tie(x, x); }, row);
  first.assign(0);
  EXPECT_EQ(second.to_vector(), (Ints{1, 2}));
  EXPECT_EQ(row.to_vector(), (Ints{1, 2}));
}

TEST(UserFunctions, AValueActsAsAVariable) {
  const auto a = oh::array({1, 2});
  const auto b = oh::array({5, 6});
  oh::for_each(
      [](Int& x, Int local) {
        Int before = x++;
        std::swap(before, local);
        x = x * 100 + before * 10 + local;
      },
      a, b);
  EXPECT_EQ(a.to_vector(), (Ints{251, 362}));
  EXPECT_EQ(b.to_vector(), (Ints{5, 6}));
}

TEST(UserFunctions, AreTracedOncePerCall) {
  const auto a = oh::zeros<int>({3});
  int calls = 0;
  const auto add_calls = [&](auto& x) { oh::loop(10, [&] { x += ++calls; }); };
  oh::for_each(add_calls, a);
  oh::for_each(add_calls, a);
  EXPECT_EQ(calls, 2);
  EXPECT_EQ(a.to_vector(), Ints(3, 30));
}

TEST(UserFunctions, BranchAndLoop) {
  const auto collatz_steps = [](Int n) {
    Int steps;
    oh::loop_while([&] { return n != 1; },
                   [&] {
                     n = oh::when(
                         n % 2 == 0, [&] { return n / 2; }, [&] { return 3 * n + 1; });
                     ++steps;
                   });
    return steps;
  };
  EXPECT_EQ(oh::map(collatz_steps, oh::array({1, 6, 27})).to_vector(), (Ints{0, 8, 111}));

  const auto sum_from_two = [](Int end) {
    Int total;
    oh::loop(2, end, [&](auto i) {
      total += i;
      end = 0;  // The bounds were read already.
    });
    return total;
  };
  EXPECT_EQ(oh::map(sum_from_two, oh::array({0, 3, 5})).to_vector(), (Ints{0, 2, 9}));
}

TEST(UserFunctions, DispatchPicksAFunctionForEachElement) {
  const std::vector<void (*)(Int&)> functions = {twice, negate};
  const auto a = oh::array({0, 1, 0});
  const auto b = oh::array({3, 4, 5});
  oh::for_each([&](auto which, auto& x) { oh::dispatch(which, functions, x); }, a, b);
  EXPECT_EQ(b.to_vector(), (Ints{6, -4, 10}));

  const std::tuple choices([](Int& x) { return ++x; }, [](auto) { return 50; });
  const auto pick = [&](Int which) { return oh::dispatch(which, choices, which); };
  EXPECT_EQ(oh::map(pick, a).to_vector(), (Ints{1, 50, 1}));
  EXPECT_THROW(oh::map(pick, a + 1).to_vector(), oh::IndexError);
  EXPECT_THROW(oh::map(pick, a - 1).to_vector(), oh::IndexError);
}

TEST(UserFunctions, OnlyTheAtItselfStores) {
  const auto table = oh::array({1, 2, 3, 4, 5, 6}, {2, 3});
  oh::for_each(
      [table](auto i) {
        auto local = table.at(i, 0);
        local = local * 10;
        table.at(i, 1) = local;
        table.at(i, 2) += 100;
      },
      oh::index<int>({2}));
  EXPECT_EQ(table.to_vector(), (Ints{1, 10, 103, 4, 40, 106}));
}

TEST(UserFunctions, AtomicAddReturnsTheOldValue) {
  constexpr int count = 1000;
  const auto next = oh::zeros<int>({});
  const auto taken = oh::zeros<int>({count});
  oh::for_each([&](auto) { taken.at(oh::atomic_add(next.at(), 1)) = 1; }, oh::index({count}));
  EXPECT_EQ(next.item(), count);
  EXPECT_EQ(taken.to_vector(), Ints(count, 1));
}

TEST(UserFunctions, ALocalStartsAsZerosAndCopiesDeeply) {
  const auto digits = [](Int i) {
    oh::Local<int, 3> local;
    local.at(i) = 1;
    auto copy = local;
    copy.at(0) += 4;
    oh::atomic_add(local.at(2), 2);
    return copy.at(0) * 100 + local.at(0) * 10 + local.at(2);
  };
  EXPECT_EQ(oh::map(digits, oh::array({0, 1, 2})).to_vector(), (Ints{512, 402, 403}));
  EXPECT_THROW(oh::map(digits, oh::array({3})).to_vector(), oh::IndexError);
}

TEST(UserFunctions, EachElementHasItsOwnLocal) {
  constexpr int rows = 5, length = 700;
  const auto same = [](Int i) {
    oh::Local<int, 4> local;
    local.at(i % 4) = i;
    return local.at(0) + local.at(1) + local.at(2) + local.at(3);
  };
  Ints counting(rows * length);
  std::iota(counting.begin(), counting.end(), 0);
  const auto numbers = oh::array(counting, {rows, length});
  EXPECT_EQ(oh::map(same, numbers).to_vector(), counting);
  // Here it runs inside another operation's loops.
  EXPECT_EQ(oh::sum(oh::map(same, numbers), {.axes = {1}}).to_vector(),
            oh::sum(numbers, {.axes = {1}}).to_vector());
}

TEST(UserFunctions, AFaultNamesTheLineOfTheAt) {
  const auto table = oh::array({1, 2});
  const int line = __LINE__ + 1;
  const auto loaded = oh::map([&](auto i) { return table.at(i); }, oh::array({2}));
  try {
    loaded.item();
    ADD_FAILURE() << "no fault";
  } catch (const oh::IndexError& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "user_functions_test.cpp:" + std::to_string(line),
                        error.what());
  }
}

}  // namespace
