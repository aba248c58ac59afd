#pragma once

#include "offhand/detail/embedding.hpp"

namespace offhand::runtime {

inline constinit thread_local detail::InterruptCheck interrupt_check = nullptr;

}  // namespace offhand::runtime
