// Fits the groups of one snapshot to another of the same structure, whose sizes and offsets differ. It checks
// what their being right rests on, so it knows nothing of why the planner chose them.
#pragma once

#include <span>

#include "plan/group.hpp"

namespace offhand::planning {

/// Whether `refit` can serve a plain plan of the snapshot.
bool can_refit(const graph::Snapshot& snapshot);

/// Gives the groups their new domains and layouts. False, with those spoilt, if the groups do not fit.
bool refit(const graph::Snapshot& snapshot, std::span<const int> buffer_of, std::span<Group* const> groups);

}  // namespace offhand::planning
