// Array operations with run-time types. The templates and the language bindings both stand on these, and
// each brings its own promotion. All of them throw while this thread traces a function.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "offhand/any_array.hpp"
#include "offhand/axes.hpp"
#include "offhand/detail/ops.hpp"

namespace offhand::detail {

/// Names a variable of a function that is being traced. Copies name the same variable.
struct AnyValue {
  std::uint64_t trace = 0;
  int variable = -1;
  DType dtype = DType::boolean;
};

/// An array, a traced value or a plain number, for the length of one call.
struct Operand {
  enum class Is : std::uint8_t { array, value, number };

  Operand(const AnyArray& array) : is(Is::array), array(&array) {}
  /// The call empties the handle, so that a later write need not preserve what it held.
  Operand(AnyArray&& array) : is(Is::array), array(&array), temporary(&array) {}
  Operand(AnyValue value) : is(Is::value), value(value) {}
  /// It takes the type that the operation works in. An integer that does not fit there throws.
  Operand(Scalar number) : is(Is::number), number(number) {}

  Is is;
  bool is_discarded = false;  ///< the caller knows that nothing can read the array after the call
  const AnyArray* array = nullptr;
  AnyArray* temporary = nullptr;
  AnyValue value;
  Scalar number;
};
using Operands = std::span<const Operand>;

OFFHAND_API std::optional<Op> find_op(std::string_view name);

/// Converts the operands to `type` (but the condition of `where`), broadcasts them and records `op`.
/// For `cast` and `bitcast`, `type` is the result's. Plain numbers alone give a 0-d array.
OFFHAND_API AnyArray apply_to_arrays(Op op, DType type, Operands operands);

/// Throws if a write through this handle, which is about to end, could be seen through no other.
OFFHAND_API void expect_lasting(const AnyArray& temporary, const char* operation);
/// Writes `source` into `target`, converted and broadcast.
OFFHAND_API void assign(const AnyArray& target, const Operand& source);
/// Writes `op(target, source)`, computed in `type`, into `target`.
OFFHAND_API void update(const AnyArray& target, Op op, DType type, const Operand& source);

OFFHAND_API AnyArray make_empty(const Shape& shape, DType dtype, const Placement& placement);
OFFHAND_API AnyArray make_full(const Shape& shape, Scalar value, DType dtype, const Placement& placement);
OFFHAND_API AnyArray make_index(const Shape& shape, DType dtype, const Placement& placement);
OFFHAND_API AnyArray make_arange(Scalar start, Scalar stop, Scalar step, DType dtype,
                                 const Placement& placement);
OFFHAND_API AnyArray make_linspace(double start, double stop, std::int64_t count, bool endpoint, DType dtype,
                                   const Placement& placement);
/// Copies `count` row-major elements now; `shape` must hold that many.
OFFHAND_API AnyArray make_from_host(const void* data, std::int64_t count, const Shape& shape, DType dtype,
                                    const Placement& placement);

/// What picks along one axis of a view: a position, which drops the axis, or a slice.
struct Subscript {
  Subscript(std::int64_t position) : position(position) {}
  Subscript(const Slice& slice) : slice(slice) {}

  std::optional<std::int64_t> position;
  Slice slice;
};

OFFHAND_API AnyArray view_subscripted(const Operand& array, std::span<const Subscript> subscripts);
/// One extent may be -1, which stands for what is left.
OFFHAND_API AnyArray view_reshaped(const Operand& array, const Shape& shape);
/// `Axes::all()` reverses them.
OFFHAND_API AnyArray view_permuted(const Operand& array, const Axes& order);
OFFHAND_API AnyArray view_broadcast(const Operand& array, const Shape& shape);

enum class Reduction : std::uint8_t { sum, prod, min, max, mean, any, all };

/// Works in the type of the `result`, or in float32 where that is a 16-bit float.
OFFHAND_API AnyArray reduce_array(Reduction reduction, const Operand& array, DType result,
                                  const ReduceOptions& options);

/// Throws unless the array has this type.
OFFHAND_API void expect_dtype(const AnyArray& array, DType dtype);
/// These wait, and copy out elements of type `dtype`, which must be the array's.
OFFHAND_API void read_item(const AnyArray& array, DType dtype, void* to);
OFFHAND_API void read_elements(const AnyArray& array, DType dtype, void* to);
/// The elements in host memory, in row-major order, for as long as the pointer or a copy of it lives.
OFFHAND_API std::shared_ptr<void> open_on_host(const AnyArray& array, DType dtype, bool writes);

OFFHAND_API void evaluate(Operands arrays);
OFFHAND_API std::string describe_plan(Operands arrays);

}  // namespace offhand::detail
