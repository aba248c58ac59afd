// Finds the lost write in `void f(Array r) { r = a * b; }`: a copy of a handle is rebound and then dropped,
// and nothing came of any value that it held. The first read of the array that it was a copy of then throws.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "graph/node.hpp"

namespace offhand::exec {

struct RebindingTaint;

/// Follows one handle from its first rebinding. These take the devices' locks.
class Rebinding {
 public:
  explicit Rebinding(const std::shared_ptr<graph::Node>& origin);

  /// Whether something has come of its values, so that there is nothing left to follow.
  bool is_meant() const;
  /// The handle is given a value that no other has.
  void bind_own(graph::Node& node);
  /// The handle is given a value that others have. If that was read since the handle was made, it is meant.
  void bind_shared(graph::Node& node, std::uint64_t made_at);
  /// The handle lets go of its value. `used_since` is when it got it, or 0 if no operation was given it.
  void unbind(const std::shared_ptr<graph::Node>& node, std::uint64_t used_since);
  /// The handle ends, after `unbind`, and with it `value`, which keeps `node` alive.
  void drop(std::shared_ptr<const void> value, graph::Node& node);

 private:
  std::shared_ptr<RebindingTaint> taint_;
  graph::Links shared_;  ///< the tainted values that others had too
};

}  // namespace offhand::exec
