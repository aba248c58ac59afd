// OFFHAND_TRAP_NAN: each array operation runs at once, and throws if it made a NaN from operands with none.
#pragma once

#include <span>
#include <vector>

#include "graph/node.hpp"

namespace offhand::exec {

/// False inside the trap's own work. Throws if the setting makes no sense.
bool traps_nan();

/// As `record`.
std::vector<graph::Handle> record_and_trap(const graph::Operation& operation, std::span<const DType> dtypes);
/// Comes before the write, so that a trapped one leaves its target as it was.
void trap_write(const graph::Operation& operation, std::span<const graph::View> targets);

}  // namespace offhand::exec
