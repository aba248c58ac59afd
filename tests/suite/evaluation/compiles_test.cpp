// No surprise compiles. Each test runs in a child with an empty cache, where every new kernel is counted.
#include <malloc.h>

#include <random>

#include "child.hpp"
#include "watching.hpp"

namespace suite {
namespace {

/// Returns in the parent once the child has passed.
void rerun_with_empty_cache(std::size_t most_kernels) {
  const ScratchFolder cache;
  Child({"OFFHAND_CACHE_DIR=" + cache.path(), "OFFHAND_CPU_TIER=compiler"}).finish();
  EXPECT_GT(cache.files().size(), 0U);
  EXPECT_LE(cache.files().size(), most_kernels + 1);  // One file keeps the cache's size.
}

TEST(Compiles, NewNumbersNeedNoNewKernel) {
  if (!in_child()) return rerun_with_empty_cache(4);
  const auto a = oh::array({1.0, 1.0, 1.0, 1.0});
  EXPECT_EQ(oh::sum(a * 7 + 5).item(), 48);
  const Meter meter;
  // Among them are 0, 1 and pairs of equal numbers, which a kernel must not be built around.
  for (int t = 0; t < 1000; ++t) ASSERT_EQ(oh::sum(a * t + t % 3).item(), 4 * (t + t % 3));
  EXPECT_EQ(meter.compiled(), 0);
}

TEST(Compiles, ALoopWhoseStateIsOnlyReadSettlesAtOnce) {
  if (!in_child()) return rerun_with_empty_cache(12);
  auto state = oh::array({0, 1, 2, 3});
  const auto total = oh::array({0, 0, 0, 0});
  for (int step = 0; step < 40; ++step) {
    state = (state + 1) % 4;
    total += state;
  }
  for (int step = 1; step <= 40; ++step) {
    state = state + 1;
    ASSERT_EQ(oh::sum(state).item(), 6 + 4 * step);
  }
  EXPECT_EQ(total.to_vector(), Ints(4, 60));
}

TEST(Compiles, SlicesOfChangingLengthShareTheirKernels) {
  if (!in_child()) return rerun_with_empty_cache(20);
  constexpr int n = 48;
  const auto a = oh::zeros<int>({n, n}), b = oh::index<int>({n, n}) % 101, c = oh::ones<int>({n}).copy();
  oh::eval(a, b, c);
  const Meter meter;
  for (int i = 0; i < n; ++i) {
    for (int j = 1; j < n; ++j) a(i, j) -= oh::matmul(b(i, oh::Slice{0, j}), c(oh::Slice{0, j}));
  }
  EXPECT_EQ((a + oh::cumulative_sum(b, {.axis = 1}) - b).to_vector(),
            std::vector<std::int64_t>(std::size_t{n} * n));
  EXPECT_LE(meter.compiled(), 16);
}

TEST(Compiles, GramSchmidtNeedsFewKernels) {
  if (!in_child()) return rerun_with_empty_cache(24);
  constexpr int columns = 40;
  const auto a = oh::random::Generator(1).normal<float>({100, columns});
  const oh::Slice all;
  for (int i = 0; i < columns; ++i) {
    for (int j = 0; j < i; ++j) a(all, i) -= oh::matmul(a(all, i), a(all, j)) * a(all, j);
    a(all, i) /= oh::sqrt(oh::matmul(a(all, i), a(all, i)));
  }
  EXPECT_NEAR(oh::sum(oh::square(oh::sum(a, {.axes = {1}}))).item(), columns, 1e-3);
}

TEST(Compiles, ATimeLoopStopsCompilingHoweverItIsRead) {
  if (!in_child()) return rerun_with_empty_cache(20);
  auto x = oh::array(counting(1000)), v = oh::array(counting(1000));
  const Meter meter;
  int host_x = 1, host_v = 1;
  for (int step = 1, next_read = 3; step <= 300; ++step) {
    v = (v + x * 3) % 1009;
    x = (x + v) % 1013;
    host_x = (host_x + (host_v = (host_v + host_x * 3) % 1009)) % 1013;
    if (step != next_read) continue;
    EXPECT_EQ(x(1).item(), host_x);
    next_read += 1 + step * 7 % 23;
  }
  EXPECT_LE(meter.compiled(), 6);
}

TEST(Compiles, AStepTooLongToBeSeenTwiceStopsCompilingThoughItIsNeverRead) {
  SKIP_IF_SMALL();
  if (!in_child()) return rerun_with_empty_cache(24);
  constexpr int operations = 2300;
  auto x = oh::array<std::uint32_t>({1, 2, 3});
  std::uint32_t host = 3;
  const auto run = [&](int steps) {
    for (int step = 0; step < steps; ++step) {
      std::minstd_rand choices;
      for (int at = 0; at < operations; ++at) {
        const auto apply = [choice = choices() % 3](const auto& value) {
          return choice == 0 ? value + 7U : choice == 1 ? value * 5U : value ^ 9U;
        };
        x = apply(x);
        host = apply(host);
      }
    }
  };
  run(5);
  const Meter meter;
  run(30);
  EXPECT_EQ(meter.compiled(), 0);
  EXPECT_EQ(x(2).item(), host);
}

void sum_up_to(int first, int last) {
  for (int n = first; n <= last; ++n) ASSERT_EQ(oh::sum(oh::ones<double>({n}) * 2).item(), 2 * n);
}

TEST(Compiles, NewSizesNeedFewKernels) {
  if (!in_child()) return rerun_with_empty_cache(12);
  sum_up_to(1, 500);
}

TEST(Compiles, NewSizesNeedFewKernelsAndNoMemory) {
  SKIP_IF_SMALL();
  if (!in_child()) return rerun_with_empty_cache(12);
  sum_up_to(1, 500);
  const std::size_t heap = mallinfo2().uordblks;
  sum_up_to(501, 5000);
  EXPECT_LT(mallinfo2().uordblks, heap + (8 << 20));
}

TEST(Compiles, NewDivisorsCapturesAndLinesNeedNoNewKernel) {
  if (!in_child()) return rerun_with_empty_cache(3);
  const auto a = oh::array({100, 200});
  for (int k = 1; k <= 50; ++k) {
    ASSERT_EQ((a / k).to_vector(), (Ints{100 / k, 200 / k}));
    const auto table = oh::array(counting(k + 200));
    const auto add_up = [&](auto x) {
      oh::check(x > 0, "round " + std::to_string(k), "file.cpp", k);
      oh::loop(k, [&] { x += table.at(k); });
      return x;
    };
    ASSERT_EQ(oh::map(add_up, a).to_vector(), (Ints{100 + k * k, 200 + k * k}));
  }
}

TEST(Compiles, AMovingSliceNeedsFewKernels) {
  if (!in_child()) return rerun_with_empty_cache(8);
  const auto a = oh::array(Ints(100, 0));
  for (int start = 0; start < 100; ++start) a(oh::Slice{start}) += 1;
  Ints expected = counting(101);
  expected.erase(expected.begin());
  EXPECT_EQ(a.to_vector(), expected);
}

TEST(Compiles, ARepeatedStepIsOneLaunchAndNoCompile) {
  const auto a = oh::full({8, 8}, 1.2f), b = oh::full({8, 8}, 2.7f), r = oh::zeros<float>({8, 8});
  const auto step = [&] {
    r.assign(a * b - 1 / b + b / (a + oh::index<float>(a.shape())));
    oh::eval(r);
  };
  step();
  const Meter meter;
  for (int round = 0; round < 100; ++round) step();
  EXPECT_EQ(meter.launched(), 100);
  EXPECT_EQ(meter.compiled(), 0);
  EXPECT_EQ(meter.to_device() + meter.to_host(), 0);
  EXPECT_EQ(r(7, 7).item(), 1.2f * 2.7f - 1 / 2.7f + 2.7f / (1.2f + 63));
}

TEST(Compiles, APlainCopyNeedsNoKernelOnCuda) {
  if (!oh::default_device().name().starts_with("cuda")) GTEST_SKIP() << "only CUDA's driver copies as fast";
  if (!in_child()) {
    const ScratchFolder cache;
    Child({"OFFHAND_CACHE_DIR=" + cache.path()}).finish();
    return;
  }
  const auto a = oh::array(counting(6)), b = oh::array(Ints(6, -1));
  const Meter meter;
  EXPECT_EQ(a(oh::Slice{1}).copy().to_vector(), (Ints{1, 2, 3, 4, 5}));
  b(oh::Slice{3, 5}) = a(oh::Slice{1, 3});
  a(oh::Slice{1}) = a(oh::Slice{0, -1});
  EXPECT_EQ(b.to_vector(), (Ints{-1, -1, -1, 1, 2, -1}));
  EXPECT_EQ(a.to_vector(), (Ints{0, 0, 1, 2, 3, 4}));
  EXPECT_EQ(meter.compiled(), 0);
  EXPECT_EQ(a(oh::Slice{.step = 2}).copy().to_vector(), (Ints{0, 1, 3}));
  EXPECT_EQ(meter.compiled(), 1);
}

TEST(Compiles, AStepOverAPendingCopyIsTheSameKernel) {
  const auto plate = oh::array(std::vector<float>(400, 1.0f), {20, 20});
  auto now = plate.copy(), next = plate.copy();
  const oh::Slice before{0, -2}, inner{1, -1}, after{2};
  const auto step = [&] {
    next(inner, inner) = now(inner, inner) + now(before, inner) + now(after, inner) + now(inner, after);
    std::swap(now, next);
    oh::sync();
  };
  step();
  const auto compiled = oh::stats().kernels_compiled;
  step();
  EXPECT_EQ(oh::stats().kernels_compiled, compiled);
  EXPECT_EQ(now(9, 9).item(), 16);
}

}  // namespace
}  // namespace suite
