#include <cmath>
#include <complex>
#include <random>

#include "watching.hpp"

namespace suite {
namespace {

using Longs = std::vector<std::int64_t>;
using oh::Slice;

/// Folds row-major `values` over the axes whose bit is set.
Longs fold(const Ints& values, const oh::Shape& shape, unsigned axes, std::int64_t start,
           std::int64_t (*combine)(std::int64_t, std::int64_t)) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) count *= (axes >> axis & 1) != 0 ? 1 : shape[axis];
  Longs results(count, start);
  for (std::int64_t position = 0; position < std::ssize(values); ++position) {
    std::int64_t rest = position, to = 0, stride = 1;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      if ((axes >> axis & 1) != 0) continue;
      to += rest % shape[axis] * stride;
      stride *= shape[axis];
    }
    results[to] = combine(results[to], values[position]);
  }
  return results;
}

std::int64_t plus(std::int64_t a, std::int64_t b) { return a + b; }

oh::Axes axes_in(unsigned bits) {
  Ints axes;
  for (int axis = 0; bits >> axis != 0; ++axis) {
    if ((bits >> axis & 1) != 0) axes.push_back(axis);
  }
  return axes;
}

Ints random_ints(const oh::Shape& shape, int limit) {
  std::mt19937 random(1);
  Ints values(std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()));
  for (int& value : values) value = static_cast<int>(random() % (2 * limit + 1)) - limit;
  return values;
}

template <class T>
Longs as_longs(const oh::Array<T>& array) {
  const std::vector<T> values = array.to_vector();
  return {values.begin(), values.end()};
}

TEST(Reductions, SumOverEveryChoiceOfAxes) {
  for (const oh::Shape& shape :
       {oh::Shape{}, {1}, {3, 1, 5}, {2, 4099}, {4099, 3}, {67, 129}, {3, 4, 5, 6}}) {
    const Ints values = random_ints(shape, 1'000'000'000);
    const auto a = oh::array(values, shape);
    for (unsigned axes = 0; axes < 1U << shape.size(); ++axes) {
      ASSERT_EQ(oh::sum(a, {.axes = axes_in(axes)}).to_vector(), fold(values, shape, axes, 0, plus))
          << shape << " over the axes in " << axes;
    }
  }
}

TEST(Reductions, EveryKindAlongRowsColumnsAndBoth) {
  const oh::Shape shape{5, 37};
  const Ints values = random_ints(shape, 2);
  const auto a = oh::array(values, shape);
  for (unsigned axes = 1; axes < 4; ++axes) {
    SCOPED_TRACE(axes);
    const oh::ReduceOptions options{.axes = axes_in(axes)};
    const auto expected = [&](std::int64_t start, std::int64_t (*combine)(std::int64_t, std::int64_t)) {
      return fold(values, shape, axes, start, combine);
    };
    EXPECT_EQ(as_longs(oh::min(a + 5, options)),
              expected(9, [](auto x, auto y) { return std::min(x, y + 5); }));
    EXPECT_EQ(as_longs(oh::max(a - 5, options)),
              expected(-9, [](auto x, auto y) { return std::max(x, y - 5); }));
    EXPECT_EQ(as_longs(oh::prod(a | 1, options)), expected(1, [](auto x, auto y) {
                return static_cast<std::int64_t>(static_cast<std::uint64_t>(x) * (y | 1));
              }));
    EXPECT_EQ(as_longs(oh::any(a > 1, options)), expected(0, [](auto x, auto y) { return x | (y > 1); }));
    EXPECT_EQ(as_longs(oh::all(a, options)), expected(1, [](auto x, auto y) { return x & (y != 0); }));

    const Longs sums = expected(0, plus);
    const std::vector<double> means = oh::mean(a, options).to_vector();
    const auto count = static_cast<double>(values.size()) / static_cast<double>(sums.size());
    ASSERT_EQ(means.size(), sums.size());
    for (std::size_t at = 0; at < sums.size(); ++at)
      EXPECT_EQ(means[at], static_cast<double>(sums[at]) / count);
  }
}

TEST(Reductions, NoElementIsMissedOrRepeatedAtAnyLength) {
  const auto a = oh::array(counting(70'000));
  for (std::int64_t power = 2; power < a.size(); power *= 2) {
    for (const std::int64_t length : {power - 1, power, power + 1}) {
      ASSERT_EQ(oh::sum(a(Slice{1, length + 1})).item(), length * (length + 1) / 2) << length;
      ASSERT_EQ(oh::sum(a(Slice{0, length})).item(), length * (length - 1) / 2) << length;
    }
  }
}

TEST(Reductions, OverViews) {
  const auto a = oh::array(counting(12), {3, 4});
  EXPECT_EQ(oh::sum(oh::transpose(a), {.axes = {-1}}).to_vector(), (Longs{12, 15, 18, 21}));
  EXPECT_EQ(oh::sum(a(Slice{.step = -2}, Slice{1, 3})).item(), 22);
  EXPECT_EQ(oh::sum(oh::broadcast_to(a(1), {1000, 4}), {.axes = {0}}).to_vector(),
            (Longs{4000, 5000, 6000, 7000}));
}

TEST(Reductions, KeptAxesBroadcastBack) {
  const auto a = oh::array({1, 5, 3, 9, 2, 4}, {2, 3});
  const auto tops = oh::max(a, {.axes = {1}, .keepdims = true});
  EXPECT_EQ(tops.shape(), (oh::Shape{2, 1}));
  EXPECT_EQ(oh::max(a, {.axes = {1}}).shape(), (oh::Shape{2}));
  EXPECT_EQ(oh::max(a, {.keepdims = true}).shape(), (oh::Shape{1, 1}));
  EXPECT_EQ(oh::sum(tops - a).item(), 18);
}

TEST(Reductions, OfEmptyArrays) {
  const auto e = oh::ones<float>({0, 5});
  EXPECT_EQ(oh::min(e, {.axes = {1}}).shape(), oh::Shape{0});
  EXPECT_EQ(oh::min(e, {.axes = {1}}).to_vector(), Floats());
  expect_error<oh::ShapeError>([&] { oh::min(e, {.axes = {0}}); }, {"min"});
  EXPECT_EQ(oh::sum(e, {.axes = {0}}).to_vector(), Floats(5, 0));
  EXPECT_FALSE(std::signbit(oh::sum(e).item()));
  EXPECT_EQ(oh::prod(e).item(), 1);
  EXPECT_TRUE(std::isnan(oh::mean(e).item()));
  EXPECT_FALSE(oh::any(e).item());
  EXPECT_TRUE(oh::all(e).item());
}

TEST(Reductions, MinAndMaxPassNanOnFromAnyPosition) {
  for (const int position : {0, 1, 31, 32, 1000, 4998}) {
    Floats values(4999, 2);
    values[position] = NAN;
    const auto a = oh::array(values);
    EXPECT_TRUE(std::isnan(oh::max(a).item())) << position;
    EXPECT_TRUE(std::isnan(oh::min(a).item())) << position;
  }
  EXPECT_EQ(oh::max(oh::array(Floats(99, -INFINITY))).item(), -INFINITY);
  EXPECT_EQ(oh::min(oh::array(Floats(99, INFINITY))).item(), INFINITY);
}

TEST(Reductions, NarrowTypesAreSummedInWideOnes) {
  EXPECT_EQ(oh::sum(oh::array(std::vector<std::uint8_t>(1000, 255))).item(), 255'000U);
  EXPECT_EQ(oh::sum(oh::array(std::vector(1000, true))).item(), 1000);
  EXPECT_EQ(static_cast<float>(oh::sum(oh::ones<oh::float16>({5000})).item()), 5000);
  EXPECT_EQ(static_cast<float>(oh::mean(oh::full({5000}, oh::float16(100))).item()), 100);
}

TEST(Reductions, OfComplexNumbers) {
  using Complex = std::complex<double>;
  const auto a = oh::array(std::vector(1001, Complex(0, 1)));
  EXPECT_EQ(oh::sum(a + 2).item(), Complex(2002, 1001));
  EXPECT_EQ(oh::prod(a).item(), Complex(0, 1));
}

TEST(Reductions, NoPartialProductOverflows) {
  Floats zero_first(1001, 9), alternating(100'000, 2);
  zero_first[0] = 0;
  for (std::size_t at = 1; at < alternating.size(); at += 2) alternating[at] = 0.5;
  const auto expect_product = [](const oh::Array<float>& factors, float product) {
    EXPECT_EQ(oh::prod(factors).item(), product);
    EXPECT_EQ(oh::cumulative_prod(factors)(-1).item(), product);
    EXPECT_EQ(oh::prod(oh::cast<double>(factors)).item(), product);
    EXPECT_EQ(oh::prod(oh::cast<std::complex<float>>(factors)).item(), std::complex<float>(product));
  };
  expect_product(oh::array(zero_first), 0);
  expect_product(oh::arange<float>(100), 0);
  expect_product(oh::array(alternating), 1);
  EXPECT_EQ(oh::cumulative_prod(oh::array(zero_first)).to_vector(), Floats(1001, 0));
}

TEST(Reductions, AProductThatIsOutOfRangeOrUndefinedStaysSo) {
  EXPECT_EQ(oh::prod(oh::full<float>({1001}, -9)).item(), -INFINITY);
  EXPECT_EQ(oh::prod(oh::full<float>({1000}, 0.1F)).item(), 0);
  EXPECT_EQ(oh::prod(oh::array({0x1p-60F, 0x1p-60F, 0x1p127F})).item(), 128);
  EXPECT_TRUE(std::isnan(oh::prod(oh::array({0.F, INFINITY})).item()));
  EXPECT_TRUE(std::isnan(oh::prod(oh::array({0.F, NAN})).item()));
}

TEST(Reductions, LongSumsAreAsAccurateAsPairwiseOnes) {
  SKIP_IF_SMALL();
  EXPECT_NEAR(oh::sum(oh::full({1 << 25}, 0.3f)).item(), 10066330, 10066330 * 1e-5);
  constexpr int length = 1 << 22;
  for (const int axis : {0, 1}) {
    const auto a = oh::full(axis == 0 ? oh::Shape{length, 3} : oh::Shape{3, length}, 0.3f);
    for (const float total : oh::sum(a, {.axes = {axis}}).to_vector()) {
      EXPECT_NEAR(total, 0.3 * length, 0.3 * length * 1e-5) << "axis " << axis;
    }
  }
}

TEST(Reductions, SumsRepeatBitForBit) {
  const Ints values = random_ints({small_tests_only() ? 20'000 : 1'000'003}, 1'000'000'000);
  const auto a = oh::array(Floats(values.begin(), values.end()));
  const float first = oh::sum(a).item();
  for (int round = 0; round < 10; ++round) EXPECT_EQ(oh::sum(a).item(), first);
}

TEST(Reductions, SumsRepeatWhetherTheirInputIsPendingOrStored) {
  const auto column = oh::array(counting(700), {700, 1}), row = oh::array(counting(90));
  for (const oh::Axes& axes : {oh::Axes{0}, oh::Axes{1}, oh::Axes{0, 1}}) {
    for (const auto& terms : {oh::index<float>({700, 90}) * 0.37F, oh::cast<float>(column) * 0.37F + row}) {
      const Floats fused = oh::sum(terms, {.axes = axes}).to_vector();
      oh::eval(terms);
      EXPECT_TRUE(oh::sum(terms, {.axes = axes}).to_vector() == fused) << axes.listed();
    }
  }
}

}  // namespace
}  // namespace suite
