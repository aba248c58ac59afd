// What the operations that are traced functions of their coordinates share.
#pragma once

#include <vector>

#include "ops/functions/tracing.hpp"
#include "ops/numbers.hpp"

namespace offhand::ops {

/// int32 if that holds every number up to `largest` with room to add two of them.
DType coordinate_type(std::int64_t largest);

/// Each element's position along `axis` of `shape`. It is never stored, and joins any device.
AnyArray coordinate(const Shape& shape, std::size_t axis, DType type, runtime::Device& device);
/// One for each axis. A 0-d shape gets one too, since a traced function needs an argument.
std::vector<AnyArray> coordinates(const Shape& shape, DType type, runtime::Device& device);

/// A view in `shape` whose axes from `first` on are those of the array. It repeats along the others.
AnyArray spread(const AnyArray& array, const Shape& shape, std::size_t first);
/// The elements in row-major order: a view where strides allow it.
AnyArray flattened(const AnyArray& array, const char* operation);
/// Positions [begin, end) of an axis.
AnyArray part_of(const AnyArray& array, std::size_t axis, std::int64_t begin, std::int64_t end);

inline std::vector<Operand> operands_of(std::span<const AnyArray> arrays) {
  return {arrays.begin(), arrays.end()};
}

/// Inside a trace: the element at indices that cannot be out of range.
AnyValue load_trusted(const AnyArray& table, AnyValues indices);

/// Inside a trace: `op` in the type of the left operand.
inline AnyValue compute(Op op, AnyValue left, const Operand& right) {
  return compute(op, left.dtype, {left, right});
}
inline AnyValue compute(Op op, AnyValue left, std::int64_t right) {
  return compute(op, left, detail::scalar_of(right));
}

/// Inside a trace: a signed index, with a negative one counted from the end.
inline AnyValue from_end(AnyValue index, std::int64_t extent) {
  return compute(Op::where, index.dtype,
                 {compute(Op::less, index, 0), compute(Op::add, index, extent), index});
}

}  // namespace offhand::ops
