// Short ways to say what this folder often does to ordinary arrays.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <initializer_list>
#include <numeric>
#include <string>

#include "offhand/detail/npy_parts.hpp"
#include "offhand/detail/traits.hpp"

namespace offhand::detail {

inline std::string text_of(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

inline std::int64_t row_size(const Shape& shape) {
  return std::accumulate(shape.begin() + 1, shape.end(), std::int64_t{1}, std::multiplies());
}

inline Shape with_rows(Shape shape, std::int64_t rows) {
  shape[0] = rows;
  return shape;
}

inline AnyArray rows_of(const AnyArray& array, Rows rows) {
  const Subscript subscripts[] = {Slice{rows.first, rows.first + rows.count()}};
  return view_subscripted(array, subscripts);
}

inline AnyArray empty_rows_like(const AnyArray& array, std::int64_t rows) {
  return make_empty(with_rows(array.shape(), rows), array.dtype(), array.device());
}

inline AnyArray compute(Op op, DType type, std::initializer_list<Operand> operands) {
  return apply_to_arrays(op, type, {operands.begin(), operands.size()});
}

inline AnyArray as_type(const AnyArray& array, DType type) {
  return array.dtype() == type ? array : compute(Op::cast, type, {array});
}

}  // namespace offhand::detail
