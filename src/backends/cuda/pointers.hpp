// What the driver knows of other code's pointers.
#pragma once

#include <string>

#include "runtime/device/backend.hpp"

namespace offhand::backends::cuda {

/// As `Backend::unfit_memory`, for the card with this ordinal.
std::string unfit_memory(runtime::Region region, int ordinal);

}  // namespace offhand::backends::cuda
