#include "elementwise.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <offhand/detail/foreign.hpp>
#include <offhand/detail/promotion.hpp>

namespace offhand::python {
namespace {

bool is_number(const Argument& argument) { return argument.operand.is == Operand::Is::number; }

bool is_negative(Scalar number) { return number.dtype == DType::int64 && number.real >> 63 != 0; }

bool is_comparison(Op op) { return info(op).yields == Yields::boolean && info(op).arity == 2; }

/// Recording a small operation takes less time than handing the GIL over.
bool is_brief(Operands operands) {
  constexpr std::int64_t few_elements = 4096;
  return !Unlocked::any() && std::ranges::all_of(operands, [](const Operand& operand) {
    return operand.is != Operand::Is::array || operand.array->size() <= few_elements;
  });
}

nb::object run(Op op, DType type, Operands operands) {
  if (is_tracing()) return wrap(apply_to_values(op, type, operands));
  const auto record = [&] { return apply_to_arrays(op, type, operands); };
  return as_scalar(wrap(is_brief(operands) ? record() : unlocked(record)));
}

/// NumPy compares a signed integer with a uint64 exactly, though no type holds both.
nb::object compare_mixed_signs(Op op, const Argument& left, const Argument& right) {
  const bool left_is_signed = is_signed(left.dtype);
  const bool holds_if_negative =
      op == Op::not_equal || (left_is_signed ? op == Op::less || op == Op::less_equal
                                             : op == Op::greater || op == Op::greater_equal);
  const Operand& with_sign = (left_is_signed ? left : right).operand;
  const nb::object negative = run(Op::less, DType::int64, std::array{with_sign, Operand(Scalar{})});
  const nb::object unsigned_result = run(op, DType::uint64, std::array{left.operand, right.operand});
  return python::apply(
      Op::where, std::array{negative.ptr(), holds_if_negative ? Py_True : Py_False, unsigned_result.ptr()});
}

/// The standard has `inf // 2` infinite, where the core gives Python's NaN.
nb::object floor_divide_floats(DType type, Operands operands) {
  const nb::object floored = run(Op::floor_divide, type, operands);
  const nb::object plain = run(Op::divide, type, operands);
  const nb::object is_infinite = python::apply(Op::isinf, std::array{plain.ptr()});
  return python::apply(Op::where, std::array{is_infinite.ptr(), plain.ptr(), floored.ptr()});
}

/// An operation whose operands have been read and whose type is settled.
class Call {
 public:
  explicit Call(Op op) : op_(op) {}

  bool read(std::span<PyObject* const> objects) {
    count_ = objects.size();
    if (std::ssize(objects) != info(op_).arity) fail(PyExc_TypeError, "%s: wrong number of operands", name());
    const auto near = std::ranges::find_if(objects, array_in);
    for (std::size_t which = 0; which < count_; ++which) {
      if (!arguments_[which].read(objects[which], near != objects.end() ? *near : nullptr)) return false;
    }
    settle_type();
    return true;
  }

  nb::object run() const {
    const Argument& left = arguments_[0];
    const Argument& right = arguments_[1];
    if (has_mixed_signs() && !is_number(left) && !is_number(right))
      return compare_mixed_signs(op_, left, right);
    const std::array operands = {left.operand, right.operand, arguments_[2].operand};
    if (floors_floats()) return floor_divide_floats(type_, {operands.data(), count_});
    return python::run(op_, type_, {operands.data(), count_});
  }

  bool floors_floats() const { return op_ == Op::floor_divide && is_float(type_); }
  DType type() const { return type_; }
  const Operand& last() const { return arguments_[count_ - 1].operand; }
  const char* name() const { return info(op_).name; }

 private:
  bool has_mixed_signs() const {
    const DType left = arguments_[0].dtype;
    const DType right = arguments_[1].dtype;
    return is_comparison(op_) && !arguments_[0].weak && !arguments_[1].weak && is_integer(left) &&
           is_integer(right) && is_float(promote_as_numpy(left, right));
  }

  void settle_type() {
    const std::size_t conditions = op_ == Op::where ? 1 : 0;
    const std::span promoted(arguments_.data() + conditions, count_ - conditions);
    type_ = working_type(op_, common_type(promoted));
    if (!accepts(op_, type_)) fail(PyExc_TypeError, "%s: is not defined for %s", name(), name_of(type_));
    if (has_mixed_signs()) type_ = arguments_[is_number(arguments_[0]) ? 1 : 0].dtype;
    if (!is_integer(type_)) return;

    for (Argument& argument : promoted) {
      if (!is_comparison(op_)) {
        argument.check_fit(type_);
      } else if (argument.huge) {
        const double beyond = std::copysign(INFINITY, std::bit_cast<double>(argument.operand.number.real));
        argument.operand.number.real = std::bit_cast<std::uint64_t>(beyond);
        type_ = DType::float64;
      }
    }
    if (op_ == Op::pow && is_number(arguments_[1]) && is_negative(arguments_[1].operand.number))
      fail(PyExc_ValueError, "pow: integers to negative integer powers are not allowed");
  }

  Op op_;
  std::array<Argument, 3> arguments_;
  std::size_t count_ = 0;
  DType type_ = DType::boolean;
};

void check_float_fit(double number, DType type) {
  if (std::isnan(number)) fail(PyExc_ValueError, "cannot convert float NaN to %s", name_of(type));
  const double limit = std::ldexp(1, 8 * size_of(type) - (is_signed(type) ? 1 : 0));
  if (number >= limit || std::trunc(number) < (is_signed(type) ? -limit : 0))
    fail(PyExc_OverflowError, "float %g out of bounds for %s", number, name_of(type));
}

void check_writable(const AnyArray& target, const char* operation) {
  if (const char* what = geometry_of(target).read_only)
    fail(PyExc_ValueError, "%s: the destination is read-only, being %s", operation, what);
}

bool are_same_elements(const AnyArray& left, const AnyArray& right) {
  const Geometry first = geometry_of(left);
  const Geometry second = geometry_of(right);
  return first.storage == second.storage && first.offset == second.offset &&
         first.strides == second.strides && left.shape() == right.shape();
}

}  // namespace

bool Argument::read(PyObject* object, PyObject* near) {
  if (const AnyArray* array = array_in(object)) {
    operand = *array;
    dtype = array->dtype();
    // A user function may capture a 0-d array, such as a sum, and use it as the number that it is.
    if (array->shape().empty() && is_tracing()) operand = load_at(*array, {}, {});
  } else if (const AnyValue* value = value_in(object)) {
    operand = reinterpret_cast<ValueObject*>(object)->reloads ? reload_at(*value) : *value;
    dtype = value->dtype;
  } else if (Conversions::load(object, operand.number)) {
    dtype = is_integer(operand.number.dtype) ? DType::int64 : operand.number.dtype;
    weak = true;
  } else if (PyLong_CheckExact(object)) {
    operand.number = {DType::float64, std::bit_cast<std::uint64_t>(PyLong_AsDouble(object))};
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    dtype = DType::int64;
    weak = huge = true;
  } else {
    owner = package.coerce(nb::handle(object), nb::handle(near != nullptr ? near : Py_None));
    if (owner.is(Py_NotImplemented)) return false;
    if (!PyTuple_Check(owner.ptr())) return read(owner.ptr());
    operand.number = nb::cast<Scalar>(owner[0]);
    dtype = nb::cast<DType>(owner[1]);
  }
  return true;
}

Argument Argument::of(nb::handle object, const char* operation, PyObject* near) {
  Argument argument;
  if (!argument.read(object.ptr(), near))
    fail(PyExc_TypeError, "%s: needs an array or a number, but got %s", operation,
         nb::inst_name(object).c_str());
  return argument;
}

void Argument::check_fit(DType type) const {
  if (!is_number(*this) || !is_integer(type)) return;
  if (is_float(dtype)) return check_float_fit(std::bit_cast<double>(operand.number.real), type);
  if (!is_integer(dtype)) return;
  if (huge)
    fail(PyExc_OverflowError, "Python integer of more than 64 bits out of bounds for %s", name_of(type));
  const bool negative = is_negative(operand.number);
  const std::uint64_t bits = operand.number.real;
  const int width = 8 * size_of(type) - (is_signed(type) ? 1 : 0);
  if (std::cmp_less_equal(std::bit_width(negative ? ~bits : bits), width) && (!negative || is_signed(type)))
    return;
  fail(PyExc_OverflowError, "Python integer %s%llu out of bounds for %s", negative ? "-" : "",
       static_cast<unsigned long long>(negative ? -bits : bits), name_of(type));
}

void Argument::check_storable(DType type, const char* operation) const {
  check_fit(type);
  if (type == DType::boolean || kind_of(dtype) <= kind_of(type)) return;
  if (is_number(*this) && is_float(dtype) && std::fmod(std::bit_cast<double>(operand.number.real), 1) == 0)
    return;
  fail(PyExc_TypeError,
       "%s: %s would lose the %s of %s; give the destination that type, as in Value(0.0), or convert with "
       "astype",
       operation, name_of(type), is_complex(dtype) ? "imaginary part" : "fraction", name_of(dtype));
}

DType promote_as_numpy(DType left, DType right) {
  if (left == right) return left;
  if (kind_of(left) < kind_of(right)) std::swap(left, right);
  if (is_integer(right) && kind_of(left) > 1) {
    if (size_of(right) == 1) return left;
    return promote(left, size_of(right) == 2 ? DType::float32 : DType::float64);
  }
  const bool has_uint64 = left == DType::uint64 || right == DType::uint64;
  return has_uint64 && (is_signed(left) || is_signed(right)) ? DType::float64 : promote(left, right);
}

DType common_type(std::span<const Argument> arguments) {
  DType strong = DType::boolean;
  DType weak = DType::boolean;
  for (const Argument& argument : arguments) {
    DType& common = argument.weak ? weak : strong;
    common = promote_as_numpy(common, argument.dtype);
  }
  if (kind_of(weak) <= kind_of(strong)) return strong;
  return is_float(strong) ? complex_type(strong) : weak;
}

nb::object apply(Op op, std::span<PyObject* const> operands) {
  Call call(op);
  return call.read(operands) ? call.run() : nb::borrow(Py_NotImplemented);
}

nb::object apply_in_place(Op op, PyObject* target, PyObject* source) {
  Call call(op);
  if (!call.read(std::array{target, source})) return nb::borrow(Py_NotImplemented);
  if (is_scalar(target) && nb::cast<bool>(package.rebinds_scalar()))
    return as_scalar(call.run(), Role::updated_scalar);
  if (role_of(target) == Role::row) {
    package.write_row(nb::handle(target),
                      nb::cpp_function([&](nb::handle now) { apply_in_place(op, now.ptr(), source); }));
    return nb::borrow(target);
  }
  const AnyArray* array = array_in(target);
  const DType own = array->dtype();
  if (kind_of(call.type()) > kind_of(own) || (is_signed(call.type()) && is_unsigned(own))) {
    fail(PyExc_TypeError, "%s: the result is %s, which cannot be stored in place in %s; convert with astype",
         call.name(), name_of(call.type()), name_of(own));
  }
  check_writable(*array, call.name());
  if (call.floors_floats()) {
    const nb::object quotient = call.run();
    assign_to(*array, Argument::of(quotient, call.name()));
  } else {
    unlocked([&] { update(*array, op, call.type(), call.last()); });
  }
  return nb::borrow(target);
}

Operand assignable(const AnyArray& target, const Argument& source) {
  check_writable(target, "assign");
  const DType own = target.dtype();
  source.check_fit(own);
  if (is_complex(source.dtype) && !is_complex(own) && own != DType::boolean)
    fail(PyExc_TypeError, "assign: %s would lose the imaginary part; assign .real", name_of(own));
  Operand operand = source.operand;
  if (is_number(source) && own == DType::boolean && is_integer(operand.number.dtype))
    operand.number = {own, operand.number.real != 0 ? 1U : 0U};
  return operand;
}

void assign_to(const AnyArray& target, const Argument& source) {
  const Operand operand = assignable(target, source);
  // The last step of `a[1:] += 1`.
  if (operand.is == Operand::Is::array && are_same_elements(target, *operand.array)) return;
  unlocked([&] { assign(target, operand); });
}

}  // namespace offhand::python
