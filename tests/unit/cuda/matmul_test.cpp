// Matrix products on the double of the driver: cuBLAS failing on request, and a card that large tiles fill.
#include <offhand/offhand.hpp>

#include "../../process.hpp"

namespace offhand {
namespace {

using testing::in_child;

const std::vector<double> twenties(400, 20);

Array<double> square_of_ones() { return matmul(ones<double>({20, 20}), ones<double>({20, 20})); }

TEST(Cublas, AFailedProductIsNamedAndLosesNothing) {
  in_child([] {
    const auto pending = square_of_ones();
    setenv("CUDA_DOUBLE_FAIL", "cublasGemmStridedBatchedEx 14", 1);
    testing::expect_message<DeviceError>([&] { eval(pending); }, {"matmul", "CUBLAS_STATUS_INTERNAL_ERROR"});
    unsetenv("CUDA_DOUBLE_FAIL");
    EXPECT_EQ(pending.to_vector(), twenties);
  });
}

TEST(Cublas, OneThatCannotStartIsReplacedAfterOneWarning) {
  in_child([] {
    setenv("CUDA_DOUBLE_FAIL", "cublasCreate 14", 1);
    const auto multiply = [] { EXPECT_EQ(square_of_ones().to_vector(), twenties); };
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, "cublasCreate", testing::standard_error_of(multiply));
    EXPECT_EQ(testing::standard_error_of(multiply), "");
  });
}

TEST(Cublas, LeavesSmallProductsOfFloatsToTheGeneratedKernel) {
  in_child([] {
    const auto product = [](int depth) { return matmul(ones<float>({20, depth}), ones<float>({depth, 20})); };
    setenv("CUDA_DOUBLE_FAIL", "cublasGemmStridedBatchedEx 14", 1);
    EXPECT_EQ(product(1000).to_vector(), std::vector<float>(400, 1000));
    const auto deep = product(2000);
    testing::expect_message<DeviceError>([&] { eval(deep); }, {"CUBLAS_STATUS_INTERNAL_ERROR"});
    unsetenv("CUDA_DOUBLE_FAIL");
    EXPECT_EQ(deep.to_vector(), std::vector<float>(400, 2000));
  });
}

TEST(CudaMatmul, LargeTilesCoverTheirEdges) {
  in_child([] {
    constexpr int rows = 515, depth = 19, columns = 521;
    std::vector<int> expected(std::size_t{rows} * columns);
    for (int at = 0; at < rows * columns; ++at) {
      for (int k = 0; k < depth; ++k)
        expected[at] += (at / columns * depth + k) * (k * columns + at % columns);
    }
    EXPECT_EQ(matmul(index<int>({rows, depth}), index<int>({depth, columns})).to_vector(), expected);
  });
}

TEST(CudaMatmul, ATileThatCannotBeIsRefusedAndLosesNothing) {
  in_child([] {
    setenv("OFFHAND_BLAS", "0", 1);
    const auto pending = square_of_ones();
    const auto expect_refusal = [&](const char* tile, const char* part) {
      setenv("OFFHAND_MATMUL_TILE", tile, 1);
      testing::expect_message<DeviceError>([&] { eval(pending); }, {"OFFHAND_MATMUL_TILE", tile, part});
    };
    for (const char* tile : {"64", "64,64,16,2,2,2,", "64,64,0,2,2,2", "64,48,16,2,2,2", "64,64,16,2,2,4",
                             "64,64,16,-2,2,2", "256,256,8,1,1,1"}) {
      expect_refusal(tile, "powers of two");
    }
    for (const char* tile : {"8,64,16,1,1,1", "128,128,256,4,2,2", "256,256,8,8,8,1"})
      expect_refusal(tile, "does not suit");
    unsetenv("OFFHAND_MATMUL_TILE");
    EXPECT_EQ(pending.to_vector(), twenties);
  });
}

}  // namespace
}  // namespace offhand
