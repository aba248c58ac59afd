#include <gtest/gtest.h>

#include <complex>
#include <cstdint>
#include <offhand/offhand.hpp>
#include <vector>

namespace {

namespace oh = offhand;
using oh::Slice;

template <class T>
oh::Array<T> stored_positions(const oh::Shape& shape) {
  auto positions = oh::index<T>(shape);
  oh::eval(positions);
  return positions;
}

template <class T>
void check_sum_with_transpose(std::int64_t rows, std::int64_t columns) {
  const auto a = stored_positions<T>({rows, columns});
  const auto b = stored_positions<T>({columns, rows});
  const auto before = oh::stats().kernels_launched;
  const auto sum = (a + oh::transpose(b)).to_vector();
  EXPECT_EQ(oh::stats().kernels_launched - before, 1);
  for (std::int64_t at = 0; at < rows * columns; ++at) {
    const std::int64_t mirrored = at % columns * rows + at / columns;
    ASSERT_EQ(sum[at], static_cast<T>(static_cast<T>(at) + static_cast<T>(mirrored)))
        << rows << " x " << columns << " at " << at;
  }
}

TEST(Transposes, FuseAtAnyShape) {
  check_sum_with_transpose<float>(256, 128);
  check_sum_with_transpose<float>(301, 67);
  check_sum_with_transpose<float>(3, 6000);
  check_sum_with_transpose<float>(6000, 3);
  check_sum_with_transpose<float>(1100, 17);
  check_sum_with_transpose<std::uint8_t>(130, 260);
  check_sum_with_transpose<std::complex<double>>(140, 132);
}

TEST(Transposes, PermuteSeveralAxesOfSeveralInputs) {
  const auto cube = stored_positions<int>({5, 70, 90});
  const auto turned = oh::permute_dims(cube, {2, 0, 1});
  const auto result = (turned * 3 - turned(Slice{.step = -1})).to_vector();
  for (int at = 0; at < 90 * 5 * 70; ++at) {
    const int line = at % 350 * 90;
    ASSERT_EQ(result[at], (line + at / 350) * 3 - (line + 89 - at / 350)) << at;
  }
}

TEST(Transposes, WriteInPlaceFromOldData) {
  auto a = stored_positions<int>({150, 150});
  a += oh::transpose(a);
  const auto result = a.to_vector();
  for (int at = 0; at < 150 * 150; ++at) ASSERT_EQ(result[at], at + at % 150 * 150 + at / 150) << at;
}

}  // namespace
