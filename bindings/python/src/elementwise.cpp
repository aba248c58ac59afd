#include "elementwise.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <offhand/detail/foreign.hpp>
#include "weak.hpp"

namespace offhand::python {
namespace {

bool is_brief(Inputs inputs) {
  constexpr std::int64_t few_elements = 1 << 18;
  return may_keep_gil() && std::ranges::all_of(inputs, [](const Input& input) {
           return input.operand.is != Operand::Is::array || input.operand.array->size() <= few_elements;
         });
}

bool are_same_elements(const AnyArray& left, const AnyArray& right) {
  const Geometry first = geometry_of(left);
  const Geometry second = geometry_of(right);
  return first.storage == second.storage && first.offset == second.offset &&
         first.strides == second.strides && left.shape() == right.shape();
}

}  // namespace

bool Operable::read(PyObject* object, PyObject* near) {
  if (const AnyArray* array = array_in(object)) {
    operand = *array;
    dtype = array->dtype();
    // A user function may capture a 0-d array, such as a sum, and use it as the number that it is.
    if (array->shape().empty() && is_tracing()) operand = load_at(*array, {}, {});
  } else if (const ValueObject* value = value_object(object)) {
    operand = value->reloads ? reload_at(value->value) : value->value;
    dtype = nominal_type(*value);
    if (value->weak == Weak::no) return true;
    if (dtype != value->value.dtype) operand = new_variable(operand, dtype);
    plain = true;
    weak_value = value;
    is_wide = value->weak == Weak::wide && is_integer(dtype);
  } else if (Conversions::load(object, operand.number)) {
    dtype = is_integer(operand.number.dtype) ? DType::int64 : operand.number.dtype;
    plain = true;
  } else if (PyLong_CheckExact(object)) {
    operand.number = {DType::float64, std::bit_cast<std::uint64_t>(PyLong_AsDouble(object))};
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    dtype = DType::int64;
    plain = true;
  } else if (Py_IS_TYPE(object, package.numpy_double)) {
    operand.number = scalar_of(PyFloat_AsDouble(object));
    dtype = DType::float64;
  } else {
    owner = package.coerce(nb::handle(object), nb::handle(near != nullptr ? near : Py_None));
    if (owner.is(Py_NotImplemented)) return false;
    is_wide = package.wide_int.is(nb::handle(object).type());
    if (!PyTuple_Check(owner.ptr())) return read(owner.ptr());
    operand.number = nb::cast<Scalar>(owner[0]);
    dtype = nb::cast<DType>(owner[1]);
    if (PyFloat_Check(object) && !PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_HEAPTYPE))
      package.numpy_double = Py_TYPE(object);
  }
  return true;
}

Operable Operable::of(nb::handle object, const char* operation, PyObject* near) {
  Operable operable;
  if (!operable.read(object.ptr(), near))
    fail(PyExc_TypeError, "%s: needs an array or a number, but got %s", operation,
         nb::inst_name(object).c_str());
  return operable;
}

PyObject* first_array(std::span<PyObject* const> objects) {
  const auto found = std::ranges::find_if(objects, array_in);
  return found != objects.end() ? *found : nullptr;
}

nb::object wrap(Result result) {
  if (auto* array = std::get_if<AnyArray>(&result)) return wrap(std::move(*array));
  if (auto* value = std::get_if<AnyValue>(&result)) return wrap(*value);
  if (result.index() == 0) return nb::none();
  nb::list arrays;
  for (AnyArray& array : std::get<std::vector<AnyArray>>(result)) arrays.append(wrap(std::move(array)));
  return nb::tuple(arrays);
}

nb::object apply(Op op, std::span<PyObject* const> operands, bool is_operator) {
  std::array<Operable, 3> read;
  PyObject* near = first_array(operands);
  for (std::size_t which = 0; which < operands.size(); ++which) {
    if (!read[which].read(operands[which], near)) return nb::borrow(Py_NotImplemented);
  }
  const std::span<Operable> given(read.data(), operands.size());
  if (is_tracing()) return apply_with_weak(op, given, is_operator);
  const std::array<Input, 3> all = {read[0], read[1], read[2]};
  const Inputs inputs(all.data(), operands.size());
  const auto record = [&] { return apply_promoted(Promotion::numpy, op, inputs); };
  return as_scalar(wrap(is_brief(inputs) ? record() : unlocked(record)));
}

nb::object apply_in_place(Op op, PyObject* target, PyObject* source) {
  Operable given;
  if (!given.read(source, target)) return nb::borrow(Py_NotImplemented);
  if (is_scalar(target) && nb::cast<bool>(package.rebinds_scalar()))
    return as_scalar(python::apply(op, std::array{target, source}), Role::updated_scalar);
  if (role_of(target) == Role::row) {
    package.write_row(nb::handle(target),
                      nb::cpp_function([&](nb::handle now) { apply_in_place(op, now.ptr(), source); }));
  } else {
    const AnyArray& array = *array_in(target);
    unlocked([&] { update_promoted(Promotion::numpy, op, array, given); });
  }
  return nb::borrow(target);
}

void assign_to(const AnyArray& target, const Input& source) {
  const Operand operand = assignable(Promotion::numpy, target, source, "assign");
  // The last step of `a[1:] += 1`.
  if (operand.is == Operand::Is::array && are_same_elements(target, *operand.array)) return;
  unlocked([&] { assign(target, operand); });
}

}  // namespace offhand::python
