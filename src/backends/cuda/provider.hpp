#pragma once

#include "runtime/device/backend.hpp"

namespace offhand::backends::cuda {

runtime::Provider provider();

}  // namespace offhand::backends::cuda
