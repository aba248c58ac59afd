// Stencils written as shifted slices, large enough for their own schedule.
#include <complex>

#include "watching.hpp"

namespace suite {
namespace {

using oh::Slice;

TEST(Stencils, EveryPointIsRightAtAwkwardWidths) {
  for (const auto& [rows, columns] : {std::pair{1031, 1026}, {3501, 303}, {13, 100'003}}) {
    const auto a = oh::array(counting(std::int64_t{rows} * columns), {rows, columns});
    const Slice before{0, -2}, middle{1, -1}, after{2};
    const Meter meter;
    const Ints sums =
        (a(before, middle) + 2 * a(after, middle) + 3 * a(middle, before) + a(middle, after)).to_vector();
    EXPECT_EQ(meter.launched(), 1);
    for (int at = 0; at < std::ssize(sums); ++at) {
      const int centre = (at / (columns - 2) + 1) * columns + at % (columns - 2) + 1;
      ASSERT_EQ(sums[at], 7 * centre + columns - 2) << rows << " x " << columns << " at " << at;
    }
  }
}

TEST(Stencils, RowsAloneMayShiftAndTheBorderIsLeftAlone) {
  constexpr int rows = 1030, columns = 1028;
  const auto a = oh::array(counting(rows * columns), {rows, columns});
  const auto out = oh::full({rows, columns}, -1);
  const Slice inside{4};
  out(Slice{1, -1}, inside) = a(Slice{0, -2}, inside) + a(Slice{2}, inside);
  const Ints values = out.to_vector();
  for (int at = 0; at < rows * columns; ++at) {
    const bool is_border = at < columns || at >= (rows - 1) * columns || at % columns < 4;
    ASSERT_EQ(values[at], is_border ? -1 : 2 * at) << at;
  }
}

template <class T>
void expect_wide_halo_in_planes() {
  constexpr int planes = 3, rows = 250, columns = 811, height = rows - 7, width = columns - 8;
  const auto whole = oh::cast<T>(oh::array(counting(planes * rows * columns + 1)) % 13);
  oh::eval(whole);
  const auto a = oh::reshape(whole(Slice{1}), {planes, rows, columns})(Slice{.step = -1});
  const auto b = oh::cast<T>(oh::index<int>({planes, rows, columns}) % 5);
  oh::eval(b);
  const auto shifted = [](const auto& array, int row, int column) {
    return array(Slice{}, Slice{row, row + height}, Slice{column, column + width});
  };
  const auto sums =
      (shifted(a, 3, 8) + shifted(a, 7, 0) + shifted(a, 0, 5) + shifted(b, 1, 0) * shifted(b, 0, 1))
          .to_vector();
  for (int at = 0; at < std::ssize(sums); ++at) {
    const int plane = at / (height * width), in_plane = at / width % height * columns + at % width;
    const auto from_a = [&](int row, int column) {
      return ((planes - 1 - plane) * rows * columns + in_plane + row * columns + column + 1) % 13;
    };
    const int in_b = plane * rows * columns + in_plane;
    const int sum = from_a(3, 8) + from_a(7, 0) + from_a(0, 5) + (in_b + columns) % 5 * ((in_b + 1) % 5);
    ASSERT_EQ(sums[at], T(sum)) << at;
  }
}

TEST(Stencils, HalosMayBeWideAndInSeveralArraysOfAnyType) {
  expect_wide_halo_in_planes<std::int8_t>();
  expect_wide_halo_in_planes<float>();
  expect_wide_halo_in_planes<std::complex<double>>();
}

}  // namespace
}  // namespace suite
