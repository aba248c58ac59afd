// Small arrays with run-time types, as lists of values in row-major order.
#pragma once

#include <cstdint>
#include <vector>

#include "offhand/detail/tracing.hpp"

namespace offhand::detail {

/// What still fits in registers, or nearly.
inline constexpr std::int64_t most_small_elements = 256;

/// Views of an array, one for each position of its last axes.
struct Components {
  std::vector<AnyArray> views;
  bool is_discarded;  ///< the array is a temporary that nothing else can see
};
/// Throws unless the array's last axes have this shape.
OFFHAND_API Components split_components(const Operand& array, const Shape& shape, const char* operation);
/// The reverse, as a new array.
OFFHAND_API AnyArray join_components(std::span<const AnyArray> components, const Shape& shape);

/// Loads what the leading indices leave of a table, which must have this shape. Each value is also a place.
OFFHAND_API std::vector<AnyValue> load_row(const AnyArray& table, Operands indices, const Shape& shape,
                                           SourcePosition position);
/// `table[index]`: an element, or else a value that stands for a row, and that only the next two take.
OFFHAND_API AnyValue subscript_table(const AnyArray& table, const Operand& index, SourcePosition position);
OFFHAND_API AnyValue subscript_row(AnyValue row, const Operand& index, SourcePosition position);
/// Empty if the value stands for no row.
OFFHAND_API std::vector<AnyValue> load_row(AnyValue row, const Shape& shape);

/// A copy of the index as an unsigned number, where it is below `count`. Elsewhere it is an index fault.
OFFHAND_API AnyValue checked_position(const Operand& index, std::int64_t count, const char* operation,
                                      SourcePosition position);

[[noreturn]] OFFHAND_API void refuse_position(std::int64_t position, std::int64_t extent);

/// These take square matrices of floats or complex numbers of one type. A singular one is a fault.
OFFHAND_API AnyValue small_determinant(AnyValues matrix);
OFFHAND_API std::vector<AnyValue> small_inverse(AnyValues matrix, SourcePosition position);
/// `right` has a row for each of the matrix's.
OFFHAND_API std::vector<AnyValue> small_solution(AnyValues matrix, AnyValues right, SourcePosition position);

}  // namespace offhand::detail
