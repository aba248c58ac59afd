#include "plan/refit.hpp"

#include <algorithm>

namespace offhand::planning {
namespace {

using graph::Kind;
using graph::Layout;
using graph::Operation;
using graph::Snapshot;

/// Then 32 bits hold every offset.
constexpr std::int64_t largest_array = 1 << 29;
/// From here, planning takes less time than the kernel, and finds a better schedule.
constexpr std::int64_t most_points = 1 << 23;

class Fitter {
 public:
  Fitter(const Snapshot& snapshot, Group& group, std::vector<bool>& fitted)
      : snapshot_(snapshot), group_(group), fitted_(fitted) {}

  bool run() {
    group_.domain = snapshot_.operation(group_.shaped_by).domain;
    fitted_.assign(group_.fused_values.size(), false);
    const Layout points = graph::row_major(group_.domain);
    const Layout rows = group_.axes == 0 ? points : row_numbers(group_.domain, group_.axes);
    for (Output& output : group_.outputs) {
      if (!fit_output(output, output.per_row ? rows : points)) return false;
    }
    for (std::size_t at = group_.fused_values.size(); at-- > 0;) {
      const FusedValue& fused = group_.fused_values[at];
      if (!fitted_[at] || fused.leader >= 0) {
        if (fitted_[at] && !give(fused.leader, Layout(fused.layout))) return false;
        continue;
      }
      if (fused.operation >= 0 && !fit_inputs(fused, rows)) return false;
    }
    for (FusedValue& fused : group_.fused_values) {
      if (fused.leader >= 0) fused.layout = group_.fused_values[fused.leader].layout;
    }
    return true;
  }

 private:
  /// A value that has two readers must be read alike by both.
  bool give(int fused, const Layout& layout) {
    if (fitted_[fused]) return group_.fused_values[fused].layout == layout;
    group_.fused_values[fused].layout = layout;
    return fitted_[fused] = true;
  }

  bool fit_output(Output& output, const Layout& numbers) {
    const std::int64_t count = output.per_row ? extent_along(group_.domain, ~group_.axes) : numbers.size();
    if (snapshot_.values[group_.fused_values[output.fused].value].node->size != count) return false;
    std::optional<Layout> place = numbers;
    if (output.update >= 0)
      place = graph::compose(numbers, snapshot_.operation(output.update).as<graph::Update>().region);
    if (place) output.layout = std::move(*place);
    return place && give(output.fused, numbers);
  }

  bool fit_inputs(const FusedValue& fused, const Layout& rows) {
    const Operation& operation = snapshot_.operation(fused.operation);
    if (fused.combines && (operation.domain != group_.domain || !(fused.layout == rows))) return false;
    for (std::size_t which = 0; which < fused.inputs.size(); ++which) {
      const Layout& own = operation.inputs[which].layout;
      const std::optional<Layout> layout = fused.combines ? own : graph::compose(fused.layout, own);
      if (!layout || !give(fused.inputs[which], *layout)) return false;
    }
    return true;
  }

  const Snapshot& snapshot_;
  Group& group_;
  std::vector<bool>& fitted_;
};

/// With one write, whatever loads its array in a later group wants the new version, as the plan has ordered
/// it.
bool is_safe_in_place(const Snapshot& snapshot, std::span<const int> buffer_of, const Group& group,
                      const Output& output) {
  const auto& write = snapshot.operation(output.update).as<graph::Update>();
  const int before = snapshot.version_before(output.update);
  if (before >= 0 && buffer_of[before] != output.value) return write.region.size() == write.size;

  return std::ranges::none_of(group.fused_values, [&](const FusedValue& fused) {
    if (fused.operation >= 0 || fused.value != output.value || !graph::overlap(fused.layout, output.layout))
      return false;
    return !(fused.layout == output.layout) || (output.per_row && fused.per_point);
  });
}

}  // namespace

bool can_refit(const Snapshot& snapshot) {
  const auto is_simple = [&](const Snapshot::Entry& entry) {
    const Operation& operation = *entry.operation;
    if (element_count(operation.domain) > most_points) return false;
    if (operation.kind() == Kind::update)
      return operation.indexed.empty() || !operation.indexed[0].node->producer;
    return !runs_alone(operation.kind()) && operation.indexed.empty() && !operation.can_fault() &&
           !operation.loops() && !operation.has_effects();
  };
  const auto is_small = [](const Snapshot::Value& value) {
    return !value.kept && (value.node == nullptr || value.node->size <= largest_array);
  };
  return snapshot.updates <= 1 && !snapshot.is_paged && std::ranges::all_of(snapshot.operations, is_simple) &&
         std::ranges::all_of(snapshot.values, is_small);
}

bool refit(const Snapshot& snapshot, std::span<const int> buffer_of, std::span<Group* const> groups) {
  std::vector<bool> fitted;
  for (Group* group : groups) {
    if (!Fitter(snapshot, *group, fitted).run()) return false;
    for (const Output& output : group->outputs) {
      if (output.update >= 0 && !is_safe_in_place(snapshot, buffer_of, *group, output)) return false;
    }
  }
  return true;
}

}  // namespace offhand::planning
