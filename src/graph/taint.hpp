// Dynamic taint tracking, which tells whether anything came of the values that a rebound handle has held.
// Call these under the device's lock.
#pragma once

#include <span>

#include "graph/node.hpp"

namespace offhand::graph {

/// One handle's mark. It spreads from its values to all that is computed from them.
struct Taint {
  /// A value with the mark was read, or written to where another handle can see it.
  std::atomic<bool> observed = false;
  /// The handle's present value, if no other handle had it. A write to that alone is no observation.
  std::atomic<const Node*> own = nullptr;
};
using Taints = std::vector<std::shared_ptr<Taint>>;

void add_taint(Taints& taints, const std::shared_ptr<Taint>& taint);

/// The host, another library or another device gets the node's elements, or the user asks for them.
void observe(Node& node);
/// Observes the operands and targets of a write, or of a function with effects.
void observe_write(const Operation& operation, std::span<const View> targets);

}  // namespace offhand::graph
