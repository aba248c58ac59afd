#pragma once

#include "runtime/device/backend.hpp"

namespace offhand::backends::vulkan {

runtime::Provider provider();

}  // namespace offhand::backends::vulkan
