#include <cmath>
#include <complex>
#include <random>

#include "watching.hpp"

namespace suite {
namespace {

using Longs = std::vector<std::int64_t>;
using Words = std::vector<std::uint32_t>;
using oh::Slice;

std::int64_t size_of(const oh::Shape& shape, std::size_t from = 0) {
  return std::accumulate(shape.begin() + from, shape.end(), std::int64_t{1}, std::multiplies());
}

Words random_words(std::int64_t count, unsigned seed = 1) {
  std::mt19937 random(seed);
  Words words(count);
  for (std::uint32_t& word : words) word = random();
  return words;
}

Floats random_floats(std::int64_t count) {
  Floats values;
  for (const std::uint32_t word : random_words(count)) values.push_back(static_cast<float>(word) * 0x1p-32F);
  return values;
}

/// Scans row-major `values` one element after another.
template <class T, class Combine>
std::vector<T> in_turn(const std::vector<T>& values, const oh::Shape& shape, std::size_t axis,
                       Combine combine) {
  const std::int64_t stride = size_of(shape, axis + 1);
  std::vector<T> results = values;
  for (std::int64_t at = 0; at < std::ssize(values); ++at) {
    if (at / stride % shape[axis] > 0) results[at] = combine(results[at - stride], values[at]);
  }
  return results;
}

/// The map x -> a x + b on 16-bit numbers, held as a | b << 16, and then another. Swapping any two shows.
const auto compose = [](auto first, auto second) {
  return (first * second & 0xffffU) | ((first >> 16U) * second + (second >> 16U)) << 16U;
};

Words random_maps(std::int64_t count) {
  Words maps = random_words(count);
  for (std::uint32_t& map : maps) map |= 1;  // An even factor would soon forget the maps before it.
  return maps;
}

struct Problem {
  oh::Shape shape;
  std::size_t axis;
};

// One row, many long ones, short ones and columns, each within a tile and across several.
const Problem problems[] = {{{1}, 0},        {{8193}, 0},     {{300'001}, 0}, {{3, 40'000}, 1},
                            {{37, 1000}, 1}, {{3001, 3}, 1},  {{401, 45}, 1}, {{40'001, 3}, 0},
                            {{4200, 37}, 0}, {{5, 7, 11}, 1}, {{20, 1}, 1}};

TEST(Scans, KeepTheOrderOfTheirOperandsInEveryShape) {
  for (const auto& [shape, axis] : problems) {
    const Words maps = random_maps(size_of(shape));
    ASSERT_TRUE(oh::scan(compose, 1, oh::array(maps, shape), {.axis = axis}).to_vector() ==
                in_turn(maps, shape, axis, compose))
        << shape << " along " << axis;
  }
}

TEST(Scans, ReduceKeepsTheOrderOfItsOperandsInEveryShape) {
  for (const auto& [shape, axis] : problems) {
    const Words maps = random_maps(size_of(shape));
    const Words running = in_turn(maps, shape, axis, compose);
    Words last;
    for (std::int64_t at = 0; at < std::ssize(running); ++at) {
      if (at / size_of(shape, axis + 1) % shape[axis] == shape[axis] - 1) last.push_back(running[at]);
    }
    ASSERT_EQ(oh::reduce(compose, 1, oh::array(maps, shape), {.axes = {axis}}).to_vector(), last)
        << shape << " along " << axis;
  }
}

TEST(Scans, ReduceGoesInRowMajorOrderOverSeveralAxesOfAView) {
  const auto view = oh::transpose(oh::array(random_maps(70 * 130), {70, 130}));
  const Words maps = view.to_vector();
  EXPECT_EQ(oh::reduce(compose, 1, view).item(), std::accumulate(maps.begin(), maps.end(), 1U, compose));
  EXPECT_EQ(oh::reduce(compose, 1, view, {.axes = {}}).to_vector(), maps);
  EXPECT_EQ(oh::reduce(compose, 1, oh::zeros<std::uint32_t>({0, 2}), {.axes = {0}}).to_vector(),
            (Words{1, 1}));
}

TEST(Scans, IncludeTheIdentityWhenAsked) {
  for (const auto& [shape, axis] : {Problem{{40'001}, 0}, {{3001, 3}, 1}, {{4200, 9}, 0}}) {
    const Words maps = random_maps(size_of(shape));
    const Words running = in_turn(maps, shape, axis, compose);
    const std::int64_t stride = size_of(shape, axis + 1);
    Words expected;
    for (std::int64_t at = 0; at < std::ssize(running); ++at) {
      if (at % (stride * shape[axis]) == 0) expected.insert(expected.end(), stride, 1);
      expected.push_back(running[at]);
    }
    const auto result = oh::scan(compose, 1, oh::array(maps, shape), {.axis = axis, .include_initial = true});
    EXPECT_EQ(result.shape()[axis], shape[axis] + 1);
    ASSERT_TRUE(result.to_vector() == expected) << shape;
  }
}

TEST(Scans, OfNothingAndOfOneNumber) {
  const auto none = oh::zeros<oh::float16>({2, 0});
  EXPECT_EQ(oh::cumulative_sum(none, {.axis = -1}).shape(), (oh::Shape{2, 0}));
  EXPECT_EQ(oh::cast<float>(oh::cumulative_prod(none, {.axis = 1, .include_initial = true})).to_vector(),
            (Floats{1, 1}));
  EXPECT_EQ(oh::cumulative_sum(oh::full({}, 2.5F)).shape(), oh::Shape{1});
}

TEST(Scans, SumsAndProductsHaveTheTypesOfReductions) {
  const auto bytes = oh::array(std::vector<std::int8_t>{100, 100, -3});
  EXPECT_EQ(oh::cumulative_sum(bytes).to_vector(), (Longs{100, 200, 197}));
  EXPECT_EQ(oh::cumulative_sum(bytes > 0, {.include_initial = true}).to_vector(), (Longs{0, 1, 2, 2}));
  EXPECT_EQ(oh::cumulative_sum<std::int8_t>(bytes).to_vector(), (std::vector<std::int8_t>{100, -56, -59}));
  EXPECT_EQ(oh::cumulative_prod<float>(bytes).to_vector(), (Floats{100, 10'000, -30'000}));

  using Complex = std::complex<double>;
  const auto turns = oh::cumulative_prod(oh::full({9001}, Complex(0, 1))).to_vector();
  for (int at = 0; at < 9001; ++at)
    ASSERT_EQ(turns[at], (std::array<Complex, 4>{{{0, 1}, -1, {0, -1}, 1}})[at % 4]);

  // In float16 itself, 2048 + 1 is 2048.
  EXPECT_EQ(static_cast<float>(oh::cumulative_sum(oh::ones<oh::float16>({40'000}))(-1).item()), 40'000);
}

TEST(Scans, TakeTuplesOfValues) {
  const std::int64_t count = 40'001;
  const Words words = random_words(count);
  // Sums that start again at each mark.
  const auto values = oh::cast<double>(oh::array(words));
  const auto marks = oh::array(words) % 5000 == 0;
  const auto restart = [](auto left, auto right) {
    auto [left_sum, left_marked] = left;
    auto [right_sum, right_marked] = right;
    return std::tuple{oh::where(right_marked, right_sum, left_sum + right_sum), left_marked || right_marked};
  };
  std::vector<double> expected;
  for (const std::uint32_t word : words)
    expected.push_back(word + (word % 5000 == 0 || expected.empty() ? 0 : expected.back()));

  const auto sums = std::get<0>(oh::scan(restart, std::tuple{0, false}, std::tuple{values, marks}));
  EXPECT_TRUE(sums.to_vector() == expected);
  const auto [last, marked] = oh::reduce(restart, std::tuple{0, false}, std::tuple{values, marks});
  EXPECT_EQ(last.item(), expected.back());
  EXPECT_TRUE(marked.item());
}

TEST(Scans, TuplesBroadcastAndMayBeTakenMemberByMember) {
  // y[i] = 2 y[i - 1] + x[i]
  const auto step = [](auto a, auto b, auto c, auto d) { return std::pair{a * c, b * c + d}; };
  const auto [powers, y] =
      oh::scan(step, std::pair{1, 0}, std::pair{oh::full({}, 2), oh::array({1, 0, 1, 1})});
  EXPECT_EQ(powers.to_vector(), (Ints{2, 4, 8, 16}));
  EXPECT_EQ(y.to_vector(), (Ints{1, 2, 5, 11}));
}

TEST(Scans, TheOperatorMayLoop) {
  const auto gcd = [](oh::Value<int> a, oh::Value<int> b) {
    oh::loop_while([&] { return b != 0; },
                   [&] {
                     const oh::Value<int> rest = a % b;
                     a = b;
                     b = rest;
                   });
    return a;
  };
  Ints values(9000, 720);
  values[5] = 96, values[8500] = 20;
  const auto plain = [](int a, int b) { return std::gcd(a, b); };
  EXPECT_TRUE(oh::scan(gcd, 0, oh::array(values)).to_vector() == in_turn(values, {9000}, 0, plain));
  EXPECT_EQ(oh::reduce(gcd, 0, oh::array(values)).item(), 4);
}

TEST(Scans, FuseWithTheirInputAndStoreItIfItIsWanted) {
  const auto a = oh::array(counting(1000));
  const auto squares = a * a;
  const auto sums = oh::cumulative_sum(squares);
  const Meter meter;
  oh::eval(sums, squares);
  EXPECT_EQ(meter.launched(), 1);
  EXPECT_EQ(sums(-1).item(), 332'833'500);
  EXPECT_EQ(squares(-1).item(), 998'001);
}

TEST(Scans, RaiseTheFaultsOfTheirInput) {
  const auto table = oh::array(counting(999));
  const auto sums = oh::cumulative_sum(oh::map([&](auto i) { return table.at(i); }, oh::index({1000})));
  expect_error<oh::IndexError>([&] { sums(0).item(); }, {"index 999", "element 999"});
}

TEST(Scans, ReadViewsAndSeeTheDataOfTheirTime) {
  const auto a = oh::array(counting(6), {2, 3});
  const auto sums = oh::cumulative_sum(oh::transpose(a)(Slice{.step = -1}), {.axis = 0});
  a.assign(oh::cumulative_sum(a, {.axis = 1}));
  EXPECT_EQ(sums.to_vector(), (Longs{2, 5, 3, 9, 3, 12}));
  EXPECT_EQ(a.to_vector(), (Ints{0, 1, 3, 3, 7, 12}));
}

TEST(Scans, FloatSumsStayAccurate) {
  // One addition after another would be out by a part in a hundred.
  const std::int64_t count = small_tests_only() ? 1 << 19 : (1 << 23) + (1 << 14);
  for (const oh::Shape& shape : {oh::Shape{count}, {count / 8, 8}}) {
    const Floats sums = oh::cumulative_sum(oh::full(shape, 0.3F), {.axis = 0}).to_vector();
    const std::int64_t stride = size_of(shape, 1);
    for (std::int64_t at = count - 1; at >= 0; at -= 61) {
      const std::int64_t terms = at / stride + 1;
      const double exact = double{0.3F} * static_cast<double>(terms);
      ASSERT_NEAR(sums[at], exact, 2e-6 * exact) << at << " of " << shape;
    }
  }
}

TEST(Scans, RepeatBitForBitWhereverARowLies) {
  const std::int64_t count = 300'000;
  const auto row = oh::array(random_floats(count));
  const Floats first = oh::cumulative_sum(row).to_vector();
  const auto shifted = oh::empty<float>({count + 1})(Slice{1});
  shifted.assign(row);
  for (int round = 0; round < 3; ++round) ASSERT_TRUE(oh::cumulative_sum(shifted).to_vector() == first);
  EXPECT_TRUE(oh::cumulative_sum(row, {.include_initial = true})(Slice{1}).to_vector() == first);

  const auto rows = oh::cumulative_sum(oh::broadcast_to(row(Slice{0, 1001}), {19, 1001}).copy(), {.axis = 1});
  EXPECT_TRUE(oh::all(rows == rows(0)).item());
}

TEST(Scans, MoreElementsThanThirtyTwoBitsCanCount) {
  SKIP_IF_SMALL();
  if (on_cpu()) GTEST_SKIP() << "the CPU counts in 64 bits at every size";
  const auto sums = oh::cumulative_sum<std::int8_t>(oh::ones<std::int8_t>({(std::int64_t{1} << 31) + 9}));
  EXPECT_EQ(sums(Slice{.start = -1, .step = -(1 << 30) - 1}).to_vector(),
            (std::vector<std::int8_t>{9, 8, 7}));
}

TEST(Scans, RefuseWhatTheyCannotDo) {
  const auto a = oh::ones<std::int8_t>({2, 3});
  expect_error<oh::ShapeError>([&] { oh::cumulative_sum(a); }, {"cumulative_sum", "needs an axis", "2, 3"});
  expect_error<oh::Error>([&] { oh::cumulative_prod(a, {.axis = 2}); }, {"cumulative_prod", "axis", "2"});
  expect_error<oh::Error>([&] { oh::reduce(std::plus(), 300, a); }, {"reduce", "300", "int8"});
  expect_error<oh::Error>([&] { oh::reduce([&](auto x, auto y) { return a.at(x, y); }, 0, a); },
                          {"reduce", "cannot use at"});
  const auto first = [](auto left, auto) { return left; };
  expect_error<oh::ShapeError>(
      [&] {
        oh::reduce(first, std::tuple{0, 0}, std::tuple{a, oh::ones<int>({4})});
      },
      {"reduce", "2, 3", "4"});
}

}  // namespace
}  // namespace suite
