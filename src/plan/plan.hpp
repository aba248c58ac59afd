#pragma once

#include <string>
#include <utility>
#include <vector>

#include "plan/costs.hpp"
#include "plan/group.hpp"

namespace offhand::planning {

struct Options {
  /// Nothing but fusion along layouts and writes in place, so that the groups can be rebound or cut in
  /// pieces.
  bool plain = false;
  /// Whether plain numbers that are equal now may be taken to stay so.
  bool trusts_numbers = true;
};

struct Fusion {
  /// In an order in which they can run. Their loads and outputs name buffers.
  std::vector<Group> groups;
  /// For each value, the earliest one that shares its buffer: versions that are written in place have one.
  std::vector<int> buffer_of;
  /// The values that stand in for equal ones, whose readers do not hold them.
  std::vector<int> shared;
  /// It is right only while the operations of each pair have the same numbers.
  std::vector<std::pair<int, int>> equal_numbers;
};

/// Cuts a snapshot into fused groups. It depends on nothing but the signature, the model and `equal_numbers`.
Fusion fuse(const graph::Snapshot& snapshot, const CostModel& model, const Options& options = {});

/// What a group computes, in a line for people.
std::string describe(const graph::Snapshot& snapshot, const Group& group);

}  // namespace offhand::planning
