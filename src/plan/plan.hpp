#pragma once

#include <string>
#include <vector>

#include "plan/costs.hpp"
#include "plan/group.hpp"

namespace offhand::planning {

/// Cuts a snapshot into fused groups, in an order in which they can run. A write's results come from the
/// last. It depends on nothing but the snapshot's signature and the model.
std::vector<Group> make_groups(const graph::Snapshot& snapshot, const CostModel& model);

/// Whether a write's last group could load an element that another of its points has already overwritten.
bool reads_what_it_overwrites(const graph::Snapshot& snapshot, const Group& group);

/// What a group computes, in a line for people.
std::string describe(const graph::Snapshot& snapshot, const Group& group);

}  // namespace offhand::planning
