// Loop peeling. Away from its edges a roll, a pad or a join is only a view, so a large group is cut into
// boxes that load along layouts, with every schedule open to them, and thin slabs that still work out their
// indices.
#pragma once

#include <vector>

#include "plan/group.hpp"

namespace offhand::planning {

/// Groups that are independent of each other, and together do the work of this one. Their loads name buffers.
std::vector<Group> peel(const graph::Snapshot& snapshot, const std::vector<int>& buffer_of, Group group);

}  // namespace offhand::planning
