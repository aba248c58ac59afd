// The manual's samples that no example has, line for line, with the results that it states.
#include <cmath>
#include <filesystem>
#include <iostream>
#include <tuple>

#include "child.hpp"
#include "watching.hpp"

namespace suite {
namespace {

using oh::Slice;
using Longs = std::vector<std::int64_t>;
using testing::internal::CaptureStdout;
using testing::internal::GetCapturedStdout;

TEST(Manual, Writing) {
  auto a = oh::zeros<int>({3});
  const auto first = a, b = oh::array({1, 2, 3});
  a.assign(b * 2);
  a += 1;
  a(oh::Slice{1}) = 0;
  a = b * 2;
  auto c = a.copy();
  c += 1;
  EXPECT_EQ(first.to_vector(), (Ints{3, 0, 0}));
  EXPECT_EQ(a.to_vector(), (Ints{2, 4, 6}));
}

TEST(Manual, Files) {
  const ScratchFolder folder;
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  oh::save("prices.npy", oh::array({1.5f}));
  oh::save("table.npy", oh::array({1, 2}));

  auto prices = oh::load<float>("prices.npy");
  auto table = oh::load("table.npy", oh::Device("cpu"));
  oh::save("doubled.npy", prices * 2);
  EXPECT_EQ(oh::load<float>("doubled.npy").item(), 3);
  EXPECT_EQ(oh::Array<int>(table).to_vector(), (Ints{1, 2}));
  std::filesystem::current_path(before);
}

TEST(Manual, IndexArrays) {
  auto a = oh::array({0, 10, 20, 30});
  auto i = oh::array({3, -4, 3});
  CaptureStdout();
  std::cout << a(i);
  EXPECT_EQ(GetCapturedStdout(), "[30 0 30]");
  a(i) = oh::array({1, 2, 3});
  EXPECT_EQ(a.to_vector(), (Ints{2, 10, 20, 3}));
  oh::scatter_add(a, i, 100);
  EXPECT_EQ(a.to_vector(), (Ints{102, 10, 20, 203}));
}

TEST(Manual, APaddedStencil) {
  auto u = oh::array({0.f, 0.f, 0.f, 0.f, 0.f, 0.f, 0.f, 0.f, 4.f}, {3, 3});
  const Meter meter;
  auto p = oh::pad(u, 1, oh::Pad::wrap);
  Slice low{0, -2}, middle{1, -1}, high{2};
  u = 0.25f * (p(low, middle) + p(high, middle) + p(middle, low) + p(middle, high));
  EXPECT_EQ(u.to_vector(), (Floats{0, 0, 1, 0, 0, 1, 1, 1, 0}));
  EXPECT_EQ(meter.launched(), 1);
}

TEST(Manual, Products) {
  const auto queries = oh::ones<float>({8, 100, 64}), keys = queries;
  const auto a = oh::array({1, 2, 3, 4}, {2, 2}), x = oh::array({1, 1}), b = oh::array({3, 9});
  auto scores = oh::matmul(queries, oh::permute_dims(keys, {0, 2, 1}));
  auto residual = b - oh::matmul(a, x);
  EXPECT_EQ(scores.shape(), oh::Shape(8, 100, 100));
  const Meter meter;
  EXPECT_EQ(residual.to_vector(), (Ints{0, 2}));
  EXPECT_EQ(meter.launched(), 1);
}

TEST(Manual, RandomNumbers) {
  const int seed = 1, samples = 10'000, walkers = 1000, steps = 9;
  oh::random::Generator generator(seed);
  auto x = generator.uniform<float>({samples}), y = generator.uniform<float>({samples});
  double pi = 4 * oh::mean(x * x + y * y < 1).item();
  EXPECT_NEAR(pi, 3.14, 0.07);

  auto walk = [&](oh::Value<int> walker) {
    oh::Value<float> position = 0.0f;
    oh::loop(steps, [&](auto step) { position += oh::random::normal<float>(seed, walker, step); });
    return position;
  };
  auto ends = oh::map(walk, oh::index<int>({walkers}));
  const Floats distances = ends.to_vector();
  EXPECT_NEAR(std::inner_product(distances.begin(), distances.end(), distances.begin(), 0.0) / walkers, steps,
              2);
}

TEST(Manual, Softmax) {
  const auto a = oh::array(Floats(256, 7), {64, 4});
  auto weights = oh::exp(a - oh::max(a, {.axes = {1}, .keepdims = true}));
  auto softmax = weights / oh::sum(weights, {.axes = {1}, .keepdims = true});
  CaptureStdout();
  std::cout << oh::plan(softmax);
  EXPECT_EQ(count_of("kernel ", GetCapturedStdout()), 1);
  EXPECT_EQ(softmax.to_vector(), Floats(256, 0.25f));
}

TEST(Manual, Scans) {
  const auto v = oh::array({1, 2, 3}), a = v;
  const auto sums = oh::cumulative_sum(v);
  const auto offsets = oh::cumulative_sum(v, {.include_initial = true});
  const auto factorials = oh::cumulative_prod<double>(a, {.axis = -1});
  EXPECT_EQ(sums.to_vector(), (Longs{1, 3, 6}));
  EXPECT_EQ(offsets.to_vector(), (Longs{0, 1, 3, 6}));
  EXPECT_EQ(factorials.to_vector(), (std::vector{1.0, 2.0, 6.0}));
}

TEST(Manual, YourOwnOperator) {
  const auto prices = oh::array({2.f, 1.f, 3.f}), a = prices, b = oh::array({1.f, 2.f, 3.f});
  const auto words = oh::array({1, 3, 4, 4}, {2, 2});
  auto peaks = oh::scan([](auto x, auto y) { return oh::maximum(x, y); }, -INFINITY, prices);
  auto parity = oh::reduce([](auto x, auto y) { return x ^ y; }, 0, words, {.axes = {1}});
  EXPECT_EQ(peaks.to_vector(), (Floats{2, 2, 3}));
  EXPECT_EQ(parity.to_vector(), (Ints{2, 0}));

  auto then = [](auto a1, auto b1, auto a2, auto b2) { return std::tuple{a1 * a2, b1 * a2 + b2}; };
  auto [products, y] = oh::scan(then, std::tuple{1, 0}, std::tuple{a, b});
  EXPECT_EQ(y.to_vector(), (Floats{1, 3, 12}));
}

TEST(Manual, Sorting) {
  const auto a = oh::array({2, 1, 0, 3}, {2, 2});
  auto sorted = oh::sort(a);
  auto order = oh::argsort(a, {.axis = 0, .descending = true});
  EXPECT_EQ(sorted.to_vector(), (Ints{1, 2, 0, 3}));
  EXPECT_EQ(order.to_vector(), (Longs{0, 1, 1, 0}));
}

TEST(Manual, UserFunctions) {
  const auto a = oh::array({0.f, 4.f}), b = oh::array({2.f, 2.f});
  int calls = 0;
  oh::for_each([&](auto& x) { x += ++calls; }, a);
  EXPECT_EQ(calls, 1);
  auto [low, high] =
      oh::map([](auto x, auto y) { return std::pair(oh::minimum(x, y), oh::maximum(x, y)); }, a, b);
  oh::for_each([](auto& x, auto step) { x += step; }, a, 0.5f);
  EXPECT_EQ(low.to_vector(), (Floats{1, 2}));
  EXPECT_EQ(high.to_vector(), (Floats{2, 5}));
  EXPECT_EQ(a.to_vector(), (Floats{1.5, 5.5}));
}

TEST(Manual, CapturedArrays) {
  const auto table = oh::array({1.f, 2.f, 3.f, 4.f}, {2, 2});
  const auto counts = oh::array({10, 20});
  const auto visit = [&](auto i, auto j) {
    auto v = table.at(i, j);
    table.at(i, j) = v * 2;
    auto old = oh::atomic_add(counts.at(i), 1);
    oh::Local<float, 8> recent;
    recent.at(i % 8) = v;
    return recent.at(1) + old;
  };
  EXPECT_EQ(oh::map(visit, oh::array({0, 1}), 0).to_vector(), (Floats{10, 23}));
  EXPECT_EQ(table.to_vector(), (Floats{2, 2, 6, 4}));
  EXPECT_EQ(counts.to_vector(), (Ints{11, 21}));
}

}  // namespace
}  // namespace suite
