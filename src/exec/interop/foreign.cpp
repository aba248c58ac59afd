// Memory that another library can see. No pending value ever reads it, since it may change at any time.
#include <fmt/format.h>

#include <algorithm>

#include "exec/interceptor.hpp"
#include "exec/internal.hpp"

namespace offhand::exec {
namespace {

using graph::Node;
using graph::Operation;
using graph::View;
using graph::Views;

/// A view's bytes, as a layout over all of the device's memory.
graph::Layout byte_layout_of(const View& view) {
  const std::int64_t size = size_of(view.node->dtype);
  graph::Layout bytes = view.layout;
  bytes.offset = static_cast<std::int64_t>(region_of(*view.node).address) + bytes.offset * size;
  for (std::int64_t& stride : bytes.strides) stride *= size;
  if (size > 1) {
    bytes.shape.push_back(size);
    bytes.strides.push_back(1);
  }
  return bytes;
}

/// Whether two storages, which the planner takes to be apart, are the same memory.
bool are_aliases(const View& left, const View& right) {
  return left.node != right.node && left.node->sharers > 0 && right.node->sharers > 0 &&
         graph::overlap(byte_layout_of(left), byte_layout_of(right));
}

}  // namespace

bool share_memory(const View& left, const View& right) {
  return left.node == right.node ? graph::overlap(left.layout, right.layout) : are_aliases(left, right);
}

SharedOperands::SharedOperands(const Operation& operation, std::span<const View> targets) {
  const auto note = [this](const View& view) {
    if (view.node->sharers > 0) nodes_.push_back(view.node);
  };
  operation.for_each_operand(note);
  std::ranges::for_each(targets, note);
}

void SharedOperands::prepare(DeviceLock& lock, Operation& operation, std::span<const View> targets) const {
  if (nodes_.empty()) return;
  lock->device.queue().follow(runtime::default_stream);

  Views written(targets.begin(), targets.end());
  std::vector<View*> read;
  for (View& input : operation.inputs) read.push_back(&input);
  for (int which = 0; which < std::ssize(operation.indexed); ++which) {
    if (operation.writes_indexed(which)) {
      written.push_back(operation.indexed[which]);
    } else {
      read.push_back(&operation.indexed[which]);
    }
  }
  const auto is_overwritten = [&](const View& view) {
    return std::ranges::any_of(written, [&](const View& other) { return are_aliases(view, other); });
  };
  if (std::ranges::any_of(written, is_overwritten)) {
    throw Error(
        fmt::format("{}: what a function writes must not overlap, but two arrays borrow the same memory",
                    operation.name));
  }
  for (View* view : read) {
    if (is_overwritten(*view)) *view = packed_copy(lock, *view).view();
  }
}

void SharedOperands::finish(DeviceLock& lock) const {
  if (!nodes_.empty()) lock.wait(false);
}

graph::Handle borrow(std::uint64_t address, DType dtype, graph::Layout layout, runtime::Device& device,
                     std::shared_ptr<void> owner) {
  auto node = std::make_shared<Node>();
  node->dtype = dtype;
  node->size = graph::reach_of(layout).end;
  node->device = &device;
  node->stored = true;
  node->sharers = 1;
  node->buffer = {{.address = address, .bytes = node->bytes()},
                  [owner = std::move(owner)](const runtime::Region&) {}};
  return graph::Handle(std::move(node), std::move(layout));
}

ExportGuard::ExportGuard(View view, bool other_streams)
    : handle_(std::move(view)), other_streams_(other_streams) {
  const View& own = handle_.view();
  Node& node = *own.node;
  Interceptor::note_exposure(own, false, "lend");
  DeviceLock lock(*node.device);
  expect_value(node, "lend");
  check_open_views("lend", own, true);
  graph::observe(node);
  node.unplaced = false;
  lock->store(node);
  // From here on, a reader that another thread records is finished at once.
  ++node.sharers;
  bool has_pages = false;
  try {
    store_readers(lock, node);
    lend_pages(own);
    has_pages = true;
    lock.wait();
    // The borrower may be the host, which any launched kernel bars from such memory.
    if (node.memory == Memory::managed && !lock->device.backend().abilities().concurrent_managed)
      lock->device.queue().follow(runtime::every_stream);
    lock->prints.drain();
    lock->faults.raise_for(node);
  } catch (...) {
    const DeviceLock again(*node.device);
    if (has_pages) end_export_of_pages(own);
    --node.sharers;
    throw;
  }
}

ExportGuard::~ExportGuard() {
  Node& node = *handle_.view().node;
  try {
    if (!node.device->backend().shares_host_memory()) {
      const DeviceLock lock(*node.device);
      lock->device.queue().follow(other_streams_ ? runtime::every_stream : runtime::default_stream);
    }
  } catch (const DeviceError&) {
    // The driver has shut down or the device is lost, and with it the borrower's work.
  }
  if (node.memory == Memory::paged) {
    const DeviceLock lock(*node.device);
    end_export_of_pages(handle_.view());
  }
  --node.sharers;
}

void* ExportGuard::data() const {
  const View& own = handle_.view();
  const std::uint64_t address = region_of(*own.node).address + own.layout.offset * size_of(own.node->dtype);
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace offhand::exec
