#include "backends/vulkan/adapter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string_view>

namespace offhand::backends::vulkan {
namespace {

constexpr std::uint32_t widest_ballot = 32;
/// What most schedules use, and the least that Vulkan 1.4 allows a device.
constexpr int usual_block = 256;
/// Vulkan has no common way to ask, and schedules only size their grids by it.
constexpr int assumed_processors = 64;

}  // namespace

VkPhysicalDeviceFeatures2* Features::chain() {
  v10.pNext = &v11;
  v11.pNext = &v12;
  v12.pNext = &v13;
  v13.pNext = matrices.chain(has_atomic_float ? &atomic_float : nullptr);
  return &v10;
}

Adapter::Adapter(VkPhysicalDevice handle) : handle(handle) {
  const Loader& vk = loader();
  vk.vkGetPhysicalDeviceProperties(handle, &properties);
  if (properties.apiVersion < VK_API_VERSION_1_3) {
    problem =
        fmt::format("the driver of the {} is for Vulkan {}.{}, and Offhand needs 1.3", model(),
                    VK_API_VERSION_MAJOR(properties.apiVersion), VK_API_VERSION_MINOR(properties.apiVersion));
    return;
  }
  const auto extensions =
      enumerate<VkExtensionProperties>(vk.vkEnumerateDeviceExtensionProperties, handle, nullptr);
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(extensions, [&](const auto& each) { return name == each.extensionName; });
  };
  read_properties(has(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME), has(VK_EXT_PCI_BUS_INFO_EXTENSION_NAME));
  read_features({.has_atomic_float = has(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME),
                 .matrices = {has(matrix_extension), has(bfloat16_extension)}});
  matrix_units = find_matrix_units(handle, features.matrices);
  vk.vkGetPhysicalDeviceMemoryProperties(handle, &memory);

  const auto families =
      enumerate<VkQueueFamilyProperties>(vk.vkGetPhysicalDeviceQueueFamilyProperties, handle);
  // NVIDIA's driver gives kernels twice the shared memory in a queue that cannot draw.
  const auto family = std::ranges::min_element(families, {}, [](const VkQueueFamilyProperties& each) {
    return std::pair(!(each.queueFlags & VK_QUEUE_COMPUTE_BIT), each.queueFlags & VK_QUEUE_GRAPHICS_BIT);
  });
  const bool computes = family != families.end() && (family->queueFlags & VK_QUEUE_COMPUTE_BIT);
  queue_family = static_cast<std::uint32_t>(family - families.begin());
  timestamp_bits = computes ? family->timestampValidBits : 0;
  VkPhysicalDeviceFeatures& basics = features.v10.features;
  if (!computes || !(family->queueFlags & VK_QUEUE_SPARSE_BINDING_BIT) || !basics.sparseResidencyBuffer)
    basics.sparseBinding = basics.sparseResidencyBuffer = VK_FALSE;
  const std::string missing = computes ? missing_essential() : "a compute queue";
  if (!missing.empty()) problem = fmt::format("the {} lacks {}, which Offhand needs", model(), missing);
}

void Adapter::read_properties(bool counts_multiprocessors, bool has_pci_address) {
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV multiprocessors{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV,
      .shaderSMCount = assumed_processors};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &v11};
  v11.pNext = &v12;
  v12.pNext = &v13;
  v13.pNext = counts_multiprocessors ? &multiprocessors : nullptr;
  VkPhysicalDevicePCIBusInfoPropertiesEXT address{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT, &v11};
  if (has_pci_address) all.pNext = &address;
  loader().vkGetPhysicalDeviceProperties2(handle, &all);
  address.pNext = nullptr;
  if (has_pci_address) pci = address;
  v11.pNext = v12.pNext = v13.pNext = nullptr;
  processors = static_cast<int>(multiprocessors.shaderSMCount);
  subgroup_size = has_varying_subgroups()
                      ? std::clamp(widest_ballot, v13.minSubgroupSize, v13.maxSubgroupSize)
                      : v11.subgroupSize;
}

// The others stay off, since some of them, such as robust access, cost time.
void Adapter::read_features(Features offered) {
  loader().vkGetPhysicalDeviceFeatures2(handle, offered.chain());
  const auto take = [](auto& to, const auto& from, auto... members) { ((to.*members = from.*members), ...); };
  using V10 = VkPhysicalDeviceFeatures;
  take(features.v10.features, offered.v10.features, &V10::shaderFloat64, &V10::shaderInt64, &V10::shaderInt16,
       &V10::sparseBinding, &V10::sparseResidencyBuffer);
  take(features.v11, offered.v11, &VkPhysicalDeviceVulkan11Features::storageBuffer16BitAccess);
  using V12 = VkPhysicalDeviceVulkan12Features;
  take(features.v12, offered.v12, &V12::bufferDeviceAddress, &V12::timelineSemaphore, &V12::shaderInt8,
       &V12::storageBuffer8BitAccess, &V12::shaderBufferInt64Atomics, &V12::shaderSharedInt64Atomics);
  using V13 = VkPhysicalDeviceVulkan13Features;
  take(features.v13, offered.v13, &V13::subgroupSizeControl, &V13::computeFullSubgroups);
  using Atomics = VkPhysicalDeviceShaderAtomicFloatFeaturesEXT;
  take(features.atomic_float, offered.atomic_float, &Atomics::shaderBufferFloat32AtomicAdd,
       &Atomics::shaderBufferFloat64AtomicAdd, &Atomics::shaderSharedFloat32AtomicAdd,
       &Atomics::shaderSharedFloat64AtomicAdd);
  features.has_atomic_float = offered.has_atomic_float;
  take_matrix_features(offered, features);
}

std::string Adapter::missing_essential() const {
  if (!features.v10.features.shaderInt64) return "shaderInt64";
  if (!features.v12.bufferDeviceAddress) return "bufferDeviceAddress";
  if (!(v11.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT)) return "subgroup shuffles";
  if (!(v11.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_BALLOT_BIT)) return "subgroup ballots";
  if (has_varying_subgroups() && !(v13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT))
    return "a fixed subgroup size for compute shaders";
  if (most_threads() < usual_block) return fmt::format("blocks of {} threads", usual_block);
  return {};
}

int Adapter::most_threads() const {
  const VkPhysicalDeviceLimits& limits = properties.limits;
  std::uint64_t most = std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]);
  if (has_varying_subgroups())
    most = std::min(most, std::uint64_t{v13.maxComputeWorkgroupSubgroups} * subgroup_size);
  return static_cast<int>(most);
}

std::string Adapter::identity() const {
  return fmt::format("{} {:x} {:x} {:x} {:02x}", model(), properties.vendorID, properties.deviceID,
                     properties.driverVersion, fmt::join(properties.pipelineCacheUUID, ""));
}

std::vector<Adapter> adapters() {
  std::vector<Adapter> all;
  for (VkPhysicalDevice handle :
       enumerate<VkPhysicalDevice>(loader().vkEnumeratePhysicalDevices, loader().instance))
    all.emplace_back(handle);
  std::ranges::stable_sort(all, {}, [](const Adapter& adapter) {
    return std::pair(adapter.is_software(),
                     adapter.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
  });
  return all;
}

}  // namespace offhand::backends::vulkan
