// The bases of the package's Array and Value. Their operators and simple subscripts are type slots, because
// the dispatch of a bound function would cost as much as the operation.
#include <array>
#include <memory_resource>
#include <offhand/detail/foreign.hpp>
#include <vector>

#include "elementwise.hpp"
#include "tables.hpp"
#include "weak.hpp"

namespace offhand::python {
namespace {

/// `[0] * n` repeats the list, as it does where `n` is one of NumPy's integer scalars.
bool repeats(PyObject* sequence, PyObject* count) {
  const AnyArray* array = PyList_Check(sequence) || PyTuple_Check(sequence) ? array_in(count) : nullptr;
  return array != nullptr && is_scalar(count) && is_integer(array->dtype()) && !is_tracing();
}

PyObject* operate(Op op, std::initializer_list<PyObject*> operands) noexcept {
  PyObject* const* given = operands.begin();
  if (op == Op::multiply && (repeats(given[0], given[1]) || repeats(given[1], given[0])))
    return Py_NewRef(Py_NotImplemented);
  return guarded([&] { return apply(op, {operands.begin(), operands.size()}); });
}

PyObject* operate_in_place(Op op, PyObject* target, PyObject* source) noexcept {
  if (array_in(target) == nullptr) return Py_NewRef(Py_NotImplemented);  // The package's Value has its own.
  return guarded([&] { return apply_in_place(op, target, source); });
}

PyObject* power(PyObject* base, PyObject* exponent, PyObject* modulus) {
  return modulus == Py_None ? operate(Op::pow, {base, exponent}) : Py_NewRef(Py_NotImplemented);
}

PyObject* power_in_place(PyObject* base, PyObject* exponent, PyObject* /*modulus*/) {
  return operate_in_place(Op::pow, base, exponent);
}

/// Whether it may be one that iteration gave, which is a read-only scalar.
bool is_element(PyObject* object) {
  const AnyArray* array = array_in(object);
  return array != nullptr && is_scalar(object) && geometry_of(*array).read_only != nullptr;
}

PyObject* compare(PyObject* left, PyObject* right, int relation) {
  constexpr Op ops[] = {Op::less, Op::less_equal, Op::equal, Op::not_equal, Op::greater, Op::greater_equal};
  return guarded([&]() -> nb::object {
    const nb::handle first = left, second = right;
    nb::object result = python::apply(ops[relation], std::array{left, right});
    if (result.is(Py_NotImplemented)) return package.compare(first, second, relation);
    if ((is_element(left) || is_element(right)) && array_in(result.ptr()) != nullptr) {
      may_be_known(result.ptr()) = true;
      return result.attr("_of_elements")(first, second, relation);
    }
    return result;
  });
}

template <class Function>
PyType_Slot slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

std::vector<PyType_Slot> operator_slots() {
#define OFFHAND_UNARY(name, op) \
  slot(                         \
      Py_nb_##name, +[](PyObject* x) { return operate(Op::op, {x}); })
#define OFFHAND_BINARY(name, op)        \
  slot(                                 \
      Py_nb_##name,                     \
      +[](PyObject* x, PyObject* y) {   \
        return operate(Op::op, {x, y}); \
      }),                               \
      slot(                             \
          Py_nb_inplace_##name, +[](PyObject* x, PyObject* y) { return operate_in_place(Op::op, x, y); })
  return {OFFHAND_UNARY(negative, negative),
          OFFHAND_UNARY(positive, positive),
          OFFHAND_UNARY(absolute, abs),
          OFFHAND_UNARY(invert, bitwise_invert),
          OFFHAND_BINARY(add, add),
          OFFHAND_BINARY(subtract, subtract),
          OFFHAND_BINARY(multiply, multiply),
          OFFHAND_BINARY(true_divide, divide),
          OFFHAND_BINARY(floor_divide, floor_divide),
          OFFHAND_BINARY(remainder, remainder),
          OFFHAND_BINARY(and, bitwise_and),
          OFFHAND_BINARY(or, bitwise_or),
          OFFHAND_BINARY(xor, bitwise_xor),
          OFFHAND_BINARY(lshift, bitwise_left_shift),
          OFFHAND_BINARY(rshift, bitwise_right_shift),
          slot(Py_nb_power, power),
          slot(Py_nb_inplace_power, power_in_place),
          slot(Py_tp_richcompare, compare)};
#undef OFFHAND_UNARY
#undef OFFHAND_BINARY
}

/// A key of nothing but ints, slices, None and `...`.
class SimpleKey {
 public:
  /// False for any other key.
  bool read(PyObject* key) {
    key_ = key;
    is_tuple_ = PyTuple_Check(key);
    count_ = is_tuple_ ? PyTuple_Size(key) : 1;
    for (Py_ssize_t at = 0; at < count_; ++at) {
      PyObject* const item = item_at(at);
      if (PyLong_CheckExact(item) || PySlice_Check(item)) {
        ++named_axes_;
      } else if (item == Py_Ellipsis) {
        ++ellipses_;
      } else if (item != Py_None) {
        return false;
      }
    }
    return !is_tracing();
  }

  bool has_ellipsis() const { return ellipses_ > 0; }

  AnyArray view_of(const AnyArray& array) const {
    const std::size_t axes = array.shape().size();
    if (ellipses_ > 1) fail(PyExc_IndexError, "an index can only have a single ellipsis ('...')");
    if (named_axes_ > axes) {
      fail(PyExc_IndexError, "too many indices for array: array is %zu-dimensional, but %zu were indexed",
           axes, named_axes_);
    }
    alignas(Subscript) std::byte room[8 * sizeof(Subscript)];
    std::pmr::monotonic_buffer_resource memory(room, sizeof room);
    std::pmr::vector<Subscript> subscripts(&memory);
    subscripts.reserve(axes);
    std::vector<std::size_t> new_axes;  // each as the number of kept axes before it
    std::size_t kept = 0;
    for (Py_ssize_t at = 0; at < count_; ++at) {
      PyObject* const item = item_at(at);
      if (item == Py_None) {
        new_axes.push_back(kept);
      } else if (item == Py_Ellipsis) {
        subscripts.insert(subscripts.end(), axes - named_axes_, Slice{});
        kept += axes - named_axes_;
      } else {
        kept += subscripts.emplace_back(subscript_of(item)).position ? 0 : 1;
      }
    }
    AnyArray view = view_subscripted(array, subscripts);
    if (new_axes.empty()) return view;
    return view_reshaped(view, with_new_axes(view.shape(), new_axes));
  }

 private:
  PyObject* item_at(Py_ssize_t at) const { return is_tuple_ ? PyTuple_GetItem(key_, at) : key_; }

  static Subscript subscript_of(PyObject* item) {
    if (PySlice_Check(item)) {
      Py_ssize_t start = 0, stop = 0, step = 0;
      if (PySlice_Unpack(item, &start, &stop, &step) != 0) throw nb::python_error();
      return Slice{start, stop, step};
    }
    const Py_ssize_t position = PyNumber_AsSsize_t(item, PyExc_IndexError);
    if (position == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
    return position;
  }

  static Shape with_new_axes(const Shape& shape, const std::vector<std::size_t>& new_axes) {
    Shape wider;
    auto next = new_axes.begin();
    for (std::size_t axis = 0; axis <= shape.size(); ++axis) {
      for (; next != new_axes.end() && *next == axis; ++next) wider.push_back(1);
      if (axis < shape.size()) wider.push_back(shape[axis]);
    }
    return wider;
  }

  PyObject* key_ = nullptr;
  bool is_tuple_ = false;
  Py_ssize_t count_ = 0;
  std::size_t named_axes_ = 0;
  int ellipses_ = 0;
};

const AnyArray& own_array(PyObject* self) { return reinterpret_cast<ArrayObject*>(self)->array; }

PyObject* get_item(PyObject* self, PyObject* key) {
  return guarded([&]() -> nb::object {
    if (const auto loaded = is_tracing() ? load_element(*array_in(self), key) : std::nullopt)
      return wrap(*loaded, Origin::load);
    SimpleKey simple;
    if (!simple.read(key)) return nb::handle(self).attr("_get")(nb::handle(key));
    AnyArray view = simple.view_of(*array_in(self));
    if (!view.shape().empty() || simple.has_ellipsis()) {
      if (role_of(self) != Role::row) return wrap(std::move(view));
      const auto subscript = [kept = nb::borrow(key)](nb::handle now) -> nb::object { return now[kept]; };
      return nb::handle(self).attr("_follow")(nb::cpp_function(subscript));
    }
    // NumPy gives a scalar here, which later writes leave alone: `a[0], a[1] = a[1], a[0]` swaps.
    const auto copy = [&] { return view.copy(); };
    return as_scalar(wrap(may_keep_gil() ? copy() : unlocked(copy)));
  });
}

/// With this slot an array is a sequence to C code. Without it, pandas takes one for a number.
PyObject* item_at(PyObject* self, Py_ssize_t position) {
  const nb::object key = nb::steal(PyLong_FromSsize_t(position));
  return key.is_valid() ? get_item(self, key.ptr()) : nullptr;
}

int set_item(PyObject* self, PyObject* key, PyObject* value) {
  try {
    if (value == nullptr) fail(PyExc_ValueError, "cannot delete array elements");
    const nb::handle target = self;
    // The last step of `integers[0] += 0.5`.
    if (array_in(value) != nullptr && role_of(value) == Role::updated_scalar && Py_REFCNT(value) == 1)
      expect_lossless(Operable::of(value, "assign"), own_array(self).dtype(), "assign");
    if (role_of(self) == Role::row && !is_tracing()) {
      package.write_row(target,
                        nb::cpp_function([&](nb::handle now) { now[nb::handle(key)] = nb::handle(value); }));
      return 0;
    }
    if (Py_REFCNT(self) == 1 && (is_scalar(self) || geometry_of(own_array(self)).is_picked))
      package.refuse_write(target);
    if (SimpleKey simple; simple.read(key)) {
      assign_to(simple.view_of(own_array(self)), Operable::of(value, "assign", self));
    } else {
      target.attr("_set")(nb::handle(key), nb::handle(value));
    }
    return 0;
  } catch (...) {
    raise_current();
    return -1;
  }
}

void free_array(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  std::destroy_at(&reinterpret_cast<ArrayObject*>(self)->array);
  reinterpret_cast<freefunc>(PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(type);
}

int set_shape(PyObject* self, PyObject* shape, void* /*closure*/) {
  const nb::object done = nb::steal(guarded([&] {
    if (shape == nullptr) fail(PyExc_AttributeError, "cannot delete an array's shape");
    return nb::handle(self).attr("_set_shape")(nb::handle(shape));
  }));
  return done.is_valid() ? 0 : -1;
}

#define OFFHAND_ATTRIBUTE(name, result, doc)                                                                \
  {                                                                                                         \
#name, [](PyObject * self, void*) { return guarded([&]() -> nb::object { return result; }); }, nullptr, \
                                                                                                doc         \
  }

PyGetSetDef array_attributes[] = {
    {"shape",
     [](PyObject* self, void*) { return guarded([&] { return tuple_of(own_array(self).shape()); }); },
     set_shape, "The extent of each axis."},
    OFFHAND_ATTRIBUTE(ndim, nb::int_(own_array(self).shape().size()), "The number of axes."),
    OFFHAND_ATTRIBUTE(size, nb::int_(own_array(self).size()), "The number of elements."),
    OFFHAND_ATTRIBUTE(dtype, nb::cast(own_array(self).dtype()), "The type of the elements."),
    OFFHAND_ATTRIBUTE(device, nb::cast(own_array(self).device()), "Where the elements are."),
    {}};

constexpr Named<Origin> origins[] = {
    {"other", Origin::other}, {"load", Origin::load}, {"place", Origin::place}};

ValueObject& own_value(PyObject* self) { return *reinterpret_cast<ValueObject*>(self); }

PyGetSetDef value_attributes[] = {
    OFFHAND_ATTRIBUTE(dtype, nb::cast(nominal_type(own_value(self))), "Its type."),
    {"_origin",
     [](PyObject* self, void*) { return PyUnicode_FromString(name_in(origins, own_value(self).origin)); },
     [](PyObject* self, PyObject* name, void*) {
       own_value(self).origin = find_name(origins, name)->second;
       return 0;
     }},
    {"_has_home", [](PyObject* self, void*) { return PyBool_FromLong(own_value(self).has_home); },
     [](PyObject* self, PyObject* flag, void*) {
       own_value(self).has_home = flag == Py_True;
       return 0;
     }},
    {}};
#undef OFFHAND_ATTRIBUTE

nb::object make_type(const char* name, std::size_t bytes, std::initializer_list<PyType_Slot> own_slots) {
  std::vector<PyType_Slot> slots = operator_slots();
  slots.insert(slots.end(), own_slots);
  slots.push_back({});
  PyType_Spec spec{name, static_cast<int>(bytes), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                   slots.data()};
  PyObject* type = PyType_FromSpec(&spec);
  if (type == nullptr) throw nb::python_error();
  return nb::steal(type);
}

}  // namespace

void bind_types(nb::module_& module) {
  module.attr("ArrayBase") = make_type("offhand._core.ArrayBase", sizeof(ArrayObject),
                                       {slot(Py_tp_dealloc, free_array),
                                        slot(Py_mp_subscript, get_item),
                                        slot(Py_sq_item, item_at),
                                        slot(Py_mp_ass_subscript, set_item),
                                        {Py_tp_getset, array_attributes}});
  module.attr("ValueBase") =
      make_type("offhand._core.ValueBase", sizeof(ValueObject), {{Py_tp_getset, value_attributes}});
}

}  // namespace offhand::python
