#include "exec/interop/host_reach.hpp"

#include "exec/paging/strided.hpp"
#include "exec/replay/tape.hpp"
#include "runtime/memory/pages.hpp"
#include "runtime/streams/stream_tracker.hpp"

namespace offhand::exec {

using graph::Node;
using graph::View;
using runtime::Span;

Span bytes_of(const View& view) { return span_of(view.layout, view.node->dtype); }

runtime::Region region_of(const View& view) {
  const Span span = bytes_of(view);
  return region_of(*view.node).part(span.begin, span.size());
}

bool host_reaches(const Node& node) {
  if (node.memory == Memory::managed) return node.device->backend().abilities().concurrent_managed;
  return node.memory != Memory::device;
}

bool is_plain(const Node& node) {
  return node.memory == Memory::device && node.sharers == 0 && node.open_views.empty() && !node.made_by &&
         !node.written_by && !node.is_placeholder;
}

void expect_value(const Node& node, const char* operation) {
  TapeRecorder::refuse(operation);
  if (node.is_placeholder) graph::refuse_placeholder(operation);
}

void finish(DeviceLock& lock, const View& view, bool writes) {
  Node& node = *view.node;
  expect_value(node, writes ? "write" : "read");
  graph::observe(node);
  lock->store(node, {.unlocks = true});
  if (!node.device->is_open() && node.size == 0) return;
  if (node.sharers > 0) lock->device.queue().follow(runtime::default_stream);
  // Reports are collected from all kernels at once, and a lone queue makes a transfer wait for them all.
  const bool has_reports = node.made_by || node.written_by || lock->prints.has_lines_due();
  const bool can_pass = lock->device.streams().is_watchful() &&
                        (host_reaches(node) || lock->device.backend().abilities().concurrent_queues);
  if (can_pass && !has_reports && node.sharers == 0 && !lock->device.was_reset()) {
    wait_for_host(lock, view, writes && host_reaches(node));
  } else {
    lock.wait();
  }
  // Another thread wrote to it meanwhile. This time the lock is held, so that it cannot happen for ever.
  if (node.producer) {
    lock->store(node);
    lock->device.queue().wait();
  }
  lock->prints.drain();
  lock->faults.raise_for(node);
}

void finish_for_fetch(DeviceLock& lock, const View& view) {
  Node& node = *view.node;
  graph::observe(node);
  lock->store(node, {.unlocks = true});
  const bool needs_only_data = !node.producer && view.layout.size() > 0 && is_plain(node) &&
                               !lock->prints.has_lines_due() && !lock->device.was_reset();
  if (!needs_only_data || !lock->device.streams().is_soon_written(region_of(view))) finish(lock, view);
}

std::byte* open_in_place(const View& view, bool writes) {
  Node& node = *view.node;
  if (node.pages) return node.pages->open_view(bytes_of(view), writes);
  node.device->streams().wait_for(region_of(view), writes);
  return node.host + bytes_of(view).begin;
}

void close_in_place(const View& view, bool writes) {
  if (view.node->pages) view.node->pages->close_view(bytes_of(view), writes);
}

void exchange_strided(const View& view, std::byte* packed, bool writes) {
  Node& node = *view.node;
  const auto exchange = [&](std::byte* storage) {
    writes ? scatter(storage, packed, view.layout, node.dtype)
           : gather(packed, storage, view.layout, node.dtype);
  };
  if (!node.pages) {
    node.device->streams().wait_for(region_of(view), writes);
    return exchange(node.host);
  }
  runtime::Pages& pages = *node.pages;
  const std::vector<Span> spans = spans_of(view.layout, node.dtype);
  runtime::PageClaim claim(node.device->allocator());
  claim.add(pages, spans, false);
  for (const Span span : spans) {
    writes ? pages.move_to_host(span) : pages.to_host(span);
    pages.wait_for_host_side(span, writes);
  }
  exchange(pages.host());
  for (const Span span : writes ? spans : std::vector<Span>()) pages.host_wrote(span);
}

void wait_for_host(DeviceLock& lock, const View& view, bool writes) {
  const Node& node = *view.node;
  runtime::Marks marks;
  if (node.pages) {
    for (const Span span : spans_of(view.layout, node.dtype)) node.pages->find_conflicts(span, writes, marks);
  } else {
    lock->device.streams().find_conflicts(region_of(view), writes, marks);
  }
  if (!marks.empty()) lock.wait(marks);
}

}  // namespace offhand::exec
