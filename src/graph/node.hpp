// The lazy graph. A node is one version of an array: pending while it has a producer, and stored after that.
// Handles hold the latest. A write moves that one's value to a node of its own, with its readers
// (versions.hpp).
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "graph/fault_token.hpp"
#include "graph/operation.hpp"
#include "offhand/device.hpp"
#include "runtime/memory/buffer.hpp"

namespace offhand::runtime {
class Device;
class Pages;
}  // namespace offhand::runtime
namespace offhand::graph {

/// Bounds on the pending work behind a node, which decide when to start it.
struct PendingCost {
  int operations = 0;
  int allowance = 0;        ///< if it is larger, the operations to wait for in place of the usual limit
  std::uint64_t since = 0;  ///< the serial number at which the work began
  std::int64_t largest_input = 0;      ///< in bytes
  std::int64_t largest_temporary = 0;  ///< of the results that are stored whatever the plan
  bool can_fault = false;              ///< or it reads an array that may have failed
  bool has_failed_writes = false;      ///< of a version: a write to the array may have faults still to raise
  bool is_paged = false;
};

/// Left on the state of a time loop, so that its later steps are cut as the earlier ones were.
struct LoopMark {
  std::uint64_t phase = 0;  ///< a hash of one round, from the operation that it starts with
  int rounds = 0;           ///< between the last two reads
  int repeats = 0;          ///< how often in a row it has been that many
};

/// An open host view or device view.
struct OpenView {
  const Layout* layout;
  bool writes;
  bool on_device;
  /// For one of the library's own, which work that conflicts waits for: whether it has ended.
  std::shared_ptr<const std::atomic<bool>> ended;
};

/// A logical clock, which ticks whenever a handle is copied. It tells what a copy may have caused.
inline constinit std::atomic<std::uint64_t> copy_clock = 0;

/// The step of a loop that this thread is recording, or 0.
inline constinit thread_local std::uint64_t open_step = 0;

struct Taint;

struct Node {
  Node() = default;
  /// It frees a long chain of pending nodes without recursing along it.
  ~Node();

  // Fixed.
  DType dtype = DType::boolean;
  std::int64_t size = 0;
  runtime::Device* device = nullptr;
  Memory memory = Memory::device;
  std::uint64_t born = copy_clock.load(std::memory_order_relaxed);

  std::uint64_t step_of_birth = open_step;
  /// It stands for a value in each round of a recorded step, and has none of its own.
  bool is_placeholder = false;

  std::atomic<int> handles = 0;
  /// It holds a copy of some of another array's elements, and could be mistaken for a view of them.
  std::atomic<bool> picked = false;
  /// While element i is known to be the integer `first + i * step`. A step of 0 says nothing.
  std::int64_t first = 0;
  std::atomic<std::int64_t> step = 0;
  std::atomic<std::uint64_t> writes = 0;  ///< so far, by the library
  std::atomic<bool> stored = false;
  /// Made with no placement from nothing but positions and numbers, so it joins the device of what it meets.
  std::atomic<bool> unplaced = false;
  /// Other libraries that can see its memory: its owner if it is borrowed, and one for each loan.
  std::atomic<int> sharers = 0;
  /// Names the thread that is taking a derivative through it, if any.
  std::atomic<const void*> differentiated_on = nullptr;

  // The rest is guarded by the device's mutex.
  std::shared_ptr<Operation> producer;
  int result = 0;            ///< which of the producer's
  std::uint64_t serial = 0;  ///< in the order of recording. Generators have none
  PendingCost pending_cost;
  bool superseded = false;  ///< a write has made a later version
  bool is_listed = false;   ///< among its device's pending writes
  LoopMark loop;
  bool computed_before = false;  ///< inside a kernel that did not store it
  Links readers;

  runtime::Buffer buffer;
  std::byte* host = nullptr;              ///< a pinned or managed buffer, as the host sees it
  std::shared_ptr<runtime::Pages> pages;  ///< in place of a buffer, if it is paged
  std::vector<OpenView> open_views;
  std::shared_ptr<FaultToken> made_by;     ///< faults that fail it for good
  std::shared_ptr<FaultToken> written_by;  ///< faults that it raises once
  bool missed_write = false;               ///< one of those is a rebinding that was meant for it

  std::uint64_t last_used = 0;                 ///< by a kernel or by the host, on `copy_clock`
  std::vector<std::shared_ptr<Taint>> taints;  ///< of the rebound handles whose values it comes from

  // Scratch for walks over the graph.
  std::uint64_t visit = 0;
  std::uint64_t reached = 0;
  int position = 0;
  bool is_wanted = false;
  bool is_kept = false;
  const Operation* successor = nullptr;

  bool is_update() const { return producer && producer->kind() == Kind::update; }
  std::size_t bytes() const { return static_cast<std::size_t>(size) * size_of(dtype); }
};

/// A running total of the bytes of the stored arrays whose last handle has gone while pending work still read
/// them.
inline constinit std::atomic<std::size_t> orphaned_bytes = 0;

/// A view that the user can still read, so that its value must survive later writes to its inputs.
class Handle {
 public:
  explicit Handle(View view) : view_(std::move(view)) { ++view_.node->handles; }
  Handle(std::shared_ptr<Node> node, Layout&& layout) : view_{std::move(node), std::move(layout)} {
    ++view_.node->handles;
  }
  Handle(Handle&&) noexcept = default;
  Handle& operator=(Handle&& other) noexcept {
    std::swap(view_, other.view_);
    return *this;
  }
  ~Handle() {
    if (view_.node && --view_.node->handles == 0 && view_.node->stored && view_.node.use_count() > 1)
      orphaned_bytes.fetch_add(view_.node->bytes(), std::memory_order_relaxed);
  }

  const View& view() const { return view_; }

 private:
  View view_;
};

}  // namespace offhand::graph
