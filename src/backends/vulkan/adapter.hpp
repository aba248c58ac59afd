#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/vulkan/loader.hpp"
#include "backends/vulkan/matrices/units.hpp"

namespace offhand::backends::vulkan {

struct Features {
  /// Links the parts, which a copy leaves pointing into the original.
  VkPhysicalDeviceFeatures2* chain();

  VkPhysicalDeviceFeatures2 v10{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  bool has_atomic_float = false;
  MatrixFeatures matrices;
};

/// What a physical device says of itself.
struct Adapter {
  explicit Adapter(VkPhysicalDevice handle);

  std::string model() const { return properties.deviceName; }
  bool is_software() const { return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU; }
  bool is_lavapipe() const { return v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE; }
  bool has_float64() const { return features.v10.features.shaderFloat64 != 0; }
  /// In a block.
  int most_threads() const;
  /// Changes with the device and its driver.
  std::string identity() const;
  bool has_varying_subgroups() const { return v13.minSubgroupSize != v13.maxSubgroupSize; }

  VkPhysicalDevice handle;
  std::string problem;  ///< why Offhand cannot use it, if it cannot
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  VkPhysicalDeviceMemoryProperties memory{};
  std::optional<VkPhysicalDevicePCIBusInfoPropertiesEXT> pci;
  Features features;  ///< only those that Offhand uses
  std::uint32_t queue_family = 0;
  std::uint32_t timestamp_bits = 0;  ///< of that family; 0 if it has no timestamps
  std::uint32_t subgroup_size = 0;
  int processors = 0;
  std::vector<MatrixUnit> matrix_units;

 private:
  void read_properties(bool counts_multiprocessors, bool has_pci_address);
  void read_features(Features offered);
  std::string missing_essential() const;
};

/// Discrete GPUs first and software last; otherwise in the loader's order.
std::vector<Adapter> adapters();

}  // namespace offhand::backends::vulkan
