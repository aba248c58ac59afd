#include <thread>

#include "watching.hpp"

namespace suite {
namespace {

using oh::Slice;

TEST(Iterate, RepeatsAStepOverATreeAndLeavesTheCallersArrays) {
  const auto first = oh::array({0, 1}), counts = oh::zeros<int>({3});
  const auto step = [](const auto& i, auto& state) {
    auto& [pair, rest] = state;
    rest[0](Slice{1}) += oh::cast<int>(i);
    return std::tuple(std::pair(pair.second, (pair.first + pair.second) % 1000), rest);
  };
  for (const int rounds : {0, 1, 2, 3, 301}) {
    const auto [pair, rest] =
        oh::iterate(rounds, step, std::tuple(std::pair(first, first + 1), std::vector{counts}));
    Ints a = {0, 1}, b = {1, 2};
    for (int round = 0; round < rounds; ++round)
      a = std::exchange(b, {(a[0] + b[0]) % 1000, (a[1] + b[1]) % 1000});
    const int total = rounds * (rounds - 1) / 2;
    EXPECT_EQ(pair.first.to_vector(), a);
    EXPECT_EQ(pair.second.to_vector(), b);
    EXPECT_EQ(rest[0].to_vector(), (Ints{0, total, total}));
  }
  EXPECT_EQ(counts.to_vector(), (Ints{0, 0, 0}));
}

TEST(Iterate, TheManualsSample) {
  const auto start = oh::array({3.0F, 0.0F, 0.0F});
  const auto smooth = [](const oh::Array<float>& x) { return (oh::roll(x, {1}) + oh::roll(x, {-1})) / 2; };
  const auto smoothed = oh::iterate(1000, smooth, start);
  for (const float each : smoothed.to_vector()) EXPECT_NEAR(each, 1, 1e-5);
}

TEST(Iterate, ARoundIsItsKernelsAndNothingElse) {
  const auto step = [](const oh::Array<int>& x) { return oh::roll(x, {1}) + 1; };
  const auto start = oh::array(counting(8));
  oh::eval(oh::iterate(2, step, start));
  const Meter meter;
  const auto last = oh::iterate(800, step, start);
  oh::sync();
  EXPECT_LE(meter.launched(), 800 + 1);
  EXPECT_EQ(meter.compiled() + meter.to_host() + meter.to_device(), 0);
  EXPECT_LE(meter.in_use(), 1024);
  EXPECT_EQ((last - 800).to_vector(), counting(8));
}

TEST(Iterate, AWhileLoopEndsWithTheStateOfItsLastRound) {
  using State = std::array<oh::Array<int>, 2>;
  const auto collatz = [](const State& s) {
    return State{oh::where(s[0] % 2 == 0, s[0] / 2, 3 * s[0] + 1), s[1] + 1};
  };
  const auto goes_on = [](const State& s) { return s[0] != 1; };
  for (const auto& [start, steps] : {std::pair{1, 0}, {2, 1}, {27, 111}, {871, 178}}) {
    const State last = oh::iterate_while(goes_on, collatz, State{oh::full({}, start), oh::full({}, 0)});
    EXPECT_EQ(last[0].item(), 1);
    EXPECT_EQ(last[1].item(), steps);
  }
}

TEST(Iterate, ABadIndexInAnyRoundNamesItsLineAndEndsAWhileLoop) {
  const auto table = oh::array({1, 2, 3});
  const std::string line = ":" + std::to_string(__LINE__ + 1);
  const auto look_up = [&](auto at) { return table.at(at); };
  const auto step = [&](const auto& i, const auto&) { return oh::map(look_up, 40 - i); };
  const auto start = oh::zeros<int>({});
  expect_error<oh::IndexError>([&] { oh::iterate(41, step, start).item(); }, {"index 40", line});
  expect_error<oh::IndexError>(
      [&] { oh::iterate_while([](const auto& x) { return x > -99; }, step, start).item(); }, {line});
  EXPECT_EQ(oh::sum(table).item(), 6);
}

TEST(Iterate, AStepMayStoreThroughAFunctionAndDrawNumbers) {
  const auto count = [](oh::random::Generator& generator, const oh::Array<int>& bins) {
    oh::for_each([&](auto x) { oh::atomic_add(bins.at(oh::cast<int>(x * 4.0F)), 1); },
                 generator.uniform<float>({50}));
    return bins;
  };
  oh::random::Generator replayed(7), plain(7);
  const auto expected = oh::zeros<int>({4});
  const auto bins = oh::iterate(
      20, [&](const auto& state) { return count(replayed, state); }, expected);
  for (int round = 0; round < 20; ++round) count(plain, expected);
  EXPECT_EQ(bins.to_vector(), expected.to_vector());
}

TEST(Iterate, ThreadsLoopSideBySide) {
  const auto shared = oh::array({1, 2});
  std::vector<std::jthread> threads;
  for (int own = 1; own <= 4; ++own) {
    threads.emplace_back([&, own] {
      const auto last = oh::iterate(
          300, [&](const auto& x) { return x + shared * own; }, shared);
      EXPECT_EQ(last.to_vector(), (Ints{1 + 300 * own, 2 + 600 * own}));
    });
  }
}

TEST(Iterate, MistakesAreNamed) {
  const auto x = oh::zeros<int>({2});
  int calls = 0;
  expect_error<oh::Error>(
      [&] {
        oh::iterate(
            3, [](const auto& s) { return s + s(0).item(); }, x);
      },
      {"host", "iterate_while"});
  expect_error<oh::Error>(
      [&] {
        oh::iterate(
            3, [&](const auto& s) { return x += s, s; }, x);
      },
      {"captures"});
  expect_error<oh::Error>(
      [&] {
        oh::iterate(
            3, [&](const auto& s) { return s + ++calls; }, x);
      },
      {"second recording"});
  expect_error<oh::ShapeError>(
      [&] {
        oh::iterate(
            3, [](const auto& s) { return s * 0.5; }, x);
      },
      {"int32", "float64"});
  const auto misses = [](std::pair<oh::Array<int>, oh::Array<int>> state) {
    auto [a, b] = state;
    a = a + 1;
    b += 1;
    return state;
  };
  expect_error<oh::Error>([&] { oh::iterate(3, misses, std::pair(x, x)); }, {"assign"});
  EXPECT_EQ(x.to_vector(), (Ints{0, 0}));
}

}  // namespace
}  // namespace suite
