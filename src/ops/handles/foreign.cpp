#include "offhand/detail/foreign.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "exec/exec.hpp"
#include "ops/handles/arrays.hpp"
#include "runtime/device/device.hpp"

namespace offhand::detail {
namespace {

constexpr const char* borrowing = "borrow";

/// The layout over a storage that begins with the lowest element.
graph::Layout layout_of(const Strided& memory) {
  ops::check_shape(memory.shape, memory.dtype, borrowing);
  if (memory.strides.empty() || element_count(memory.shape) == 0) return graph::row_major(memory.shape);
  if (memory.strides.size() != memory.shape.size()) {
    throw ShapeError(fmt::format("borrow: needs a stride for each axis, but got {} for shape {}",
                                 to_string(memory.strides), to_string(memory.shape)));
  }
  graph::Layout layout{memory.shape, memory.strides};
  double bytes = 0;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.shape[axis] == 1) layout.strides[axis] = 0;
    bytes += std::abs(static_cast<double>(layout.strides[axis])) * static_cast<double>(layout.shape[axis]);
  }
  if (bytes * size_of(memory.dtype) >= 0x1p62) {
    throw ShapeError(fmt::format("borrow: strides {} of shape {} reach past any memory",
                                 to_string(memory.strides), to_string(memory.shape)));
  }
  layout.offset = -graph::reach_of(layout).begin;
  return layout;
}

/// False when each stride steps over all that the shorter ones reach.
bool may_repeat_elements(const graph::Layout& layout) {
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.shape[axis] > 1) axes.emplace_back(std::abs(layout.strides[axis]), layout.shape[axis]);
  }
  std::ranges::sort(axes);
  std::int64_t reached = 0;
  for (const auto& [stride, extent] : axes) {
    if (stride <= reached) return layout.size() > 0;
    reached += stride * (extent - 1);
  }
  return false;
}

struct Lent {
  exec::ExportGuard loan;
  std::optional<Strided> memory;

  Lent(const graph::View& view, bool other_streams) : loan(view, other_streams) {}
};

}  // namespace

AnyArray borrow(const Strided& memory, std::shared_ptr<void> owner) {
  runtime::Device& device = ops::device_for(memory.device, borrowing);
  graph::Layout layout = layout_of(memory);
  const auto address = reinterpret_cast<std::uintptr_t>(memory.data);
  const int alignment =
      size_of(device.backend().shares_host_memory() ? real_type(memory.dtype) : memory.dtype);
  if (layout.size() > 0 && (address == 0 || address % alignment != 0)) {
    throw Error(
        fmt::format("borrow: {} elements need an address that is a multiple of {} and not 0, but got {}",
                    name_of(memory.dtype), alignment, memory.data));
  }
  const char* read_only = nullptr;
  if (may_repeat_elements(layout))
    read_only = "borrowed memory whose elements may overlap; take a copy() of it";
  if (memory.read_only) read_only = "borrowed memory that its owner marks read-only; take a copy() of it";
  const std::uint64_t lowest = address - layout.offset * size_of(memory.dtype);
  return ops::wrap(exec::borrow(lowest, memory.dtype, std::move(layout), device, std::move(owner)),
                   read_only);
}

AnyArray wrap_memory(const Strided& memory, std::shared_ptr<void> owner) {
  runtime::Device& device = ops::device_for(memory.device, "wrap");
  const graph::Layout layout = layout_of(memory);
  if (layout.size() > 0 && memory.data != nullptr) {
    const std::int64_t size = size_of(memory.dtype);
    const runtime::Region region = {
        .address = reinterpret_cast<std::uintptr_t>(memory.data) - layout.offset * size,
        .bytes = static_cast<std::size_t>(graph::reach_of(layout).end * size)};
    const std::scoped_lock lock(device.mutex());
    if (const std::string what = device.backend().unfit_memory(region); !what.empty()) {
      throw Error(fmt::format("wrap: needs memory of {}, but the {} bytes at {} are {}", device.name(),
                              region.bytes, memory.data, what));
    }
  }
  return borrow(memory, std::move(owner));
}

std::shared_ptr<const Strided> lend(const AnyArray& array, bool other_streams) {
  const graph::View& view = ops::view_of(array, "lend");
  const auto lent = std::make_shared<Lent>(view, other_streams);
  ++view.node->writes;  // The borrower may write.
  const bool read_only = Access::impl(array)->read_only != nullptr;
  return {lent, &lent->memory.emplace(Strided{lent->loan.data(), array.dtype(), view.layout.shape,
                                              view.layout.strides, array.device(), read_only})};
}

void follow_stream(Device device, std::uintptr_t stream) {
  runtime::Device& follower = Access::device(device);
  const std::scoped_lock lock(follower.mutex());
  follower.queue().follow(stream);
}

AnyArray view_read_only(const AnyArray& array, const char* what) {
  return ops::wrap_view(array, graph::Layout(ops::view_of(array, "view").layout), what);
}

Geometry geometry_of(const AnyArray& array) {
  const ArrayImpl& impl = ops::impl_of(array, "strides");
  const graph::View& view = impl.handle.view();
  if (view.node->sharers > 0) ++view.node->writes;  // Another library may have written.
  return {view.node.get(),  view.layout.offset,         view.layout.strides,
          impl.read_only,   ops::is_only_handle(array), view.node->picked,
          view.node->writes};
}

}  // namespace offhand::detail
