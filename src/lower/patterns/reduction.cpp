#include "lower/patterns/reduction.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>

namespace offhand::lower {
namespace {

bool is_transposed(const graph::Layout& layout) {
  std::int64_t outer_gap = INT64_MAX;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    const std::int64_t gap = std::abs(layout.strides[axis]);
    if (layout.shape[axis] == 1 || gap == 0) continue;
    if (gap > outer_gap) return true;
    outer_gap = gap;
  }
  return false;
}

/// The order in memory that the schedule follows. Unless the largest load is transposed it is row-major, so
/// that a sum has the same bits whether its input is fused with it or stored.
graph::Layout main_layout(const Group& group) {
  const graph::Layout* main = nullptr;
  std::int64_t most = 0;
  for (const FusedValue& fused : group.fused_values) {
    if (fused.operation >= 0) continue;
    std::int64_t bytes = size_of(fused.dtype);
    for (std::size_t axis = 0; axis < group.domain.size(); ++axis) {
      if (fused.layout.strides[axis] != 0) bytes *= group.domain[axis];
    }
    if (bytes > most) main = &fused.layout;
    most = std::max(most, bytes);
  }
  return main != nullptr && is_transposed(*main) ? *main : graph::row_major(group.domain);
}

ReductionKernel examine(const Context& context, const Group& group) {
  const Shape& domain = group.domain;
  ReductionKernel kernel{group,
                         {extent_along(domain, ~group.axes), extent_along(domain, group.axes)},
                         axes_in(domain, group.axes)};
  const graph::Layout main = main_layout(group);
  const auto gap = [&](int axis) {
    return domain[axis] == 1 || main.strides[axis] == 0 ? INT64_MAX : std::abs(main.strides[axis]);
  };

  const auto keeps_order = [&](const FusedValue& fused) {
    return fused.combines && !context.operation(fused.operation).combiner()->commutative;
  };
  if (kernel.reduced_order.size() > 1 && std::ranges::none_of(group.fused_values, keeps_order))
    std::ranges::stable_sort(kernel.reduced_order, std::greater{}, gap);

  if (kernel.shape.rows == 1) return kernel;

  const Axes rows(domain, axes_in(domain, ~group.axes), std::array{&main});
  std::int64_t reduced_gap = INT64_MAX;
  for (const int axis : kernel.reduced_order) reduced_gap = std::min(reduced_gap, gap(axis));
  const std::int64_t row_gap = std::abs(rows.inner_stride(0));
  if (row_gap != 0 && row_gap < reduced_gap && !revisits_rows(group))
    kernel.shape.columns = rows.inner_extent();
  return kernel;
}

}  // namespace

bool revisits_rows(const Group& group) {
  std::vector<bool> late(group.fused_values.size());
  for (std::size_t at = 0; at < group.fused_values.size(); ++at) {
    const FusedValue& fused = group.fused_values[at];
    const bool reads_late = std::ranges::any_of(fused.inputs, [&](int input) { return late[input]; });
    if (reads_late && fused.combines) return true;
    late[at] = reads_late || fused.combines || (fused.leader >= 0 && late[fused.leader]);
  }
  return std::ranges::any_of(group.outputs,
                             [&](const Output& output) { return !output.per_row && late[output.fused]; });
}

Group rest_of(const ReductionKernel& first, bool columns) {
  const Group& group = first.group;
  const std::vector<int> reduced = axes_in(group.domain, group.axes);
  Group rest{.kind = graph::Kind::reduce,
             .name = group.name,
             .domain = group.domain,
             .axes = group.axes,
             .tables = group.tables};
  for (const int axis : reduced) rest.domain[axis] = 1;
  rest.domain[reduced[0]] = first.pieces;

  graph::Layout partial = row_numbers(rest.domain, rest.axes);
  for (std::int64_t& stride : partial.strides) stride *= columns ? 1 : first.pieces;
  partial.strides[reduced[0]] = columns ? first.shape.rows : 1;
  const auto narrowed = [&](graph::Layout layout) {
    layout.shape = rest.domain;
    for (const int axis : reduced) layout.strides[axis] = 0;
    return layout;
  };

  std::vector<bool> needed(group.fused_values.size());
  for (const Output& output : group.outputs) needed[output.fused] = needed[output.fused] || output.per_row;
  for (std::size_t at = group.fused_values.size(); at-- > 0;) {
    const FusedValue& fused = group.fused_values[at];
    needed[at] = needed[at] || fused.combines;
    if (!needed[at] || fused.combines) continue;
    if (fused.leader >= 0) needed[fused.leader] = true;
    for (const int input : fused.inputs) needed[input] = true;
  }

  std::vector<int> renamed(group.fused_values.size(), -1);
  auto scratch = first.partials.begin();
  for (std::size_t at = 0; at < group.fused_values.size(); ++at) {
    if (!needed[at]) continue;
    FusedValue fused = group.fused_values[at];
    fused.layout = narrowed(fused.layout);
    if (fused.leader >= 0) fused.leader = renamed[fused.leader];
    for (int& input : fused.inputs) {
      if (fused.combines) {
        rest.fused_values.push_back({*scratch++, group.fused_values[input].dtype, partial});
        input = static_cast<int>(rest.fused_values.size()) - 1;
      } else {
        input = renamed[input];
      }
    }
    renamed[at] = static_cast<int>(rest.fused_values.size());
    rest.fused_values.push_back(std::move(fused));
  }
  for (const Output& output : group.outputs) {
    if (output.per_row)
      rest.outputs.push_back({renamed[output.fused], output.value, narrowed(output.layout), true});
  }
  return rest;
}

void for_each_stage(Context& context, const Group& whole, ChooseSchedule choose, const StageVisitor& visit) {
  std::optional<Group> later;
  for (const Group* group = &whole;; group = &*later) {
    const auto examined = [&](const Group& stage) {
      ReductionKernel kernel = examine(context, stage);
      const ReductionSchedule schedule =
          choose(stage.whole_rows > 0 ? ReductionShape{stage.whole_rows, kernel.shape.length} : kernel.shape,
                 context.target);
      kernel.pieces = schedule.pieces;
      return std::pair(std::move(kernel), schedule);
    };
    if (const auto [kernel, schedule] = examined(*group); kernel.pieces == 1) return visit(kernel, schedule);

    Group first = *group;
    auto [kernel, schedule] = examined(first);
    for (const FusedValue& fused : first.fused_values) {
      for (std::size_t input = 0; fused.combines && input < fused.inputs.size(); ++input) {
        const DType dtype = first.fused_values[fused.inputs[input]].dtype;
        kernel.partials.push_back(context.add_scratch(kernel.shape.rows * kernel.pieces * size_of(dtype)));
      }
    }
    later = rest_of(kernel, schedule.columns);
    std::erase_if(first.outputs, [](const Output& output) { return output.per_row; });
    visit(kernel, schedule);
  }
}

}  // namespace offhand::lower
