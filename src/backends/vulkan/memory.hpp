#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <set>

#include "backends/vulkan/timeline.hpp"
#include "runtime/device/backend.hpp"

namespace offhand::backends::vulkan {

/// A buffer with memory of its own. A `runtime::Region`'s handle points to one.
struct Allocation {
  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> buffer;
  std::uint64_t address = 0;
  std::size_t bytes = 0;
  bool is_coherent = false;
};

/// With no memory and no address yet; nothing when memory has run out.
std::optional<Allocation> make_buffer(const Context& context, std::size_t bytes, VkBufferCreateFlags flags);
std::uint64_t address_of(const Context& context, VkBuffer buffer);

std::uint32_t device_heap(const Adapter& adapter);
/// Whether the host can use some type as it would its own memory: cached, and with nothing to flush.
bool has_pinned_memory(const Adapter& adapter);

/// Host memory that the device can reach.
class HostBuffer {
 public:
  /// The largest `nonCoherentAtomSize`. Sizes and offsets are multiples of it, so no two uses share an atom.
  static constexpr std::size_t atom = 256;
  static constexpr std::size_t round_up(std::size_t bytes) { return (bytes + atom - 1) / atom * atom; }

  HostBuffer(ContextPtr context, std::size_t bytes);

  VkBuffer buffer() const { return allocation_.buffer.get(); }
  std::uint64_t address() const { return allocation_.address; }
  void write(std::size_t offset, const void* from, std::size_t bytes) const;
  void read(void* to, std::size_t offset, std::size_t bytes) const;

 private:
  VkMappedMemoryRange range(std::size_t offset, std::size_t bytes) const;

  ContextPtr context_;
  Allocation allocation_;
  char* mapped_ = nullptr;
};

/// The device's own memory. A driver may allow only 4,096 allocations, so small regions share one.
class Heap {
 public:
  Heap(ContextPtr context, std::shared_ptr<Timeline> timeline);
  Heap(const Heap&) = delete;
  ~Heap();

  std::size_t total_bytes() const { return total_bytes_; }
  /// Throws `OutOfMemory` for more than the driver allows in one piece.
  std::optional<runtime::Region> allocate(std::size_t bytes);
  void release(const runtime::Region& region) noexcept;
  /// Null if no allocation holds all of it. A borrowed region has no handle, and is found by its address.
  const Allocation* holder_of(const runtime::Region& region);

  /// These are allocations of their own, and null when memory has run out.
  std::unique_ptr<runtime::Mapping> allocate_pinned(std::size_t bytes);
  Owned<VkDeviceMemory> allocate_page(std::uint32_t memory_types);

  /// The addresses that sparse buffers have taken.
  std::atomic<std::size_t> sparse_bytes = 0;

 private:
  struct Gap {
    Allocation* allocation;
    std::size_t bytes;
  };

  bool may_add_allocation() const;
  /// Counts it against the driver's limit while it lives.
  void count(Owned<VkDeviceMemory>& memory);
  Allocation* add_allocation(std::size_t bytes);
  void add_gap(std::uint64_t address, Gap gap);
  Gap take_gap(std::uint64_t address);

  ContextPtr context_;
  std::shared_ptr<Timeline> timeline_;
  std::size_t total_bytes_;
  std::size_t largest_allocation_;

  std::atomic<std::size_t> other_allocations_ = 0;

  std::mutex mutex_;
  std::map<std::uint64_t, Allocation> allocations_;  ///< by address, as the gaps are
  std::size_t held_bytes_ = 0;
  std::map<std::uint64_t, Gap> gaps_;
  std::set<std::pair<std::size_t, std::uint64_t>> gaps_by_size_;
};

}  // namespace offhand::backends::vulkan
