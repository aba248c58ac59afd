// break_if, continue_if and return_if, a loop's step, and the atomics.
#include <gtest/gtest.h>

#include <algorithm>
#include <climits>
#include <numeric>

#include "watching.hpp"

namespace suite {
namespace {

using Int = oh::Value<int>;

template <class Function>
Ints over(int count, Function function) {
  return oh::map(function, oh::index<int>({count})).to_vector();
}

TEST(Leaving, BreakAndContinueActOnTheInnermostLoop) {
  const auto on_host = [](int n) {
    int total = 0;
    for (int i = 0; i < 6; ++i) {
      if (i == n % 4) continue;
      for (int j = 0; j < n; ++j) {
        if (j > 1) {
          if (i + j > 6) break;
          total += 100;
        }
        total += j;
      }
      if (total > 900) break;
      ++total;
    }
    return total;
  };
  const auto on_device = [](Int n) {
    Int total;
    oh::loop(6, [&](auto i) {
      oh::continue_if(i == n % 4);
      oh::loop(n, [&](auto j) {
        oh::when(j > 1, [&] {
          oh::break_if(i + j > 6);
          total += 100;
        });
        total += j;
      });
      oh::break_if(total > 900);
      ++total;
    });
    return total;
  };
  Ints expected;
  for (int n = 0; n < 40; ++n) expected.push_back(on_host(n));
  EXPECT_EQ(over(40, on_device), expected);
}

/// As a chain of `else if`, each of whose links has values, a variable and a loop of its own.
Int chain_from(int link, const Int& n, const oh::Array<int>& table) {
  if (link == 120) return -1;
  const Int own = n * 3 + link;
  Int total = table[n % 2];
  const Int chosen = oh::when(
      n == link,
      [&] {
        oh::loop(n % 3, [&](auto k) { oh::when(k == 1, [&] { total += own; }); });
        return total;
      },
      [&] { return chain_from(link + 1, n, table) + 1; });
  return chosen + total - own;
}

TEST(Leaving, BranchesNestToAnyDepth) {
  const auto table = oh::array({5, 7});
  Ints expected;
  for (int n = 0; n < 125; ++n) {
    const int loaded = n % 2 == 0 ? 5 : 7, total = loaded + (n % 3 == 2 ? 4 * n : 0);
    int result = n < 120 ? 2 * total - 4 * n : -1;
    for (int link = std::min(n, 120) - 1; link >= 0; --link) result += 1 + loaded - 3 * n - link;
    expected.push_back(result);
  }
  EXPECT_EQ(over(125, [&](Int n) { return chain_from(0, n, table); }), expected);
}

TEST(Leaving, ReturnIfGuardsALoadAndLeavesLoops) {
  const auto table = oh::array({5, 7, 9});
  const auto find = [&](Int wanted) {
    oh::return_if(wanted > 8, -2);
    oh::loop(3, [&](auto k) { oh::return_if(table[k] == wanted, k); });
    oh::return_if(wanted > 2, -1);
    return table[wanted];
  };
  EXPECT_EQ(over(10, find), (Ints{5, 7, 9, -1, -1, 0, -1, 1, -1, -2}));

  const auto a = oh::arange(4).copy();
  oh::for_each(
      [](auto& x) {
        x += 10;
        oh::return_if(x % 2 == 0);
        x = 0;
      },
      a);
  EXPECT_EQ(a.to_vector(), (Ints{10, 0, 12, 0}));
}

TEST(Leaving, ALoopWithAPlainConditionCanBeLeft) {
  const auto endless = [](Int n) {
    Int steps;
    oh::loop_while([] { return true; },
                   [&] {
                     oh::break_if(n <= 1);
                     n /= 2;
                     ++steps;
                   });
    return steps;
  };
  EXPECT_EQ(over(9, endless), (Ints{0, 0, 1, 1, 2, 2, 2, 2, 3}));
  const auto unrolled = [](Int n) {
    Int total;
    int k = 0;
    oh::loop_while([&] { return ++k < 100; },
                   [&] {
                     oh::continue_if(n == k);
                     oh::break_if(k > n + 1);
                     total += k;
                     oh::break_if(k == 4);
                   });
    return total;
  };
  EXPECT_EQ(over(4, unrolled), (Ints{1, 2, 4, 7}));
}

TEST(Leaving, MistakesAreRefused) {
  expect_error<oh::Error>(
      [] {
        over(2, [](Int n) {
          oh::break_if(n > 0);
          return n;
        });
      },
      {"break_if", "loop"});
  expect_error<oh::Error>(
      [] {
        over(2, [](Int n) {
          oh::return_if(n > 0);
          return n;
        });
      },
      {"return_if(condition, result)"});
  expect_error<oh::Error>(
      [] {
        over(2, [](Int n) {
          oh::return_if(n > 0, 0.5);
          return n;
        });
      },
      {"float64", "int32"});
  expect_error<oh::Error>(
      [] {
        oh::for_each(
            [](Int& n) {
              oh::return_if(n > 0, 1);
              n = 2;
            },
            oh::arange(2).copy());
      },
      {"no result"});
}

TEST(Steps, OfEitherSignAndFromTheDevice) {
  const auto digits = [](auto begin, auto end, auto step) {
    Int number;
    oh::loop(begin, end, step, [&](auto k) { number = number * 10 + oh::cast<int>(k % 10); });
    return number;
  };
  EXPECT_EQ(over(1, [&](Int) { return digits(9, 0, -4); }), Ints{951});
  EXPECT_EQ(over(4, [&](Int n) { return digits(1, n + 1, 2); }), (Ints{0, 1, 1, 13}));
  EXPECT_EQ(over(4, [&](Int n) { return digits(oh::cast<unsigned>(n), 0, -1); }), (Ints{0, 1, 21, 321}));
  EXPECT_EQ(over(3, [&](Int n) { return digits(5, n * 4, n * 3 - 2); }), (Ints{531, 0, 5}));
  EXPECT_EQ(over(1, [&](Int n) { return digits(n + INT_MAX - 3, INT_MAX, 2); }), Ints{46});
  expect_error<oh::Error>([&] { over(2, [&](Int n) { return digits(0, 3, n); }); },
                          {"step must not be 0", "leaving_test.cpp"});
  expect_error<oh::Error>([&] { over(2, [&](Int n) { return digits(0, n, 0); }); }, {"step must not be 0"});
}

template <class T>
void expect_atomics() {
  const auto cells = oh::array<T>({50, 50, 0, 0});
  const auto olds = oh::zeros<T>({100});
  const auto winners = oh::zeros<int>({1});
  oh::for_each(
      [&](auto i, auto& old) {
        const auto own = oh::cast<T>(i + 1);
        oh::atomic_min(cells[0], own);
        oh::atomic_max(cells[1], own);
        old = oh::atomic_exchange(cells[2], own);
        oh::when(oh::atomic_compare_exchange(cells[3], 0, own) == 0, [&] { winners[0] += 1; });
      },
      oh::index<int>({100}), olds);
  const std::vector<T> found = cells.to_vector();
  EXPECT_EQ(found[0], 1);
  EXPECT_EQ(found[1], 100);
  EXPECT_GT(found[3], 0);
  EXPECT_EQ(winners.to_vector(), Ints{1});
  std::vector<T> seen = olds.to_vector(), each(101);
  seen.push_back(found[2]);
  std::ranges::sort(seen);
  std::iota(each.begin(), each.end(), T{0});
  EXPECT_EQ(seen, each);
}

TEST(Atomics, EachIsOneStep) {
  expect_atomics<int>();
  expect_atomics<float>();
  expect_atomics<std::uint8_t>();
  expect_atomics<std::int64_t>();
  const auto in_local = [](Int n) {
    oh::Local<int, 1> cell;
    oh::atomic_max(cell[0], n);
    oh::atomic_compare_exchange(cell[0], 1, 7);
    return oh::atomic_exchange(cell[0], 3) + cell[0] * 0;
  };
  EXPECT_EQ(over(3, in_local), (Ints{0, 7, 2}));
}

}  // namespace
}  // namespace suite
