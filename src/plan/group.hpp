#pragma once

#include <cstdint>
#include <vector>

#include "graph/snapshot.hpp"

namespace offhand::planning {

/// A value as a group sees it: at each point of the domain, its element at `layout`.
struct FusedValue {
  int value = -1;  ///< of the snapshot, or past those a scratch buffer
  DType dtype = DType::boolean;
  graph::Layout layout;
  int operation = -1;       ///< computes it here; -1 if it is loaded
  std::vector<int> inputs;  ///< fused values. A reduction's are those that it combines
  int leader = -1;        ///< the fused value that computes this one too, as another result of its operation
  bool combines = false;  ///< it is the result of a whole row. An unrolled reduction has its points as inputs
  bool per_point = false;  ///< it is needed at each point, not just once for each row
  std::vector<int>
      tables;  ///< if there are any, for each indexed operand: which of the group's, or -1 to load it
};

struct Output {
  int fused = -1;
  int value = -1;  ///< whose buffer receives it
  graph::Layout layout;
  bool per_row = false;
  int update = -1;  ///< the write that it carries out
};

/// Operations that run fused. The points of the domain that differ only along `axes` are a row.
struct Group {
  graph::Kind kind = graph::Kind::elementwise;  ///< or `reduce`, or a later one; it picks the schedule
  const char* name = "";
  Shape domain;
  std::uint64_t axes = 0;
  std::vector<FusedValue> fused_values;  ///< inputs before their readers
  std::vector<Output> outputs;
  int effects = -1;  ///< the fused value of a function that must run once at each point
  /// If it is a piece of a group that revisits its rows: the rows of that one, whose schedule it keeps.
  std::int64_t whole_rows = 0;
  /// Indexed operands that are computed where they are loaded. Each has the table's shape, and one output.
  std::vector<Group> tables;

  int shaped_by = -1;        ///< the operation whose domain it has
  std::vector<int> results;  ///< the values that it stores, or helps to
  std::vector<int> needs;    ///< the groups that must run first

  bool has_axis(std::size_t axis) const { return (axes >> axis & 1) != 0; }
};

/// Rows that are folded from first to last on every device, so that they can be unrolled into their readers.
constexpr bool are_short_rows(std::int64_t rows, std::int64_t length) { return length < 32 && rows >= 256; }

/// The product of the extents of `axes`.
inline std::int64_t extent_along(const Shape& domain, std::uint64_t axes) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < domain.size(); ++axis)
    count *= (axes >> axis & 1) != 0 ? domain[axis] : 1;
  return count;
}

/// Gives each point of the domain the row-major number of its row.
inline graph::Layout row_numbers(const Shape& domain, std::uint64_t axes) {
  Shape rows = domain;
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    if ((axes >> axis & 1) != 0) rows[axis] = 1;
  }
  return graph::broadcast(graph::row_major(rows), domain);
}

}  // namespace offhand::planning
