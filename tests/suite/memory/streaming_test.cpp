// Paged arrays that do not fit, and streams. Each limited test runs in a process of its own.
#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <random>
#include <thread>

#include "child.hpp"
#include "watching.hpp"

namespace suite {
namespace {

using oh::Slice;
using Long = std::int64_t;
using Longs = std::vector<Long>;

constexpr Long mebibyte = 1 << 20;
constexpr Long per_page = 2 * mebibyte / 8;
const oh::Placement paged{.memory = oh::Memory::paged};

/// With the limit at 2 MiB, each such array is four times that.
constexpr Long rows = 1024, columns = 1024, count = rows * columns;

bool runs_in_child(const char* limit) {
  if (!in_child()) Child({std::string("OFFHAND_MEMORY_LIMIT=") + limit}).finish();
  return !in_child();
}

Longs scrambled(Long size) {
  Longs values(size);
  for (Long at = 0; at < size; ++at) values[at] = at * 7919 % 10007;
  return values;
}

template <class Formula>
void expect_elements(const oh::Array<Long>& array, Formula formula) {
  const auto elements = array.read();
  for (Long at = 0; at < array.size(); ++at) {
    if (elements[at] != formula(at))
      FAIL() << "element " << at << " is " << elements[at] << ", not " << formula(at);
  }
}

TEST(Streaming, ElementwiseWorkStaysUnderTheLimit) {
  if (runs_in_child("2M")) return;
  const Longs x = scrambled(count);
  const auto a = oh::array(x, paged);
  const Meter meter;
  const auto b = a * 2 + oh::index({count}) + oh::full({count}, Long{5}, paged);
  a += 1;
  if (!on_cpu()) {
    EXPECT_EQ(meter.to_device(), 8 * count);
    EXPECT_EQ(meter.to_host(), 2 * 8 * count);
  }
  expect_elements(b, [&](Long at) { return x[at] * 2 + at + 5; });
  a.assign(a(Slice{.step = -1}));
  a(Slice{.step = 16}) = 0;
  expect_elements(a, [&](Long at) { return at % 16 == 0 ? 0 : x[count - 1 - at] + 1; });
  EXPECT_LE(oh::stats().peak_bytes, 2 * mebibyte);
}

TEST(Streaming, StencilsAndTransposes) {
  if (runs_in_child("2M")) return;
  const Longs x = scrambled(count);
  const auto u = oh::array(x, {rows, columns}, paged);
  expect_elements(u - oh::transpose(u),
                  [&](Long at) { return x[at] - x[at % columns * rows + at / columns]; });
  const Slice inner{1, -1}, before{0, -2}, after{2};
  u(inner, inner) = u(before, inner) + u(after, inner) + u(inner, before) + u(inner, after);
  expect_elements(u, [&](Long at) {
    const bool is_edge = at < columns || at >= count - columns || (at + 1) % columns < 2;
    return is_edge ? x[at] : x[at - columns] + x[at + columns] + x[at - 1] + x[at + 1];
  });
  EXPECT_LE(oh::stats().peak_bytes, 2 * mebibyte);
}

TEST(Streaming, ReductionsAlongAnyAxis) {
  if (runs_in_child("2M")) return;
  const Longs x = scrambled(count);
  const auto a = oh::array(x, {rows, columns}, paged);
  const auto total = [&](Long first, Long step, Long terms) {
    Long sum = 0;
    for (Long term = 0; term < terms; ++term) sum += x[first + term * step];
    return sum;
  };
  EXPECT_EQ((oh::sum(a) + 1).item(), total(0, 1, count) + 1);
  EXPECT_EQ(oh::argmax(a).item(), std::ranges::max_element(x) - x.begin());
  expect_elements(oh::sum(a, {.axes = {1}}), [&](Long row) { return total(row * columns, 1, columns); });
  expect_elements(oh::sum(a, {.axes = {0}}), [&](Long column) { return total(column, columns, rows); });
  expect_elements(oh::sum(oh::reshape(a, {2, -1}), {.axes = {0}}),
                  [&](Long at) { return total(at, count / 2, 2); });
  const auto sums = oh::sum(a, {.axes = {1}}).to_vector();
  expect_elements(a - oh::sum(a, {.axes = {1}, .keepdims = true}),
                  [&](Long at) { return x[at] - sums[at / columns]; });
  // It is associative, but the order matters.
  const auto last_odd = [](auto left, auto right) { return oh::where(right % 2 == 1, right, left); };
  EXPECT_EQ(oh::reduce(last_odd, Long{0}, oh::transpose(a)).item(), [&] {
    Long at = count - 1;
    while (x[at % rows * columns + at / rows] % 2 == 0) --at;
    return x[at % rows * columns + at / rows];
  }());
  EXPECT_LE(oh::stats().peak_bytes, 2 * mebibyte);
}

TEST(Streaming, ASumOfFloatsHasTheSameBitsAsWithNoLimit) {
  std::vector<float> x(4 * count);
  double exact = 0;
  for (std::size_t at = 0; at < x.size(); ++at)
    exact += x[at] = 1.0f / static_cast<float>(1 + at * 7919 % 10007);
  const float sum = oh::sum(oh::array(x, paged)).item();
  EXPECT_NEAR(sum, exact, exact * 1e-6);
  const std::string bits = "bits " + std::to_string(std::bit_cast<std::uint32_t>(sum)) + ";";
  if (!in_child()) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, bits, Child({"OFFHAND_MEMORY_LIMIT=4M"}).finish().output);
    return;
  }
  std::puts(bits.c_str());
  EXPECT_LE(oh::stats().peak_bytes, 4 * mebibyte);
}

TEST(Streaming, AFaultNamesItsElementInTheWholeArray) {
  if (runs_in_child("2M")) return;
  const auto a = oh::zeros<Long>({count}, paged);
  a(count - 3).write()[0] = 2;
  const auto table = oh::array(Longs{7, 8});
  oh::for_each([&](auto& x) { x = table.at(x); }, a);
  expect_error<oh::IndexError>([] { oh::sync(); }, {"index 2", "element " + std::to_string(count - 3)});
  expect_elements(a, [](Long at) { return at == count - 3 ? 2 : 7; });
}

TEST(OutOfMemory, PagesAreEvictedFirstAndThenTheLargestArraysAreNamed) {
  if (on_cpu()) GTEST_SKIP() << "the CPU evicts nothing";
  if (runs_in_child("9M")) return;
  const auto old = oh::index({per_page}, paged), recent = oh::index({per_page}, paged);
  oh::eval(old);
  oh::eval(recent);
  const auto first = oh::array(Longs(3 * per_page, 1));
  EXPECT_EQ(oh::residency(old).device_bytes, 0);
  EXPECT_EQ(oh::residency(recent).device_bytes, 2 * mebibyte);

  expect_error<oh::OutOfMemory>(
      [] { oh::empty<float>({mebibyte}); },
      {"asked for 4194304 bytes", "(8 MiB) in use", "(1 MiB) free",
       "largest live arrays: 6 MiB of int64 from array; 2 MiB of int64 from index"});
  const auto large = oh::zeros<Long>({count}, paged);
  expect_error<oh::OutOfMemory>([&] { oh::eval(oh::cumulative_sum(large)); },
                                {"cumulative_sum", "must fit whole"});
  expect_elements(old + recent, [](Long at) { return 2 * at; });
  expect_elements(first, [](Long) { return 1; });
}

/// Host views, kernels, prefetches and streams in a random order, against plain vectors.
TEST(Streaming, RandomUseOfBothSidesAgreesWithVectors) {
  if (runs_in_child("7M")) return;
  constexpr Long size = 3 * per_page + 1000;
  std::array<Longs, 2> model = {scrambled(size), Longs(size, 3)};
  const std::array arrays = {oh::array(model[0], paged), oh::full({size}, Long{3}, paged)};
  std::mt19937_64 random(testing::UnitTest::GetInstance()->random_seed() * testing::GTEST_FLAG(shuffle));
  const auto below = [&](Long limit) { return static_cast<Long>(random() % limit); };

  // A view of the last elements stays open throughout, in a page that the rest uses.
  const auto held = arrays[0](Slice{size - 10}).write();
  for (int round = 0; round < (small_tests_only() ? 60 : 400); ++round) {
    const Long which = below(2), step = std::array<Long, 4>{1, 1, 7, per_page + 8}[below(4)];
    const Long length =
        2 + below(((below(4) == 0 ? size - 10 : 3 * step + 5000) - 2) / step) % ((size - 12) / step);
    const auto start = [&] {
      return below(2) == 0 ? size - 11 - (length - 1) * step : below(size - 10 - (length - 1) * step);
    };
    const Long to = start(), from = start();
    const auto target = arrays[which](Slice{to, to + (length - 1) * step + 1, step});
    const auto source = arrays[1 - which](Slice{from, from + (length - 1) * step + 1, step});
    const auto expected = [&](Long at) -> Long& { return model[which][to + at * step]; };
    std::optional<oh::Stream> stream;
    if (below(2) == 0) stream.emplace();
    model[0][size - 1] = held[9] = round;

    switch (below(7)) {
      case 0:
        for (Long at = 0; Long & element : target.write()) expected(at++) = element += 1;
        break;
      case 1: ASSERT_NO_FATAL_FAILURE(expect_elements(target, expected)) << "in round " << round; break;
      case 2: oh::prefetch(target, "cpu"); break;
      case 3:
        target.assign(source);
        for (Long at = 0; at < length; ++at) expected(at) = model[1 - which][from + at * step];
        break;
      default:
        target ^= source + round;
        for (Long at = 0; at < length; ++at) expected(at) ^= model[1 - which][from + at * step] + round;
    }
  }
  EXPECT_TRUE(arrays[1].to_vector() == model[1]);
  EXPECT_TRUE(std::ranges::equal(arrays[0](Slice{0, -10}).to_vector(), std::span(model[0]).first(size - 10)));
  EXPECT_TRUE(std::ranges::equal(held, std::span(model[0]).last(10)));
  EXPECT_LE(oh::stats().peak_bytes, 7 * mebibyte);
}

TEST(Streams, DependentWorkKeepsItsOrder) {
  const auto a = oh::array(counting(1000)), b = oh::zeros<int>({1000}), c = oh::zeros<int>({1000});
  for (int round = 0; round < 20; ++round) {
    {
      const oh::Stream reads_a;
      b.assign(a + round);
    }
    const oh::Stream writes_a;
    a += 1;
    const oh::Stream reads_b;
    oh::eval(oh::array(Ints(1000, -1)) + round);  // Its blocks go back to the pool with work queued on them.
    c += b;
  }
  EXPECT_EQ(a(5).item(), 25);
  EXPECT_EQ(c(5).item(), 20 * 5 + 2 * 190);
}

TEST(Streams, AFaultOrAProductInOneReachesAnother) {
  const auto table = oh::array(Floats{1, 2, 3, 4}, {2, 2});
  oh::Array<float> bad, product;
  {
    const oh::Stream stream;
    table += 1;
    bad = oh::map([&](auto i) { return table.at(i, 0); }, oh::array({2}));
    oh::eval(bad);
  }
  {
    const oh::Stream stream;
    oh::eval(product = oh::matmul(table, table));
  }
  EXPECT_EQ(product.to_vector(), (Floats{16, 21, 28, 37}));
  EXPECT_THROW(bad.item(), oh::IndexError);
}

TEST(Streams, ThreadsShareArraysAcrossThem) {
  const auto total = oh::zeros<int>({100});
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const oh::Stream stream;
      for (int round = 0; round < 50; ++round) total += oh::array(Ints(100, 1));
    });
  }
  threads.clear();
  EXPECT_EQ(total.to_vector(), Ints(100, 200));
}

}  // namespace
}  // namespace suite
