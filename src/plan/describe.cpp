#include <fmt/format.h>

#include <algorithm>
#include "plan/plan.hpp"

namespace offhand::planning {

namespace {

void list_work(const graph::Snapshot& snapshot, const Group& group, std::vector<int>& operations,
               int& loads) {
  for (const Group& table : group.tables) list_work(snapshot, table, operations, loads);
  for (const FusedValue& fused : group.fused_values) {
    loads += fused.operation < 0 ? 1 : 0;
    if (fused.operation < 0 || fused.leader >= 0) continue;
    const graph::Operation& operation = snapshot.operation(fused.operation);
    if (operation.kind() == graph::Kind::update) continue;
    loads += static_cast<int>(fused.tables.empty() ? std::ssize(operation.indexed)
                                                   : std::ranges::count(fused.tables, -1));
    if (operation.kind() == graph::Kind::constant && group.fused_values.size() > 1) continue;
    if (std::ranges::count(operations, fused.operation) == 0) operations.push_back(fused.operation);
  }
}

}  // namespace

std::string describe(const graph::Snapshot& snapshot, const Group& group) {
  constexpr std::size_t most_names = 24;
  std::vector<int> operations;
  int loads = 0;
  list_work(snapshot, group, operations, loads);
  std::string names;
  for (std::size_t at = 0; at < std::min(operations.size(), most_names); ++at)
    names += fmt::format("{}{}", at == 0 ? "" : ", ", snapshot.operation(operations[at]).name);
  if (operations.size() > most_names) names += fmt::format(" and {} more", operations.size() - most_names);
  if (operations.empty()) names = "copy";

  Shape axes;
  for (std::size_t axis = 0; axis < group.domain.size(); ++axis) {
    if (group.has_axis(axis)) axes.push_back(static_cast<std::int64_t>(axis));
  }
  return fmt::format("over {}{}: {}; reads {}, writes {}", to_string(group.domain),
                     axes.empty() ? "" : " along axes " + to_string(axes), names, loads,
                     group.outputs.size());
}

}  // namespace offhand::planning
