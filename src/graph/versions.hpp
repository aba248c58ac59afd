// Writes as versions, by renaming: handles keep their node, whose old value moves to a new one. So the
// pending graph is in static single assignment form, and the planner decides what happens in place. Call
// these under the device's lock.
#pragma once

#include <memory>

#include "graph/node.hpp"

namespace offhand::graph {

/// Makes `source`, a new pending node in the region's shape, part of the target's next version.
/// Returns the version before, or null if that was only a pending write to the same region.
std::shared_ptr<Node> add_version(const char* name, const View& target, const View& source, Update update,
                                  bool may_coalesce, std::uint64_t& clock);

/// Takes back the `add_version` that gave `before`, if no work has been started since.
void undo_version(const std::shared_ptr<Node>& node, const std::shared_ptr<Node>& before);

/// Hands a stored node's memory on.
void move_storage(Node& to, Node& from);

/// If the pending node is a plain copy of all of another: that one.
Node* copied_node(const Node& node);

}  // namespace offhand::graph
