#pragma once

#include <optional>
#include <vector>

#include "plan/analysis.hpp"

namespace offhand::planning {

/// A group while it grows, from its outputs towards its inputs. Each fused value is a load until it is
/// expanded.
class GroupBuilder {
 public:
  GroupBuilder(const Analysis& analysis, const char* name, Shape domain);

  const FusedValue& fused(int which) const { return group.fused_values[which]; }
  int request(int value, const graph::Layout& layout, bool per_point);
  /// Computes all of the operation's results at `layout`. Returns the fused value of each.
  std::vector<int> expand(int operation, const graph::Layout& layout, bool per_point);
  /// Makes a load of a write's result stand for another value, whose fused value it returns.
  int forward(int fused, int update, int value, const graph::Layout& layout);

  bool has_rows() const { return group.kind != graph::Kind::elementwise; }
  graph::Layout point_numbers() const { return graph::row_major(group.domain); }
  graph::Layout row_numbers() const { return planning::row_numbers(group.domain, group.axes); }
  /// Takes on a reduction's domain, of which each present point becomes one point or one whole row.
  bool adopt_rows(int reduction);
  /// Whether a compiler would be slow on any more.
  bool is_full() const;

  /// Its fused values' `tables` are left as they are.
  Group finish() &&;

  Group group;          ///< its `needs` are builders
  int loops = 0;        ///< its functions that have any
  bool sealed = false;  ///< it keeps its domain, and takes on only work that it reads
  bool is_unrolled = false;

  // If it is a table of another:
  int kernel = -1;  ///< the outermost builder
  int depth = 0;
  double loads = 0;  ///< how many of its elements are computed, each as often as it is

 private:
  int add_fused(FusedValue fused);

  const Analysis* analysis_;

  int operations_ = 0;
};

}  // namespace offhand::planning
