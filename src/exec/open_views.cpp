// The scoped views that show an array's elements to the user's own code.
#include <fmt/format.h>

#include "exec/host_reach.hpp"
#include "runtime/host_memory.hpp"
#include "runtime/transfers.hpp"

namespace offhand::exec {
namespace {

using graph::Node;
using graph::View;

std::unique_ptr<std::byte[]> host_buffer(std::size_t bytes) {
  runtime::expect_host_room(bytes);
  auto buffer = std::make_unique_for_overwrite<std::byte[]>(bytes);
  runtime::prefer_huge_pages(buffer.get(), bytes);
  return buffer;
}

/// Ends a view, and lets `send_back` complete its changes.
template <class SendBack>
void close_window(const View& view, const char* operation, SendBack send_back) noexcept {
  Node& node = *view.node;
  try {
    Session session(*node.device);
    std::erase_if(node.windows, [&](const graph::Window& window) { return window.layout == &view.layout; });
    send_back(session);
  } catch (const std::exception& error) {
    // A destructor cannot throw, so the array fails instead.
    const Session session(*node.device);
    node.made_by = session->faults.fail(
        fmt::format("{}: the view's changes did not reach the array: {}", operation, error.what()));
    if (node.device->is_open()) report_at_exit(session->device);
  }
}

}  // namespace

void check_open_views(const char* operation, const View& view, bool writes) {
  for (const graph::Window& window : view.node->windows) {
    if (!(writes || window.writes) || !graph::overlap(*window.layout, view.layout)) continue;
    if (window.ended) {
      // With the device locked, so that a thread which reads again and again cannot get ahead for ever.
      window.ended->wait(false);
      continue;
    }
    throw Error(
        fmt::format("{}: cannot {} an array while a {} view of it from {}{}() is open; let the view go out "
                    "of scope first",
                    operation, writes ? "write" : "read", window.on_device ? "device" : "host",
                    window.writes ? "write" : "read", window.on_device ? "_on_device" : ""));
  }
}

HostAccess::HostAccess(View view, bool writes) : handle_(std::move(view)), writes_(writes) { open(); }

HostAccess::HostAccess(View view)
    : handle_(std::move(view)), writes_(false), ended_(std::make_shared<std::atomic<bool>>()) {
  open();
}

void HostAccess::open() {
  const bool writes = writes_;
  const View& own = handle_.view();
  Node& node = *own.node;
  Session session(*node.device);
  runtime::Device& device = session->device;
  finish(session, own, writes);
  check_open_views(writes ? "write" : "read", own, writes);
  if (own.layout.size() == 0) return;
  if (writes) {
    store_readers(session, node);
    node.floating = false;
  }

  const bool is_row_major = graph::is_row_major(own.layout);
  const std::size_t bytes = own.layout.size() * size_of(node.dtype);
  if (!is_row_major && !host_reaches(node)) packed_ = packed_copy(session, own);
  const View& source = packed_ ? packed_->view() : own;
  if (host_reaches(node) && is_row_major) {
    data_ = open_in_place(own, writes);
  } else if (!host_reaches(node) && device.backend().shares_host_memory()) {
    device.queue().wait();
    data_ = reinterpret_cast<void*>(region_of(source).address);  // NOLINT(performance-no-int-to-ptr)
  } else {
    copy_ = host_buffer(bytes);
    data_ = copy_.get();
    host_reaches(node) ? exchange_strided(own, copy_.get(), false) : fetch(device, data_, region_of(source));
  }
  if (!ended_ || !(copy_ || packed_)) node.windows.push_back({&own.layout, writes, false, ended_});
}

HostAccess::~HostAccess() {
  if (ended_) {
    *ended_ = true;
    ended_->notify_all();
  }
  const View& own = handle_.view();
  close_window(own, "write", [&](Session& session) {
    if (data_ == nullptr) return;
    if (!copy_) close_in_place(own, writes_);
    if (!writes_) return;
    if (copy_ && host_reaches(*own.node)) {
      exchange_strided(own, copy_.get(), true);
    } else if (copy_) {
      send(session->device, region_of(packed_ ? packed_->view() : own), data_);
    }
    if (packed_) write(copy_recipe("write", packed_->view()), {own});
    if (own.node->sharers > 0) session.wait(false);
  });
}

DeviceAccess::DeviceAccess(View view, bool writes, bool orders)
    : handle_(std::move(view)), writes_(writes), orders_(orders) {
  const View& own = handle_.view();
  Node& node = *own.node;
  const char* operation = writes ? "write_on_device" : "read_on_device";
  Session session(*node.device);
  runtime::Queue& queue = session->device.queue();
  graph::observe(node);
  node.floating = false;
  session->store(node);
  // Only a wait can tell whether a checked kernel failed.
  if (node.made_by || node.written_by) finish(session, own);
  check_open_views(operation, own, writes);
  if (node.sharers > 0) queue.follow(runtime::default_stream);
  if (own.layout.size() > 0) {
    if (writes) store_readers(session, node);
    if (!graph::is_row_major(own.layout)) packed_ = packed_copy(session, own);
    if (!packed_) lend_pages(own);
    address_ = region_of(packed_ ? packed_->view() : own).address;
  }
  // Opened first, since other threads may use the device during the wait.
  node.windows.push_back({&own.layout, writes, true});
  try {
    if (orders) stream_ = queue.lead();
    if (orders && stream_ == 0) session.wait();
  } catch (...) {
    close_window(own, operation, [&](Session&) {
      if (!packed_) end_loan_of_pages(own);
    });
    throw;
  }
}

DeviceAccess::~DeviceAccess() {
  const View& own = handle_.view();
  close_window(own, writes_ ? "write_on_device" : "read_on_device", [&](Session& session) {
    if (!packed_) end_loan_of_pages(own);
    if (orders_) session->device.queue().follow(runtime::default_stream);
    if (writes_ && packed_) write(copy_recipe("write_on_device", packed_->view()), {own});
    if (own.node->sharers > 0) session.wait(false);
  });
}

}  // namespace offhand::exec
