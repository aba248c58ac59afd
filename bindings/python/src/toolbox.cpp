// Reductions, scans, sorting, matrix products and random numbers.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <offhand/detail/combining.hpp>
#include <offhand/matmul.hpp>
#include <offhand/random.hpp>
#include <offhand/sorting.hpp>

#include "elementwise.hpp"
#include "tracing.hpp"

namespace offhand::python {
namespace {

using Arrays = std::vector<AnyArray>;
using Axis = std::optional<std::int64_t>;

std::vector<Operand> array_operands(const Arrays& arrays) { return {arrays.begin(), arrays.end()}; }

/// Python objects, read for the length of one call.
struct Arguments {
  Arguments(const nb::tuple& objects, const char* operation) {
    for (const nb::handle object : objects) {
      const Argument& argument = arguments.emplace_back(Argument::of(object, operation));
      if (argument.huge) argument.check_fit(DType::uint64);
      operands.push_back(argument.operand);
    }
  }

  std::vector<Argument> arguments;
  std::vector<Operand> operands;
};

void bind_reductions(nb::module_& module) {
  define(module, "reduce",
         [](int reduction, const AnyArray& array, DType result, const Axes& axes, bool keepdims) {
           return reduce_array(static_cast<Reduction>(reduction), array, result, {axes, keepdims});
         });
  define(module, "locate_extreme", [](int reduction, const AnyArray& array, const Axes& axes, bool keepdims) {
    return locate_extreme(static_cast<Reduction>(reduction), array, {axes, keepdims});
  });
  define(module, "count_nonzero", [](const AnyArray& array, const Axes& axes, bool keepdims) {
    return count_nonzero_elements(array, {axes, keepdims});
  });
  define(
      module, "spread",
      [](bool root, const AnyArray& array, DType result, const Axes& axes, double correction, bool keepdims) {
        return variance_of(root ? Dispersion::stddev : Dispersion::var, array, result,
                           {axes, correction, keepdims});
      });
  define(module, "accumulate",
         [](int reduction, const AnyArray& array, DType result, Axis axis, bool include_initial) {
           return accumulate_array(static_cast<Reduction>(reduction), array, result, {axis, include_initial});
         });
  define(module, "reduce_with",
         [](nb::handle body, const std::vector<Scalar>& identities, const Arrays& arrays, const Axes& axes,
            bool keepdims) {
           return reduce_with(PythonBody{body}, identities, array_operands(arrays), {axes, keepdims});
         });
  define(module, "scan_with",
         [](nb::handle body, const std::vector<Scalar>& identities, const Arrays& arrays, Axis axis,
            bool include_initial) {
           return scan_with(PythonBody{body}, identities, array_operands(arrays), {axis, include_initial});
         });
}

void bind_sorting(nb::module_& module) {
  define(module, "sort", [](bool positions, const AnyArray& array, std::int64_t axis, bool descending) {
    return (positions ? argsort_array : sort_array)(array, {axis, descending});
  });
  define(module, "searchsorted",
         [](const AnyArray& sorted, const AnyArray& values, DType type, bool right,
            const std::optional<AnyArray>& sorter) {
           return searchsorted_array(sorted, values, type, {right ? Side::right : Side::left, sorter});
         });
}

void bind_products(nb::module_& module) {
  define(module, "matmul", [](const AnyArray& left, const AnyArray& right, DType type) {
    return matmul_arrays(left, right, type);
  });
  define(module, "tensordot",
         [](const AnyArray& left, const AnyArray& right, DType type, std::int64_t count) {
           return tensordot_arrays(left, right, type, count);
         });
  define(module, "tensordot_axes",
         [](const AnyArray& left, const AnyArray& right, DType type, const Axes& first, const Axes& second) {
           return tensordot_arrays(left, right, type, first, second);
         });
  define(module, "vecdot", [](const AnyArray& left, const AnyArray& right, DType type, std::int64_t axis) {
    return vecdot_arrays(left, right, type, axis);
  });
}

nb::object draw(int distribution, DType dtype, const nb::tuple& objects) {
  const Arguments given(objects, "random");
  const auto kind = static_cast<Distribution>(distribution);
  if (is_tracing()) return wrap(draw_values(kind, dtype, given.operands));
  return wrap(unlocked([&] { return draw_arrays(kind, dtype, given.operands); }));
}

AnyArray fill_randomly(int distribution, DType dtype, const Shape& shape, std::uint64_t seed,
                       std::uint64_t stream, const nb::tuple& objects, const Placement& placement) {
  const Arguments bounds(objects, "integers");
  for (const Argument& bound : bounds.arguments) bound.check_fit(dtype);
  return unlocked([&] {
    return make_random(static_cast<Distribution>(distribution), dtype, shape, seed, stream, bounds.operands,
                       placement);
  });
}

}  // namespace

void bind_toolbox(nb::module_& module) {
  bind_reductions(module);
  bind_sorting(module);
  bind_products(module);
  module.def("draw", draw);
  module.def("random", fill_randomly);
}

}  // namespace offhand::python
