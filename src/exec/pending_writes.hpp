#pragma once

#include <vector>

#include "graph/node.hpp"

namespace offhand::exec {

/// The arrays of one device that may have writes still to start.
class PendingWrites {
 public:
  bool empty() const { return listed_.empty() && held_.empty(); }

  /// A write that can fault runs even if its array is dropped.
  void add(const std::shared_ptr<graph::Node>& node);
  /// Those that are still pending, and that someone can see. It forgets the others.
  std::vector<std::shared_ptr<graph::Node>> collect();
  /// Lets go of the arrays that were held only until their writes had started.
  void release_started();

 private:
  graph::Links listed_;
  std::vector<graph::Handle> held_;
};

}  // namespace offhand::exec
