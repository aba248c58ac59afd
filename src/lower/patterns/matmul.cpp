#include "lower/patterns/matmul.hpp"

#include <utility>

#include "lower/external.hpp"

namespace offhand::lower {
namespace {

Product::Matrix matrix_of(int value, const graph::Layout& layout) {
  return {value, &layout, layout.strides[layout.strides.size() - 2], layout.strides.back()};
}

}  // namespace

Number converted(const Number& number, DType dtype) {
  return number.dtype == dtype ? number : apply(Op::cast, dtype, {&number, 1});
}

Product::Product(const graph::Snapshot& snapshot, const Group& group) {
  const Output& output = group.outputs[0];
  const FusedValue& fused = group.fused_values[output.fused];
  const graph::Views& indexed = snapshot.operation(fused.operation).indexed;
  const std::size_t batch_axes = group.domain.size() - 2;
  dtype = fused.dtype;
  rows = group.domain[batch_axes];
  columns = group.domain.back();
  depth = indexed[left].layout.shape.back();
  matrices = {matrix_of(snapshot.indexed(fused.operation, left), indexed[left].layout),
              matrix_of(snapshot.indexed(fused.operation, right), indexed[right].layout),
              matrix_of(output.value, output.layout)};

  const runtime::ExternalCall call = as_external_call(snapshot, group).value().call;
  is_sliced = std::get<runtime::Matmul>(call.routine).is_sliced;
  batch = runtime::batch_axes(call);
}

std::int64_t Product::count() const { return matrices[result].layout->size() / (rows * columns); }

double Product::work() const {
  return 2 * static_cast<double>(matrices[result].layout->size()) * static_cast<double>(depth);
}

ProductWriter::ProductWriter(Context& context, const Group& group, const Product& product, int threads,
                             int tile_rows, int tile_columns, int band)
    : Writer(context, group, "", threads),
      working(summed_in(product.dtype)),
      blocks_(product.count() * ceil_divide(product.rows, tile_rows) *
              ceil_divide(product.columns, tile_columns)),
      work_(product.work()) {
  const auto number = [this](std::int64_t value) { return argument(DType::int64, value); };
  ir::Value rest = block_index();
  const auto next_coordinate = [&](std::int64_t extent) {
    const ir::Value divisor = argument(rest.type(), extent);
    return (std::exchange(rest, rest / divisor) % divisor).to(DType::int64);
  };
  const std::int64_t down = ceil_divide(product.rows, tile_rows);
  const std::int64_t across = ceil_divide(product.columns, tile_columns);
  ir::Value column = next_coordinate(across);
  ir::Value row = next_coordinate(down);
  if (band > 1) {
    const ir::Value top = row / band * band;
    const ir::Value height = minimum(number(down) - top, band).to(rest.type());
    const ir::Value in_band = ((row - top) * number(across) + column).to(rest.type());
    row = top + (in_band % height).to(DType::int64);
    column = (in_band / height).to(DType::int64);
  }
  row = row * tile_rows;
  column = column * tile_columns;
  rows_left = number(product.rows) - row;
  columns_left = number(product.columns) - column;
  depth = number(product.depth);

  std::vector<ir::Value> in_batch;
  in_batch.reserve(product.batch.size());
  for (const runtime::BatchAxis& axis : product.batch) in_batch.push_back(next_coordinate(axis.extent));

  const ir::Value origin = literal(DType::int64, 0);
  const auto step = [&](std::int64_t value) { return value == 1 ? origin.like(1) : number(value); };
  for (const Product::Role role : {Product::left, Product::right, Product::result}) {
    const Product::Matrix& matrix = product.matrices[role];
    Addressing& addressing = matrices_[role];
    addressing = {elements_of(matrix.value, product.dtype, *matrix.layout, role == Product::result), origin,
                  step(matrix.row_stride), step(matrix.column_stride)};
    addressing.corner =
        addressing.at(role == Product::right ? origin : row, role == Product::left ? origin : column);
    for (std::size_t axis = 0; axis < in_batch.size(); ++axis)
      addressing.corner = addressing.corner + in_batch[axis] * number(product.batch[axis].strides[role]);
  }
}

ir::Value ProductWriter::Addressing::at(ir::Value row, ir::Value column) const {
  return corner + row.to(DType::int64) * row_stride + column.to(DType::int64) * column_stride;
}

Number ProductWriter::load(Product::Role role, ir::Value row, ir::Value column) const {
  return converted(matrices_[role].elements.load(matrices_[role].at(row, column)), working);
}

void ProductWriter::store(ir::Value row, ir::Value column, const Number& sum) const {
  const Addressing& result = matrices_[Product::result];
  result.elements.store(result.at(row, column), converted(sum, result.elements.dtype));
}

Number add_product(const Number& sum, const Number& left, const Number& right) {
  const DType working = sum.dtype;
  if (is_complex(working)) {
    return {working, fma(-left.imag, right.imag, fma(left.real, right.real, sum.real)),
            fma(left.imag, right.real, fma(left.real, right.imag, sum.imag))};
  }
  if (working == DType::boolean) return {working, sum.real | (left.real & right.real)};
  return apply(Op::fma, working, std::array{left, right, sum});
}

}  // namespace offhand::lower
