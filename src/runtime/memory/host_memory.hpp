// The host's side of pinned and paged arrays.
#pragma once

#include <cstddef>
#include <map>
#include <memory>

#include "runtime/memory/span.hpp"

namespace offhand::runtime {

class Backend;
class Device;
struct Mapping;

/// Throws `OutOfMemory` unless arrays may take so much more. The system would promise it, and end the process
/// when it was touched. Spare sides go first.
void expect_host_room(std::size_t bytes);
void count_host_memory(std::size_t bytes) noexcept;
void give_back_host_memory(std::size_t bytes) noexcept;

/// Zeroed addresses that start on a page. Each page takes memory when it is first touched.
class HostRange {
 public:
  explicit HostRange(std::size_t bytes);
  HostRange(const HostRange&) = delete;
  ~HostRange();

  std::byte* data() const { return data_; }
  /// Gives whole pages back, and makes them zero again.
  void discard(Span pages) const noexcept;

 private:
  void* mapping_;
  std::size_t mapped_bytes_;
  std::byte* data_;
};

struct Unpin {
  void operator()(Mapping* mapping) const noexcept;
};
using Pin = std::unique_ptr<Mapping, Unpin>;

/// Null if the driver refuses, or if pinning more would starve the rest of the machine.
Pin pin_host_memory(Backend& backend, std::byte* data, std::size_t bytes);

struct HostSide {
  std::unique_ptr<HostRange> range;
  std::map<std::size_t, Pin> pins;  ///< by their starts
};

// Clearing and pinning new pages takes several times as long as filling them from a device, so a dead result
// leaves its side for the next of its size. Hold a device's lock, so that no fork comes between.

/// All of its `bytes` have memory, which stays counted until it is taken or released.
void keep_spare_side(const Device& device, std::size_t bytes, HostSide side) noexcept;
/// With no range if there is none. It still holds its old values, and work on its pins may be in flight.
HostSide take_spare_side(const Device& device, std::size_t bytes);

/// Spares a large new block most of its page faults.
void prefer_huge_pages(std::byte* data, std::size_t bytes) noexcept;

}  // namespace offhand::runtime
