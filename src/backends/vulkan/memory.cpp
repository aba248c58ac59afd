#include "backends/vulkan/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace offhand::backends::vulkan {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t smallest_shared_allocation = 4 * mebibyte;
constexpr std::size_t largest_shared_allocation = 256 * mebibyte;

constexpr VkMemoryPropertyFlags visible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
constexpr VkMemoryPropertyFlags cached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
constexpr VkMemoryPropertyFlags coherent = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

/// Sets of properties, best first.
using Wishes = std::span<const VkMemoryPropertyFlags>;
constexpr VkMemoryPropertyFlags for_device[] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
/// The host reads uncached memory very slowly.
constexpr VkMemoryPropertyFlags for_host[] = {visible | cached | coherent, visible | cached,
                                              visible | coherent};

/// Drivers list a type before those that have more properties, so the first that fits is the plainest.
std::uint32_t memory_type(const Adapter& adapter, std::uint32_t allowed, Wishes wishes) {
  for (const VkMemoryPropertyFlags wish : wishes) {
    for (std::uint32_t type = 0; type < adapter.memory.memoryTypeCount; ++type) {
      if ((allowed >> type & 1) && (adapter.memory.memoryTypes[type].propertyFlags & wish) == wish)
        return type;
    }
  }
  throw DeviceError(fmt::format("the {} has no type of memory that suits a buffer", adapter.model()));
}

Owned<VkDeviceMemory> make_memory(const Context& context, std::size_t bytes, std::uint32_t type) {
  const Loader& vk = context.vk;
  const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, bytes, type};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  const VkResult result = vk.vkAllocateMemory.unchecked(context.device, &info, nullptr, &memory);
  if (is_shortage(result)) return nullptr;
  check(result, vk.vkAllocateMemory.name);
  return context.own(memory, vk.vkFreeMemory);
}

std::optional<Allocation> make_allocation(const Context& context, std::size_t bytes, Wishes wishes) {
  std::optional<Allocation> made = make_buffer(context, bytes, 0);
  if (!made) return std::nullopt;
  VkBuffer buffer = made->buffer.get();
  VkMemoryRequirements needs{};
  context.vk.vkGetBufferMemoryRequirements(context.device, buffer, &needs);
  const std::uint32_t type = memory_type(context.adapter, needs.memoryTypeBits, wishes);
  made->memory = make_memory(context, needs.size, type);
  if (!made->memory) return std::nullopt;
  made->is_coherent = context.adapter.memory.memoryTypes[type].propertyFlags & coherent;
  context.vk.vkBindBufferMemory(context.device, buffer, made->memory.get(), 0);
  made->address = address_of(context, buffer);
  return made;
}

struct Pinned final : runtime::Mapping {
  Pinned(Allocation allocation, std::shared_ptr<Timeline> timeline)
      : allocation(std::move(allocation)), timeline(std::move(timeline)) {}
  ~Pinned() override { timeline->settle(); }

  Allocation allocation;
  std::shared_ptr<Timeline> timeline;
};

/// Never empty, and whole words, since an atomic on a byte touches its word.
std::size_t padded(std::size_t bytes) { return HostBuffer::round_up(std::max<std::size_t>(bytes, 1)); }

}  // namespace

std::optional<Allocation> make_buffer(const Context& context, std::size_t bytes, VkBufferCreateFlags flags) {
  const Loader& vk = context.vk;
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .flags = flags,
                                .size = bytes,
                                .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                         VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                         VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  VkBuffer buffer = VK_NULL_HANDLE;
  const VkResult result = vk.vkCreateBuffer.unchecked(context.device, &info, nullptr, &buffer);
  if (is_shortage(result)) return std::nullopt;
  check(result, vk.vkCreateBuffer.name);
  return Allocation{.buffer = context.own(buffer, vk.vkDestroyBuffer), .bytes = bytes};
}

std::uint64_t address_of(const Context& context, VkBuffer buffer) {
  const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer};
  return context.vk.vkGetBufferDeviceAddress.unchecked(context.device, &info);
}

std::uint32_t device_heap(const Adapter& adapter) {
  return adapter.memory.memoryTypes[memory_type(adapter, ~0U, for_device)].heapIndex;
}

bool has_pinned_memory(const Adapter& adapter) {
  return std::ranges::any_of(
      std::span(adapter.memory.memoryTypes, adapter.memory.memoryTypeCount),
      [](const VkMemoryType& type) { return (type.propertyFlags & for_host[0]) == for_host[0]; });
}

HostBuffer::HostBuffer(ContextPtr context, std::size_t bytes) : context_(std::move(context)) {
  std::optional<Allocation> made = make_allocation(*context_, padded(bytes), for_host);
  if (!made) {
    throw OutOfMemory(fmt::format("the driver of the {} cannot spare {} bytes of host memory for transfers",
                                  context_->adapter.model(), bytes));
  }
  allocation_ = std::move(*made);
  void* mapped = nullptr;
  context_->vk.vkMapMemory(context_->device, allocation_.memory.get(), 0, VK_WHOLE_SIZE, 0, &mapped);
  mapped_ = static_cast<char*>(mapped);
}

VkMappedMemoryRange HostBuffer::range(std::size_t offset, std::size_t bytes) const {
  return {VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, nullptr, allocation_.memory.get(), offset, round_up(bytes)};
}

void HostBuffer::write(std::size_t offset, const void* from, std::size_t bytes) const {
  std::memcpy(mapped_ + offset, from, bytes);
  const VkMappedMemoryRange written = range(offset, bytes);
  if (!allocation_.is_coherent) context_->vk.vkFlushMappedMemoryRanges(context_->device, 1, &written);
}

void HostBuffer::read(void* to, std::size_t offset, std::size_t bytes) const {
  const VkMappedMemoryRange wanted = range(offset, bytes);
  if (!allocation_.is_coherent) context_->vk.vkInvalidateMappedMemoryRanges(context_->device, 1, &wanted);
  std::memcpy(to, mapped_ + offset, bytes);
}

Heap::Heap(ContextPtr context, std::shared_ptr<Timeline> timeline)
    : context_(std::move(context)), timeline_(std::move(timeline)) {
  const Adapter& adapter = context_->adapter;
  total_bytes_ = adapter.memory.memoryHeaps[device_heap(adapter)].size;
  largest_allocation_ = std::min(adapter.v11.maxMemoryAllocationSize, adapter.v13.maxBufferSize) /
                        HostBuffer::atom * HostBuffer::atom;
}

Heap::~Heap() { timeline_->settle(); }

bool Heap::may_add_allocation() const {
  constexpr std::size_t kept_for_transfers = 8;
  return allocations_.size() + other_allocations_ + kept_for_transfers <
         context_->adapter.properties.limits.maxMemoryAllocationCount;
}

void Heap::count(Owned<VkDeviceMemory>& memory) {
  memory.get_deleter() = [this, release = memory.get_deleter()](VkDeviceMemory dying) {
    release(dying);
    --other_allocations_;
  };
  ++other_allocations_;
}

std::unique_ptr<runtime::Mapping> Heap::allocate_pinned(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes > largest_allocation_ || !may_add_allocation()) return nullptr;
  std::optional<Allocation> made = make_allocation(*context_, padded(bytes), Wishes(for_host).first(1));
  if (!made) return nullptr;
  count(made->memory);
  void* mapped = nullptr;
  context_->vk.vkMapMemory(context_->device, made->memory.get(), 0, VK_WHOLE_SIZE, 0, &mapped);
  auto pinned = std::make_unique<Pinned>(std::move(*made), timeline_);
  pinned->region = {&pinned->allocation, pinned->allocation.address, bytes};
  pinned->host = static_cast<std::byte*>(mapped);
  return pinned;
}

Owned<VkDeviceMemory> Heap::allocate_page(std::uint32_t memory_types) {
  const std::lock_guard lock(mutex_);
  if (!may_add_allocation()) return nullptr;
  Owned<VkDeviceMemory> memory =
      make_memory(*context_, runtime::page_bytes, memory_type(context_->adapter, memory_types, for_device));
  if (memory) count(memory);
  return memory;
}

Allocation* Heap::add_allocation(std::size_t bytes) {
  if (!may_add_allocation()) return nullptr;
  std::optional<Allocation> made = make_allocation(*context_, bytes, for_device);
  if (!made) return nullptr;
  held_bytes_ += bytes;
  const std::uint64_t address = made->address;
  return &allocations_.emplace(address, std::move(*made)).first->second;
}

std::optional<runtime::Region> Heap::allocate(std::size_t bytes) {
  if (bytes > total_bytes_) return std::nullopt;
  if (bytes > largest_allocation_) {
    throw OutOfMemory(
        fmt::format("asked for {} bytes, but the driver of the {} allows only {} in one piece "
                    "(maxMemoryAllocationSize, maxBufferSize); split the array",
                    bytes, context_->adapter.model(), largest_allocation_));
  }
  const std::size_t size = padded(bytes);
  const std::lock_guard lock(mutex_);
  auto fit = gaps_by_size_.lower_bound({size, 0});
  if (fit == gaps_by_size_.end()) {
    // Shared allocations grow with the program's use, which keeps both their number and their waste small.
    const std::size_t roomy =
        std::min(padded(std::clamp(held_bytes_ / 8, smallest_shared_allocation, largest_shared_allocation)),
                 largest_allocation_);
    Allocation* added = size <= roomy / 4 ? add_allocation(roomy) : nullptr;
    if (!added) added = add_allocation(size);
    if (!added) return std::nullopt;
    add_gap(added->address, {added, added->bytes});
    fit = gaps_by_size_.lower_bound({size, 0});
  }
  const std::uint64_t address = fit->second;
  const Gap gap = take_gap(address);
  if (gap.bytes > size) add_gap(address + size, {gap.allocation, gap.bytes - size});
  return runtime::Region{gap.allocation, address, bytes};
}

// A gap may be reused at once, because the timeline orders its next user behind its last.
void Heap::release(const runtime::Region& region) noexcept {
  if (context_->is_inherited()) return;
  const std::lock_guard lock(mutex_);
  std::uint64_t address = region.address;
  Gap gap{static_cast<Allocation*>(region.handle), padded(region.bytes)};
  const auto after = gaps_.find(address + gap.bytes);
  if (after != gaps_.end() && after->second.allocation == gap.allocation)
    gap.bytes += take_gap(after->first).bytes;
  if (auto before = gaps_.lower_bound(address); before != gaps_.begin()) {
    --before;
    if (before->second.allocation == gap.allocation && before->first + before->second.bytes == address) {
      address = before->first;
      gap.bytes += take_gap(address).bytes;
    }
  }
  if (gap.bytes < gap.allocation->bytes) return add_gap(address, gap);
  timeline_->settle();
  held_bytes_ -= gap.bytes;
  allocations_.erase(address);
}

const Allocation* Heap::holder_of(const runtime::Region& region) {
  if (region.handle) return static_cast<const Allocation*>(region.handle);
  const std::lock_guard lock(mutex_);
  const auto after = allocations_.upper_bound(region.address);
  if (after == allocations_.begin()) return nullptr;
  const Allocation& before = std::prev(after)->second;
  return region.address - before.address + region.bytes <= before.bytes ? &before : nullptr;
}

void Heap::add_gap(std::uint64_t address, Gap gap) {
  gaps_.emplace(address, gap);
  gaps_by_size_.emplace(gap.bytes, address);
}

Heap::Gap Heap::take_gap(std::uint64_t address) {
  const Gap gap = gaps_.extract(address).mapped();
  gaps_by_size_.erase({gap.bytes, address});
  return gap;
}

}  // namespace offhand::backends::vulkan
