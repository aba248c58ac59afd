#include "child.hpp"
#include "watching.hpp"

namespace suite {
namespace {

constexpr int size = 10'000;
constexpr std::int64_t bytes = size * sizeof(float);

TEST(Fusion, AFormulaIsOneKernelAndStoresOnlyItsResult) {
  const auto a = oh::array(Floats(size, 3)), b = oh::array(Floats(size, 4));
  const Meter meter;
  const auto squares = a * a + b * b;
  const auto result = oh::sqrt(squares) + oh::index<float>({size}) * 0;
  EXPECT_EQ(meter.in_use(), 0);
  oh::eval(result);
  EXPECT_EQ(meter.launched(), 1);
  EXPECT_EQ(meter.in_use(), bytes);
  EXPECT_EQ(result.to_vector(), Floats(size, 5));
  EXPECT_EQ(meter.launched(), 1);
  EXPECT_EQ(squares.to_vector(), Floats(size, 25));
}

TEST(Fusion, SeveralOutputsShareAKernel) {
  const auto a = oh::array(Floats(size, 3));
  const Meter meter;
  const auto twice = a * 2;
  const auto above = twice > 5;
  const auto [less, more] = oh::map([](auto x) { return std::tuple(x - 1, x + 1); }, twice);
  oh::eval(twice, above, less, more);
  EXPECT_EQ(meter.launched(), 1);
  EXPECT_EQ(twice.to_vector(), Floats(size, 6));
  EXPECT_EQ(above.to_vector(), std::vector(size, true));
  EXPECT_EQ(less.to_vector(), Floats(size, 5));
  EXPECT_EQ(more.to_vector(), Floats(size, 7));
}

TEST(Fusion, ViewsAndBroadcastsOfStoredArraysCostNoKernel) {
  const auto a = oh::array({1, 2, 3, 4, 5, 6}, {2, 3});
  const Meter meter;
  const auto result = oh::transpose(a)(oh::Slice{.step = -1}) * 10 + a(oh::Slice{}, 0);
  EXPECT_EQ(result.to_vector(), (Ints{31, 64, 21, 54, 11, 44}));
  EXPECT_EQ(meter.launched(), 1);
}

TEST(Fusion, AWholeArrayReductionAddsNoKernelForWhatFeedsIt) {
  const auto a = oh::array(Floats(size, 3)), b = oh::array(Floats(size, 1));
  const Meter plain;
  EXPECT_EQ(oh::sum(a).item(), 3 * size);
  const std::int64_t kernels_of_a_sum = plain.launched();
  EXPECT_LE(kernels_of_a_sum, 2);

  const Meter fused;
  const auto gap = a - b;
  EXPECT_EQ(oh::sum(gap * gap).item(), 4 * size);
  EXPECT_EQ(fused.launched(), kernels_of_a_sum);
  EXPECT_LT(fused.in_use(), bytes);
}

TEST(Fusion, CostlyWorkOnARowsResultStaysInTheRowsKernel) {
  constexpr oh::Shape::value_type rows = 20, length = 500;
  const auto a = oh::cast<float>(oh::array(counting(rows * length), {rows, length}) % 2 * 6 + 1);
  oh::eval(a);
  const auto normalised = [&] {
    const auto centred = a - oh::mean(a, {.axes = {1}, .keepdims = true});
    return centred / oh::sqrt(oh::mean(centred * centred, {.axes = {1}, .keepdims = true}) + 7);
  }();
  const Meter meter;
  const Floats values = normalised.to_vector();
  EXPECT_EQ(meter.launched(), 1);
  for (std::size_t at = 0; at < values.size(); ++at) ASSERT_EQ(values[at], at % 2 == 0 ? -0.75f : 0.75f);
}

TEST(Fusion, AnUpdateInPlaceNeedsNoTemporary) {
  if (!in_child()) return void(Child().finish());  // The peak is the whole process's.
  const auto a = oh::array(Floats(size, 3)), b = oh::array(Floats(size, 1));
  const Meter meter;
  a.assign(a * a + b);
  a += b;
  EXPECT_EQ(oh::sum(a * b).item(), 11 * size);
  EXPECT_LT(meter.peak(), bytes);
}

TEST(Fusion, AStencilAppliedAgainAndAgainDoesNotBlowUp) {
  constexpr int rounds = 40;
  auto row = oh::array(std::vector<std::int64_t>(rounds + 5, 1));
  for (int round = 0; round < rounds; ++round) row = row(oh::Slice{1}) + row(oh::Slice{0, -1});
  EXPECT_EQ(row.to_vector(), std::vector(5, std::int64_t{1} << rounds));
}

TEST(Fusion, ASharedValueIsComputedOnce) {
  auto a = oh::array({1.0, 2.0});
  for (int round = 0; round < 60; ++round) a = a + a;
  EXPECT_EQ(a.to_vector(), (std::vector{0x1p60, 0x1p61}));
}

TEST(Plan, NamesTheWorkWithoutDoingIt) {
  const auto a = oh::array(Floats(size, 0));
  const auto result = oh::exp(a) + 1;
  const Meter meter;
  const std::string text = oh::plan(result);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "exp", text);
  EXPECT_EQ(oh::plan(result), text);
  EXPECT_EQ(meter.launched(), 0);
  EXPECT_EQ(meter.in_use(), 0);

  EXPECT_EQ(result.to_vector(), Floats(size, 2));
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "exp", oh::plan(result));
}

TEST(Stats, MemoryComesBackWhenTheLastHandleGoes) {
  const Meter meter;
  {
    const auto view = oh::array(Floats(size, 1))(oh::Slice{0, 2});
    EXPECT_EQ(meter.in_use(), bytes);
    EXPECT_GE(oh::stats().peak_bytes, oh::stats().bytes_in_use);
  }
  EXPECT_EQ(meter.in_use(), 0);
}

TEST(Stats, AStoredResultLetsItsInputsGo) {
  const Meter meter;
  const auto result = oh::array(Floats(size, 1)) + oh::array(Floats(size, 2));
  oh::eval(result);
  oh::sync();
  EXPECT_EQ(meter.in_use(), bytes);
}

}  // namespace
}  // namespace suite
