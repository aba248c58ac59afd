// How a step appears in its device's log of the kernels in flight.
#pragma once

#include "exec/plans/steps.hpp"
#include "runtime/device/launch_log.hpp"

namespace offhand::exec {

/// "offhand_add (multiply, add)"
runtime::LaunchLog::Text label_of(const Step& step, const graph::Snapshot& snapshot);

void log_launch(runtime::LaunchLog& log, const Step& step, const graph::Snapshot& snapshot);

}  // namespace offhand::exec
