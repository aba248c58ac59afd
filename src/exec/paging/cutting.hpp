// Cuts a group into boxes of its domain, which can run one after another with little memory.
#pragma once

#include <span>
#include <vector>

#include "plan/group.hpp"

namespace offhand::exec {

inline bool can_cut(const planning::Group& group) { return !runs_alone(group.kind); }
/// Whether the rounding of its results can depend on where it is cut.
bool rounds_by_order(const graph::Snapshot& snapshot, const planning::Group& group);

class Cutting {
 public:
  /// Boxes have at most `points` where that is possible, and are compact in an array with `leading` strides.
  /// With `keeps_rows`, no row of a reduction is split. The arguments must outlive it.
  Cutting(const graph::Snapshot& snapshot, const planning::Group& group, const graph::Strides& leading,
          std::int64_t points, bool keeps_rows);

  std::int64_t count() const;
  /// Where rows are split, each piece stores its results in buffers of these sizes.
  std::vector<std::int64_t> partial_bytes() const;
  /// `partials` are the value numbers of those.
  planning::Group piece(std::int64_t number, std::span<const int> partials) const;
  /// What reduces them.
  planning::Group rest(std::span<const int> partials) const;

 private:
  /// Widens the box along `axes`, from the innermost, to at most `points` of them.
  void widen(std::uint64_t axes, std::int64_t points);
  std::int64_t pieces_along(std::uint64_t axes) const;
  /// In the order of the partial results.
  std::vector<int> reduced_values() const;

  const graph::Snapshot& snapshot_;
  const planning::Group& group_;
  bool revisits_ = false;
  std::vector<std::size_t> inner_first_;
  Shape box_;
};

}  // namespace offhand::exec
