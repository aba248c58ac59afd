// The Python objects that hold the core's handles, and the rules for calling the core.
#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <exception>
#include <offhand/detail/embedding.hpp>
#include <offhand/detail/tracing.hpp>
#include <offhand/profile.hpp>
#include <optional>
#include <utility>

namespace offhand::python {

namespace nb = nanobind;
using namespace detail;

/// What the package defines in Python and hands over when it is imported. It is never released.
struct Package {
  PyTypeObject* array = nullptr;
  PyTypeObject* value = nullptr;
  PyTypeObject* numpy_double = nullptr;  ///< once one has been met
  nb::handle dtypes[dtype_count];
  nb::handle errors;   ///< the module
  nb::handle coerce;   ///< turns any other operand into one that `Operable` knows
  nb::handle compare;  ///< with what is no operand
  nb::handle as_operand;
  nb::handle as_number;
  nb::handle as_integers;
  nb::handle as_dtype;
  nb::handle as_device;
  nb::handle user_position;
  nb::handle warn_of_complex;
  nb::handle rebinds_scalar;
  nb::handle refuse_write;  ///< to a temporary
  nb::handle write_row;
  nb::handle refresh_row;
  nb::handle is_number;
  nb::handle literal_int;
  nb::handle wide_int;       ///< the type of a Python int that is `Weak::wide`
  nb::handle on_small;       ///< runs one of the registry's operations on small arrays
  nb::handle computed_item;  ///< of a list or a tuple, whose index is a value
  unsigned long main_thread = 0;
  int open_profiles = 0;
};
inline Package package;

/// An enumerator under its name in Python.
template <class Enum>
using Named = std::pair<const char*, Enum>;

inline constexpr Named<Memory> memories[] = {{"device", Memory::device},
                                             {"pinned", Memory::pinned},
                                             {"managed", Memory::managed},
                                             {"paged", Memory::paged}};

/// Null unless `name` is one of the table's.
template <class Enum, std::size_t count>
const Named<Enum>* find_name(const Named<Enum> (&table)[count], nb::handle name) noexcept {
  for (const Named<Enum>& row : table) {
    if (PyUnicode_Check(name.ptr()) && PyUnicode_CompareWithASCIIString(name.ptr(), row.first) == 0)
      return &row;
  }
  return nullptr;
}

template <class Enum, std::size_t count>
const char* name_in(const Named<Enum> (&table)[count], Enum value) {
  return std::ranges::find(table, value, &Named<Enum>::second)->first;
}

/// What NumPy would have made of an array, where that changes what a write means.
enum class Role : std::uint8_t {
  array,
  scalar,          ///< `+=` makes a new one
  updated_scalar,  ///< the result of that
  row,  ///< a read-only copy of what an index on the device chose, which is kept in step with its source
};

struct ArrayObject {
  PyObject base;
  AnyArray array;
  Role role;
  bool may_be_known;  ///< the package may have its one element on the host
};

enum class Origin : std::uint8_t { other, load, place };

/// Whether a value stands for a Python number, which takes the type of what it meets.
enum class Weak : std::uint8_t {
  no,
  adopting,  ///< as in NumPy
  wide,      ///< the same, but beside bools and narrower integers it stays int64
};

struct ValueObject {
  PyObject base;
  AnyValue value;
  bool reloads;  ///< a place that may have been stored to since it was loaded
  Origin origin;
  bool has_home;  ///< `+=` on it writes a parameter of for_each
  Weak weak;
  /// Had its loop been unrolled, the host would know it. An integer is then between `low` and `high`.
  bool on_host;
  double low;
  double high;
};

void refresh_row(PyObject* row) noexcept;

/// These give null for anything else.
inline const AnyArray* array_in(PyObject* object) noexcept {
  if (!PyObject_TypeCheck(object, package.array)) return nullptr;
  auto* self = reinterpret_cast<ArrayObject*>(object);
  if (self->role == Role::row) refresh_row(object);
  return &self->array;
}
inline const AnyValue* value_in(PyObject* object) noexcept {
  return Py_IS_TYPE(object, package.value) ? &reinterpret_cast<ValueObject*>(object)->value : nullptr;
}

inline ValueObject* value_object(PyObject* object) noexcept {
  return Py_IS_TYPE(object, package.value) ? reinterpret_cast<ValueObject*>(object) : nullptr;
}

inline Role& role_of(PyObject* array) noexcept { return reinterpret_cast<ArrayObject*>(array)->role; }
inline bool& may_be_known(PyObject* array) noexcept {
  return reinterpret_cast<ArrayObject*>(array)->may_be_known;
}
/// Marks a 0-d array, and leaves anything else.
inline nb::object as_scalar(nb::object result, Role role = Role::scalar) {
  const AnyArray* array = array_in(result.ptr());
  if (array != nullptr && array->shape().empty()) role_of(result.ptr()) = role;
  return result;
}
inline bool is_scalar(PyObject* array) noexcept {
  return role_of(array) == Role::scalar || role_of(array) == Role::updated_scalar;
}

PyObject* new_array(AnyArray array) noexcept;
nb::object wrap(AnyArray array);
nb::object wrap(AnyValue value);
nb::tuple tuple_of(const Shape& shape);
nb::capsule capsule_owning(std::shared_ptr<const void> owner);
/// For the core to keep. It may be copied and dropped without the GIL.
std::shared_ptr<PyObject> shared_reference(nb::handle object);

/// Names the nearest caller outside the package and those that it passes calls through.
void note_caller(std::optional<ProfiledLine>& line);

/// Releases the GIL for a scope, during which Ctrl-C can end a wait.
class Unlocked {
 public:
  Unlocked();
  Unlocked(const Unlocked&) = delete;
  ~Unlocked();

  /// Whether some thread is in such a scope, and so may hold a device for long. Needs the GIL.
  static bool any() { return count_ > 0; }

 private:
  friend class Relocked;

  static inline int count_ = 0;
  std::optional<ProfiledLine> line_;  ///< of the caller, while a profile is open
  InterruptCheck outer_check_;
  PyThreadState* state_;
};

/// For a small operation, which takes less time to record than the GIL does to hand over. But that is where a
/// profile learns the line.
inline bool may_keep_gil() { return !Unlocked::any() && package.open_profiles == 0; }

/// Takes the GIL back inside such a scope, for a call of the user's code.
class Relocked {
 public:
  Relocked() { --Unlocked::count_; }
  Relocked(const Relocked&) = delete;
  ~Relocked() { ++Unlocked::count_; }

 private:
  nb::gil_scoped_acquire gil_;
};

using WithoutGil = nb::call_guard<Unlocked>;

/// Binds a function that runs without the GIL.
template <class Function>
void define(nb::module_& module, const char* name, Function&& function) {
  module.def(name, std::forward<Function>(function), WithoutGil());
}

template <class Work>
auto unlocked(const Work& work) {
  const Unlocked scope;
  return work();
}

[[noreturn]] __attribute__((format(printf, 2, 3))) void fail(PyObject* type, const char* format, ...);
/// Sets Python's error, if the exception is one of Offhand's.
bool raise_own(const std::exception_ptr& error) noexcept;
/// Sets it for the exception that is being handled, whatever that is.
void raise_current() noexcept;

/// The body of a function that Python calls directly.
template <class Work>
PyObject* guarded(const Work& work) noexcept {
  try {
    return work().release().ptr();
  } catch (...) {
    raise_current();
    return nullptr;
  }
}

/// Sends one of the core's types through nanobind. `Traits` has `load` and `dump`.
template <class T, class Traits>
struct Caster {
  using Value = T;
  static constexpr auto Name = nb::detail::const_name("object");
  template <class U>
  using Cast = nb::detail::movable_cast_t<U>;
  template <class U>
  static constexpr bool can_cast() {
    return true;
  }

  bool from_python(nb::handle source, std::uint32_t /*flags*/, nb::detail::cleanup_list* /*list*/) noexcept {
    return Traits::load(source.ptr(), value);
  }
  static nb::handle from_cpp(T source, nb::rv_policy /*policy*/,
                             nb::detail::cleanup_list* /*list*/) noexcept {
    return Traits::dump(std::move(source));
  }
  explicit operator T*() { return &value; }
  explicit operator T&() { return value; }
  explicit operator T&&() { return std::move(value); }

  T value{};
};

struct Conversions {
  static bool load(PyObject* source, AnyArray& array) noexcept;
  static bool load(PyObject* source, AnyValue& value) noexcept;
  static bool load(PyObject* source, DType& dtype) noexcept;
  /// From an integer, or a tuple or list of them.
  static bool load(PyObject* source, Shape& shape) noexcept;
  /// The same, and None is all of them.
  static bool load(PyObject* source, Axes& axes) noexcept;
  /// From a device or None, or a pair of that and the name of a kind of memory.
  static bool load(PyObject* source, Placement& placement) noexcept;
  /// From a bool, a float, a complex, or an int that fits in 64 bits.
  static bool load(PyObject* source, Scalar& number) noexcept;
  /// From a tuple of a file's name, as bytes, and a line.
  static bool load(PyObject* source, SourcePosition& position) noexcept;

  static PyObject* dump(AnyArray array) noexcept { return new_array(std::move(array)); }
  static PyObject* dump(AnyValue value) noexcept;
  static PyObject* dump(DType dtype) noexcept {
    return Py_NewRef(package.dtypes[static_cast<int>(dtype)].ptr());
  }
};

void bind_types(nb::module_& module);
void bind_ufuncs(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_entries(nb::module_& module);
void bind_indexing(nb::module_& module);
void bind_iteration(nb::module_& module);
void bind_gradients(nb::module_& module);
void bind_tracing(nb::module_& module);
void bind_constructs(nb::module_& module);
void bind_sharing(nb::module_& module);
void bind_placing(nb::module_& module);
void bind_profiling(nb::module_& module);
void bind_ending(nb::module_& module);

}  // namespace offhand::python

#define OFFHAND_CASTER(Type)                                                                                 \
  template <>                                                                                                \
  struct nanobind::detail::type_caster<Type> : offhand::python::Caster<Type, offhand::python::Conversions> { \
  };
OFFHAND_CASTER(offhand::AnyArray)
OFFHAND_CASTER(offhand::detail::AnyValue)
OFFHAND_CASTER(offhand::DType)
OFFHAND_CASTER(offhand::Shape)
OFFHAND_CASTER(offhand::Axes)
OFFHAND_CASTER(offhand::Placement)
OFFHAND_CASTER(offhand::detail::Scalar)
OFFHAND_CASTER(offhand::detail::SourcePosition)
#undef OFFHAND_CASTER

// These take None.
template <>
struct nanobind::detail::has_arg_defaults<offhand::Axes> : std::true_type {};
template <>
struct nanobind::detail::has_arg_defaults<offhand::Placement> : std::true_type {};
