#include "runtime/memory/allocator.hpp"

#include <fmt/format.h>

#include "offhand/device.hpp"
#include "runtime/memory/host_memory.hpp"
#include "runtime/memory/pages.hpp"
#include "runtime/streams/stream_tracker.hpp"

namespace offhand::runtime {
namespace {

std::string describe(const Holder& holder) {
  const Label& label = holder.label;
  if (label.operation == nullptr) return brief_size_text(holder.bytes) + " of working space";
  return fmt::format("{} of {} from {}", brief_size_text(holder.bytes), detail::name_of(label.dtype),
                     label.operation);
}

}  // namespace

const char* name_of(Memory kind) {
  switch (kind) {
    case Memory::device: return "device";
    case Memory::pinned: return "pinned";
    case Memory::managed: return "managed";
    case Memory::paged: return "paged";
  }
  return "unknown";
}

bool has_memory(const Backend& backend, Memory kind) {
  if (kind == Memory::pinned) return backend.shares_host_memory() || backend.abilities().pinned;
  if (kind == Memory::managed) return backend.abilities().managed;
  return kind == Memory::device || kind == Memory::paged;
}

void expect_memory(Device& device, Memory kind, const char* operation) {
  if (kind == Memory::device || has_memory(device.backend(), kind)) return;
  throw DeviceError(
      fmt::format("{}: {} has no {} memory; the nearest kind is paged, whose pages Offhand keeps on the side "
                  "that uses them",
                  operation, device.name(), name_of(kind)));
}

Allocator::Allocator(Backend& backend, StreamTracker& streams, const std::string& device_name,
                     std::optional<std::size_t> limit)
    : backend_(backend), streams_(streams), device_name_(device_name), pool_(backend, device_name, limit) {}

Buffer Allocator::allocate(std::size_t bytes, Label label, bool for_upload) {
  for_upload = for_upload && streams_.overlaps(bytes);
  Pool::IsBusy is_busy;
  if (for_upload || streams_.has_several_streams() || current_stream != 0)
    is_busy = [this, for_upload](const Region& region) { return streams_.is_busy(region, for_upload); };
  while (true) {
    try {
      return pool_.allocate(bytes, label, is_busy);
    } catch (const OutOfMemory& error) {
      if (!make_room(bytes)) fail(error.what());
    }
  }
}

Allocator::Shared Allocator::allocate_shared(Memory kind, std::size_t bytes) {
  if (bytes == 0) return {};
  if (backend_.shares_host_memory()) {
    Buffer buffer = allocate(bytes);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    auto* host = reinterpret_cast<std::byte*>(buffer.region().address);
    return {std::move(buffer), host};
  }
  streams_.watch();
  const std::size_t on_host = kind == Memory::pinned ? bytes : 0;
  expect_host_room(on_host);
  std::shared_ptr<Mapping> mapping = backend_.allocate_mapped(kind, bytes);
  // Some drivers take managed memory from the device at once.
  while (!mapping && kind == Memory::managed && (pool_.trim() || make_room(bytes)))
    mapping = backend_.allocate_mapped(kind, bytes);
  if (!mapping) {
    fail(fmt::format("out of memory on {}: the driver refused {} of {} memory", device_name_,
                     size_text(bytes), name_of(kind)));
  }
  count_host_memory(on_host);
  return {{mapping->region, [mapping, on_host](const Region&) { give_back_host_memory(on_host); }},
          mapping->host};
}

std::optional<Region> Allocator::allocate_apart(std::size_t bytes) {
  std::optional<Region> region = backend_.allocate(bytes);
  while (!region && (pool_.trim() || make_room(bytes))) region = backend_.allocate(bytes);
  return region;
}

void Allocator::commit(AddressRange& range, std::size_t offset, std::size_t bytes) {
  while (true) {
    try {
      return pool_.charge(bytes, [&] { return range.commit(offset, bytes); });
    } catch (const OutOfMemory& error) {
      if (!make_room(bytes)) fail(error.what());
    }
  }
}

std::size_t Allocator::free_bytes() {
  const std::optional<std::size_t> free = backend_.free_bytes();
  return free ? std::min(pool_.room(), *free + pool_.idle_bytes()) : pool_.room();
}

std::size_t Allocator::available() {
  std::vector<Pages::Victim> victims;
  for (Pages* pages : paged_) pages->offer(victims);
  std::size_t bytes = free_bytes();
  for (const Pages::Victim& victim : victims) bytes += victim.span.size();
  return bytes;
}

bool Allocator::make_room(std::size_t asked) {
  std::vector<Pages::Victim> victims;
  for (Pages* pages : paged_) pages->offer(victims);
  if (victims.empty() || asked > available()) return false;

  // If there seems to be room, it is lost to rounding or in pieces that are too small.
  const std::size_t free = free_bytes();
  std::size_t wanted = asked > free ? asked - free : asked / 8 + 1;
  std::ranges::sort(victims, {}, [](const Pages::Victim& victim) {
    return std::pair(victim.last_claim, victim.span.begin);
  });
  for (auto victim = victims.begin(); victim != victims.end() && wanted > 0; ++victim)
    wanted -= std::min(wanted, victim->pages->evict(victim->span, wanted));
  return true;
}

void Allocator::fail(const std::string& reason) {
  constexpr std::size_t most_named = 5;
  std::vector<Holder> holders = pool_.holders();
  for (const Pages* pages : paged_) {
    if (pages->committed().bytes > 0) holders.push_back(pages->committed());
  }
  std::ranges::stable_sort(holders, std::greater{}, &Holder::bytes);
  std::string message = reason;
  // Unless neither the device nor a limit says how much there is.
  if (const std::size_t free = free_bytes(); free != SIZE_MAX - pool_.bytes_in_use())
    message += fmt::format("; that leaves {} free", size_text(free));
  for (std::size_t at = 0; at < std::min(holders.size(), most_named); ++at)
    message += (at == 0 ? ". The largest live arrays: " : "; ") + describe(holders[at]);
  throw OutOfMemory(message);
}

}  // namespace offhand::runtime
