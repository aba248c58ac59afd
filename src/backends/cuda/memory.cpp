#include "backends/cuda/memory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <set>

#include "offhand/memory.hpp"
#include "runtime/memory/memory_report.hpp"

namespace offhand::backends::cuda {
namespace {

using runtime::page_bytes;
using runtime::Region;

constexpr unsigned portable = 1;
constexpr unsigned device_map = 2;
constexpr unsigned attach_global = 1;

/// False for a shortage, which the caller can answer.
bool succeeded(Status status, const char* call) {
  if (status != out_of_memory) check(status, call);
  return status == success;
}

/// With unified addressing, the host's pointer is the device's address too.
class Mapping final : public runtime::Mapping {
 public:
  using Release = void (*)(const runtime::Mapping&);

  Mapping(std::shared_ptr<Context> context, void* memory, std::size_t bytes, Release release)
      : context_(std::move(context)), release_(release) {
    region = {.address = reinterpret_cast<Address>(memory), .bytes = bytes};
    host = static_cast<std::byte*>(memory);
  }
  ~Mapping() override {
    context_->clean_up([&] {
      driver().cuCtxSynchronize();
      release_(*this);
    });
  }

 private:
  std::shared_ptr<Context> context_;
  Release release_;
};

/// Each page is a mapping of its own, since only whole mappings can be given back.
class Reservation final : public runtime::AddressRange {
 public:
  Reservation(std::shared_ptr<Context> context, Region region)
      : context_(std::move(context)), region_(region) {}
  ~Reservation() override {
    decommit(0, region_.bytes);
    context_->clean_up([&] { driver().cuMemAddressFree(region_.address, region_.bytes); });
  }

  Region region() const override { return region_; }

  bool commit(std::size_t offset, std::size_t bytes) override {
    const Context::Current current(*context_);
    const AccessRights rights{.location = {.device = context_->device()}};
    try {
      std::size_t mapped = 0;
      while (mapped < bytes && map_page(offset + mapped)) mapped += page_bytes;
      if (mapped == bytes &&
          succeeded(driver().cuMemSetAccess.unchecked(region_.address + offset, bytes, &rights, 1),
                    "cuMemSetAccess"))
        return true;
    } catch (...) {
      decommit(offset, bytes);
      throw;
    }
    decommit(offset, bytes);
    return false;
  }

  void decommit(std::size_t offset, std::size_t bytes) noexcept override {
    const auto first = mapped_.lower_bound(offset);
    const auto last = mapped_.lower_bound(offset + bytes);
    context_->clean_up([&] {
      for (auto page = first; page != last; ++page) driver().cuMemUnmap(region_.address + *page, page_bytes);
    });
    mapped_.erase(first, last);
  }

 private:
  bool map_page(std::size_t offset) {
    const AllocationProperties properties{.location = {.device = context_->device()}};
    PhysicalHandle memory = 0;
    if (!succeeded(driver().cuMemCreate.unchecked(&memory, page_bytes, &properties, 0), "cuMemCreate"))
      return false;
    const Status status = driver().cuMemMap.unchecked(region_.address + offset, page_bytes, 0, memory, 0);
    if (status == success) mapped_.insert(offset);
    driver().cuMemRelease(memory);  // The mapping keeps it.
    return succeeded(status, "cuMemMap");
  }

  std::shared_ptr<Context> context_;
  Region region_;
  std::set<std::size_t> mapped_;
};

bool can_map_pages(int device) {
  if (driver().attribute(Attribute::virtual_memory, device) == 0) return false;
  const AllocationProperties properties{.location = {.device = device}};
  std::size_t granularity = 0;
  return driver().cuMemGetAllocationGranularity.unchecked(&granularity, &properties, 0) == success &&
         granularity > 0 && page_bytes % granularity == 0;
}

}  // namespace

runtime::Abilities abilities_of(int device) {
  const auto has = [device](Attribute attribute) { return driver().attribute(attribute, device) != 0; };
  const bool unified = has(Attribute::unified_addressing);
  const bool managed = has(Attribute::managed_memory);
  return {.copies = unified,
          .pinned = unified && has(Attribute::can_map_host_memory),
          .managed = managed,
          .concurrent_managed = managed && has(Attribute::concurrent_managed_access),
          .reserves = can_map_pages(device),
          .concurrent_queues = true,
          .concurrent_compiles = true,
          .graphs = true};
}

runtime::MemoryReport report_memory(int device) {
  constexpr std::pair<const char*, Attribute> named[] = {
      {"integrated", Attribute::integrated},
      {"canMapHostMemory", Attribute::can_map_host_memory},
      {"managedMemory", Attribute::managed_memory},
      {"concurrentManagedAccess", Attribute::concurrent_managed_access},
      {"directManagedMemAccessFromHost", Attribute::direct_managed_access},
      {"pageableMemoryAccess", Attribute::pageable_memory_access},
      {"pageableMemoryAccessUsesHostPageTables", Attribute::uses_host_page_tables},
      {"virtualMemoryManagementSupported", Attribute::virtual_memory},
      {"memoryPoolsSupported", Attribute::memory_pools}};
  std::array<unsigned char, 16> uuid{};
  driver().cuDeviceGetUuid(uuid.data(), device);
  runtime::MemoryReport report{.uuid = fmt::format("{:02x}", fmt::join(uuid, "")),
                               .abilities = abilities_of(device)};
  driver().cuDeviceTotalMem(&report.total_bytes, device);
  for (const auto& [name, attribute] : named)
    report.attributes.push_back({name, driver().attribute(attribute, device)});
  return report;
}

std::size_t free_bytes(const Context& context) {
  const Context::Current current(context);
  std::size_t free = 0;
  std::size_t total = 0;
  driver().cuMemGetInfo(&free, &total);
  return free;
}

std::unique_ptr<runtime::Mapping> allocate_mapped(std::shared_ptr<Context> context, Memory kind,
                                                  std::size_t bytes) {
  const Context::Current current(*context);
  const std::size_t words = (bytes + 3) / 4 * 4;  // An atomic on a byte touches its word.
  if (kind == Memory::pinned) {
    void* memory = nullptr;
    if (!succeeded(driver().cuMemHostAlloc.unchecked(&memory, words, portable | device_map),
                   "cuMemHostAlloc"))
      return nullptr;
    return std::make_unique<Mapping>(std::move(context), memory, bytes, [](const runtime::Mapping& dying) {
      driver().cuMemFreeHost(dying.host);
    });
  }
  Address address = 0;
  if (!succeeded(driver().cuMemAllocManaged.unchecked(&address, words, attach_global), "cuMemAllocManaged"))
    return nullptr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return std::make_unique<Mapping>(
      std::move(context), reinterpret_cast<void*>(address), bytes,
      [](const runtime::Mapping& dying) { driver().cuMemFree(dying.region.address); });
}

// The system may refuse for reasons of its own, and then the memory is staged instead.
std::unique_ptr<runtime::Mapping> pin(std::shared_ptr<Context> context, std::byte* host, std::size_t bytes) {
  const Context::Current current(*context);
  if (driver().attribute(Attribute::host_register, context->device()) == 0 ||
      driver().cuMemHostRegister.unchecked(host, bytes, 0) != success)
    return nullptr;
  return std::make_unique<Mapping>(std::move(context), host, bytes, [](const runtime::Mapping& dying) {
    driver().cuMemHostUnregister(dying.host);
  });
}

std::unique_ptr<runtime::AddressRange> reserve(std::shared_ptr<Context> context, std::size_t bytes) {
  const Context::Current current(*context);
  Address address = 0;
  if (!succeeded(driver().cuMemAddressReserve.unchecked(&address, bytes, page_bytes, 0, 0),
                 "cuMemAddressReserve"))
    return nullptr;
  return std::make_unique<Reservation>(std::move(context), Region{.address = address, .bytes = bytes});
}

void advise(const Context& context, Region managed, Advice advice) {
  constexpr int set_read_mostly = 1;
  constexpr int unset_read_mostly = 2;
  constexpr int set_preferred_location = 3;
  constexpr int unset_preferred_location = 4;
  const Context::Current current(context);
  const bool prefers = advice == Advice::prefer_host || advice == Advice::prefer_device;
  driver().cuMemAdvise(managed.address, managed.bytes,
                       advice == Advice::read_mostly ? set_read_mostly : unset_read_mostly, context.device());
  driver().cuMemAdvise(managed.address, managed.bytes,
                       prefers ? set_preferred_location : unset_preferred_location,
                       advice == Advice::prefer_host ? the_host : context.device());
}

}  // namespace offhand::backends::cuda
