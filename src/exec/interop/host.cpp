// Data on its way to and from the host.
#include <algorithm>

#include "exec/interceptor.hpp"
#include "exec/interop/host_reach.hpp"
#include "exec/paging/strided.hpp"
#include "exec/replay/tape.hpp"
#include "runtime/memory/pages.hpp"
#include "runtime/streams/stager.hpp"
#include "runtime/streams/stream_tracker.hpp"
#include "runtime/streams/transfers.hpp"

namespace offhand::exec {
namespace {

using graph::Handle;
using graph::Node;
using graph::View;
using runtime::Span;

/// Whether a kernel can read it without moving a page.
bool is_on_device(const View& view) {
  const Node& node = *view.node;
  if (!node.pages) return node.memory != Memory::pinned;
  return std::ranges::all_of(spans_of(view.layout, node.dtype),
                             [&](Span span) { return node.pages->is_on_device(span); });
}

/// Whether it is a small part of many positions or copies of one number, which need never be stored.
bool samples_generator(const View& view) {
  constexpr std::int64_t many = 1 << 16;
  const Node& node = *view.node;
  return node.producer && is_generator(node.producer->kind()) && node.size >= many &&
         view.layout.size() <= node.size / 2;
}

}  // namespace

Handle upload(const void* data, DType dtype, const Shape& shape, runtime::Device& device, Memory memory) {
  Handle result = allocate(dtype, shape, device, memory, {.operation = "array", .for_upload = true});
  const View& view = result.view();
  if (TapeRecorder* tape = TapeRecorder::current()) tape->note_upload(view, data);
  const DeviceLock lock(device);
  if (view.layout.size() == 0 || !host_reaches(*view.node)) {
    send(device, region_of(view), data);
    return result;
  }
  device.streams().stager().copy_on_host(open_in_place(view, true), static_cast<const std::byte*>(data),
                                         view.node->bytes());
  close_in_place(view, true);
  return result;
}

void download(const View& view, void* to) {
  Interceptor::note_exposure(view, false, "read");
  Node& node = *view.node;
  DeviceLock lock(*node.device);
  runtime::Device& device = lock->device;
  expect_value(node, "read");
  if (samples_generator(view)) return download(packed_copy(lock, view).view(), to);
  if (view.layout.size() == 1 && lock->read_ahead.read(lock, view, to)) return;
  finish_for_fetch(lock, view);
  check_open_views("read", view, false);
  if (view.layout.size() == 0) return;
  auto* bytes = static_cast<std::byte*>(to);
  if (!graph::is_row_major(view.layout)) {
    if (!is_on_device(view)) return exchange_strided(view, bytes, false);
    return fetch(device, to, region_of(packed_copy(lock, view).view()));
  }
  if (node.pages) return node.pages->read(bytes, bytes_of(view));
  if (node.memory != Memory::pinned) return fetch(device, to, region_of(view));
  device.streams().stager().copy_on_host(bytes, open_in_place(view, false), bytes_of(view).size());
}

Handle transfer(const View& view, runtime::Device& device, Memory memory) {
  expect_value(*view.node, "to");
  const DType dtype = view.node->dtype;
  Handle result = [&] {
    const Interceptor::Scope unseen(nullptr);
    if (!device.backend().shares_host_memory() && memory != Memory::paged)
      return upload(HostAccess(view).data(), dtype, view.layout.shape, device, memory);
    Handle copy = allocate(dtype, view.layout.shape, device, memory, {"to"});
    download(view, HostAccess(copy.view(), true).data());
    return copy;
  }();
  Interceptor::note_transfer(view, result.view());
  return result;
}

}  // namespace offhand::exec
