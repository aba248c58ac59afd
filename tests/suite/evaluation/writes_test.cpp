// Writes are recorded, and fuse.
#include <bit>

#include "watching.hpp"

namespace suite {
namespace {

using oh::Slice;

oh::Array<int> stored_numbers(const oh::Shape& shape) {
  auto numbers = oh::index<int>(shape) % 101;
  oh::eval(numbers);
  return numbers;
}

TEST(Writes, AChainOfTapsIsOneKernel) {
  constexpr int taps = 121;
  for (const int length : {70'000, 70'003}) {
    const auto signal = stored_numbers({length + taps})(Slice{length % 2});
    const Meter meter;
    const auto out = oh::zeros<int>({length});
    for (int k = 0; k < taps; ++k) out += signal(Slice{k, k + length}) * (k + 1);
    const Ints found = out.to_vector();
    EXPECT_EQ(meter.launched(), 1);
    Ints expected(length);
    for (int at = 0; at < length; ++at) {
      for (int k = 0; k < taps; ++k) expected[at] += (length % 2 + at + k) % 101 * (k + 1);
    }
    EXPECT_EQ(found, expected);
  }
}

TEST(Writes, ASweepWithItsCopyAndEdgesIsTwoKernelsAndOneArray) {
  const auto p = stored_numbers({200, 200});
  const Slice inner{1, -1}, all;
  const Meter meter;
  {
    const auto old = p.copy();
    p(inner, inner) = old(inner, Slice{2}) + old(Slice{0, -2}, inner);
  }
  p(all, -1) = p(all, -2);
  p(0) = p(1);
  p(all, 0) = p(all, 1);
  p(-1) = 0;
  oh::eval(p);
  EXPECT_LE(meter.launched(), 2);
  EXPECT_EQ(meter.in_use(), 0);
  EXPECT_EQ(p(0, 0).item(), 202 % 101 + 1);
  EXPECT_EQ(p(0, -1).item(), 399 % 101 + 198 % 101);
}

TEST(Writes, SmallUpdatesOfManyShapesShareLaunches) {
  std::vector<oh::Array<int>> tensors;
  for (int at = 0; at < 40; ++at) tensors.push_back(stored_numbers({at + 2, 3}));
  const Meter meter;
  for (const auto& tensor : tensors) tensor *= 3, tensor += 1;
  oh::sync();
  EXPECT_LE(meter.launched(), 3);
  for (const auto& tensor : tensors) EXPECT_EQ(tensor(1, 2).item(), 16);
}

TEST(Writes, ACopyWithItsOverwriteStoresEachElementOnce) {
  const auto source = stored_numbers({100, 100});
  const Meter meter;
  const auto copy = source.copy();
  copy(Slice{1, -1}, Slice{1, -1}) = 7;
  oh::eval(copy);
  EXPECT_EQ(meter.launched(), 1);
  EXPECT_EQ(copy(1, Slice{0, 2}).to_vector(), (Ints{100, 7}));
  EXPECT_EQ(source(1, 1).item(), 0);
}

TEST(Writes, OneThatIsOverwrittenOrDroppedStillNamesItsBadIndex) {
  const auto table = oh::array({1, 2}), kept = oh::zeros<int>({4});
  const std::string line = ":" + std::to_string(__LINE__ + 1);
  const auto bad = [&] { return oh::map([&](auto i) { return table.at(i); }, oh::index({3})); };
  kept(Slice{1}) = bad();
  kept(Slice{1}) = 5;
  expect_error<oh::IndexError>([&] { kept.to_vector(); }, {line});
  EXPECT_EQ(kept.to_vector(), (Ints{0, 5, 5, 5}));
  {
    const auto dropped = oh::zeros<int>({3});
    dropped += bad();
    dropped.assign(1);
  }
  expect_error<oh::IndexError>([] { oh::sync(); }, {line});
}

TEST(Writes, ALongChainOfReductionsIsCutIntoKernelsThatFit) {
  const auto x = oh::ones<std::int64_t>({200}), y = oh::index({200}) % 3;
  oh::eval(x, y);
  const Meter meter;
  std::int64_t factor = 0;
  for (int round = 0; round < 130; ++round) {
    x += oh::sum(x * y) % 5 * y;
    factor += (199 + factor * 331) % 5;
  }
  EXPECT_EQ(x(1).item(), 1 + factor);
  EXPECT_GE(meter.launched(), 2);
}

TEST(Writes, ALoopOverElementsSharesLaunchesOnceItIsHot) {
  constexpr int count = 6000;
  const auto a = oh::ones<int>({count});
  const Meter meter;
  for (int at = 1; at < count; ++at) a(at) += a(at - 1);
  EXPECT_EQ((a - 1).to_vector(), counting(count));
  EXPECT_LE(meter.launched(), count / 2);
}

TEST(Writes, SlicesOfChangingSizeStopCompilingThoughTheyAreReadUnevenly) {
  constexpr int size = 200;
  const auto a = oh::zeros<int>({size});
  int expected = 0;
  const auto run = [&](int first, int end) {
    for (int read = first; read < end; ++read) {
      for (int write = 0; write < 2 + read % 23; ++write) {
        const int length = 10 + (read * 31 + write * write * 7) % (size - 10);
        a(oh::Slice{0, length}) += write;
        expected += length > size / 2 ? write : 0;
      }
      ASSERT_EQ(a(size / 2).item(), expected);
    }
  };
  run(0, 20);
  const Meter meter;
  run(20, 40);
  EXPECT_LE(meter.compiled(), 2);
}

TEST(Writes, ALongStepKeepsItsBoundariesFused) {
  constexpr int side = 70, steps = 8, sweeps = 10;
  const oh::Slice all, before{0, -2}, inner{1, -1}, after{2};
  const auto grid = oh::ones<int>({side, side}), total = oh::zeros<int>({side, side});
  const Meter meter;
  for (int step = 0; step < steps; ++step) {
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      grid(inner, inner) = grid(before, inner) + grid(after, inner) - grid(inner, before) + 1;
      for (const int edge : {0, -1}) {
        grid(all, edge) = grid(all, side / 2);
        grid(edge, all) = grid(side / 2, all);
      }
    }
    // A long formula with no loop in it hides the sweeps.
    auto term = grid.copy();
    for (int power = 1; power < 160; ++power) term = std::popcount(unsigned(power)) % 2 ? term + 1 : term * 1;
    total += term;
  }
  EXPECT_EQ(grid(0, 0).item(), 1 + steps * sweeps);
  EXPECT_EQ(total(5, 5).item(), steps * 81 + sweeps * steps * (steps + 1) / 2);
  EXPECT_LE(meter.launched(), 3 * steps * sweeps);
}

}  // namespace
}  // namespace suite
