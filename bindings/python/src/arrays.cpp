// Moving arrays to and from the host, and what the package needs to know of a handle.

#include <offhand/detail/foreign.hpp>
#include <offhand/npy.hpp>
#include <vector>

#include "elementwise.hpp"

namespace offhand::python {
namespace {

/// The memory of a contiguous NumPy array, which the package passes with its address.
void* host_pointer(std::uintptr_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

nb::bytes item_bytes(const AnyArray& array) {
  char element[size_of(DType::complex128)];
  unlocked([&] { read_item(array, array.dtype(), element); });
  return nb::bytes(element, size_of(array.dtype()));
}

/// Of dtypes, and of Python numbers, which are weak.
DType result_type(const nb::args& given) {
  std::vector<Input> inputs;
  for (const nb::handle object : given) {
    Operable input;
    if (!Conversions::load(object.ptr(), input.dtype)) input = Operable::of(object, "result_type");
    inputs.push_back(input);
  }
  return common_type(Promotion::numpy, inputs, "result_type");
}

void bind_making(nb::module_& module) {
  module.def(
      "upload",
      [](std::uintptr_t data, std::int64_t count, const Shape& shape, DType dtype,
         const Placement& placement) {
        return make_from_host(host_pointer(data), count, shape, dtype, placement);
      },
      WithoutGil());
  module.def("load", [](const nb::bytes& path, const Placement& placement) {
    const std::string name = path.c_str();
    return unlocked([&] { return load(name, placement); });
  });
}

void bind_views(nb::module_& module) {
  module.def("is_only_handle",
             [](nb::handle array) { return geometry_of(*array_in(array.ptr())).is_only_handle; });
  module.def("is_picked", [](const AnyArray& array) {
    const Geometry geometry = geometry_of(array);
    return geometry.is_picked && geometry.read_only == nullptr;  // The write itself refuses the others.
  });
  module.def("count_writes", [](const AnyArray& array) { return geometry_of(array).writes; });
  module.def("as_scalar", [](nb::object array) { return as_scalar(std::move(array)); });
  module.def("as_element", [](const AnyArray& array) {
    nb::object element = as_scalar(wrap(view_read_only(array, "a copy of one element; write a[i] = x")));
    may_be_known(element.ptr()) = true;
    return element;
  });
  module.def("may_be_known", [](nb::handle array) { return may_be_known(array.ptr()); });
  module.def("is_scalar", [](nb::handle array) { return is_scalar(array.ptr()); });
  module.def("mark_row", [](nb::handle row, const AnyArray& now) {
    reinterpret_cast<ArrayObject*>(row.ptr())->array = view_read_only(
        now,
        "a copy that follows another array, as m[i] does for an index on the device and view(dtype) does; "
        "assign to it, as in v[...] = x, or use m[int(i)] for a view");
    role_of(row.ptr()) = Role::row;
  });
  module.def("rebind", [](nb::handle array, const AnyArray& now) {
    reinterpret_cast<ArrayObject*>(array.ptr())->array = now;
    role_of(array.ptr()) = Role::array;
  });
  module.def("read_only", [](const AnyArray& array) {
    return view_read_only(array, "an array whose flags.writeable is false");
  });
  module.def("offset_of", [](const AnyArray& array) { return geometry_of(array).offset; });
  module.def("geometry", [](const AnyArray& array) {
    const Geometry geometry = geometry_of(array);
    return nb::make_tuple(reinterpret_cast<std::uintptr_t>(geometry.storage), tuple_of(geometry.strides),
                          geometry.read_only != nullptr);
  });
}

void bind_reading(nb::module_& module) {
  module.def("item_bytes", item_bytes);
  module.def(
      "download",
      [](const AnyArray& array, std::uintptr_t to) { read_elements(array, array.dtype(), host_pointer(to)); },
      WithoutGil());
  module.def("open_on_host", [](const AnyArray& array, bool writes) {
    auto access = unlocked([&] { return open_on_host(array, array.dtype(), writes); });
    return nb::make_tuple(reinterpret_cast<std::uintptr_t>(access.get()), capsule_owning(access));
  });
  module.def("save", [](const nb::bytes& path, const AnyArray& array) {
    const std::string name = path.c_str();
    unlocked([&] { save(name, array); });
  });
}

}  // namespace

void bind_arrays(nb::module_& module) {
  bind_making(module);
  bind_views(module);
  bind_reading(module);
  module.def("result_type", result_type);
  module.def("cast", [](nb::handle source, DType dtype) {
    const Operable input = Operable::of(source, "astype");
    const Operands operands(&input.operand, 1);
    if (is_tracing()) return wrap(apply_to_values(Op::cast, dtype, operands));
    return wrap(unlocked([&] { return apply_to_arrays(Op::cast, dtype, operands); }));
  });
}

}  // namespace offhand::python
