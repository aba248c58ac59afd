#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "graph/snapshot.hpp"

namespace offhand::graph {

/// All that a plan may depend on: everything but addresses, numbers and source positions.
class Signature {
 public:
  /// The operations and what each reads.
  std::string_view structure_of(const Snapshot& snapshot);
  /// Their sizes and layouts. The offsets in a stored array count from its origin, so a window that slides
  /// along keeps its geometry.
  std::string_view geometry_of(const Snapshot& snapshot);
  /// After that, for the earliest version of each array: the element that its offsets count from.
  const std::vector<std::int64_t>& origins() const { return origins_; }

  /// What tells an operation from others that have the same operands and numbers.
  static void append_attributes(std::vector<std::int64_t>& words, const Operation& operation);

 private:
  std::vector<std::int64_t> structure_;
  std::vector<std::int64_t> geometry_;
  std::vector<std::int64_t> origins_;
};

}  // namespace offhand::graph
