// Many threads and long loops.
#include <malloc.h>

#include <mutex>
#include <thread>

#include "../long_runs.hpp"
#include "watching.hpp"

namespace suite {
namespace {

TEST(Endurance, SixteenThreadsShareArrays) {
  constexpr int threads = 16, size = 256;
  const std::int64_t rounds = oh::testing::scaled(25);
  const auto counts = oh::zeros<std::int64_t>({size}), rows = oh::zeros<std::int64_t>({threads, size});
  std::mutex passing;
  auto passed = counts * 2;

  const auto work = [&](int own) {
    std::int64_t seen = 0;
    for (std::int64_t round = 1; round <= rounds; ++round) {
      counts += 1;
      // Another thread may store, read or drop this pending array, and all write what it is made from.
      auto doubled = counts * 2;
      const auto mine = doubled;
      {
        const std::lock_guard lock(passing);
        std::swap(doubled, passed);
      }
      EXPECT_EQ((oh::max(doubled) - oh::min(doubled)).item(), 0);
      const std::int64_t now = mine(own).item() / 2;
      EXPECT_GT(now, seen);
      seen = now;
      oh::for_each([](auto& x) { ++x; }, rows(own));
      EXPECT_EQ(rows(own).read()[size - 1], round);
      if (round % 8 == 0) oh::sync();
    }
  };
  {
    std::vector<std::jthread> running;
    for (int own = 0; own < threads; ++own) running.emplace_back(work, own);
  }
  EXPECT_EQ(counts.to_vector(), std::vector<std::int64_t>(size, threads * rounds));
  EXPECT_EQ(oh::sum(rows).item(), threads * rounds * size);
}

TEST(Endurance, ALongLoopHoldsItsMemoryFlat) {
  SKIP_IF_SMALL();
  constexpr int operations_per_step = 10;
  const std::int64_t steps = oh::testing::scaled(100'000) / operations_per_step;
  const auto table = oh::array({1, 1, 1, 1});
  const auto total = oh::zeros<std::int64_t>({4});
  auto state = oh::zeros<int>({4});
  std::int64_t done = 0;
  const auto run = [&](std::int64_t count) {
    for (const std::int64_t last = done + count; done < last; ++done) {
      state = (state + 1) % 4;
      const auto never_read = oh::sqrt(state * 2.0);
      const auto ones = oh::map([&](auto at) { return table.at(at); }, state);
      total(oh::Slice{.step = -1}) += oh::where(ones > 0, oh::sum(ones), 0);
    }
    oh::sync();
  };
  // Once round Vulkan's ring of command buffers and the ledger of faults, and once on from a wait.
  run(9'000);
  run(1'000);
  const Meter meter;
  const std::size_t heap = mallinfo2().uordblks;
  run(steps);
  EXPECT_EQ(total(0).item(), 4 * done);
  EXPECT_EQ(meter.compiled(), 0);
  EXPECT_LE(meter.in_use(), 1 << 16);
  EXPECT_LT(mallinfo2().uordblks, heap + (1 << 18));
}

}  // namespace
}  // namespace suite
