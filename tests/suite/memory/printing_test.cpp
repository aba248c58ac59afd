#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <iomanip>
#include <numeric>
#include <offhand/offhand.hpp>
#include <sstream>

namespace oh = offhand;

namespace {

template <class... Parts>
std::string printed(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

oh::Array<int> counting(const oh::Shape& shape) {
  std::vector<int> numbers(std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies()));
  std::iota(numbers.begin(), numbers.end(), 0);
  return oh::array(numbers, shape);
}

TEST(Printing, NamesElementTypes) {
  EXPECT_EQ(printed(oh::ones<float>({1}).dtype(), ' ', oh::DType::boolean), "float32 bool");
}

TEST(Printing, NestsAxesInBrackets) {
  EXPECT_EQ(printed(counting({})), "0");
  EXPECT_EQ(printed(counting({3})), "[0 1 2]");
  EXPECT_EQ(printed(counting({2, 3})), "[[0 1 2]\n [3 4 5]]");
  EXPECT_EQ(printed(counting({2, 2, 2})), "[[[0 1]\n  [2 3]]\n\n [[4 5]\n  [6 7]]]");
  EXPECT_EQ(printed(counting({1'000'000'000, 0})), "[]");
  EXPECT_EQ(printed(oh::transpose(counting({2, 3}))), "[[0 3]\n [1 4]\n [2 5]]");
}

TEST(Printing, HonoursTheStreamsFormat) {
  const auto numbers = oh::array({1.0 / 3, 1250.0});
  EXPECT_EQ(printed(numbers), "[0.333333 1250]");
  EXPECT_EQ(printed(std::setprecision(10), numbers), "[0.3333333333 1250]");
  EXPECT_EQ(printed(std::fixed, std::setprecision(1), std::setw(6), numbers, '.'), "[   0.3 1250.0].");
  EXPECT_EQ(printed(std::boolalpha, oh::array({true, false})), "[true false]");
}

TEST(Printing, ShowsEveryTypeAsNumbers) {
  EXPECT_EQ(printed(oh::array({true, false})), "[1 0]");
  EXPECT_EQ(printed(oh::array<std::int8_t>({65, -128})), "[65 -128]");
  EXPECT_EQ(printed(oh::array<std::uint8_t>({65, 255})), "[65 255]");
  EXPECT_EQ(printed(oh::array<std::int16_t>({-300, 1}), oh::array<std::uint16_t>({65535, 1})),
            "[-300 1][65535 1]");
  EXPECT_EQ(printed(oh::array({INT64_MIN}), oh::array({UINT64_MAX}), oh::array({UINT32_MAX})),
            "[-9223372036854775808][18446744073709551615][4294967295]");
  EXPECT_EQ(printed(oh::array<oh::float16>({1.5, -2}), oh::array<oh::bfloat16>({0.25, 3})),
            "[1.5 -2][0.25 3]");
  EXPECT_EQ(printed(oh::array({-NAN, -INFINITY, -0.0F})), "[nan -inf -0]");
  EXPECT_EQ(printed(oh::array({std::complex(1.F, -2.F)}), oh::array({std::complex(3., 4.)})),
            "[(1,-2)][(3,4)]");
}

TEST(Printing, SummarisesPastAThousandElements) {
  EXPECT_EQ(printed(counting({1000})).find("..."), std::string::npos);
  EXPECT_EQ(printed(counting({1001})), "[0 1 2 ... 998 999 1000]");
  EXPECT_EQ(printed(counting({2, 1000})), "[[0 1 2 ... 997 998 999]\n [1000 1001 1002 ... 1997 1998 1999]]");
  EXPECT_EQ(printed(counting({1000, 2})),
            "[[0 1]\n [2 3]\n [4 5]\n ...\n [1994 1995]\n [1996 1997]\n [1998 1999]]");
}

TEST(Printing, ManyShortAxesAreSummarisedToo) {
  const std::string text = printed(oh::array(std::vector(1 << 16, 7), std::vector(16, 2)));
  EXPECT_EQ(std::count(text.begin(), text.end(), '7'), 512);
  EXPECT_TRUE(text.ends_with("...]"));
}

TEST(Printing, DownloadsOnlyWhatItShows) {
  const auto large = counting({500, 500});
  const std::int64_t before = oh::stats().bytes_to_host;
  EXPECT_TRUE(printed(large).ends_with("[249500 249501 249502 ... 249997 249998 249999]]"));
  EXPECT_LE(oh::stats().bytes_to_host - before, 36 * 4);
}

TEST(Printing, AFaultPrintsNothing) {
  const auto table = counting({4});
  const auto failed = oh::map([&](auto i) { return table.at(i); }, counting({5}));
  std::ostringstream out;
  EXPECT_THROW(out << failed, oh::IndexError);
  EXPECT_EQ(out.str(), "");
}

}  // namespace
