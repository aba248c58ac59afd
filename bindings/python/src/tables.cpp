#include "tables.hpp"

#include <nanobind/stl/vector.h>

#include <offhand/detail/function/small.hpp>

#include "elementwise.hpp"

namespace offhand::python {
namespace {

/// As `user_position` in the package, which takes longer than the load.
SourcePosition caller_position() {
  static nb::handle known_code, known_file;
  PyFrameObject* frame = PyEval_GetFrame();
  const nb::object code = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame)));
  if (code.is(known_code)) return {PyBytes_AsString(known_file.ptr()), PyFrame_GetLineNumber(frame)};
  const nb::object place = package.user_position();
  const bool is_users =
      nb::object(place[0]).equal(nb::steal(PyUnicode_EncodeFSDefault(code.attr("co_filename").ptr())));
  std::exchange(known_code, is_users ? code.inc_ref() : nb::handle()).dec_ref();
  std::exchange(known_file, nb::object(place[0]).release()).dec_ref();
  return {PyBytes_AsString(known_file.ptr()), nb::cast<int>(place[1])};
}

/// A negative index counts from the end if the host knows it, or would in an unrolled loop.
Operand index_in(nb::handle item, std::int64_t extent) {
  const ValueObject* value = value_object(item.ptr());
  if (value != nullptr && !value->reloads && !(value->on_host && value->low < 0)) return value->value;
  if (package.literal_int.is(item.type())) return scalar_of(PyLong_AsLong(item.ptr()));
  Operand index = Operable::of(item, "at").operand;
  if (index.is == Operand::Is::array)
    fail(PyExc_TypeError, "at: an index is a Value or an integer, but got an array");
  if (index.is == Operand::Is::number) {
    const auto number = static_cast<std::int64_t>(index.number.real);
    if (is_signed(index.number.dtype) && number < 0 && number >= -extent) index.number.real += extent;
    return index;
  }
  if (value == nullptr || !value->on_host) return index;
  const auto apply = [](Op op, std::initializer_list<Operand> operands) {
    return apply_to_values(op, DType::int64, operands);
  };
  const Scalar zero{DType::int64}, length{DType::int64, static_cast<std::uint64_t>(extent)};
  return apply(Op::where, {apply(Op::less, {index, zero}), apply(Op::add, {index, length}), index});
}

std::vector<Operand> indices_in(const AnyArray& table, const nb::tuple& key) {
  const Shape& shape = table.shape();
  std::vector<Operand> indices;
  indices.reserve(key.size());
  for (const nb::handle item : key)
    indices.push_back(index_in(item, indices.size() < shape.size() ? shape[indices.size()] : 0));
  // A column that the source itself names is part of the kernel, as those of a row are.
  constexpr std::int64_t narrow = 16;
  if (key.size() > 1 && key.size() == shape.size() && shape.back() <= narrow &&
      package.literal_int.is(key[key.size() - 1].type()))
    indices.back() = new_literal(DType::int32, nb::cast<int>(key[key.size() - 1]));
  return indices;
}

}  // namespace

std::optional<AnyValue> load_element(const AnyArray& table, PyObject* key) {
  const auto is_index = [](nb::handle item) {
    return value_in(item.ptr()) != nullptr || PyLong_CheckExact(item.ptr()) ||
           package.literal_int.is(item.type());
  };
  if (!PyTuple_Check(key)) {
    if (table.shape().size() != 1 || !is_index(key)) return {};
    const Operand index = index_in(key, table.shape()[0]);
    return load_at(table, {&index, 1}, caller_position());
  }
  const auto items = nb::borrow<nb::tuple>(key);
  if (items.size() != table.shape().size() || !std::all_of(items.begin(), items.end(), is_index)) return {};
  return load_at(table, indices_in(table, items), caller_position());
}

nb::object wrap(AnyValue value, Origin origin) {
  nb::object result = wrap(value);
  value_object(result.ptr())->origin = origin;
  return result;
}

void bind_tables(nb::module_& module) {
  module.def("load_at", [](const AnyArray& table, const nb::tuple& key) {
    return wrap(load_at(table, indices_in(table, key), caller_position()), Origin::load);
  });
  module.def("load_row", [](const AnyArray& table, const nb::tuple& key, const Shape& shape) {
    nb::list items;
    for (const AnyValue value : load_row(table, indices_in(table, key), shape, caller_position()))
      items.append(wrap(value, Origin::load));
    return nb::tuple(items);
  });
  module.def("load_local", [](AnyLocal local, nb::handle index, std::int64_t size) {
    return wrap(load_at(local, index_in(index, size), caller_position()), Origin::load);
  });
  module.def("checked_position", [](nb::handle index, std::int64_t count) {
    return checked_position(index_in(index, count), count, "at", caller_position());
  });
  define(module, "split_components", [](const AnyArray& array, const Shape& shape) {
    return split_components(array, shape, shape.size() == 1 ? "vectors" : "matrices").views;
  });
  define(module, "join_components", [](const std::vector<AnyArray>& parts, const Shape& shape) {
    return join_components(parts, shape);
  });
  module.def("small_determinant",
             [](const std::vector<AnyValue>& matrix) { return small_determinant(matrix); });
  module.def("small_inverse",
             [](const std::vector<AnyValue>& matrix) { return small_inverse(matrix, caller_position()); });
  module.def("small_solution", [](const std::vector<AnyValue>& matrix, const std::vector<AnyValue>& right) {
    return small_solution(matrix, right, caller_position());
  });
}

}  // namespace offhand::python
