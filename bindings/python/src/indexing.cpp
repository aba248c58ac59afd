// NumPy's subscripts with index arrays and masks.
#include <offhand/detail/picking.hpp>
#include <offhand/selecting.hpp>

#include "elementwise.hpp"

namespace offhand::python {
namespace {

constexpr Named<Scatter> scatters[] = {
    {"set", Scatter::set}, {"add", Scatter::add}, {"minimum", Scatter::min}, {"maximum", Scatter::max}};

/// From arrays, positions, and None for a whole axis.
std::vector<Pick> picks_of(const nb::list& objects) {
  std::vector<Pick> picks;
  for (const nb::handle object : objects) {
    if (const AnyArray* indices = array_in(object.ptr())) {
      picks.emplace_back(*indices);
    } else {
      picks.emplace_back(object.is_none() ? Subscript(Slice{}) : Subscript(nb::cast<std::int64_t>(object)));
    }
  }
  return picks;
}

/// Calls `write` with the operand for `values`, and without the GIL.
template <class Write>
void write_to(nb::handle target, Scatter how, nb::handle values, const Write& write) {
  const auto array = nb::cast<AnyArray>(target);
  const Operable source = Operable::of(values, "assign", target.ptr());
  // An assignment truncates, as in NumPy. An update must not.
  if (how != Scatter::set && kind_of(array.dtype()) <= 1) expect_lossless(source, array.dtype(), "scatter");
  const Operand operand = assignable(Promotion::numpy, array, source, "assign");
  unlocked([&] { write(array, operand); });
}

}  // namespace

void bind_indexing(nb::module_& module) {
  module.def("gather", [](const AnyArray& array, const nb::list& objects, SourcePosition position) {
    const std::vector<Pick> picks = picks_of(objects);
    return unlocked([&] { return gather_picked(array, picks, position); });
  });
  define(module, "select_masked", select_masked);
  module.def("scatter", [](nb::handle target, const nb::list& objects, nb::handle name, nb::handle values,
                           SourcePosition position) {
    const std::vector<Pick> picks = picks_of(objects);
    const Scatter how = find_name(scatters, name)->second;
    write_to(target, how, values, [&](const AnyArray& array, const Operand& operand) {
      scatter_picked(array, picks, how, operand, position);
    });
  });
  module.def("assign_masked", [](nb::handle target, const AnyArray& mask, nb::handle values) {
    write_to(target, Scatter::set, values,
             [&](const AnyArray& array, const Operand& operand) { assign_masked(array, mask, operand); });
  });
}

}  // namespace offhand::python
