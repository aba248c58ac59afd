#pragma once

#include "lower/group.hpp"
#include "lower/program.hpp"

namespace offhand::lower {

/// Picks the group's schedule for the target and writes its kernels.
Program lower(const graph::Snapshot& snapshot, const Group& group, const ir::Target& target);

/// Whether one kernel can reduce these rows and then go over them again, at no loss of speed.
bool can_revisit_rows(const ir::Target& target, const Shape& domain, std::uint64_t axes);

/// Roughly the simple instructions that an operation costs for each element, not counting its inputs.
int cost_of(const graph::Recipe& recipe);
int cost_of(const graph::Function& function, const graph::Statement& statement);
/// The least that `cost_of` gives a function with a loop.
inline constexpr int loop_cost = 1 << 16;

}  // namespace offhand::lower
