// Reductions and scans give what one process gives, however the rows are split.
#include <cmath>
#include <complex>

#include "ranks.hpp"

namespace suite {
namespace {

using Reductions = OnRanks;

class OfShape : public OnRanks, public testing::WithParamInterface<oh::Shape> {};
class IntegerReductions : public OfShape {};
class IntegerScans : public OfShape {};

/// The last is wide enough for the ranks to share out the columns of their partial results.
const oh::Shape shapes[] = {{11, 3, 2}, {2, 5, 1}, {5, 35'003, 2}};
INSTANTIATE_TEST_SUITE_P(Shapes, IntegerReductions, testing::ValuesIn(shapes));
INSTANTIATE_TEST_SUITE_P(Shapes, IntegerScans, testing::ValuesIn(shapes));
INSTANTIATE_TEST_SUITE_P(NoRows, IntegerScans, testing::Values(oh::Shape{0, 2, 1}));

/// Composes maps x -> a x + b, which is not commutative.
const auto compose = [](auto a, auto b, auto c, auto d) { return std::tuple(a * c, b * c + d); };
const auto last_nonzero = [](auto left, auto right) { return oh::where(right != 0, right, left); };

TEST_P(IntegerReductions, AreExact) {
  const auto whole = jumbled(GetParam());
  for (const auto& a : splits_of(whole)) {
    for (const oh::ReduceOptions& how : {oh::ReduceOptions{}, {0}, {{-3, 2}, true}, {1}, {oh::Axes{}}}) {
      expect_same(oh::sum(a, how), oh::sum(whole, how));
      expect_same(oh::prod(a | 1, how), oh::prod(whole | 1, how));
      expect_same(oh::min(a + 20, how), oh::min(whole + 20, how));
      expect_same(oh::max(a - 20, how), oh::max(whole - 20, how));
      expect_same(oh::mean(a, how), oh::mean(whole, how));
      expect_same(oh::any(a > 8, how), oh::any(whole > 8, how));
      expect_same(oh::all(a < 8, how), oh::all(whole < 8, how));
      expect_same(oh::count_nonzero(a % 3, how), oh::count_nonzero(whole % 3, how));
      expect_same(oh::argmin(a, how), oh::argmin(whole, how));
      expect_same(oh::argmax(a, how), oh::argmax(whole, how));
      expect_same(oh::reduce(last_nonzero, 0, a % 2 * a, how),
                  oh::reduce(last_nonzero, 0, whole % 2 * whole, how));
      expect_same(std::get<1>(oh::reduce(compose, std::tuple(1, 0), std::tuple(a | 1, a), how)),
                  std::get<1>(oh::reduce(compose, std::tuple(1, 0), std::tuple(whole | 1, whole), how)));
    }
  }
}

TEST_F(Reductions, NoRanksPartialProductOverflows) {
  for (const auto& a : splits_of(oh::arange<float>(200))) {
    EXPECT_EQ(oh::prod(a).item(), 0);
    EXPECT_EQ(mpi::all_gather(oh::cumulative_prod(a)).to_vector(), Floats(200, 0));
  }
}

TEST_F(Reductions, OfFloatsAreAccurateAndTheSameOnEveryRank) {
  const auto a = oh::sin(mpi::index<float>(world, {1001})) + 1000;
  double sum = 0, squares = 0;
  const std::vector<float> values = mpi::all_gather(a).to_vector();
  for (const float value : values) sum += value;
  for (const float value : values) squares += std::pow(value - sum / 1001, 2);
  EXPECT_NEAR(oh::sum(a).item(), sum, 0.2);
  EXPECT_NEAR(oh::var(a).item(), squares / 1001, 1e-6);
  EXPECT_NEAR(oh::stddev(a, {.correction = 1}).item(), std::sqrt(squares / 1000), 1e-6);
  const auto sums = mpi::all_gather(mpi::from_local(world, oh::sum(a, {.keepdims = true})));
  EXPECT_EQ(sums.to_vector(), Floats(world.size(), sums(0).item()));

  const auto grid = mpi::index<double>(world, {3, 2});
  EXPECT_EQ(oh::var(grid, {.axes = 1}).to_vector(), (std::vector{0.25, 0.25, 0.25}));
  EXPECT_EQ(oh::var(grid, {.axes = 0, .correction = 1}).to_vector(), (std::vector{4.0, 4.0}));
  EXPECT_EQ(oh::var(mpi::index<double>(world, {5}) * std::complex(1.0, 2.0)).item(), 10);
  // Each rank's own sum is too large for the type.
  EXPECT_EQ(static_cast<float>(oh::mean(mpi::full(world, {64}, oh::float16(8192.0f))).item()), 8192);
}

TEST_F(Reductions, PassNanOnAndKnowTheEmptyArray) {
  const auto a = mpi::index<float>(world, {8});
  a(Slice{3, 8, 4}) = NAN;
  EXPECT_TRUE(std::isnan(oh::min(a).item()));
  EXPECT_EQ(oh::argmax(a).item(), 3);
  const auto none = mpi::zeros<int>(world, {0, 2});
  EXPECT_EQ(oh::prod(none, {0}).to_vector(), (Longs{1, 1}));
  expect_error<oh::ShapeError>([&] { oh::max(none); }, {"at least one element"});
  expect_error<oh::ShapeError>([&] { oh::sum(a, {1}); }, {"axis 1"});
}

TEST_P(IntegerScans, CarryAcrossRanksInOrder) {
  const auto whole = jumbled(GetParam());
  for (const auto& a : splits_of(whole)) {
    for (const oh::ScanOptions& how : {oh::ScanOptions{0}, {-3, true}, {1, true}}) {
      expect_same(oh::cumulative_sum(a, how), oh::cumulative_sum(whole, how));
      expect_same(oh::cumulative_prod<std::int8_t>(a | 1, how),
                  oh::cumulative_prod<std::int8_t>(whole | 1, how));
      expect_same(oh::scan(last_nonzero, 0, a % 2 * a, how),
                  oh::scan(last_nonzero, 0, whole % 2 * whole, how));
      expect_same(std::get<1>(oh::scan(compose, std::tuple(1, 0), std::tuple(a | 1, a), how)),
                  std::get<1>(oh::scan(compose, std::tuple(1, 0), std::tuple(whole | 1, whole), how)));
    }
  }
}

using Scans = OnRanks;

TEST_F(Scans, NeedAnAxisUnlessThereIsOnlyOne) {
  EXPECT_EQ(mpi::all_gather(oh::cumulative_sum(mpi::index(world, {5}))).to_vector(), (Longs{0, 1, 3, 6, 10}));
  expect_error<oh::ShapeError>([&] { oh::cumulative_sum(mpi::index(world, {5, 2})); }, {"needs an axis"});
}

}  // namespace
}  // namespace suite
