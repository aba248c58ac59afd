#include <fmt/format.h>

#include "exec/exec.hpp"
#include "offhand/device_view.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/handles/arrays.hpp"
#include "runtime/device/device.hpp"

namespace offhand {
namespace {

const graph::View& typed_view(const AnyArray& array, DType dtype, const char* operation) {
  const graph::View& view = ops::view_of(array, operation);
  detail::expect_dtype(array, dtype);
  return view;
}

}  // namespace

const Shape& AnyArray::shape() const& { return ops::impl_of(*this, "shape").handle.view().layout.shape; }

std::int64_t AnyArray::size() const { return ops::impl_of(*this, "size").handle.view().layout.size(); }

DType AnyArray::dtype() const { return ops::impl_of(*this, "dtype").handle.view().node->dtype; }

Device AnyArray::device() const {
  return detail::Access::device(*ops::impl_of(*this, "device").handle.view().node->device);
}

AnyArray AnyArray::copy() const {
  return ops::converted(*this, ops::view_of(*this, "copy").node->dtype, "copy");
}

AnyArray AnyArray::to(Device device) const { return to(Placement(device)); }

AnyArray AnyArray::to(const Placement& placement) const {
  const graph::View& view = ops::view_of(*this, "to");
  runtime::Device& target = ops::device_for({placement.device.value_or(device()), placement.memory}, "to");
  if (view.node->device != &target) return ops::wrap(exec::transfer(view, target, placement.memory));
  AnyArray result = ops::placed(copy(), placement);
  result.impl_->handle.view().node->unplaced = false;
  return result;
}

void detail::expect_dtype(const AnyArray& array, DType dtype) {
  if (array.dtype() == dtype) return;
  throw Error(fmt::format("Array: the elements must be {}, but they are {}; cast<T>(a) converts",
                          name_of(dtype), name_of(array.dtype())));
}

void detail::read_item(const AnyArray& array, DType dtype, void* to) {
  const graph::View& view = typed_view(array, dtype, "item");
  if (view.layout.size() != 1) {
    throw ShapeError(fmt::format("item: the array must have exactly one element, but its shape is {}",
                                 to_string(view.layout.shape)));
  }
  exec::download(view, to);
}

void detail::read_elements(const AnyArray& array, DType dtype, void* to) {
  exec::download(typed_view(array, dtype, "to_vector"), to);
}

std::shared_ptr<void> detail::open_on_host(const AnyArray& array, DType dtype, bool writes) {
  if (writes) ops::writable_view_of(array, "write");
  const auto access = std::make_shared<exec::HostAccess>(typed_view(array, dtype, "read"), writes);
  return {access, access->data()};
}

std::shared_ptr<const detail::DeviceElements> detail::open_on_device(const AnyArray& array, bool writes) {
  struct Opened {
    Opened(const graph::View& view, bool writes) : access(view, writes) {}

    exec::DeviceAccess access;
    DeviceElements elements{};
  };
  const graph::View& view =
      writes ? ops::writable_view_of(array, "write_on_device") : ops::view_of(array, "read_on_device");
  const auto opened = std::make_shared<Opened>(view, writes);
  // NOLINTBEGIN(performance-no-int-to-ptr)
  opened->elements = {reinterpret_cast<void*>(opened->access.address()),
                      static_cast<std::size_t>(array.size()), view.node->device->ordinal(),
                      reinterpret_cast<CUstream_st*>(opened->access.stream())};
  // NOLINTEND(performance-no-int-to-ptr)
  return {opened, &opened->elements};
}

}  // namespace offhand
