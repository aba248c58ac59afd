// Records graphs with the public calls, and plans them under costs that the test chooses. Nothing is
// compiled.
#include <gtest/gtest.h>

#include <offhand/offhand.hpp>

#include "ops/handles/arrays.hpp"
#include "plan/plan.hpp"

namespace offhand::planning {
namespace {

using Lines = std::vector<std::string>;

class Planning : public ::testing::Test, public CostModel {
 protected:
  int arithmetic_cost(Op op, DType /*operands*/) const override { return op == Op::exp ? cost_of_exp : 1; }
  bool can_revisit_rows(const Shape&, std::uint64_t) const override { return rows_fit; }

  static Array<float> stored(const Shape& shape) { return empty<float>(shape, {.device = "cpu"}); }

  template <class... Arrays>
  Lines plan_of(const Arrays&... wanted) {
    graph::Snapshot snapshot;
    snapshot.take(std::array{ops::view_of(static_cast<const AnyArray&>(wanted), "plan").node.get()...});
    Lines lines;
    for (const Group& group : fuse(snapshot, *this).groups) lines.push_back(describe(snapshot, group));
    return lines;
  }

  int cost_of_exp = 10;
  bool rows_fit = true;
  const Array<float> a = stored({64, 32}), b = stored({64, 32});
};

TEST_F(Planning, FusesAChainThroughItsViews) {
  EXPECT_EQ(plan_of(transpose(a * b) + 1), Lines{"over (32, 64): multiply, add; reads 2, writes 1"});
}

TEST_F(Planning, PutsResultsOfOneShapeInOneGroup) {
  EXPECT_EQ(plan_of(a + b, a - b), Lines{"over (64, 32): add, subtract; reads 2, writes 2"});
}

TEST_F(Planning, RecomputesWhatIsCheapAndStoresWhatIsNot) {
  const Array<float> row = stored({32});
  cost_of_exp = 1;
  EXPECT_EQ(plan_of(a * exp(row)), Lines{"over (64, 32): exp, multiply; reads 2, writes 1"});
  cost_of_exp = 30;
  EXPECT_EQ(plan_of(a * exp(row)),
            (Lines{"over (32,): exp; reads 1, writes 1", "over (64, 32): multiply; reads 2, writes 1"}));
}

TEST_F(Planning, KeepsRowsInOneGroupOnlyIfTheyCanBeRevisited) {
  const auto normalised = [&] { return a / sum(a, {.axes = {1}, .keepdims = true}); };
  EXPECT_EQ(plan_of(normalised()), Lines{"over (64, 32) along axes (1,): sum, divide; reads 1, writes 1"});
  rows_fit = false;
  EXPECT_EQ(plan_of(normalised()), (Lines{"over (64, 32) along axes (1,): sum; reads 1, writes 1",
                                          "over (64, 32): divide; reads 2, writes 1"}));
}

TEST_F(Planning, SharesOnePassAmongReductionsOfTheSameAxes) {
  EXPECT_EQ(plan_of(min(a * b), max(a * b)).size(), 1U);
  EXPECT_EQ(plan_of(sum(a, {.axes = {0}}), sum(a, {.axes = {1}})).size(), 2U);
}

TEST_F(Planning, FusesWhatFeedsAScan) {
  EXPECT_EQ(plan_of(cumulative_sum(a * b, {.axis = 1})),
            Lines{"over (64, 32) along axes (1,): multiply, cumulative_sum; reads 2, writes 1"});
}

TEST_F(Planning, RunsAGroupAfterThoseThatItReads) {
  const Lines lines = plan_of(sum(sort(a + b)));
  ASSERT_EQ(lines.size(), 3U);
  EXPECT_NE(lines[0].find("add"), std::string::npos);
  EXPECT_NE(lines[1].find("sort"), std::string::npos);
  EXPECT_NE(lines[2].find("sum"), std::string::npos);
}

}  // namespace
}  // namespace offhand::planning
