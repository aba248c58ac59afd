// Common subexpressions, by value numbering. A kernel's own passes share cheap arithmetic, so only costly
// work is worth the risk that two numbers are equal by chance.
#pragma once

#include "plan/plan.hpp"

namespace offhand::planning {

/// For each value, an earlier one that is equal to it and can take its readers, or else itself.
/// Adds to the fusion's `shared` and `equal_numbers`.
std::vector<int> find_common_subexpressions(const graph::Snapshot& snapshot, const CostModel& model,
                                            const Options& options, Fusion& fusion);

}  // namespace offhand::planning
