// Small arrays, the user's structs, and templates that were written for plain numbers.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>

#include "watching.hpp"

namespace suite {
namespace {

using Vec3 = oh::Vec<float, 3>;

oh::Array<float> points() { return oh::reshape(oh::arange(1.f, 7.f), {2, 3}); }

TEST(SmallArrays, TheLastAxisIsTheElementAndAResultAddsOne) {
  const auto before = oh::stats().kernels_launched;
  const auto [lengths, turned] = oh::map(
      [](Vec3 p) {
        return std::pair(oh::dot(p, p), oh::cross(p, Vec3{0, 0, 1}) * 2 + 1);
      },
      oh::vectors<3>(points()));
  oh::eval(lengths, turned);
  EXPECT_LE(oh::stats().kernels_launched, before + 2);
  EXPECT_EQ(lengths.to_vector(), (Floats{14, 77}));
  EXPECT_EQ(turned.shape(), (oh::Shape{2, 3}));
  EXPECT_EQ(turned.to_vector(), (Floats{5, -1, 1, 11, -7, 1}));
}

TEST(SmallArrays, ForEachWritesThem) {
  const oh::Array<float> x = points().copy(), v = oh::ones<float>({3});
  oh::for_each(
      [](auto& p, auto speed, auto step) {
        p += speed * step;
        p[2] = -p[0];
      },
      oh::vectors<3>(x), oh::vectors<3>(v), 0.5f);
  EXPECT_EQ(x.to_vector(), (Floats{1.5, 2.5, -1.5, 4.5, 5.5, -4.5}));
  oh::for_each([](Vec3* p) { *p *= (*p)[0]; }, oh::vectors<3>(x));
  EXPECT_EQ(x(0).to_vector(), (Floats{2.25, 3.75, -2.25}));
  EXPECT_THROW(oh::for_each([](auto& p) { p += 1; }, oh::vectors<3>(x * 2)), oh::Error);
  EXPECT_THROW(oh::for_each([](auto& p) { p += 1; }, oh::vectors<2>(x)), oh::ShapeError);
}

TEST(SmallArrays, RowsOfACapturedArrayLoadAndStore) {
  const oh::Array<float> x = points(), totals = oh::zeros<float>({1, 3}), copies = oh::zeros<float>({2, 3});
  oh::for_each(
      [&](auto i) {
        const Vec3 p = x[i % 2];
        totals[0] += p;
        oh::vectors<3>(totals)[0] += p - x[i % 2];
        oh::when(i < 2, [&] { oh::vectors<3>(copies).at(i) = p + x[i][1]; });
      },
      oh::index({1000}));
  EXPECT_EQ(totals.to_vector(), (Floats{2500, 3500, 4500}));
  EXPECT_EQ(copies.to_vector(), (Floats{3, 4, 5, 9, 10, 11}));
  EXPECT_THROW(oh::map([&](auto i) { return x[i] + 1; }, oh::index({2})), oh::ShapeError);
  EXPECT_THROW(oh::map([&](auto i) { return Vec3(x[i]); }, oh::index({3})).to_vector(), oh::IndexError);
}

TEST(SmallArrays, AnIndexMayComeFromTheDevice) {
  const auto moved = [](auto k) {
    Vec3 v{1, 2, 3};
    v[k] += v[2 - k];
    auto [x, y, z] = v;
    return x * 100 + y * 10 + z;
  };
  EXPECT_EQ(oh::map(moved, oh::index<int>({3})).to_vector(), (Floats{423, 143, 124}));
  EXPECT_THROW(oh::map(moved, oh::index<int>({4})).to_vector(), oh::IndexError);
  EXPECT_THROW(oh::map([](auto x) { return Vec3(x)[3] + 0; }, points()), oh::IndexError);
}

TEST(SmallArrays, AMatrixIsWrittenAtAComputedRow) {
  const auto changed = [](auto k) {
    auto m = oh::Mat<float, 2, 2>::identity();
    m(k, k) += 2;
    m(k, 0) = m(k, 1) + 5;
    return m;
  };
  EXPECT_EQ(oh::map(changed, oh::index<int>({2})).to_vector(), (Floats{5, 0, 0, 1, 1, 0, 8, 3}));
}

TEST(SmallArrays, ReduceAndTakeTheElementwiseFunctions) {
  const auto results = oh::map(
      [](auto p) {
        return oh::Vec{oh::sum(p),
                       oh::prod(p),
                       oh::mean(p),
                       oh::max(oh::sqrt(p * p)),
                       oh::min(oh::where(p > 4, p, 9.f)),
                       oh::cast<float>(oh::argmax(-p) + oh::any(p > 5) + oh::all(p > 1)),
                       oh::sum(oh::exp2(p))};
      },
      oh::vectors<3>(points()));
  EXPECT_EQ(results.to_vector(), (Floats{6, 6, 2, 3, 9, 0, 14, 15, 120, 5, 6, 5, 2, 112}));
}

template <std::int64_t n>
void expect_linear_algebra() {
  const auto a = oh::reshape(oh::random::uniform<float>(n, oh::index({64 * n * n})), {64, n, n}) +
                 oh::flip(oh::eye<float>(n)) * n;
  const auto errors = oh::map(
      [](const auto& m) {
        const auto inverse = oh::linalg::inv(m);
        return std::array{oh::linalg::norm(oh::matmul(m, inverse) - oh::Mat<float, n, n>::identity()),
                          oh::linalg::norm(oh::matmul(m, oh::linalg::solve(m, m[0])) - m[0]),
                          oh::abs(oh::linalg::det(m) * oh::linalg::det(inverse) - 1)};
      },
      oh::matrices<n, n>(a));
  std::apply([](const auto&... each) { EXPECT_LT(std::max({oh::max(each).item()...}), 1e-5); }, errors);
}

TEST(SmallArrays, LinearAlgebraPivots) {
  expect_linear_algebra<1>();
  expect_linear_algebra<3>();
  expect_linear_algebra<4>();
  const auto swapped = [](auto x) {
    return oh::linalg::det(oh::Mat<float, 4, 4>{{0, x, 0, 0}, {1, 0, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}) +
           oh::linalg::trace(oh::outer(oh::Vec{x, x}, oh::Vec<int, 2>{0, 10}));
  };
  EXPECT_EQ(oh::map(swapped, oh::arange(3.f)).to_vector(), (Floats{0, 9, 18}));
}

TEST(SmallArrays, ASingularMatrixIsAnErrorAtTheRead) {
  const auto inverses =
      oh::map([](auto x) { return oh::linalg::inv(oh::Mat<float, 2, 2>(1, 2, 2, x)); }, oh::arange(6.f));
  expect_error<oh::LinAlgError>([&] { inverses.to_vector(); },
                                {"singular", "element 4", "structures_test.cpp"});
}

struct Hit {
  oh::Value<float> distance;
  Vec3 normal;
  oh::Value<int> object = -1;
};

TEST(Structs, AreReturnedChosenAndKept) {
  const auto nearest = [](auto x) {
    oh::Local<Hit, 3> hits;
    oh::loop(3, [&](auto k) { hits[k] = Hit{oh::abs(x - k), Vec3(x), k}; });
    hits.at(1).normal[1] = 7;
    Hit best = hits[0];
    oh::loop(1, 3, [&](auto k) {
      const Hit hit = hits.at(k);
      best = oh::where(hit.distance < best.distance, hit, best);
    });
    return oh::when(
        x < 3, [&] { return best; }, [] { return Hit{}; });
  };
  const auto [distance, normal, object] = oh::map(nearest, oh::arange(4.f) + 0.25f);
  EXPECT_EQ(distance.to_vector(), (Floats{0.25, 0.25, 0.25, 0}));
  EXPECT_EQ(normal(1).to_vector(), (Floats{1.25, 7, 1.25}));
  EXPECT_EQ(object.to_vector(), (Ints{0, 1, 2, -1}));
}

template <class T>
T written_for_numbers(T x) {
  using std::clamp, std::fabs, std::fmax, std::fmod, std::max, std::min, std::sqrt;
  return sqrt(fabs(x)) + min(x, T(2)) + max(x, -1.f) + clamp(x, T(0), T(3)) + fmod(x, 3.f) + fmax(x, 0.f);
}

TEST(Templates, ThoseForPlainNumbersTakeValues) {
  const Floats inputs = {-4, 0, 1, 9};
  Floats expected;
  for (const float x : inputs) expected.push_back(written_for_numbers(x));
  EXPECT_EQ(oh::map([](auto x) { return written_for_numbers(x); }, oh::array(inputs)).to_vector(), expected);
}

}  // namespace
}  // namespace suite
