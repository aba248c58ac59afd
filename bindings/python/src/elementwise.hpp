// Elementwise operations on Python objects, with NumPy 2's promotion.
#pragma once

#include <optional>
#include <span>

#include "objects.hpp"

namespace offhand::python {

/// An array, a traced value or a number, for the length of one call.
struct Argument {
  Operand operand = Scalar{};
  DType dtype = DType::boolean;
  bool weak = false;  ///< a Python number, which adopts the type of what it meets
  bool huge = false;  ///< an int past 64 bits, held as a float64
  nb::object owner;

  /// Host arrays go to the device of `near`, which may be null. False if it is no operand at all.
  bool read(PyObject* object, PyObject* near = nullptr);
  /// The same, but raises `TypeError`.
  static Argument of(nb::handle object, const char* operation, PyObject* near = nullptr);
  /// Raises `OverflowError` for a number that `type` cannot hold, and `ValueError` for NaN.
  void check_fit(DType type) const;
  /// The same, and raises `TypeError` if a fraction or an imaginary part could be lost.
  void check_storable(DType type, const char* operation) const;
};

DType promote_as_numpy(DType left, DType right);
DType common_type(std::span<const Argument> arguments);

/// These give `NotImplemented` if an operand is of an unknown kind.
nb::object apply(Op op, std::span<PyObject* const> operands);
nb::object apply_in_place(Op op, PyObject* target, PyObject* source);

/// What to write for `source`, once NumPy's rules for an assignment allow it.
Operand assignable(const AnyArray& target, const Argument& source);
void assign_to(const AnyArray& target, const Argument& source);

}  // namespace offhand::python
