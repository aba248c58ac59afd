// Loops on the device. The package flattens their trees.

#include <nanobind/stl/vector.h>

#include <offhand/detail/iteration.hpp>

#include "objects.hpp"

namespace offhand::python {
namespace {

using Arrays = std::vector<AnyArray>;

auto with_gil(nb::handle function) {
  return [function](const AnyArray& round, Arrays state) {
    const Relocked gil;
    return nb::cast<Arrays>(function(as_scalar(wrap(round)), std::move(state)));
  };
}

}  // namespace

void bind_iteration(nb::module_& module) {
  module.def("iterate", [](std::int64_t count, nb::handle step, const Arrays& state) {
    return unlocked([&] { return iterate_arrays(count, with_gil(step), state); });
  });
  module.def("iterate_while", [](nb::handle condition, nb::handle step, const Arrays& state) {
    return unlocked([&] { return iterate_arrays_while(with_gil(condition), with_gil(step), state); });
  });
  module.def("is_recording_step", is_recording_step);
  nb::class_<StreamCounter>(module, "StreamCounter")
      .def(nb::init<std::uint64_t>())
      .def("peek", &StreamCounter::peek)
      .def("take", [](StreamCounter& counter) {
        const std::uint64_t next = counter.peek();
        counter.advance();
        return next;
      });
}

}  // namespace offhand::python
