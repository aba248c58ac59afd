#include "runtime/memory/host_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <utility>

#include "offhand/errors.hpp"
#include "runtime/device/backend.hpp"
#include "runtime/memory/pool.hpp"
#include "support/machine.hpp"

namespace offhand::runtime {
namespace {

constinit std::atomic<std::size_t> held_bytes = 0;
constinit std::atomic<std::size_t> pinned_bytes = 0;

class Spares {
 public:
  /// Never destroyed, since the drivers may be gone by then.
  static Spares& all() {
    static auto* const spares = new Spares;
    return *spares;
  }

  void keep(const Device& device, std::size_t bytes, HostSide side) {
    static const std::size_t limit = usable_bytes() / 4;
    const std::lock_guard lock(mutex_);
    Spare& slot = slots_[turn_++ % slots_.size()];
    release(slot);
    slot = {&device, bytes, std::move(side)};
    for (std::size_t age = 0; kept_bytes() > limit; ++age) release(slots_[(turn_ + age) % slots_.size()]);
  }

  HostSide take(const Device& device, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    for (Spare& slot : slots_) {
      if (slot.device == &device && slot.bytes == bytes) return std::exchange(slot, {}).side;
    }
    return {};
  }

  void release_all() {
    const std::lock_guard lock(mutex_);
    for (Spare& slot : slots_) release(slot);
  }

 private:
  struct Spare {
    const Device* device = nullptr;
    std::size_t bytes = 0;
    HostSide side;
  };

  static void release(Spare& slot) { give_back_host_memory(std::exchange(slot, {}).bytes); }

  std::size_t kept_bytes() const {
    std::size_t bytes = 0;
    for (const Spare& slot : slots_) bytes += slot.bytes;
    return bytes;
  }

  std::mutex mutex_;
  std::array<Spare, 4> slots_;
  std::size_t turn_ = 0;
};

/// Releases the spare sides if that is the only way.
bool has_room(const std::atomic<std::size_t>& taken, std::size_t bytes, std::size_t limit) {
  const auto fits = [&] { return bytes <= limit - std::min(taken.load(), limit); };
  if (!fits() && bytes <= limit) Spares::all().release_all();
  return fits();
}

std::size_t distance_to_page(const void* address) {
  return -reinterpret_cast<std::uintptr_t>(address) % page_bytes;
}

}  // namespace

void expect_host_room(std::size_t bytes) {
  static const std::size_t limit = usable_bytes() / 8 * 7;
  if (has_room(held_bytes, bytes, limit)) return;
  throw OutOfMemory(
      fmt::format("out of memory on the host: asked for {} with {} in use by pinned and paged arrays, and "
                  "the limit is {}",
                  size_text(bytes), size_text(held_bytes), size_text(limit)));
}

void count_host_memory(std::size_t bytes) noexcept { held_bytes += bytes; }

void give_back_host_memory(std::size_t bytes) noexcept { held_bytes -= bytes; }

HostRange::HostRange(std::size_t bytes) : mapped_bytes_(bytes + 2 * page_bytes) {
  mapping_ = mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                  -1, 0);
  if (mapping_ == MAP_FAILED) {
    throw OutOfMemory(fmt::format(
        "out of memory on the host: the system refused the addresses for a paged array of {}; see "
        "ulimit -v and vm.overcommit_memory",
        size_text(bytes)));
  }
  data_ = static_cast<std::byte*>(mapping_) + distance_to_page(mapping_);
  prefer_huge_pages(data_, bytes);
}

HostRange::~HostRange() { munmap(mapping_, mapped_bytes_); }

void HostRange::discard(Span pages) const noexcept {
  madvise(data_ + pages.begin, pages.size(), MADV_DONTNEED);
}

void Unpin::operator()(Mapping* mapping) const noexcept {
  pinned_bytes -= mapping->region.bytes;
  delete mapping;
}

Pin pin_host_memory(Backend& backend, std::byte* data, std::size_t bytes) {
  static const std::size_t limit = usable_bytes() / 2;
  if (!has_room(pinned_bytes, bytes, limit)) return nullptr;
  Pin pin(backend.pin(data, bytes).release());
  if (pin) pinned_bytes += pin->region.bytes;
  return pin;
}

void keep_spare_side(const Device& device, std::size_t bytes, HostSide side) noexcept {
  Spares::all().keep(device, bytes, std::move(side));
}

HostSide take_spare_side(const Device& device, std::size_t bytes) {
  return Spares::all().take(device, bytes);
}

void prefer_huge_pages(std::byte* data, std::size_t bytes) noexcept {
  const std::size_t skipped = distance_to_page(data);
  if (bytes >= skipped + page_bytes)
    madvise(data + skipped, (bytes - skipped) / page_bytes * page_bytes, MADV_HUGEPAGE);
}

}  // namespace offhand::runtime
