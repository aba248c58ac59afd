// Where to cut a long graph, so that the pieces have plans and kernels that were made before.
#pragma once

#include <memory>
#include <vector>

#include "graph/snapshot.hpp"

namespace offhand::exec {

/// Nodes to store together. The links are weak, since a version that nothing leads to must not be computed.
using Cut = graph::Links;

struct Cuts {
  std::vector<Cut> in_order;
  /// They are single writes, whose places or sizes change as a loop goes on.
  bool are_moving_writes = false;
};

Cuts cut_at_each_write(const graph::Snapshot& snapshot);
/// For a snapshot that has no plan. There are none if it is best planned whole. With `is_churning`, many
/// snapshots in a row that had several writes have each needed a new plan.
Cuts cut_before_planning(const graph::Snapshot& snapshot, bool is_restless, bool is_churning);
/// For one that has reached the graph's limit: they leave the unfinished rounds of its loop pending.
/// With `is_churning`, the last such cuts have kept giving new structures.
Cuts cut_at_limit(const graph::Snapshot& snapshot, bool is_churning);
/// For one in which no loop shows: a node to cut at, or null. The operations before it choose it, so that the
/// cuts of a loop whose round is too long to be seen twice fall into step with its rounds.
std::shared_ptr<graph::Node> find_anchor(const graph::Snapshot& snapshot);

/// Of a pending node that has operands.
std::shared_ptr<graph::Node> owner_of(const graph::Node& node);

}  // namespace offhand::exec
