#include <gtest/gtest.h>

#include <offhand/offhand.hpp>
#include <span>
#include <utility>
#include <vector>

namespace {

namespace oh = offhand;
using oh::Slice;
using Ints = std::vector<int>;

oh::Array<int> two_by_three() { return oh::array({0, 1, 2, 3, 4, 5}, {2, 3}); }

TEST(Views, SliceAsPythonDoes) {
  const auto a = oh::array({0, 1, 2, 3, 4, 5});
  EXPECT_EQ(a(Slice{1, -1}).to_vector(), (Ints{1, 2, 3, 4}));
  EXPECT_EQ(a(Slice{-2}).to_vector(), (Ints{4, 5}));
  EXPECT_EQ(a(Slice{-100, 100, 4}).to_vector(), (Ints{0, 4}));
  EXPECT_EQ(a(Slice{.step = -2}).to_vector(), (Ints{5, 3, 1}));
  EXPECT_EQ(a(Slice{100, 2, -1}).to_vector(), (Ints{5, 4, 3}));
  EXPECT_EQ(a(Slice{1, -100, -1}).to_vector(), (Ints{1, 0}));
  EXPECT_EQ(a(Slice{.step = INT64_MIN}).to_vector(), Ints{5});
  EXPECT_EQ(a(Slice{4, 2}).shape(), oh::Shape(0));
  EXPECT_THROW(a(Slice{.step = 0}), oh::ShapeError);
}

TEST(Views, PositionsDropTheirAxis) {
  const auto a = two_by_three();
  EXPECT_EQ(a(1).to_vector(), (Ints{3, 4, 5}));
  EXPECT_EQ(a(Slice{}, -1).to_vector(), (Ints{2, 5}));
  EXPECT_EQ(a(1, 2).shape(), oh::Shape());
  EXPECT_EQ(a(-1, std::size_t{1}).item(), 4);
  EXPECT_THROW(a(2), oh::IndexError);
  EXPECT_THROW(a(0, -4), oh::IndexError);
  EXPECT_THROW(a(SIZE_MAX), oh::IndexError);
  EXPECT_THROW(a(0, 0, 0), oh::IndexError);
}

TEST(Views, AssigningToATemporaryViewWrites) {
  const auto a = two_by_three();
  a(0) = a(1, Slice{.step = -1});
  a(1, Slice{1}) = 9;
  a(Slice{}, 0) += 10;
  EXPECT_EQ(a.to_vector(), (Ints{15, 4, 3, 13, 9, 9}));
  oh::transpose(a) = oh::array({1, 2});
  EXPECT_EQ(a.to_vector(), (Ints{1, 1, 1, 2, 2, 2}));
  a(0) = oh::array({7, 8, 9}, {1, 3});
  EXPECT_EQ(a(0).to_vector(), (Ints{7, 8, 9}));
}

TEST(Views, AssigningToANamedHandleRebinds) {
  const auto a = two_by_three();
  auto first = a(0);
  auto second = a(1);
  std::swap(first, second);
  EXPECT_EQ(first.to_vector(), (Ints{3, 4, 5}));
  second = second * 2;
  EXPECT_EQ(second.to_vector(), (Ints{0, 2, 4}));
  EXPECT_EQ(a.to_vector(), (Ints{0, 1, 2, 3, 4, 5}));
}

TEST(Views, ReshapeSharesWhereItCan) {
  const auto a = two_by_three();
  const auto flat = oh::reshape(a, {-1});
  flat(4) = 40;
  EXPECT_EQ(a(1, 1).item(), 40);
  EXPECT_EQ(oh::reshape(a, {3, -1, 1}).shape(), oh::Shape(3, 2, 1));
  EXPECT_THROW(oh::reshape(a, {4, -1}), oh::ShapeError);
  EXPECT_THROW(oh::reshape(a, {-1, -1}), oh::ShapeError);
  EXPECT_THROW(oh::reshape(a, {-2, -3}), oh::ShapeError);
  EXPECT_THROW(oh::reshape(oh::zeros<int>({0}), {0, -1}), oh::ShapeError);
}

TEST(Views, AReshapeThatCopiedRefusesWrites) {
  const auto copied = oh::reshape(oh::transpose(two_by_three()), {6});
  EXPECT_EQ(copied.to_vector(), (Ints{0, 3, 1, 4, 2, 5}));
  EXPECT_THROW(copied.assign(0), oh::Error);
  EXPECT_THROW(copied(0) += 1, oh::Error);
  EXPECT_THROW(copied.write(), oh::Error);
  const auto distinct = copied.copy();
  EXPECT_NO_THROW(distinct.assign(0));
}

TEST(Views, PermuteDims) {
  const auto a = oh::index<int>({2, 1, 3});
  const auto turned = oh::permute_dims(a, {-1, 0, 1});
  EXPECT_EQ(turned.shape(), oh::Shape(3, 2, 1));
  EXPECT_EQ(turned.to_vector(), (Ints{0, 3, 1, 4, 2, 5}));
  EXPECT_THROW(oh::permute_dims(a, {0, 1}), oh::ShapeError);
  EXPECT_THROW(oh::permute_dims(a, {0, 1, 1}), oh::ShapeError);
}

TEST(Views, ABroadcastFollowsItsSourceAndRefusesWrites) {
  const auto row = oh::array({1, 2});
  const auto wide = oh::broadcast_to(row, {2, 2});
  row(0) = 7;
  EXPECT_EQ(wide.to_vector(), (Ints{7, 2, 7, 2}));
  EXPECT_THROW(wide.assign(0), oh::Error);
  EXPECT_THROW(wide(0) = 0, oh::Error);
  EXPECT_THROW(oh::broadcast_to(row, {2, 3}), oh::ShapeError);
}

TEST(Views, HostViewsAreSpans) {
  const auto a = two_by_three();
  {
    const auto column = a(Slice{}, 1).write();
    const std::span<int> elements = column;
    ASSERT_EQ(elements.size(), 2U);
    elements[1] *= 10;
  }
  const auto elements = a.read();
  EXPECT_EQ(Ints(elements.begin(), elements.end()), (Ints{0, 1, 2, 3, 40, 5}));
}

TEST(Views, ReductionsTakeAxes) {
  const auto a = two_by_three();
  EXPECT_EQ(oh::sum(a).item(), 15);
  EXPECT_EQ(oh::max(a, {.axes = {-1}}).to_vector(), (Ints{2, 5}));
  EXPECT_EQ(oh::min(a, {.axes = {0}, .keepdims = true}).shape(), oh::Shape(1, 3));
  EXPECT_EQ(oh::mean(a, {.axes = {1}}).to_vector(), (std::vector<double>{1, 4}));
  EXPECT_EQ(oh::sum(a, {.axes = {}}).shape(), a.shape());
  EXPECT_THROW(oh::sum(a, {.axes = {2}}), oh::ShapeError);
  EXPECT_THROW(oh::sum(a, {.axes = {1, -1}}), oh::ShapeError);
}

}  // namespace
