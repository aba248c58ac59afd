// What NVML's readings say about the cards.
#pragma once

#include "health/nvml/monitor.hpp"
#include "health/result.hpp"

namespace offhand::diagnose {

/// Whether NVML itself works.
Result assess_nvml(const History& history);
Results assess(const CardHistory& card);

bool is_overclocked(const CardHistory& card);
/// Whether it has reached its own slowdown point.
bool has_overheated(const CardHistory& card);

}  // namespace offhand::diagnose
