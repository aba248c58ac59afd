#pragma once

#include "runtime/device/backend.hpp"

namespace offhand::backends::openmp {

runtime::Provider provider();

}  // namespace offhand::backends::openmp
