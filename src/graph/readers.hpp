// Who else is using a node: the pending nodes that read it, and the views that are open on it.
#pragma once

#include <memory>
#include <vector>

#include "graph/node.hpp"

namespace offhand::graph {

/// Whether the node is gone or stored.
bool is_spent(const std::weak_ptr<Node>& link);

/// Drops the spent links if the list is about to grow, and adds one.
void add_pending_link(Links& links, const std::shared_ptr<Node>& node);

/// The pending nodes that depend on one, and that the user can still ask for.
struct LiveReaders {
  explicit LiveReaders(Node& node);

  std::vector<Node*> live;
  std::vector<std::shared_ptr<Node>> held;  ///< keeps them alive
};

/// Throws if an open host view or device view forbids this use.
void check_open_views(const char* operation, const View& view, bool writes);

[[noreturn]] void refuse_placeholder(const char* operation);

}  // namespace offhand::graph
