#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <offhand/offhand.hpp>

#include "elements.hpp"
#include "watching.hpp"

namespace suite {
namespace {

using oh::Slice;
using Positions = std::vector<std::int64_t>;

constexpr float inf = std::numeric_limits<float>::infinity();
constexpr float nan = std::numeric_limits<float>::quiet_NaN();

bool goes_before(Real a, Real b, bool descending) {
  if (std::isnan(a) || std::isnan(b)) return !std::isnan(a);
  return descending ? a > b : a < b;
}

/// Random values, of which a quarter are edge values and so tie often.
Column mixed_values(const Format& format, std::int64_t count) {
  std::mt19937_64 random(count);
  Column values = random_values(format, static_cast<int>(count), random);
  Column edges = edge_values(format);
  if (format.kind == Kind::real) edges.emplace_back(-not_a_number);
  for (Element& value : values) {
    if (random() % 4 == 0) value = edges[random() % edges.size()];
  }
  return values;
}

void check_sort(const oh::AnyArray& array, const oh::SortOptions& options, bool positions_too = true) {
  const oh::Shape& shape = array.shape();
  SCOPED_TRACE(testing::Message() << format_of(array.dtype()).name << ", " << array.size()
                                  << " elements, rows of " << shape[options.axis]
                                  << (options.descending ? ", descending" : ""));
  const Column values = download(array);
  const std::int64_t length = shape[options.axis];
  const std::int64_t stride =
      std::accumulate(shape.begin() + options.axis + 1, shape.end(), std::int64_t{1}, std::multiplies{});
  Column sorted(values.size());
  Positions positions(values.size());
  for (std::int64_t row = 0; row < array.size() / length; ++row) {
    const auto at = [&](std::int64_t step) { return (row / stride * length + step) * stride + row % stride; };
    std::vector<std::pair<Real, int>> order(length);
    for (int step = 0; step < length; ++step) order[step] = {values[at(step)].real(), step};
    std::stable_sort(order.data(), order.data() + length,
                     [&](auto& a, auto& b) { return goes_before(a.first, b.first, options.descending); });
    for (int step = 0; step < length; ++step) std::tie(sorted[at(step)], positions[at(step)]) = order[step];
  }

  const oh::AnyArray actual = oh::detail::sort_array(array, options);
  EXPECT_EQ(actual.shape(), shape);
  EXPECT_TRUE(identical(download(actual), sorted));
  if (!positions_too) return;
  EXPECT_TRUE(oh::Array<std::int64_t>(oh::detail::argsort_array(array, options)).to_vector() == positions);
}

oh::AnyArray mixed_array(DType dtype, const oh::Shape& shape) {
  const auto count = std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
  return oh::detail::view_reshaped(upload(mixed_values(format_of(dtype), count), dtype), shape);
}

TEST(Sort, PutsNanLastInBothDirections) {
  const auto a = oh::array(Floats{6, nan, -inf, 1, inf, 4});
  EXPECT_TRUE(identical(download(oh::sort(a)), {-inf, 1, 4, 6, inf, nan}));
  EXPECT_TRUE(identical(download(oh::sort(a, {.descending = true})), {inf, 6, 4, 1, -inf, nan}));
  EXPECT_EQ(oh::argsort(a).to_vector(), (Positions{2, 3, 5, 0, 4, 1}));
}

TEST(Sort, KeepsTheOrderAndTheBitsOfZerosAndNans) {
  using Words = std::vector<std::uint32_t>;
  const Words words{0xffc00123, 0x00000000, 0x7fc00001, 0x80000000, 0xff800001, 0x00000000, 0x80000001};
  Floats values(words.size());
  std::memcpy(values.data(), words.data(), 4 * words.size());
  Words sorted(words.size());
  std::memcpy(sorted.data(), oh::sort(oh::array(values)).to_vector().data(), 4 * words.size());
  EXPECT_EQ(sorted, (Words{0x80000001, 0, 0x80000000, 0, 0xffc00123, 0x7fc00001, 0xff800001}));
}

TEST(Sort, OrdersEveryRealTypeInBothDirections) {
  for (const Format& format : all_formats()) {
    if (format.kind == Kind::complex) continue;
    const oh::AnyArray array = mixed_array(format.dtype, {100});
    check_sort(array, {.axis = 0}, false);
    check_sort(array, {.axis = 0, .descending = true}, false);
  }
}

TEST(Sort, TakesRowsOfAnyLength) {
  const oh::Shape shapes[] = {{5, 1},    {700, 3},  {70, 64},  {3, 65},    {2, 128},  {2, 129},
                              {7, 1000}, {1, 4096}, {3, 4097}, {1, 32768}, {2, 32769}};
  for (const oh::Shape& shape : shapes) check_sort(mixed_array(DType::float32, shape), {.axis = 1});
}

TEST(Sort, TakesLongRowsOfEveryWidth) {
  check_sort(mixed_array(DType::boolean, {33'000}), {.axis = 0, .descending = true});
  check_sort(mixed_array(DType::int16, {70'001}), {.axis = 0, .descending = true});
  check_sort(mixed_array(DType::float64, {33'000}), {.axis = 0});
}

TEST(Sort, TakesRowsWhoseDigitsMostlyAgree) {
  Floats values(40'000, 1);
  values[20'000] = -1;
  std::iota(values.begin() + 30'000, values.end(), 0);
  check_sort(oh::array(values), {.axis = 0});
  check_sort(oh::array(values, {40, 1000}), {.axis = 1});
}

TEST(Sort, KeepsMillionsOfTiesInOrder) {
  SKIP_IF_SMALL();
  constexpr std::int64_t period = 1021;
  constexpr std::int64_t rounds = 5003;
  const auto i = oh::index<std::int64_t>({period * rounds});
  const auto keys = oh::cast<float>(period - 1 - i % period) - 500.0f;
  EXPECT_TRUE(oh::all(oh::sort(keys) == oh::cast<float>(i / rounds) - 500.0f).item());
  EXPECT_TRUE(oh::all(oh::argsort(keys) == period - 1 - i / rounds + i % rounds * period).item());
}

TEST(Sort, TakesAnyAxisOfAnyView) {
  const oh::Array<float> cube(mixed_array(DType::float32, {70, 5, 9}));
  for (const int axis : {0, 1, 2}) check_sort(cube, {.axis = axis});
  check_sort(cube(Slice{3, 60}), {.axis = 2});
  check_sort(cube(Slice{.step = -2}, 1), {.axis = 0});
  check_sort(oh::broadcast_to(cube(0, 0), {4, 9}), {.axis = 0});
  EXPECT_TRUE(identical(download(oh::sort(cube, {.axis = -3})), download(oh::sort(cube, {.axis = 0}))));
}

TEST(Sort, IsAsIfEagerAndLeavesItsInputAlone) {
  const auto a = oh::array(Ints{3, 1, 2});
  const auto sorted = oh::sort(a);
  a(0) = 0;
  sorted(2) += 10;
  EXPECT_EQ(sorted.to_vector(), (Ints{1, 2, 13}));
  a.assign(oh::sort(-a));
  EXPECT_EQ(a.to_vector(), (Ints{-2, -1, 0}));
}

TEST(Sort, CompilesNothingForANewLength) {
  oh::eval(oh::sort(oh::array(counting(40'000))));
  const Meter meter;
  oh::eval(oh::sort(oh::array(counting(47'111))));
  EXPECT_EQ(meter.compiled(), 0);
}

TEST(Sort, TakesEmptyArraysAndRefusesBadArguments) {
  EXPECT_EQ(oh::sort(oh::zeros<float>({3, 0})).shape(), (oh::Shape{3, 0}));
  EXPECT_EQ(oh::argsort(oh::zeros<float>({0, 3}), {.axis = 0}).shape(), (oh::Shape{0, 3}));
  expect_error<oh::ShapeError>([] { oh::sort(oh::zeros<int>({2, 2}), {.axis = 2}); }, {"sort", "axis 2"});
  expect_error<oh::ShapeError>([] { oh::argsort(oh::zeros<int>({})); }, {"argsort", "0 axes"});
  expect_error<oh::Error>([] { oh::detail::sort_array(oh::zeros<std::complex<float>>({2}), {}); },
                          {"sort", "complex64"});
}

TEST(SearchSorted, AgreesWithTheStandardLibraryAtEverySize) {
  const Floats queries{-inf, -1, -0.0f, 0, 0.5f, 1, 2, 3, 5, 99, inf, nan};
  const auto on_device = oh::array(queries);
  const auto before = [](float a, float b) { return goes_before(a, b, false); };
  const Floats longest{-1, 0, -0.0f, 1, 1, 1, 2, 4, 4, 5, 6, 7, 7, 8, 9, inf, nan, nan};
  for (int size = 0; size <= std::ssize(longest); ++size) {
    const Floats table(longest.begin(), longest.begin() + size);
    Positions left;
    Positions right;
    for (const float query : queries) {
      left.push_back(std::ranges::lower_bound(table, query, before) - table.begin());
      right.push_back(std::ranges::upper_bound(table, query, before) - table.begin());
    }
    EXPECT_EQ(oh::searchsorted(oh::array(table), on_device).to_vector(), left) << table.size();
    EXPECT_EQ(oh::searchsorted(oh::array(table), on_device, {.side = oh::Side::right}).to_vector(), right);
  }
}

TEST(SearchSorted, TakesASorterNumbersAndOtherTypes) {
  const auto table = oh::array(Ints{30, 10, 20});
  const auto found =
      oh::searchsorted(table, oh::array(Floats{9.5f, 10.5f, 20, 31}, {2, 2}), {.sorter = oh::argsort(table)});
  EXPECT_EQ(found.shape(), (oh::Shape{2, 2}));
  EXPECT_EQ(found.to_vector(), (Positions{0, 1, 1, 3}));
  EXPECT_EQ(oh::searchsorted(oh::sort(table), 20.5).item(), 2);
}

TEST(SearchSorted, RefusesBadArguments) {
  const auto table = oh::array(Ints{1, 2, 3});
  expect_error<oh::ShapeError>(
      [] {
        oh::searchsorted(oh::zeros<int>({2, 2}), 1);
      },
      {"searchsorted", "(2, 2)"});
  expect_error<oh::ShapeError>([&] { oh::searchsorted(table, 1, {.sorter = oh::zeros<int>({2})}); },
                               {"sorter", "(3,)", "(2,)"});
  expect_error<oh::Error>([&] { oh::searchsorted(table, 1, {.sorter = oh::zeros<float>({3})}); },
                          {"sorter", "float32"});
  expect_error<oh::IndexError>([&] { oh::searchsorted(table, 1, {.sorter = oh::full({3}, 7)}).item(); },
                               {"searchsorted", "index 7", "extent 3"});
}

}  // namespace
}  // namespace suite
