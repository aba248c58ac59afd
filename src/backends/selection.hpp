// Finds devices by name among the back ends, and chooses the default.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "runtime/device/device.hpp"

namespace offhand::backends {

/// Best first.
std::span<const runtime::Provider> providers();

/// Takes "cuda", "cuda:1" or "cpu", and surveys only that kind. Throws a `DeviceError` that says why not.
runtime::Device& find_device(std::string_view name);
/// Every usable device, best first.
std::vector<runtime::Device*> all_devices();

/// The one that was set, else OFFHAND_DEVICE, else the best.
runtime::Device& default_device();
void set_default_device(runtime::Device& device);

}  // namespace offhand::backends
