#include "plan/peeling.hpp"

#include <algorithm>
#include <optional>

#include "graph/regions.hpp"

namespace offhand::planning {
namespace {

using graph::Layout;
using graph::Snapshot;
using graph::Window;

/// Below this, the compile of the slabs costs more than a program is likely to gain.
constexpr std::int64_t fewest_points = 1 << 18;
constexpr std::size_t most_groups = 12;

struct Box {
  Shape corner;
  Shape shape;
};

const std::vector<Window>* windows_of(const Snapshot& snapshot, const FusedValue& fused) {
  const auto* map = fused.operation < 0
                        ? nullptr
                        : std::get_if<graph::Map>(&snapshot.operation(fused.operation).attributes);
  return map != nullptr ? map->windows.get() : nullptr;
}

/// The points of `box` whose coordinates, which the function's inputs give, lie in the window.
std::optional<Box> clip(Box box, const Group& group, const FusedValue& fused, const Window& window) {
  for (std::size_t own = 0; own < window.shape.size(); ++own) {
    const Layout& coordinate = group.fused_values[fused.inputs[own]].layout;
    const std::int64_t lowest = window.corner[own] - coordinate.offset,
                       highest = lowest + window.shape[own] - 1;
    const graph::Reach reach = graph::reach_of(graph::narrow(coordinate, box.corner, box.shape));
    if (reach.begin >= window.corner[own] && reach.end <= window.corner[own] + window.shape[own]) continue;

    std::optional<std::size_t> moving;
    for (std::size_t axis = 0; axis < box.shape.size(); ++axis) {
      if (group.domain[axis] == 1 || coordinate.strides[axis] == 0) continue;
      if (moving) return std::nullopt;
      moving = axis;
    }
    if (!moving) return std::nullopt;
    const std::int64_t stride = coordinate.strides[*moving], step = std::abs(stride);
    const std::int64_t from = stride > 0 ? lowest : -highest, to = stride > 0 ? highest : -lowest;
    const std::int64_t begin =
        std::max(box.corner[*moving], ceil_divide(std::max<std::int64_t>(from, 0), step));
    const std::int64_t end = std::min(box.corner[*moving] + box.shape[*moving], to < 0 ? 0 : to / step + 1);
    if (begin >= end) return std::nullopt;
    box.corner[*moving] = begin;
    box.shape[*moving] = end - begin;
  }
  return box;
}

template <class Change>
Group with_layouts(Group group, const Shape& domain, Change change) {
  group.domain = domain;
  for (FusedValue& fused : group.fused_values) fused.layout = change(fused.layout);
  for (Output& output : group.outputs) output.layout = change(output.layout);
  return group;
}

Group narrowed(const Group& group, const Box& box) {
  return with_layouts(group, box.shape,
                      [&](const Layout& layout) { return graph::narrow(layout, box.corner, box.shape); });
}

/// The two slabs at the ends of an axis as one group, so that they share their code.
Group with_opposite(const Group& slab, std::size_t axis, std::int64_t distance) {
  const auto behind = [](std::int64_t first, const Shape& rest) {
    Shape all{first};
    for (const std::int64_t number : rest) all.push_back(number);
    return all;
  };
  const Shape domain = behind(2, slab.domain);
  return with_layouts(slab, domain, [&](const Layout& layout) {
    return Layout{domain, behind(layout.strides[axis] * distance, layout.strides), layout.offset};
  });
}

void drop_unused(Group& group) {
  std::vector<bool> used(group.fused_values.size());
  for (const Output& output : group.outputs) used[output.fused] = true;
  for (std::size_t at = used.size(); at-- > 0;) {
    const FusedValue& fused = group.fused_values[at];
    if (!used[at]) continue;
    if (fused.leader >= 0) used[fused.leader] = true;
    for (const int input : fused.inputs) used[input] = true;
  }
  std::vector<int> renamed(used.size());
  std::vector<FusedValue> kept;
  std::vector<Group> tables;
  for (std::size_t at = 0; at < used.size(); ++at) {
    if (!used[at]) continue;
    renamed[at] = static_cast<int>(kept.size());
    FusedValue& fused = kept.emplace_back(std::move(group.fused_values[at]));
    if (fused.leader >= 0) fused.leader = renamed[fused.leader];
    for (int& input : fused.inputs) input = renamed[input];
    for (int& table : fused.tables) {
      if (table < 0) continue;
      tables.push_back(group.tables[table]);
      table = static_cast<int>(tables.size()) - 1;
    }
  }
  group.fused_values = std::move(kept);
  group.tables = std::move(tables);
  for (Output& output : group.outputs) output.fused = renamed[output.fused];
}

class Peeler {
 public:
  Peeler(const Snapshot& snapshot, const std::vector<int>& buffer_of)
      : snapshot_(snapshot), buffer_of_(buffer_of) {}

  void add(Group group) {
    const std::int64_t points = element_count(group.domain);
    const bool is_large = points * std::ssize(group.outputs) >= fewest_points && groups.size() < most_groups;
    Box box{Shape(std::vector<std::int64_t>(group.domain.size())), group.domain};
    std::vector<const Window*> chosen(group.fused_values.size());
    for (std::size_t at = 0; is_large && at < chosen.size(); ++at)
      chosen[at] = choose(group, group.fused_values[at], box);
    if (std::ranges::count(chosen, nullptr) == std::ssize(chosen)) return groups.push_back(std::move(group));

    std::vector<Group> slabs;
    Box left{Shape(std::vector<std::int64_t>(group.domain.size())), group.domain};
    for (std::size_t axis = 0; axis < group.domain.size(); ++axis) {
      const std::int64_t extent = group.domain[axis], low = box.corner[axis],
                         high = extent - low - box.shape[axis];
      const auto slab = [&](std::int64_t begin, std::int64_t count) {
        left.corner[axis] = begin;
        left.shape[axis] = count;
        return narrowed(group, left);
      };
      if (const std::int64_t thickness = std::max(low, high);
          low > 0 && high > 0 && thickness <= extent / 16) {
        slabs.push_back(with_opposite(slab(0, thickness), axis, extent - thickness));
        box.corner[axis] = thickness;
        box.shape[axis] = extent - 2 * thickness;
      } else {
        if (low > 0) slabs.push_back(slab(0, low));
        if (high > 0) slabs.push_back(slab(extent - high, high));
      }
      left.corner[axis] = box.corner[axis];
      left.shape[axis] = box.shape[axis];
    }
    add(resolved(narrowed(group, box), chosen));
    for (Group& slab : slabs) add(std::move(slab));
  }

  std::vector<Group> groups;

 private:
  /// The window that holds most of the box, to which that shrinks.
  const Window* choose(const Group& group, const FusedValue& fused, Box& box) const {
    const std::vector<Window>* windows = windows_of(snapshot_, fused);
    if (windows == nullptr) return nullptr;
    const Window* best = nullptr;
    Box largest{{}, {0}};
    for (const Window& window : *windows) {
      const std::optional<Box> part = clip(box, group, fused, window);
      if (!part || element_count(part->shape) <= element_count(largest.shape)) continue;
      best = &window;
      largest = *part;
    }
    // Short lines waste most of each access.
    constexpr std::int64_t shortest_cut_line = 32;
    if (best == nullptr || element_count(largest.shape) * 8 < element_count(group.domain) ||
        (!box.shape.empty() && largest.shape.back() < std::min(box.shape.back(), shortest_cut_line)))
      return nullptr;
    box = largest;
    return best;
  }

  /// Replaces each function that has a window by the load, or by the table's own work.
  Group resolved(Group group, std::span<const Window* const> chosen) const {
    std::vector<FusedValue> result;
    std::vector<int> renamed;
    for (std::size_t at = 0; at < chosen.size(); ++at) {
      FusedValue fused = group.fused_values[at];
      for (int& input : fused.inputs) input = renamed[input];
      if (fused.leader >= 0) fused.leader = renamed[fused.leader];
      if (chosen[at] == nullptr) {
        renamed.push_back(static_cast<int>(result.size()));
        result.push_back(std::move(fused));
        continue;
      }

      const Window& window = *chosen[at];
      const auto through = [&](const Layout& table) {
        Layout layout{group.domain, std::vector<std::int64_t>(group.domain.size()), table.offset};
        for (std::size_t own = 0; own < table.shape.size(); ++own) {
          const Layout& coordinate = result[fused.inputs[own]].layout;
          layout.offset +=
              (coordinate.offset - window.corner[own] + window.table_corner[own]) * table.strides[own];
          for (std::size_t axis = 0; axis < group.domain.size(); ++axis)
            layout.strides[axis] += coordinate.strides[axis] * table.strides[own];
        }
        return layout;
      };
      const auto first = static_cast<int>(result.size());
      if (fused.tables.empty() || fused.tables[window.table] < 0) {
        renamed.push_back(first);
        result.push_back({buffer_of_[snapshot_.indexed(fused.operation, window.table)], fused.dtype,
                          through(snapshot_.operation(fused.operation).indexed[window.table].layout)});
        continue;
      }
      Group table = group.tables[fused.tables[window.table]];
      for (FusedValue& inner : table.fused_values) {
        inner.layout = through(inner.layout);
        if (inner.leader >= 0) inner.leader += first;
        for (int& input : inner.inputs) input += first;
        for (int& deeper : inner.tables) deeper += deeper < 0 ? 0 : static_cast<int>(group.tables.size());
        result.push_back(std::move(inner));
      }
      group.tables.insert(group.tables.end(), table.tables.begin(), table.tables.end());
      renamed.push_back(first + table.outputs[0].fused);
    }
    group.fused_values = std::move(result);
    for (Output& output : group.outputs) output.fused = renamed[output.fused];
    drop_unused(group);
    return group;
  }

  const Snapshot& snapshot_;
  const std::vector<int>& buffer_of_;
};

}  // namespace

std::vector<Group> peel(const Snapshot& snapshot, const std::vector<int>& buffer_of, Group group) {
  const auto runs_once = [&](const FusedValue& fused) {
    return fused.operation >= 0 &&
           (snapshot.operation(fused.operation).loops() || snapshot.operation(fused.operation).can_fault());
  };
  Peeler peeler(snapshot, buffer_of);
  if (group.kind != graph::Kind::elementwise || group.effects >= 0 ||
      std::ranges::any_of(group.fused_values, runs_once)) {
    peeler.groups.push_back(std::move(group));
  } else {
    peeler.add(std::move(group));
  }
  return std::move(peeler.groups);
}

}  // namespace offhand::planning
