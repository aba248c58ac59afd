#include "backends/vulkan/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "backends/vulkan/sparse.hpp"

namespace offhand::backends::vulkan {
namespace {

/// The names of the bits, from the lowest.
std::vector<std::string> names_in(VkFlags flags, std::initializer_list<const char*> names) {
  std::vector<std::string> found;
  for (const char* name : names) {
    if ((flags & 1) != 0) found.emplace_back(name);
    flags >>= 1;
  }
  return found;
}

}  // namespace

runtime::Abilities abilities_of(const Adapter& adapter) {
  return {.copies = true,
          .pinned = has_pinned_memory(adapter),
          .reserves = adapter.features.v10.features.sparseResidencyBuffer != 0,
          .concurrent_compiles = true};
}

runtime::Support support_of(const Adapter& adapter, DType type) {
  using runtime::Support;
  const Features& has = adapter.features;
  if (real_type(type) == DType::float64) return adapter.has_float64() ? Support::native : Support::emulated;
  if (size_of(type) == 1 && !(has.v12.storageBuffer8BitAccess && has.v12.shaderInt8)) return Support::absent;
  if (size_of(type) == 2 && !(has.v11.storageBuffer16BitAccess && has.v10.features.shaderInt16))
    return Support::absent;
  return Support::native;
}

runtime::MemoryReport report_memory(const Adapter& adapter) {
  runtime::MemoryReport report{.uuid = fmt::format("{:02x}", fmt::join(adapter.v11.deviceUUID, "")),
                               .total_bytes = adapter.memory.memoryHeaps[device_heap(adapter)].size,
                               .abilities = abilities_of(adapter)};
  report.largest_reservation = largest_sparse_buffer;
  if (adapter.pci)
    report.pci = runtime::MemoryReport::PciAddress{adapter.pci->pciDomain, adapter.pci->pciBus,
                                                   adapter.pci->pciDevice};
  report.attributes = {
      {"integratedGpu", adapter.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU},
      {"sparseResidencyBuffer", report.abilities.reserves}};
  for (const VkMemoryHeap& heap : std::span(adapter.memory.memoryHeaps, adapter.memory.memoryHeapCount))
    report.heaps.push_back({heap.size, names_in(heap.flags, {"DEVICE_LOCAL", "MULTI_INSTANCE"})});
  for (const VkMemoryType& type : std::span(adapter.memory.memoryTypes, adapter.memory.memoryTypeCount)) {
    report.types.push_back(
        {type.heapIndex,
         names_in(type.propertyFlags,
                  {"DEVICE_LOCAL", "HOST_VISIBLE", "HOST_COHERENT", "HOST_CACHED", "LAZILY_ALLOCATED",
                   "PROTECTED", "DEVICE_COHERENT_AMD", "DEVICE_UNCACHED_AMD", "RDMA_CAPABLE_NV"})});
  }
  return report;
}

}  // namespace offhand::backends::vulkan
