// A vendor's matrix product, which a back end may offer in place of the generated kernel.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/device/external_call.hpp"

namespace offhand::runtime {

/// How a batch of matrices lies in memory, in elements.
struct MatrixOrder {
  bool by_columns = false;  ///< whether the elements of a column are adjacent, and not those of a row
  int pitch = 0;            ///< from one such line to the next
  std::int64_t batch_stride = 0;
};

/// Nothing, if a library cannot read a matrix with these strides.
inline std::optional<MatrixOrder> matrix_order(std::int64_t rows, std::int64_t columns,
                                               std::int64_t row_stride, std::int64_t column_stride) {
  const bool by_columns = column_stride != 1;
  const std::int64_t pitch = by_columns ? column_stride : row_stride;
  if ((by_columns && row_stride != 1) || pitch < (by_columns ? rows : columns) || pitch > INT32_MAX)
    return std::nullopt;
  return MatrixOrder{by_columns, static_cast<int>(pitch)};
}

/// `count` products of a `rows` by `depth` matrix and a `depth` by `columns` one.
struct MatrixProduct {
  DType dtype = DType::float32;
  int rows = 0;
  int columns = 0;
  int depth = 0;
  int count = 1;
  MatrixOrder left;
  MatrixOrder right;
  MatrixOrder result;  ///< never by columns
};

struct BatchAxis {
  std::int64_t extent = 1;
  std::array<std::int64_t, 3> strides = {};  ///< of the left operand, the right one and the result
};

/// The axes before a `Matmul`'s matrices, merged where strides allow. There is at least one.
std::vector<BatchAxis> batch_axes(const ExternalCall& matmul);

/// Runs `Matmul` as calls of a strided, batched GEMM.
class MatrixLibrary : public Library {
 public:
  std::unique_ptr<Handler> prepare(const ExternalCall& matmul) final;
  /// In its queue's order. Each region starts at the first element. 16-bit floats are summed in float32, and
  /// no other type loses precision.
  virtual void multiply(const MatrixProduct& product, Region left, Region right, Region result) = 0;
};

}  // namespace offhand::runtime
