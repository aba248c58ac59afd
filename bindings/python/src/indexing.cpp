// Index arrays, masks, and the functions that move elements about.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <offhand/detail/picking.hpp>
#include <offhand/detail/promotion.hpp>
#include <offhand/detail/rearranging.hpp>
#include <offhand/selecting.hpp>

#include "elementwise.hpp"

namespace offhand::python {
namespace {

using Arrays = std::vector<AnyArray>;
using Axis = std::optional<std::int64_t>;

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
void write_to(nb::handle target, nb::handle values, const Write& write) {
  const auto array = nb::cast<AnyArray>(target);
  const Argument source = Argument::of(values, "assign", target.ptr());
  const Operand operand = assignable(array, source);
  unlocked([&] { write(array, operand); });
}

/// An assignment truncates, as in NumPy. An update must not.
void check_combining(nb::handle target, int how, nb::handle values) {
  const DType own = nb::cast<AnyArray>(target).dtype();
  if (how == 0 || kind_of(own) > 1) return;
  Argument::of(values, "scatter", target.ptr()).check_storable(own, "scatter");
}

void bind_gathers(nb::module_& module) {
  module.def("gather", [](const AnyArray& array, const nb::list& objects, SourcePosition position) {
    const std::vector<Pick> picks = picks_of(objects);
    return unlocked([&] { return gather_picked(array, picks, position); });
  });
  define(module, "take", take_from);
  define(module, "take_along_axis", take_along);
  define(module, "select_masked", select_masked);
  define(module, "nonzero", find_nonzero);
  define(module, "unique", [](const AnyArray& array, bool indices, bool inverse, bool counts) {
    const UniqueParts parts = find_unique(array, {indices, inverse, counts});
    Arrays wanted = {parts.values};
    if (indices) wanted.push_back(parts.indices);
    if (inverse) wanted.push_back(parts.inverse_indices);
    if (counts) wanted.push_back(parts.counts);
    return wanted;
  });
  define(module, "bincount",
         [](const AnyArray& bins, const std::optional<AnyArray>& weights, std::optional<std::int64_t> length,
            DType result, SourcePosition position) {
           return count_bins(bins, weights ? &*weights : nullptr, length, result, position);
         });
}

void bind_writing(nb::module_& module) {
  module.def("scatter", [](nb::handle target, const nb::list& objects, int how, nb::handle values,
                           SourcePosition position) {
    const std::vector<Pick> picks = picks_of(objects);
    check_combining(target, how, values);
    write_to(target, values, [&](const AnyArray& array, const Operand& operand) {
      scatter_picked(array, picks, static_cast<Scatter>(how), operand, position);
    });
  });
  module.def("scatter_into", [](nb::handle target, const AnyArray& indices, Axis axis, int how,
                                nb::handle values, SourcePosition position) {
    check_combining(target, how, values);
    write_to(target, values, [&](const AnyArray& array, const Operand& operand) {
      scatter_into(array, indices, axis, static_cast<Scatter>(how), operand, position);
    });
  });
  module.def("assign_masked", [](nb::handle target, const AnyArray& mask, nb::handle values) {
    write_to(target, values,
             [&](const AnyArray& array, const Operand& operand) { assign_masked(array, mask, operand); });
  });
}

void bind_rearranging(nb::module_& module) {
  module.def("moveaxis", [](const AnyArray& array, const Axes& from, const Axes& to) {
    return view_moved(array, from, to);
  });
  module.def("squeeze", [](const AnyArray& array, const Axes& axes) { return view_squeezed(array, axes); });
  module.def("expand_dims",
             [](const AnyArray& array, const Axes& axes) { return view_expanded(array, axes); });
  module.def("flip", [](const AnyArray& array, const Axes& axes) { return view_flipped(array, axes); });
  module.def("unstack", views_unstacked);
  define(module, "concat",
         [](const Arrays& arrays, Axis axis, DType dtype) { return concat_arrays(arrays, axis, dtype); });
  define(module, "stack", [](const Arrays& arrays, std::int64_t axis, DType dtype) {
    return stack_arrays(arrays, axis, dtype);
  });
  define(module, "pad",
         [](const AnyArray& array, const Shape& before, const Shape& after, int mode, Scalar value) {
           return pad_array(array, before, after, static_cast<Pad>(mode), value);
         });
  define(module, "roll", roll_array);
  define(module, "tile", tile_array);
  module.def("repeat", [](const AnyArray& array, nb::handle repeats, Axis axis) {
    const Argument counts = Argument::of(repeats, "repeat");
    return unlocked([&] { return repeat_array(array, counts.operand, axis); });
  });
  define(module, "triangle",
         [](const AnyArray& array, bool upper, std::int64_t k) { return keep_triangle(array, upper, k); });
  define(module, "eye", make_eye);
  define(module, "meshgrid",
         [](const Arrays& vectors, bool cartesian) { return make_meshgrid(vectors, cartesian); });
  define(module, "diff", diff_array);
}

}  // namespace

void bind_indexing(nb::module_& module) {
  bind_gathers(module);
  bind_writing(module);
  bind_rearranging(module);
}

}  // namespace offhand::python
