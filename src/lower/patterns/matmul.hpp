// What the schedules of a matrix product share.
#pragma once

#include <array>

#include "lower/writer.hpp"
#include "runtime/device/matrix_library.hpp"

namespace offhand::lower {

constexpr DType summed_in(DType dtype) { return is_half(dtype) ? DType::float32 : dtype; }
Number converted(const Number& number, DType dtype);
/// `sum + left * right`, fused.
Number add_product(const Number& sum, const Number& left, const Number& right);

/// A group of the routine `Matmul`, with its batch axes merged where strides allow.
struct Product {
  enum Role : std::uint8_t { left, right, result };

  struct Matrix {
    int value;
    const graph::Layout* layout;
    std::int64_t row_stride;
    std::int64_t column_stride;
  };

  Product(const graph::Snapshot& snapshot, const Group& group);

  std::int64_t count() const;
  double work() const;

  DType dtype;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  bool is_sliced;
  std::array<Matrix, 3> matrices;
  std::vector<runtime::BatchAxis> batch;  ///< at least one
};

/// What the generated kernels share. Unless it is sliced, both schedules add up an element's products in the
/// same order with the same roundings, so every device gives the same bits.
class ProductWriter : public Writer {
 public:
  /// Each block takes one tile of one result. Indices are int64. Consecutive blocks go down a `band` of so
  /// many rows of tiles before they move across.
  ProductWriter(Context& context, const Group& group, const Product& product, int threads, int tile_rows,
                int tile_columns, int band = 1);

  /// The type of sums and of loaded elements.
  DType working;
  /// What is left of the result from the tile's corner on.
  ir::Value rows_left;
  ir::Value columns_left;
  ir::Value depth;

  /// Rows and columns of the result count from the tile's corner.
  Number load(Product::Role role, ir::Value row, ir::Value column) const;
  void store(ir::Value row, ir::Value column, const Number& sum) const;
  /// The same places, for accesses of several elements.
  const Elements& elements(Product::Role role) const { return matrices_[role].elements; }
  ir::Value offset(Product::Role role, ir::Value row, ir::Value column) const {
    return matrices_[role].at(row, column);
  }
  ir::Value stride(Product::Role role, bool of_rows) const {
    return of_rows ? matrices_[role].row_stride : matrices_[role].column_stride;
  }
  void launch() { Writer::launch(blocks_, work_); }

 private:
  struct Addressing {
    Elements elements;
    ir::Value corner;
    ir::Value row_stride;
    ir::Value column_stride;

    ir::Value at(ir::Value row, ir::Value column) const;
  };

  std::array<Addressing, 3> matrices_;
  std::int64_t blocks_;
  double work_;
};

namespace grid {
void lower_matmul(Context& context, const Group& group);
}
namespace tasks {
void lower_matmul(Context& context, const Group& group);
}

}  // namespace offhand::lower
