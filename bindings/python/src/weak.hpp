// Values that stand for Python's numbers: a loop's counter, or a variable that has held nothing else.
#pragma once

#include "elementwise.hpp"

namespace offhand::python {

/// A weak integer counts as int64, however narrow its variable.
inline DType nominal_type(const ValueObject& value) {
  return value.weak != Weak::no && is_integer(value.value.dtype) ? DType::int64 : value.value.dtype;
}

/// `op` inside a user function. As with NumPy's functions, only an operator keeps its result weak.
nb::object apply_with_weak(Op op, std::span<Operable> operands, bool is_operator);

/// The type of a variable.
struct Kind {
  DType dtype = DType::boolean;
  Weak weak = Weak::no;
  bool on_host = false;
};

/// What holds all of `numbers`, in a variable that started as `entry`. None if one is no number.
std::optional<Kind> common_kind(nb::handle numbers, nb::handle entry, bool may_be_on_host);
nb::object wrap(AnyValue value, Kind kind);

}  // namespace offhand::python
