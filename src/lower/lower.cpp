#include "lower/lower.hpp"

#include <algorithm>

#include "lower/grid/schedules.hpp"
#include "lower/matmul.hpp"
#include "lower/tasks/schedules.hpp"
#include "lower/tasks/walk.hpp"

namespace offhand::lower {
namespace {

ReductionSchedule choose_on_grid(const ReductionShape& shape) {
  return shape.abreast > 1 ? grid::reduce_abreast(shape) : grid::reduce_along(shape);
}

ReductionSchedule choose_in_tasks(const ReductionShape& shape) {
  // A large job is compiled, and then a row that fills a vector does better with the lanes along it.
  const std::int64_t short_row = shape.rows * shape.length >= 1 << 22 ? 15 : 32;
  constexpr std::int64_t many_rows = 16;
  constexpr std::int64_t one_vector = 8;
  if (shape.length <= (shape.abreast > 0 ? one_vector : short_row) && shape.rows >= many_rows) {
    return tasks::reduce_short(shape);
  }
  return shape.abreast >= one_vector ? tasks::reduce_abreast(shape) : tasks::reduce_along(shape);
}

ReductionSchedule choose_in_many_tasks(const ReductionShape& shape) {
  constexpr std::int64_t short_row = 32;
  constexpr std::int64_t long_row = 1 << 13;
  constexpr std::int64_t rows_to_fill = 1 << 9;
  constexpr std::int64_t one_sector = 8;
  if (shape.length <= short_row) return tasks::reduce_short(shape);
  ReductionSchedule along = tasks::reduce_along(shape);
  const bool fills_device = shape.length <= long_row || shape.rows >= rows_to_fill;
  return shape.abreast < one_sector && along.pieces == 1 && fills_device ? along
                                                                         : tasks::reduce_in_pieces(shape);
}

ChooseSchedule reduction_chooser(const ir::Target& target) {
  if (target.model == ir::Model::grid) return choose_on_grid;
  return tasks::is_wide(target) ? choose_in_many_tasks : choose_in_tasks;
}

int cost_of(const graph::Function& function) {
  std::int64_t cost = 0;
  for (const graph::Statement& statement : function.body) cost += lower::cost_of(function, statement);
  return function.loops() ? loop_cost : static_cast<int>(std::min<std::int64_t>(cost, loop_cost - 1));
}

}  // namespace

Program lower(const graph::Snapshot& snapshot, const Group& group, const ir::Target& target) {
  Context context{snapshot, target};
  const bool on_grid = target.model == ir::Model::grid;
  switch (group.kind) {
    case graph::Kind::elementwise:
      (on_grid ? grid::lower_elementwise : tasks::lower_elementwise)(context, group);
      break;
    case graph::Kind::reduce: lower_reduction(context, group, reduction_chooser(target)); break;
    case graph::Kind::sort: (on_grid ? grid::lower_sort : tasks::lower_sort)(context, group); break;
    case graph::Kind::tally: (on_grid ? grid::lower_tally : tasks::lower_tally)(context, group); break;
    case graph::Kind::matmul: (on_grid ? grid::lower_matmul : tasks::lower_matmul)(context, group); break;
    case graph::Kind::scan:
      lower_scan(context, group, on_grid ? grid::choose_scan : tasks::choose_scan);
      break;
    default: internal_error("a group has no schedule");
  }
  return std::move(context.program);
}

bool can_revisit_rows(const ir::Target& target, const Shape& domain, std::uint64_t axes) {
  bool reducing = false;
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    if (domain[axis] == 1) continue;
    const bool reduced = (axes >> axis & 1) != 0;
    if (reducing && !reduced) return false;
    reducing = reduced;
  }
  return reduction_chooser(target)({extent_along(domain, ~axes), extent_along(domain, axes)}).pieces == 1;
}

int cost_of(const graph::Function& function, const graph::Statement& statement) {
  constexpr int access_cost = 4;
  if (statement.action >= graph::Action::load) return access_cost;
  if (statement.action != graph::Action::apply || statement.op == Op::positive) return 0;
  return cost_of(statement.op, function.variables[statement.operands.back()]);
}

int cost_of(const graph::Recipe& recipe) {
  if (recipe.function) return cost_of(*recipe.function);
  if (recipe.inputs.empty()) return recipe.kind == graph::Kind::index ? 1 : 0;
  return cost_of(recipe.op, recipe.inputs.back().node->dtype);
}

}  // namespace offhand::lower
