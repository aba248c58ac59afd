// Finds the user's loop in the order of the pending operations, so that the graph can be cut where its
// kernels recur.
#pragma once

#include <optional>
#include <vector>

#include "graph/snapshot.hpp"

namespace offhand::planning {

class Recurrence {
 public:
  /// With `by_shape`, each round must have the shapes of the last. Offsets and numbers never count.
  /// `marked` is a phase to keep if it is this loop's. Otherwise the rounds end where the least data crosses,
  /// and among equals, in step with the end of the loop or else with its start.
  static std::optional<Recurrence> find(const graph::Snapshot& snapshot, bool by_shape, std::uint64_t marked,
                                        bool from_end);

  /// What later work needs of the `count` rounds that make `finished`; or with none, of the prologue.
  std::vector<int> values_after(int finished, int count) const;

  int rounds = 0;
  int weight = 0;       ///< of one round
  bool writes = false;  ///< to a part of an array
  bool has_prologue = false;
  std::uint64_t phase = 0;

 private:
  const graph::Snapshot* snapshot_ = nullptr;
  std::vector<int> sequence_;   ///< the operations in the order of recording, without the generators
  std::vector<int> last_read_;  ///< for each place in that, the last one that reads it
  int first_ = 0;
  int period_ = 0;
};

}  // namespace offhand::planning
