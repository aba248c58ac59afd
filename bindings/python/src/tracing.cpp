// User functions. The package's wrappers call the user's code, and give these plain values.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <offhand/detail/combining.hpp>
#include <offhand/detail/function/reuse.hpp>

#include "elementwise.hpp"
#include "tables.hpp"

namespace offhand::python {
namespace {

/// Traces a Python function from a list of values to a list of values. It takes the GIL to do so.
struct PythonBody {
  std::vector<AnyValue> operator()(AnyValues parameters) const {
    const nb::gil_scoped_acquire gil;
    nb::list values;
    for (const AnyValue parameter : parameters) values.append(parameter);
    return nb::cast<std::vector<AnyValue>>(function(values));
  }

  nb::handle function;
};

/// Inside a user function, an operand needs no owner: it is a value or a number.
Operand operand_of(const Operable& argument, const char* operation) {
  if (argument.operand.is != Operand::Is::array) return argument.operand;
  fail(PyExc_TypeError, "%s: needs a Value or a number, but got an array; read one element with array[i]",
       operation);
}

Operand operand_of(nb::handle object, const char* operation) {
  return operand_of(Operable::of(object, operation), operation);
}

/// The same, for what is about to be converted to `dtype`.
Operand operand_for(DType dtype, nb::handle object, const char* operation) {
  const Operable argument = Operable::of(object, operation);
  expect_in_range(argument, dtype);
  return operand_of(argument, operation);
}

/// The same, where nobody asked for a conversion.
Operand stored_as(DType dtype, nb::handle object, const char* operation) {
  const Operable argument = Operable::of(object, operation);
  expect_lossless(argument, dtype, operation);
  return operand_of(argument, operation);
}

std::vector<Operand> operands_of(const nb::tuple& objects, const char* operation) {
  std::vector<Operand> operands;
  for (const nb::handle object : objects) operands.push_back(operand_of(object, operation));
  return operands;
}

using Arrays = std::vector<AnyArray>;

struct Kept {
  std::shared_ptr<const KeptTrace> trace;
};

nb::object newly_kept(const Reuse& reuse, const Kept* before) {
  const bool is_new = reuse.trace != nullptr && (before == nullptr || before->trace != reuse.trace);
  return is_new ? nb::cast(Kept{reuse.trace}) : nb::none();
}

void bind_calls(nb::module_& module) {
  module.def("is_tracing", is_tracing);
  nb::class_<Kept>(module, "KeptTrace");  // NOLINT(bugprone-unused-raii)
  module.def(
      "map",
      [](nb::handle body, const Arrays& arrays, const Arrays& captured, const Kept* kept) {
        Reuse reuse{captured, kept != nullptr ? kept->trace : nullptr};
        const std::vector<Operand> operands(arrays.begin(), arrays.end());
        Arrays results = unlocked([&] { return map_arrays(operands, PythonBody{body}, reuse); });
        return nb::make_tuple(std::move(results), newly_kept(reuse, kept));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def(
      "for_each",
      [](nb::handle body, const Arrays& arrays, const std::vector<bool>& discarded, const Arrays& captured,
         const Kept* kept) {
        Reuse reuse{captured, kept != nullptr ? kept->trace : nullptr};
        std::vector<Operand> operands(arrays.begin(), arrays.end());
        for (std::size_t which = 0; which < operands.size(); ++which)
          operands[which].is_discarded = discarded[which];
        unlocked([&] {
          for_each_element(
              operands, [&](AnyValues values) { PythonBody{body}(values); }, reuse);
        });
        return newly_kept(reuse, kept);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  define(module, "reduce_with",
         [](nb::handle body, const std::vector<Scalar>& identities, const std::vector<AnyArray>& arrays,
            const Axes& axes, bool keepdims) {
           return reduce_with(PythonBody{body}, identities,
                              std::vector<Operand>(arrays.begin(), arrays.end()), {axes, keepdims});
         });
  define(module, "scan_with",
         [](nb::handle body, const std::vector<Scalar>& identities, const std::vector<AnyArray>& arrays,
            std::optional<std::int64_t> axis, bool include_initial) {
           return scan_with(PythonBody{body}, identities, std::vector<Operand>(arrays.begin(), arrays.end()),
                            {axis, include_initial});
         });
}

void bind_control_flow(nb::module_& module) {
  module.def("when", [](AnyValue condition, nb::handle then, nb::handle otherwise) {
    trace_when(
        condition, [&] { then(); }, [&] { otherwise(); });
  });
  module.def("loop", [](nb::handle begin, nb::handle end, nb::handle step, DType type, nb::handle body,
                        SourcePosition position) {
    trace_loop(
        operand_for(type, begin, "loop"), operand_for(type, end, "loop"), operand_of(step, "loop"), type,
        [&](AnyValue counter) { body(counter); }, position);
  });
  module.def("loop_while", [](nb::handle condition, nb::handle body) {
    trace_loop_while([&] { return nb::cast<AnyValue>(condition()); }, [&] { body(); });
  });
  module.def(
      "dispatch", [](nb::handle which, std::int64_t count, nb::handle branch, SourcePosition position) {
        trace_dispatch(
            operand_of(which, "dispatch"), count, [&](std::int64_t chosen) { branch(chosen); }, position);
      });
  module.def("check", [](nb::handle condition, const std::string& message, SourcePosition position) {
    trace_check(operand_of(condition, "check"), message, position);
  });
  module.def("print", [](const std::string& format, const nb::tuple& arguments, SourcePosition position) {
    trace_print(format, operands_of(arguments, "print"), position);
  });
}

void bind_memory(nb::module_& module) {
  module.def("new_variable", [](nb::handle source, DType dtype) {
    return new_variable(operand_for(dtype, source, "Value"), dtype);
  });
  module.def("keep", new_outermost_variable);
  module.def("assign_variable", [](AnyValue target, nb::handle source) {
    assign_variable(target, stored_as(target.dtype, source, "assign"));
  });
  module.def("expect_use",
             [](AnyValue variable, const std::string& complaint) { expect_use(variable, complaint); });
  module.def("expect_storable", [](DType dtype, nb::handle source, const std::string& operation) {
    expect_lossless(Operable::of(source, operation.c_str()), dtype, operation.c_str());
  });
  module.def("is_usable", is_usable);
  module.def("reload_on_read",
             [](nb::handle place) { reinterpret_cast<ValueObject*>(place.ptr())->reloads = true; });
  nb::class_<AnyLocal>(module, "LocalHandle");  // NOLINT(bugprone-unused-raii)
  module.def("new_local", new_local);
  module.def("store_at", [](AnyValue place, nb::handle source) {
    store_at(place, stored_as(place.dtype, source, "at"));
  });
  module.def("atomic", [](int op, AnyValue place, nb::handle source, const std::string& name) {
    return atomic_at(static_cast<Op>(op), place, stored_as(place.dtype, source, name.c_str()));
  });
  module.def("compare_exchange", [](AnyValue place, nb::handle expected, nb::handle desired) {
    constexpr const char* name = "atomic_compare_exchange";
    const Operand first = stored_as(place.dtype, expected, name);
    return compare_exchange_at(place, first, stored_as(place.dtype, desired, name));
  });
}

}  // namespace

void bind_tracing(nb::module_& module) {
  bind_calls(module);
  bind_control_flow(module);
  bind_memory(module);
  bind_tables(module);
}

}  // namespace offhand::python
