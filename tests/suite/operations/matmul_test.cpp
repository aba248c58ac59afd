#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <thread>

#include "child.hpp"
#include "elements.hpp"
#include "watching.hpp"

namespace suite {
namespace {

using oh::AnyArray;
using oh::Shape;
using oh::Slice;
using oh::detail::matmul_arrays;
using oh::detail::Subscript;
using oh::detail::view_permuted;
using oh::detail::view_subscripted;

/// Row-major whole numbers so small that every order of summing them is exact.
struct Dense {
  Dense(Shape extents, DType dtype, unsigned seed) : shape(std::move(extents)) {
    const Format& format = format_of(dtype);
    std::minstd_rand random(seed);
    const auto small = [&] { return static_cast<Real>(random() % 7) - (format.is_signed ? 3 : 0); };
    elements.resize(std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies<>()));
    for (Element& element : elements) {
      element = format.kind == Kind::boolean ? Real(random() % 7 == 0) : small();
      if (format.kind == Kind::complex) element.imag(small());
    }
    array = oh::detail::view_reshaped(upload(elements, dtype), shape);
  }

  /// Element (row, column) of the matrix that broadcasts to position `at` of `batch`.
  Element at(const Shape& batch, std::int64_t at, std::int64_t row, std::int64_t column) const {
    std::int64_t offset = row * shape.back() + column, stride = shape[shape.size() - 2] * shape.back();
    for (std::size_t back = 1; back + 2 <= shape.size(); at /= batch[batch.size() - back++]) {
      const std::int64_t extent = shape[shape.size() - 2 - back];
      offset += at % batch[batch.size() - back] % extent * stride;
      stride *= extent;
    }
    return elements[offset];
  }

  Shape shape;
  Column elements;
  AnyArray array;
};

Column product_of(const Dense& a, const Dense& b, const Shape& batch = {}) {
  const Format& format = format_of(a.array.dtype());
  Column result;
  const auto count = std::accumulate(batch.begin(), batch.end(), std::int64_t{1}, std::multiplies<>());
  for (std::int64_t at = 0; at < count; ++at) {
    for (std::int64_t row = 0; row < a.shape[a.shape.size() - 2]; ++row) {
      for (std::int64_t column = 0; column < b.shape.back(); ++column) {
        Element sum = 0;
        for (std::int64_t k = 0; k < a.shape.back(); ++k)
          sum += a.at(batch, at, row, k) * b.at(batch, at, k, column);
        if (format.kind == Kind::boolean) sum = Real(sum.real() != 0);
        if (format.kind == Kind::integer) sum = Real(format.wrap(static_cast<Whole>(sum.real())));
        if (format.kind == Kind::real) sum = format.round(sum.real());
        result.push_back(sum);
      }
    }
  }
  return result;
}

void expect_product(const Shape& left, const Shape& right, DType dtype, Shape batch = {}) {
  const Dense a(left, dtype, 1), b(right, dtype, 2);
  const AnyArray result = matmul_arrays(a.array, b.array, dtype);
  EXPECT_TRUE(download(result) == product_of(a, b, batch))
      << left << " by " << right << " of " << format_of(dtype).name;
  batch.push_back(left[left.size() - 2]);
  batch.push_back(right.back());
  EXPECT_EQ(result.shape(), batch);
}

/// Runs `check` here, and again in a process that has only the generated kernel.
void with_and_without_libraries(const std::function<void()>& check) {
  check();
  if (!in_child()) Child({"OFFHAND_BLAS=0"}).finish();
}

oh::Array<float> stored_ones(const Shape& shape) {
  auto ones = oh::ones<float>(shape);
  oh::eval(ones);
  return ones;
}

TEST(Matmul, MultipliesEachKindOfNumber) {
  with_and_without_libraries([] {
    for (const DType dtype : {DType::boolean, DType::int8, DType::uint64, DType::float16, DType::bfloat16,
                              DType::float32, DType::float64, DType::complex64, DType::complex128})
      expect_product({19, 37}, {37, 21}, dtype);
  });
}

TEST(Matmul, CrossesTheEdgesOfTilesAndCompilesNothingForNewSizes) {
  expect_product({130, 27}, {27, 259}, DType::int32);
  const Meter meter;
  expect_product({64, 48}, {48, 64}, DType::int32);
  expect_product({6, 3}, {3, 67}, DType::int32);
  EXPECT_EQ(meter.compiled(), 0);
}

/// With each operand lying by rows or by columns.
void expect_laid_out(const Shape& left, const Shape& right, DType dtype, bool left_by_columns,
                     bool right_by_columns) {
  const auto laid_out = [](const Dense& dense, bool by_columns) {
    if (!by_columns) return dense.array;
    const Shape& shape = dense.shape;
    const AnyArray room = upload(dense.elements, dense.array.dtype());
    AnyArray view = view_permuted(oh::detail::view_reshaped(room, {shape[0], shape[2], shape[1]}), {0, 2, 1});
    oh::detail::assign(view, dense.array);
    return view;
  };
  const Dense a(left, dtype, 1), b(right, dtype, 2);
  EXPECT_TRUE(download(matmul_arrays(laid_out(a, left_by_columns), laid_out(b, right_by_columns), dtype)) ==
              product_of(a, b, {left[0]}))
      << left << " by " << right << " of " << format_of(dtype).name << ", " << left_by_columns
      << right_by_columns;
}

TEST(Matmul, LargeTilesReadVectorsAndCoverTheirEdges) {
  if (on_cpu()) GTEST_SKIP() << "this is about blocks of threads";
  if (!in_child()) return void(Child({"OFFHAND_BLAS=0", "OFFHAND_MATMUL_TILE=128,128,8,4,2,2"}).finish());
  expect_laid_out({1, 132, 20}, {1, 20, 140}, DType::int32, false, false);
  setenv("OFFHAND_MATMUL_TILE", "64,32,16,2,1,1", 1);
  expect_laid_out({2, 580, 20}, {2, 20, 36}, DType::int32, true, true);
  expect_laid_out({2, 67, 35}, {2, 35, 33}, DType::int32, true, false);
  setenv("OFFHAND_MATMUL_TILE", "64,32,4,4,1,2", 1);
  for (const DType dtype : {DType::boolean, DType::bfloat16, DType::complex128})
    expect_laid_out({1, 68, 12}, {1, 12, 36}, dtype, false, false);
}

TEST(Matmul, SmallProductsOfFloatsOfEachLayoutAndDepth) {
  expect_laid_out({1, 33, 7}, {1, 7, 20}, DType::float32, false, false);
  expect_laid_out({2, 20, 64}, {2, 64, 35}, DType::float32, false, true);
  expect_laid_out({1, 36, 131}, {1, 131, 33}, DType::float32, true, false);
  expect_laid_out({1, 5, 500}, {1, 500, 63}, DType::float32, false, true);
}

TEST(Matmul, HalvesOfEachLayoutAndDepth) {
  expect_laid_out({2, 72, 136}, {2, 136, 40}, DType::float16, false, true);
  expect_laid_out({2, 40, 72}, {2, 72, 33}, DType::bfloat16, true, false);
  expect_laid_out({1, 17, 1100}, {1, 1100, 24}, DType::float16, false, true);
}

TEST(Matmul, LargeProductsAgreeWithClosedForms) {
  SKIP_IF_SMALL();
  // a[i][k] = i + k and b[k][j] = k - j.
  constexpr int rows = 1700, depth = 75, columns = 1601;
  const auto i = oh::index<int>({rows, 1}), j = oh::index<int>({columns});
  const auto a = i + oh::index<int>({depth}), b = oh::index<int>({depth, 1}) - j;
  constexpr int sum = depth * (depth - 1) / 2, squares = depth * (depth - 1) * (2 * depth - 1) / 6;
  EXPECT_TRUE(oh::all(oh::matmul(a, b) == (i - j) * sum - i * j * depth + squares).item());
}

TEST(Matmul, BatchesBroadcast) {
  with_and_without_libraries([] {
    expect_product({2, 3, 17, 6}, {2, 3, 6, 18}, DType::float32, {2, 3});
    expect_product({2, 1, 17, 6}, {3, 6, 18}, DType::float32, {2, 3});
    expect_product({3, 17, 6}, {1, 1, 6, 18}, DType::float32, {1, 3});
    expect_product({17, 6}, {4, 6, 18}, DType::float32, {4});
  });
}

TEST(Matmul, ReadsViewsOfAnyLayout) {
  with_and_without_libraries([] {
    constexpr DType dtype = DType::float32;
    const Dense a({2, 18, 7}, dtype, 1), b({2, 7, 20}, dtype, 2);
    const Column expected = product_of(a, b, {2});
    const auto laid_out = [](const Dense& dense, int way) {
      const Shape& shape = dense.shape;
      AnyArray view = way == 0 ? view_permuted(oh::full({2, shape[2], shape[1]}, NAN), {0, 2, 1})
                               : AnyArray(oh::full({2, 50, 50}, NAN));
      const std::vector<Subscript> parts[] = {
          {},
          {Slice{}, Slice{1, 1 + shape[1]}, Slice{3, 3 + shape[2]}},
          {Slice{.step = -1}, Slice{shape[1], 0, -1}, Slice{0, 2 * shape[2], 2}}};
      view = view_subscripted(view, parts[way]);
      oh::detail::assign(view, dense.array);
      return view;
    };
    for (const auto& [left, right] : {std::pair{0, 1}, {1, 0}, {0, 0}, {2, 2}}) {
      EXPECT_TRUE(download(matmul_arrays(laid_out(a, left), laid_out(b, right), dtype)) == expected)
          << left << " by " << right;
    }
  });
}

TEST(Matmul, TransposedOperandsAreNotCopied) {
  const auto a = stored_ones({30, 20}), b = stored_ones({40, 30});
  const Meter meter;
  EXPECT_EQ(oh::matmul(oh::transpose(a), oh::transpose(b)).to_vector(), Floats(800, 30));
  EXPECT_EQ(meter.launched(), 1);
}

TEST(Matmul, VectorsLoseTheirAxis) {
  const auto a = oh::array({1, 2, 3, 4, 5, 6}, {2, 3});
  const auto x = oh::array({1, 0, -2});
  EXPECT_EQ(oh::matmul(a, x).to_vector(), (Ints{-5, -8}));
  EXPECT_EQ(oh::matmul(a, x).shape(), Shape(2));
  EXPECT_EQ(oh::matmul(x, oh::transpose(a)).to_vector(), (Ints{-5, -8}));
  EXPECT_EQ(oh::matmul(x, oh::ones<int>({4, 3, 5})).shape(), Shape(4, 5));
  EXPECT_EQ(oh::matmul(x, x).shape(), Shape());
  EXPECT_EQ(oh::matmul(x, x).item(), 5);
  static_assert(std::is_same_v<decltype(oh::matmul(x, x * 0.5)), oh::Array<double>>);
}

TEST(Matmul, ThinProductsFuseWithTheirNeighbours) {
  const auto a = stored_ones({300, 200}), x = stored_ones({200}), frames = stored_ones({1000, 3, 3});
  const Meter meter;
  EXPECT_EQ((oh::matmul(a * 2, x) + 1).to_vector(), Floats(300, 401));
  EXPECT_EQ((oh::matmul(frames, frames) + 1).to_vector(), Floats(9000, 4));
  EXPECT_EQ(meter.launched(), 2);
  expect_product({5, 3, 4}, {5, 4, 2}, DType::float32, {5});
  expect_product({9, 1}, {1, 8}, DType::boolean);
}

TEST(Matmul, EmptyAxesGiveZerosOrNothing) {
  EXPECT_EQ(oh::matmul(oh::ones<float>({20, 0}), oh::ones<float>({0, 30})).to_vector(), Floats(600, 0));
  EXPECT_EQ(oh::matmul(oh::ones<float>({0, 20}), oh::ones<float>({20, 30})).shape(), Shape(0, 30));
  EXPECT_EQ(oh::matmul(oh::ones<float>({0, 20, 20}), oh::ones<float>({20, 30})).shape(), Shape(0, 20, 30));
}

TEST(Matmul, Float32KeepsAllItsBitsAndHalvesAreSummedInFloat32) {
  const float precise = 1 + 0x1p-23f;
  const auto unit = oh::cast<float>(oh::index<int>({256, 1}) == oh::index<int>({256}));
  EXPECT_EQ(oh::matmul(oh::full({256, 256}, precise), unit).to_vector(), Floats(256 * 256, precise));

  // In bfloat16 the sum would stop at 256.
  const auto ones = oh::ones<oh::bfloat16>({17, 1024});
  EXPECT_EQ(oh::cast<float>(oh::matmul(ones, oh::transpose(ones))).to_vector(), Floats(17 * 17, 1024));
  EXPECT_EQ(oh::cast<float>(oh::matmul(ones, ones(0))).to_vector(), Floats(17, 1024));
}

TEST(Matmul, ActsAsIfEager) {
  auto a = stored_ones({20, 20});
  const auto before = oh::matmul(a, a);
  a.assign(oh::matmul(a, a + 1));
  EXPECT_EQ(a.to_vector(), Floats(400, 40));
  EXPECT_EQ(before.to_vector(), Floats(400, 20));

  const auto failed = oh::map([&](auto i) { return a.at(i, 0); }, oh::index<int>({20, 20}));
  EXPECT_THROW(oh::matmul(failed, a).to_vector(), oh::IndexError);
}

TEST(Matmul, BadShapesAreRefused) {
  const auto refused = [](const Shape& left, const Shape& right, const std::vector<std::string>& parts) {
    expect_error<oh::ShapeError>([&] { oh::matmul(oh::ones<float>(left), oh::ones<float>(right)); }, parts);
  };
  refused({2, 3}, {4, 5}, {"matmul", "columns", "(2, 3) and (4, 5)"});
  refused({2, 3}, {1}, {"matmul", "(2, 3) and (1,)"});
  refused({}, {3}, {"matmul", "at least one axis"});
  refused({2, 3, 3}, {4, 3, 3}, {"matmul", "broadcast", "(2, 3, 3) and (4, 3, 3)"});
  refused({1LL << 40, 2}, {2, 1LL << 40}, {"matmul"});

  const auto a = oh::ones<float>({2, 3});
  expect_error<oh::ShapeError>([&] { oh::tensordot(a, a, 1); }, {"tensordot", "equal extents", "(2, 3)"});
  expect_error<oh::ShapeError>([&] { oh::tensordot(a, a, 3); }, {"tensordot", "got 3"});
  expect_error<oh::ShapeError>([&] { oh::tensordot(a, a, {0, 0}, {0, 1}); }, {"tensordot"});
  expect_error<oh::ShapeError>([&] { oh::vecdot(a, oh::ones<float>({1})); }, {"vecdot", "(2, 3) and (1,)"});
  expect_error<oh::Error>([&] { oh::vecdot(a, a, 2); }, {"vecdot", "axis 2"});
}

TEST(Tensordot, SumsOverPairsOfAxes) {
  const auto a = oh::index<int>({3, 4, 5}), b = oh::index<int>({4, 3, 2});
  Ints expected(10);
  for (int at = 0; at < 10; ++at) {
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 4; ++j) expected[at] += (i * 20 + j * 5 + at / 2) * (j * 6 + i * 2 + at % 2);
    }
  }
  const auto result = oh::tensordot(a, b, {1, 0}, {0, -2});
  EXPECT_EQ(result.shape(), Shape(5, 2));
  EXPECT_EQ(result.to_vector(), expected);
  EXPECT_EQ(oh::tensordot(oh::permute_dims(a, {2, 1, 0}), b).to_vector(), expected);
  EXPECT_EQ(oh::tensordot(a, b, 0).shape(), Shape(3, 4, 5, 4, 3, 2));
}

TEST(Vecdot, ConjugatesTheLeftAndBroadcastsTheOtherAxes) {
  using Complex = std::complex<float>;
  const auto z = oh::array({Complex(1, 2), Complex(0, -1)});
  EXPECT_EQ(oh::vecdot(z, oh::array({Complex(3, 1), Complex(2, 0)})).item(), Complex(5, -3));
  const auto a = oh::array({1, 2, 3, 4, 5, 6}, {2, 3});
  EXPECT_EQ(oh::vecdot(a, oh::array({1, 10, 100})).to_vector(), (Ints{321, 654}));
  EXPECT_EQ(oh::vecdot(a, oh::array({1, 10}), 0).to_vector(), (Ints{41, 52, 63}));
}

bool uses_openblas(const oh::Array<float>& a) {
  return oh::plan(oh::matmul(a, a)).find("OpenBLAS") != std::string::npos;
}

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

#ifdef __x86_64__
TEST(OpenBlas, IsPassedOverWhereItDoesNotKnowTheProcessor) {
  if (!on_cpu() || !__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this is about a CPU with AVX2";
  if (!in_child()) return void(Child({"OPENBLAS_CORETYPE=Prescott", "OFFHAND_CPU_TIER=compiler"}).finish());
  const auto a = stored_ones({64, 64});
  EXPECT_FALSE(uses_openblas(a));
  EXPECT_EQ(oh::matmul(a, a)(3, 5).item(), 64);
}
#endif

TEST(OpenBlas, KeepsToTheThreadLimit) {
  if (!on_cpu()) GTEST_SKIP() << "this is about the CPU";
  const auto a = stored_ones({1024, 1024});
  if (!uses_openblas(a)) GTEST_SKIP() << "OpenBLAS is not in use";
  // The second setting stops its idle threads from spinning, which would count as work.
  if (!in_child()) return void(Child({"OFFHAND_THREADS=1", "OPENBLAS_THREAD_TIMEOUT=4"}).finish());
  const double process = seconds_on(CLOCK_PROCESS_CPUTIME_ID), thread = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  oh::eval(oh::matmul(a, a));
  EXPECT_GT(seconds_on(CLOCK_THREAD_CPUTIME_ID) - thread,
            0.8 * (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - process));
}

TEST(OpenBlas, SurvivesForksDuringProducts) {
  if (!on_cpu()) GTEST_SKIP() << "this is about the CPU";
  if (!in_child()) return void(Child({"OFFHAND_THREADS=2"}).finish());
  alarm(120);
  const auto a = stored_ones({200, 200});
  const auto is_right = [&] { return oh::matmul(a, a).to_vector() == Floats(200 * 200, 200); };
  ASSERT_TRUE(is_right());
  std::atomic<bool> done = false;
  std::thread busy([&] {
    while (!done) EXPECT_TRUE(is_right());
  });
  for (int round = 0; round < 5; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit(is_right() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  done = true;
  busy.join();
}

}  // namespace
}  // namespace suite
