// See README.md.
#include <dlfcn.h>

#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "profiles.hpp"
#include "timing.hpp"

namespace {

std::map<std::string, PFN_vkVoidFunction> originals;
#define ORIGINAL(name) reinterpret_cast<PFN_##name>(originals.at(#name))

template <class Number>
Number setting_or(const char* name, Number otherwise) {
  return setting(name).empty() ? otherwise : static_cast<Number>(std::stoll(setting(name)));
}

VkResult planned_result(const std::string& call) {
  const std::string plan = setting("FAIL");
  return plan.starts_with(call + ' ') ? static_cast<VkResult>(std::stoi(plan.substr(call.size())))
                                      : VK_SUCCESS;
}

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* hooks,
                         VkInstance* made) {
  const VkResult planned = planned_result("vkCreateInstance");
  return planned ? planned : ORIGINAL(vkCreateInstance)(info, hooks, made);
}

void get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  ORIGINAL(vkGetPhysicalDeviceProperties)(device, properties);
  properties->apiVersion = VK_MAKE_API_VERSION(0, 1, setting_or("MINOR_VERSION", 3), 0);
  if (setting_or("GPU", 0)) properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  VkPhysicalDeviceLimits& limits = properties->limits;
  limits.maxComputeWorkGroupCount[0] = setting_or("BLOCKS", limits.maxComputeWorkGroupCount[0]);
  limits.maxComputeWorkGroupInvocations = setting_or("THREADS", limits.maxComputeWorkGroupInvocations);
  limits.maxMemoryAllocationCount = setting_or("PIECES", limits.maxMemoryAllocationCount);
}

VkResult list_extensions(VkPhysicalDevice device, const char* layer, std::uint32_t* count,
                         VkExtensionProperties* all) {
  const VkResult result = ORIGINAL(vkEnumerateDeviceExtensionProperties)(device, layer, count, all);
  if (setting("PCI_BUS").empty()) return result;
  if (all != nullptr) all[*count] = {VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, 2};
  ++*count;
  return result;
}

void get_more_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties2* all) {
  ORIGINAL(vkGetPhysicalDeviceProperties2)(device, all);
  if (auto* pci = find_part<VkPhysicalDevicePCIBusInfoPropertiesEXT>(
          all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT))
    pci->pciBus = setting_or("PCI_BUS", 0U);
  auto& v11 = *find_part<VkPhysicalDeviceVulkan11Properties>(
      all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
  v11.maxMemoryAllocationSize = setting_or("PIECE", v11.maxMemoryAllocationSize);
}

void get_memory_properties(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties* properties) {
  ORIGINAL(vkGetPhysicalDeviceMemoryProperties)(device, properties);
  if (!setting_or("INCOHERENT", 0)) return;
  for (VkMemoryType& type : properties->memoryTypes)
    type.propertyFlags &= ~VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
}

VkResult create_buffer(VkDevice device, const VkBufferCreateInfo* info, const VkAllocationCallbacks* hooks,
                       VkBuffer* made) {
  VkBufferCreateInfo changed = *info;
  if (setting_or("INVALID", 0)) changed.usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  return ORIGINAL(vkCreateBuffer)(device, &changed, hooks, made);
}

struct Memory {
  std::size_t bytes;
  char* mapped = nullptr;
  std::vector<char> host_copy;
};
std::map<VkDeviceMemory, Memory> memories;

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* hooks,
                  VkDeviceMemory* made) {
  if (const VkResult planned = planned_result("vkAllocateMemory")) return planned;
  insist(info->allocationSize <= setting_or("PIECE", SIZE_MAX), "maxMemoryAllocationSize");
  insist(memories.size() < setting_or("PIECES", SIZE_MAX), "maxMemoryAllocationCount");
  const VkResult result = ORIGINAL(vkAllocateMemory)(device, info, hooks, made);
  if (result == VK_SUCCESS) memories[*made] = {info->allocationSize};
  return result;
}

void release(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks* hooks) {
  memories.erase(memory);
  ORIGINAL(vkFreeMemory)(device, memory, hooks);
}

VkResult map(VkDevice device, VkDeviceMemory handle, VkDeviceSize offset, VkDeviceSize size,
             VkMemoryMapFlags flags, void** mapped) {
  const VkResult result = ORIGINAL(vkMapMemory)(device, handle, offset, size, flags, mapped);
  if (!setting_or("INCOHERENT", 0)) return result;
  Memory& memory = memories.at(handle);
  memory.mapped = static_cast<char*>(*mapped);
  memory.host_copy.assign(memory.bytes, '?');
  *mapped = memory.host_copy.data();
  return result;
}

template <bool to_device>
VkResult bring_up_to_date(VkDevice, std::uint32_t count, const VkMappedMemoryRange* ranges) {
  for (const VkMappedMemoryRange* range = ranges; range != ranges + count; ++range) {
    Memory& memory = memories.at(range->memory);
    insist(range->offset % 256 == 0 && range->size % 256 == 0, "nonCoherentAtomSize");
    insist(range->offset + range->size <= memory.host_copy.size(), "a range lies in mapped memory");
    char* device = memory.mapped + range->offset;
    char* host = &memory.host_copy[range->offset];
    std::memcpy(to_device ? device : host, to_device ? host : device, range->size);
  }
  return VK_SUCCESS;
}

void dispatch(VkCommandBuffer commands, std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  insist(x <= setting_or("BLOCKS", UINT32_MAX), "maxComputeWorkGroupCount");
  ORIGINAL(vkCmdDispatch)(commands, x, y, z);
}

VkResult submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* batches, VkFence fence) {
  const VkResult planned = planned_result("vkQueueSubmit");
  return planned ? planned : ORIGINAL(vkQueueSubmit)(queue, count, batches, fence);
}

VkResult wait(VkDevice device, const VkSemaphoreWaitInfo* info, std::uint64_t timeout) {
  const VkResult result = ORIGINAL(vkWaitSemaphores)(device, info, timeout);
  return result ? result : planned_result("vkWaitSemaphores");
}

const std::map<std::string, PFN_vkVoidFunction> replacements = {
    REPLACE(vkCreateInstance, create_instance),
    REPLACE(vkGetPhysicalDeviceProperties, get_properties),
    REPLACE(vkEnumerateDeviceExtensionProperties, list_extensions),
    REPLACE(vkGetPhysicalDeviceProperties2, get_more_properties),
    REPLACE(vkGetPhysicalDeviceMemoryProperties, get_memory_properties),
    REPLACE(vkCreateBuffer, create_buffer),
    REPLACE(vkAllocateMemory, allocate),
    REPLACE(vkFreeMemory, release),
    REPLACE(vkMapMemory, map),
    REPLACE(vkFlushMappedMemoryRanges, bring_up_to_date<true>),
    REPLACE(vkInvalidateMappedMemoryRanges, bring_up_to_date<false>),
    REPLACE(vkCmdDispatch, dispatch),
    REPLACE(vkQueueSubmit, submit),
    REPLACE(vkWaitSemaphores, wait)};

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((visibility("default"))) PFN_vkVoidFunction vkGetInstanceProcAddr(
    VkInstance instance, const char* name) {
  static const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen(REAL_LOADER, RTLD_NOW), "vkGetInstanceProcAddr"));
  originals[name] = with_timing(name, find(instance, name));
  return with_profile(name, replacements.contains(name) ? replacements.at(name) : originals[name]);
}
