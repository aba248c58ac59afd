#pragma once

#include "runtime/device/backend.hpp"

namespace offhand::backends::cpu {

/// Each opening reads OFFHAND_THREADS, OFFHAND_CPU_TIER and OFFHAND_CC afresh.
runtime::Provider provider();

}  // namespace offhand::backends::cpu
