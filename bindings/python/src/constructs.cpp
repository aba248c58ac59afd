// What the control flow of a rewritten Python function is made of. The package's `_plain` calls these.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <offhand/detail/function/constructs.hpp>

#include "weak.hpp"

namespace offhand::python {
namespace {

// Python holds marks and kinds as integers, and marks compare as their positions do.

std::int64_t packed(Mark mark) { return std::int64_t{mark.position} << 32 | mark.scope; }
Mark unpacked_mark(std::int64_t mark) {
  return {static_cast<int>(mark >> 32), static_cast<int>(mark & INT32_MAX)};
}
int packed(Kind kind) {
  return static_cast<int>(kind.dtype) | static_cast<int>(kind.weak) << 8 | int{kind.on_host} << 16;
}
Kind unpacked_kind(int kind) {
  return {static_cast<DType>(kind & 0xff), static_cast<Weak>(kind >> 8 & 0xff), kind >> 16 != 0};
}

Operand number_in(nb::handle object, const char* operation) {
  return Operable::of(object, operation).operand;
}

Operand number_for(DType dtype, nb::handle object) {
  const Operable number = Operable::of(object, "a variable");
  expect_in_range(number, dtype);
  return number.operand;
}

/// A variable that is declared at `start`, and assigned at each mark. None unless all are numbers that can
/// meet.
nb::object merge(std::int64_t start, const nb::list& marks, nb::handle numbers, nb::handle entry) {
  const std::optional<Kind> kind = common_kind(numbers, entry, false);
  if (!kind) return nb::none();
  AnyValue variable;
  insert_at(unpacked_mark(start), [&] { variable = new_literal(kind->dtype, 0); });
  for (std::size_t at = 0; const nb::handle number : numbers) {
    insert_at(unpacked_mark(nb::cast<std::int64_t>(marks[at++])), [&] {
      const bool is_flag = PyBool_Check(number.ptr()) && kind->dtype == DType::boolean;
      assign_variable(variable, is_flag ? new_literal(DType::boolean, number.ptr() == Py_True)
                                        : number_for(kind->dtype, number));
    });
  }
  return wrap(variable, *kind);
}

/// As `merge`, with no branch.
nb::object select(nb::handle condition, nb::handle first, nb::handle second) {
  const std::optional<Kind> kind = common_kind(nb::make_tuple(first, second), nb::none(), false);
  if (!kind) return nb::none();
  const Operand holds = number_in(condition, "if");
  const Operand chosen = number_for(kind->dtype, first);
  return wrap(apply_to_values(Op::where, kind->dtype, {{holds, chosen, number_for(kind->dtype, second)}}),
              *kind);
}

/// All are read before any is assigned, as in a swap.
void assign_together(const nb::list& targets, const nb::list& sources) {
  std::vector<std::pair<AnyValue, AnyValue>> moves;
  for (std::size_t at = 0; at < targets.size(); ++at) {
    const auto target = nb::cast<AnyValue>(targets[at]);
    moves.emplace_back(target, new_variable(number_for(target.dtype, sources[at]), target.dtype));
  }
  for (const auto& [target, source] : moves) assign_variable(target, source);
}

/// `old op= other` on a number that only its name sees. It keeps its type, unless its kind rises.
nb::object update_number(int code, nb::handle old, nb::handle other) {
  const ValueObject* value = value_object(old.ptr());
  if (value == nullptr || value->has_home || value->origin == Origin::place)
    return nb::borrow(Py_NotImplemented);
  std::array<Operable, 2> operands;
  operands[0].read(old.ptr());
  if (!operands[1].read(other.ptr()) || operands[1].operand.is == Operand::Is::array)
    return nb::borrow(Py_NotImplemented);
  operands[0].is_wide = operands[0].plain && is_integer(operands[0].dtype);
  nb::object result = apply_with_weak(static_cast<Op>(code), operands, true);
  const AnyValue made = *value_in(result.ptr());
  const DType own = value->value.dtype;
  const bool narrows = value->weak == Weak::no && made.dtype != own && kind_of(made.dtype) == kind_of(own);
  return narrows ? wrap(new_variable(made, own)) : result;
}

PyObject* item_of(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t /*count*/) {
  const nb::handle container = arguments[0], key = arguments[1];
  if (array_in(container.ptr()) != nullptr || (value_in(key.ptr()) == nullptr && !PyTuple_Check(key.ptr())))
    return PyObject_GetItem(container.ptr(), key.ptr());
  return guarded([&] { return package.computed_item(container, key); });
}

void bind_variables(nb::module_& module) {
  module.def("merge", merge, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("select", select, nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("assign_together", assign_together);
  module.def(
      "common_kind",
      [](nb::handle numbers, nb::handle entry, bool may_be_on_host) -> std::optional<int> {
        const std::optional<Kind> kind = common_kind(numbers, entry, may_be_on_host);
        return kind ? std::optional(packed(*kind)) : std::nullopt;
      },
      nb::arg(), nb::arg().none(), nb::arg());
  module.def("variable_of_kind", [](nb::handle number, int code) {
    const Kind kind = unpacked_kind(code);
    return wrap(new_variable(number_for(kind.dtype, number), kind.dtype), kind);
  });
  module.def("as_weak", [](AnyValue value, bool is_wide) {
    return wrap(value, {value.dtype, is_wide ? Weak::wide : Weak::adopting});
  });
  module.def("is_weak", [](nb::handle value) { return value_object(value.ptr())->weak != Weak::no; });
  module.def("set_host_range", [](nb::handle value, double low, double high) {
    ValueObject& object = *value_object(value.ptr());
    object.on_host = true;
    object.low = low;
    object.high = high;
  });
  module.def(
      "host_range",
      [](nb::handle value) -> nb::object {
        const ValueObject* object = value_object(value.ptr());
        return object != nullptr && object->on_host ? nb::object(nb::make_tuple(object->low, object->high))
                                                    : nb::none();
      },
      nb::arg().none());
  module.def("op_code", [](const std::string& name) { return static_cast<int>(find_op(name).value()); });
  module.def("update_number", update_number, nb::arg(), nb::arg().none(), nb::arg().none());
  static PyMethodDef item = {"item_of", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(item_of)),
                             METH_FASTCALL};
  module.attr("item_of") = nb::steal(PyCFunction_New(&item, nullptr));
}

}  // namespace

void bind_constructs(nb::module_& module) {
  // Each of these gives the mark before it.
  const auto marked = [](const auto& step) {
    const std::int64_t mark = packed(mark_trace());
    step();
    return mark;
  };
  module.def("mark", [] { return packed(mark_trace()); });
  module.def("open_when",
             [=](nb::handle condition) { return marked([&] { open_when(number_in(condition, "if")); }); });
  module.def("open_otherwise", [=] { return marked(open_otherwise); });
  module.def("open_block", [=] { return marked(open_block); });
  module.def("close", [=] { return marked(close_construct); });
  module.def("leave",
             [=](int construct, bool ends) { return marked([&] { leave_construct(construct, ends); }); });

  module.def("open_loop",
             [](nb::handle begin, nb::handle end, nb::handle step, DType type, SourcePosition position) {
               return open_loop(number_for(type, begin), number_for(type, end), number_in(step, "range"),
                                type, position);
             });
  module.def("open_repeat", open_repeat);
  module.def("leave_unless",
             [](nb::handle condition) { leave_repeat_unless(number_in(condition, "while")); });
  module.def("count_constructs", count_constructs);
  module.def("take_back",
             [](std::int64_t mark, int constructs) { take_back(unpacked_mark(mark), constructs); });
  module.def("is_usable_at",
             [](AnyValue value, std::int64_t mark) { return is_usable_at(value, unpacked_mark(mark)); });
  module.def("require", [](nb::handle condition, const std::string& message, SourcePosition position) {
    trace_require(number_in(condition, "check"), Requirement::argument, message, position);
  });
  bind_variables(module);
}

}  // namespace offhand::python
