// Python objects as operands, and the operators on them.
#pragma once

#include <offhand/detail/type_rules.hpp>
#include <span>

#include "objects.hpp"

namespace offhand::python {

/// An array, a traced value or a number, for the length of one call.
struct Operable : Input {
  Operable() : Input(Scalar{}, {DType::boolean, false}) {}

  /// Host arrays go to the device of `near`, which may be null. False if it is no operand at all.
  bool read(PyObject* object, PyObject* near = nullptr);
  /// The same, but raises `TypeError`.
  static Operable of(nb::handle object, const char* operation, PyObject* near = nullptr);

  nb::object owner;
  const ValueObject* weak_value = nullptr;
  bool is_wide = false;  ///< an integer that is `Weak::wide`
};

/// The first of them that is an array, or null.
PyObject* first_array(std::span<PyObject* const> objects);
/// A tuple for several arrays, and None for nothing.
nb::object wrap(Result result);

/// These give `NotImplemented` if an operand is of an unknown kind.
nb::object apply(Op op, std::span<PyObject* const> operands, bool is_operator = true);
nb::object apply_in_place(Op op, PyObject* target, PyObject* source);

void assign_to(const AnyArray& target, const Input& source);

}  // namespace offhand::python
