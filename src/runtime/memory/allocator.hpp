#pragma once

#include <unordered_set>

#include "runtime/device/device.hpp"
#include "runtime/memory/pool.hpp"

namespace offhand::runtime {

class Pages;

const char* name_of(Memory kind);
bool has_memory(const Backend& backend, Memory kind);
/// Throws a `DeviceError` that names the nearest kind that the device has.
void expect_memory(Device& device, Memory kind, const char* operation);

/// Hands out a device's memory, and makes room: first from the pool's idle blocks, then by evicting the pages
/// that have gone unused the longest. Hold the device's lock.
class Allocator {
 public:
  struct Shared {
    Buffer buffer;
    std::byte* host = nullptr;
  };

  Allocator(Backend& backend, StreamTracker& streams, const std::string& device_name,
            std::optional<std::size_t> limit);

  Pool& pool() { return pool_; }

  /// It prefers a block that no other stream is still using.
  Buffer allocate(std::size_t bytes, Label label = {}, bool for_upload = false);
  /// Pinned or managed memory, which no limit covers.
  Shared allocate_shared(Memory kind, std::size_t bytes);
  /// Outside the pool and its limit.
  std::optional<Region> allocate_apart(std::size_t bytes);
  /// What could be had by making all possible room.
  std::size_t available();
  /// Throws `OutOfMemory`, adding what is free and the largest arrays to the reason.
  [[noreturn]] void fail(const std::string& reason);

  // For `Pages`.
  void enrol(Pages& pages) { paged_.insert(&pages); }
  void withdraw(Pages& pages) { paged_.erase(&pages); }
  std::uint64_t claim() const { return claim_; }
  void commit(AddressRange& range, std::size_t offset, std::size_t bytes);

 private:
  friend class PageClaim;
  static constexpr std::uint64_t no_claim = UINT64_MAX;

  std::size_t free_bytes();
  /// Evicts about what a request that has just failed is short of. False if that cannot help.
  bool make_room(std::size_t asked);

  Backend& backend_;
  StreamTracker& streams_;
  std::string device_name_;
  Pool pool_;
  std::unordered_set<Pages*> paged_;
  std::uint64_t claims_ = 0;
  std::uint64_t claim_ = no_claim;
};

}  // namespace offhand::runtime
