#include "offhand/detail/windows.hpp"

#include <gtest/gtest.h>

#include <offhand/offhand.hpp>
#include <vector>

namespace {

namespace oh = offhand;
using Ints = oh::Array<int>;

Ints windows(const Ints& array, const oh::Shape& extents, const oh::Shape& steps,
             const oh::Shape& dilations) {
  return Ints(oh::detail::view_windows(array, extents, steps, dilations));
}

TEST(Windows, OverlapStepAndDilate) {
  const Ints found = windows(oh::array({0, 1, 2, 3, 4, 5, 6, 7}), {3}, {2}, {2});
  EXPECT_EQ(found.shape(), oh::Shape(2, 3));
  EXPECT_EQ(found.to_vector(), (std::vector{0, 2, 4, 2, 4, 6}));
}

TEST(Windows, ReadPendingAndStoredArraysAlike) {
  constexpr int rows = 37;
  constexpr int columns = 70;
  const auto padded = [](int row, int column) {
    const bool inside = row >= 1 && row <= rows && column >= 1 && column <= columns;
    return inside ? 3 * ((row - 1) * columns + column - 1) : 0;
  };
  std::vector<std::int64_t> expected;
  for (int row = 0; row + 2 < rows + 2; row += 2) {
    for (int column = 0; column + 3 < columns + 2; ++column) {
      expected.push_back(0);
      for (int down = 0; down < 3; ++down)
        expected.back() += padded(row + down, column) + padded(row + down, column + 3);
    }
  }
  for (const bool stored : {false, true}) {
    const Ints array = oh::pad(oh::index<int>({rows, columns}), 1) * 3;
    if (stored) oh::eval(array);
    EXPECT_EQ(oh::sum(windows(array, {3, 2}, {2, 1}, {1, 3}), {.axes = {2, 3}}).to_vector(), expected);
  }
}

TEST(Windows, RefuseWhatDoesNotFitAndWrites) {
  const Ints array = oh::zeros<int>({4});
  EXPECT_THROW(windows(array, {5}, {1}, {1}), oh::ShapeError);
  EXPECT_THROW(windows(array, {2}, {1}, {INT64_MAX}), oh::ShapeError);
  EXPECT_THROW(windows(array, {2}, {0}, {1}), oh::ShapeError);
  EXPECT_THROW(windows(array, {2, 2}, {1}, {1}), oh::ShapeError);
  EXPECT_THROW(windows(array, {2}, {1}, {1}).assign(1), oh::Error);
}

}  // namespace
