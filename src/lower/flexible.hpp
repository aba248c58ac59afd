// Launches that serve any sizes and offsets of their class, whose arguments are worked out with no lowering.
#pragma once

#include "lower/patterns/reduction.hpp"

namespace offhand::lower {

/// All that the kernel of a group, or of one stage of a reduction, takes from its sizes and layouts.
void find_size_class(std::vector<std::int64_t>& words, const Group& group);
void find_size_class(std::vector<std::int64_t>& words, const ReductionKernel& kernel,
                     const ReductionSchedule& schedule);

/// For a group of the launch's class.
void rebind(Launch& launch, const Group& group);

}  // namespace offhand::lower
