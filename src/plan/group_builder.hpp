#pragma once

#include <optional>
#include <vector>

#include "plan/group.hpp"

namespace offhand::planning {

/// A group while it grows, from its outputs towards its inputs. Each fused value is a load until it is
/// expanded.
class GroupBuilder {
 public:
  GroupBuilder(const graph::Snapshot& snapshot, const char* name, Shape domain);

  const FusedValue& fused(int which) const { return group.fused_values[which]; }
  /// Whether it is needed at each point, not just once for each row.
  bool is_per_point(int fused) const { return per_point_[fused]; }

  /// The layouts of an operation's inputs when it is computed at `layout`, if strides can express them.
  std::optional<std::vector<graph::Layout>> input_layouts(int operation, const graph::Layout& layout) const;
  /// Computes all of the operation's results at `layout`. Returns the fused value of each, and then of each
  /// input.
  std::vector<int> expand(int operation, const graph::Layout& layout, bool per_point);

  bool has_rows() const { return group.kind != graph::Kind::elementwise; }
  graph::Layout point_numbers() const { return graph::row_major(group.domain); }
  graph::Layout row_numbers() const { return planning::row_numbers(group.domain, group.axes); }
  /// Takes on a reduction's domain, of which each present point becomes one point or one whole row.
  bool adopt_rows(const Shape& domain, std::uint64_t axes);

  Group finish() &&;

  Group group;
  std::vector<int> needs;  ///< the groups that must run first
  bool loops = false;
  bool sealed = false;  ///< it keeps its domain, and takes on only work that it reads

 private:
  int request(int value, const graph::Layout& layout, bool per_point);
  int add_fused(FusedValue fused, bool per_point);

  const graph::Snapshot* snapshot_;
  std::vector<bool> per_point_;
};

}  // namespace offhand::planning
