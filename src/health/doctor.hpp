#pragma once

#include "health/result.hpp"

namespace offhand::diagnose {

/// Looks at the drivers, the compilers and each device, and changes nothing. Each step has `patience`
/// seconds. This process must not have used a device yet.
Results examine(double patience);

}  // namespace offhand::diagnose
