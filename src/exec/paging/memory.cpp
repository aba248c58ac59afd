#include "exec/paging/memory.hpp"

#include <fmt/format.h>

#include "exec/internal.hpp"
#include "exec/paging/strided.hpp"
#include "exec/replay/tape.hpp"
#include "runtime/memory/pages.hpp"
#include "runtime/streams/stream_tracker.hpp"

namespace offhand::exec {
namespace {

using graph::Handle;
using graph::Node;
using graph::View;
using runtime::Span;
using Place = Residency::Place;

void add_range(Residency& residency, Span span, Place place) {
  const auto begin = static_cast<std::int64_t>(span.begin);
  const auto end = static_cast<std::int64_t>(span.end);
  std::vector<Residency::Range>& ranges = residency.ranges;
  if (!ranges.empty() && ranges.back().end == begin && ranges.back().place == place) {
    ranges.back().end = end;
  } else if (!span.empty()) {
    ranges.push_back({begin, end, place});
  }
}

Place place_of(const runtime::PageState& state) {
  if (state.on_host) return state.on_device ? Place::both : Place::host;
  return state.on_device ? Place::device : Place::nowhere;
}

void add_pages(Residency& residency, const runtime::Pages& pages, std::span<const Span> spans) {
  std::vector<Span> all(spans.size());
  std::ranges::transform(spans, all.begin(), [&](Span span) { return pages.pages_of(span); });
  runtime::merge(all);
  for (const Span span : all) {
    pages.table().each(span, [&](Span run, const runtime::PageState& state) {
      add_range(residency, run, place_of(state));
      if (state.host_memory) residency.host_bytes += static_cast<std::int64_t>(run.size());
      if (state.device_memory || pages.has_block()) {
        residency.device_bytes +=
            static_cast<std::int64_t>((pages.has_block() ? run : run.widened(runtime::page_bytes)).size());
      }
    });
  }
  residency.eager = pages.is_eager();
}

void prefetch_pages(runtime::Device& device, runtime::Pages& pages, std::span<const Span> spans,
                    bool to_device) {
  runtime::Allocator& allocator = device.allocator();
  const runtime::Pages::Cost cost = pages.cost_of(spans);
  // Of an eager array, the part that is asked for may fit where the whole does not. Then it stays on the
  // host.
  std::size_t in_spans = 0;
  for (const Span span : spans) in_spans += span.size();
  const std::size_t asked = pages.is_eager() ? in_spans : cost.bytes;
  if (to_device && cost.missing > 0 && asked > allocator.available()) {
    allocator.fail(fmt::format("out of memory on {}: prefetch asked for {} with {} in use", device.name(),
                               runtime::size_text(asked),
                               runtime::size_text(allocator.pool().bytes_in_use())));
  }
  runtime::PageClaim claim(allocator);
  claim.add(pages, spans, to_device);
  try {
    for (const Span span : spans) to_device ? pages.move_to_device(span) : pages.move_to_host(span);
  } catch (const OutOfMemory&) {
    if (!to_device || asked >= cost.bytes) throw;
  }
}

runtime::Region reach_of(const View& view) {
  const Span span = span_of(view.layout, view.node->dtype);
  return view.node->buffer.region().part(span.begin, span.size());
}

}  // namespace

Handle fill_paged(Scalar value, const Shape& shape, runtime::Device& device, const char* operation) {
  TapeRecorder::refuse(operation);
  Handle result = graph::generate({.name = operation, .domain = shape, .attributes = graph::Constant{value}},
                                  value.dtype, device, false);
  Node& node = *result.view().node;
  const DeviceLock lock(device);
  node.memory = Memory::paged;
  if (node.size > 0)
    node.pages =
        std::make_shared<runtime::Pages>(device, node.bytes(), runtime::Label{operation, node.dtype}, value);
  node.producer.reset();
  node.stored = true;
  return result;
}

Handle place(const View& view, Memory memory) {
  Node& node = *view.node;
  expect_value(node, "to");
  {
    const DeviceLock lock(*node.device);
    node.unplaced = false;
    if (node.is_update()) lock->store(node);
    if (node.producer || node.size == 0) node.memory = memory;
    if (node.memory == memory) return Handle(view);
  }
  Handle result = allocate(node.dtype, view.layout.shape, *node.device, memory);
  write(copy_operation("copy", view), {&result.view(), 1});
  return result;
}

Residency residency(const View& view) {
  Node& node = *view.node;
  const DeviceLock lock(*node.device);
  if (node.is_update() && node.is_listed) lock->store(node);
  Residency found{.memory = node.memory};
  if (node.memory == Memory::paged) found.page_bytes = runtime::page_bytes;
  if (node.pages) {
    add_pages(found, *node.pages, spans_of(view.layout, node.dtype));
    return found;
  }
  const Span span = span_of(view.layout, node.dtype);
  Place place = Place::nowhere;
  if (!node.producer && !span.empty()) {
    const bool on_host = node.memory == Memory::pinned || node.device->backend().shares_host_memory();
    place = on_host ? Place::host : node.memory == Memory::managed ? Place::unknown : Place::device;
  }
  add_range(found, span, place);
  if (place == Place::host) found.host_bytes = static_cast<std::int64_t>(span.size());
  if (place == Place::device) found.device_bytes = static_cast<std::int64_t>(span.size());
  return found;
}

void prefetch(const View& view, bool to_device) {
  Node& node = *view.node;
  DeviceLock lock(*node.device);
  runtime::Device& device = lock->device;
  expect_value(node, "prefetch");
  graph::observe(node);
  lock->store(node);
  if (view.layout.size() == 0) return;
  if (node.pages) {
    if (!to_device) wait_for_host(lock, view, true);
    prefetch_pages(device, *node.pages, spans_of(view.layout, node.dtype), to_device);
  } else if (node.memory == Memory::managed && device.backend().abilities().concurrent_managed) {
    device.queue().prefetch(reach_of(view), to_device);
  }
}

void advise(const View& view, Advice advice) {
  Node& node = *view.node;
  const DeviceLock lock(*node.device);
  runtime::Backend& backend = lock->device.backend();
  lock->store(node);
  if (view.layout.size() > 0 && backend.abilities().concurrent_managed)
    backend.advise(reach_of(view), advice);
}

}  // namespace offhand::exec
