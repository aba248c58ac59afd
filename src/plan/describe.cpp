#include <fmt/format.h>

#include "plan/plan.hpp"

namespace offhand::planning {

std::string describe(const graph::Snapshot& snapshot, const Group& group) {
  constexpr int most_names = 24;
  std::string names;
  int operations = 0;
  int loads = 0;
  for (const FusedValue& fused : group.fused_values) {
    loads += fused.operation < 0 ? 1 : 0;
    if (fused.operation < 0 || fused.leader >= 0) continue;
    const graph::Operation& operation = snapshot.operation(fused.operation);
    loads += static_cast<int>(operation.indexed.size());
    if (operation.kind() == graph::Kind::constant && group.fused_values.size() > 1) continue;
    if (++operations <= most_names) names += fmt::format("{}{}", names.empty() ? "" : ", ", operation.name);
  }
  if (operations > most_names) names += fmt::format(" and {} more", operations - most_names);

  Shape axes;
  for (std::size_t axis = 0; axis < group.domain.size(); ++axis) {
    if (group.has_axis(axis)) axes.push_back(static_cast<std::int64_t>(axis));
  }
  return fmt::format("over {}{}: {}; reads {}, writes {}", to_string(group.domain),
                     axes.empty() ? "" : " along axes " + to_string(axes), names, loads,
                     group.outputs.size());
}

}  // namespace offhand::planning
