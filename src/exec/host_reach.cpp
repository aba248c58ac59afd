#include "exec/host_reach.hpp"

#include "exec/strided.hpp"
#include "runtime/pages.hpp"
#include "runtime/scheduler.hpp"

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

void finish(Session& session, const View& view, bool writes) {
  Node& node = *view.node;
  graph::observe(node);
  session->store(node);
  if (!node.device->is_open() && node.size == 0) return;
  if (node.sharers > 0) session->device.queue().follow(runtime::default_stream);
  // Reports are collected from all kernels at once, and a lone queue makes a transfer wait for them all.
  const bool has_reports = node.made_by || node.written_by || session->prints.has_lines_due();
  const bool can_pass = session->device.scheduler().is_watchful() &&
                        (host_reaches(node) || session->device.backend().abilities().concurrent_queues);
  if (can_pass && !has_reports && node.sharers == 0 && !session->device.was_reset()) {
    wait_for_host(session, view, writes && host_reaches(node));
  } else {
    session.wait();
  }
  session->prints.drain();
  session->faults.raise_for(node);
}

std::byte* open_in_place(const View& view, bool writes) {
  Node& node = *view.node;
  if (node.pages) return node.pages->open_window(bytes_of(view), writes);
  node.device->scheduler().wait_for(region_of(view), writes);
  return node.host + bytes_of(view).begin;
}

void close_in_place(const View& view, bool writes) {
  if (view.node->pages) view.node->pages->close_window(bytes_of(view), writes);
}

void exchange_strided(const View& view, std::byte* packed, bool writes) {
  Node& node = *view.node;
  const auto exchange = [&](std::byte* storage) {
    writes ? scatter(storage, packed, view.layout, node.dtype)
           : gather(packed, storage, view.layout, node.dtype);
  };
  if (!node.pages) {
    node.device->scheduler().wait_for(region_of(view), writes);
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

void wait_for_host(Session& session, const View& view, bool writes) {
  const Node& node = *view.node;
  runtime::Marks marks;
  if (node.pages) {
    for (const Span span : spans_of(view.layout, node.dtype)) node.pages->find_conflicts(span, writes, marks);
  } else {
    session->device.scheduler().find_conflicts(region_of(view), writes, marks);
  }
  if (!marks.empty()) session.wait(marks);
}

}  // namespace offhand::exec
