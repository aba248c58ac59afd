#include "lower/patterns/scan.hpp"

#include <algorithm>
#include <bit>

namespace offhand::lower {
namespace {

using Stage = ScanKernel::Stage;

bool scans(const Context& context, const FusedValue& fused) {
  return fused.operation >= 0 && context.operation(fused.operation).kind() == graph::Kind::scan;
}

/// The fused value of the scan's first result.
int leader_of(const Context& context, const Group& group) {
  const auto found = std::ranges::find_if(group.fused_values,
                                          [&](const FusedValue& fused) { return scans(context, fused); });
  return static_cast<int>(found - group.fused_values.begin());
}

ScanShape shape_of(const Context& context, const Group& group) {
  const std::uint64_t later_axes = ~(group.axes | (group.axes - 1));
  ScanShape shape{extent_along(group.domain, ~group.axes), extent_along(group.domain, group.axes),
                  extent_along(group.domain, later_axes)};
  for (const int input : group.fused_values[leader_of(context, group)].inputs)
    shape.tuple_bytes += size_of(group.fused_values[input].dtype);
  return shape;
}

/// Moves each result one place along its rows, and adds an output for the place left free.
void make_room_for_initial(const Context& context, Group& group, const Shape& stored) {
  graph::Layout layout = graph::row_major(stored);
  layout.shape = group.domain;
  for (std::size_t at = group.outputs.size(); at-- > 0;) {
    if (!scans(context, group.fused_values[group.outputs[at].fused])) continue;
    group.outputs.push_back({group.outputs[at].fused, group.outputs[at].value, layout, true});
    group.outputs[at].layout = layout;
    group.outputs[at].layout.offset = layout.strides[std::countr_zero(group.axes)];
  }
}

std::vector<int> add_partials(Context& context, const ScanKernel& kernel) {
  std::vector<int> partials;
  for (const int input : kernel.group.fused_values[leader_of(context, kernel.group)].inputs) {
    partials.push_back(context.add_scratch(kernel.shape.rows * kernel.pieces *
                                           size_of(kernel.group.fused_values[input].dtype)));
  }
  return partials;
}

/// The scan of the totals that `first` stores.
Group scan_of_totals(const Context& context, const ScanKernel& first, const std::vector<int>& results) {
  const FusedValue& leader = first.group.fused_values[leader_of(context, first.group)];
  const bool columns = first.shape.columns > 1;
  Group group{graph::Kind::scan, first.group.name,
              columns ? Shape{first.pieces, first.shape.rows} : Shape{first.shape.rows, first.pieces},
              columns ? 1U : 2U};
  const graph::Layout layout = graph::row_major(group.domain);
  const int count = static_cast<int>(results.size());
  for (int at = 0; at < count; ++at)
    group.fused_values.push_back(
        {first.partials[at], first.group.fused_values[leader.inputs[at]].dtype, layout});
  for (int at = 0; at < count; ++at) {
    group.fused_values.push_back(
        {results[at], group.fused_values[at].dtype, layout, leader.operation, {}, at > 0 ? count : -1, true});
    group.fused_values[count].inputs.push_back(at);
    group.outputs.push_back({count + at, results[at], layout});
  }
  return group;
}

void lower_stages(Context& context, const Group& group, ChooseScan choose) {
  ScanKernel kernel{group, shape_of(context, group)};
  const ScanSchedule schedule = choose(kernel.shape, context.target);
  kernel.pieces = schedule.pieces;
  if (kernel.pieces > 1) {
    kernel.stage = Stage::totals;
    kernel.partials = add_partials(context, kernel);
    schedule.write(context, kernel);
    const std::vector<int> seeds = add_partials(context, kernel);
    lower_stages(context, scan_of_totals(context, kernel, seeds), choose);
    kernel.stage = Stage::seeded;
    kernel.partials = seeds;
  }
  schedule.write(context, kernel);
}

}  // namespace

void lower_scan(Context& context, Group group, ChooseScan choose) {
  const graph::Operation& operation =
      context.operation(group.fused_values[leader_of(context, group)].operation);
  if (operation.as<graph::Scan>().include_initial)
    make_room_for_initial(context, group, operation.result_shape(0));
  lower_stages(context, group, choose);
}

ScanWriter::ScanWriter(Context& context, const ScanKernel& kernel, int threads)
    : Writer(context, kernel.group, kernel.stage == Stage::totals ? "_totals" : "", threads),
      body(*this),
      fold(*this),
      kernel_(kernel) {
  fold.add(leader_of(context, group));
  for (const FusedValue& fused : group.fused_values) {
    if (scans(context, fused)) result_types_.push_back(fused.dtype);
  }
  for (int at = 0; !only_totals() && at < std::ssize(group.outputs); ++at) {
    const Output& output = group.outputs[at];
    (output.per_row                ? initial_outputs_
     : body.combines(output.fused) ? result_outputs
                                   : feeding_outputs)
        .push_back(at);
  }
  feeding_roots = body.fused_values_of(feeding_outputs);
  feeding_roots.insert(feeding_roots.end(), fold.inputs().begin(), fold.inputs().end());
  if (kernel.stage == Stage::whole) return;
  partials_ = fold.global(kernel.partials, kernel.shape.rows * kernel.pieces, only_totals());
  partial_pitch_ = argument(DType::int64, kernel.shape.columns > 1 ? kernel.shape.rows : kernel.pieces);
}

Tuple ScanWriter::read(const Point& point) {
  Known known = body.nothing_known();
  body.compute(known, feeding_roots, point);
  body.finish(known, feeding_outputs, point);
  return fold.take_inputs(known);
}

void ScanWriter::give_results(Known& known, Tuple results) const {
  for (std::size_t at = 0; at < results.size(); ++at) {
    if (results[at].dtype != result_types_[at])
      results[at] = apply(Op::cast, result_types_[at], {&results[at], 1});
  }
  fold.give_results(known, results);
}

void ScanWriter::write(const Point& point, const Tuple& results) {
  Known known = body.nothing_known();
  give_results(known, results);
  body.finish(known, result_outputs, point);
}

void ScanWriter::write_initial(const Point& point, ir::Value position) {
  if (!includes_initial()) return;
  when(position == 0, [&] {
    Known known = body.nothing_known();
    give_results(known, fold.identity());
    body.finish(known, initial_outputs_, point);
  });
}

ir::Value ScanWriter::partial_index(ir::Value row, ir::Value piece) const {
  const bool columns = kernel_.shape.columns > 1;
  return (columns ? piece : row).to(DType::int64) * partial_pitch_ + (columns ? row : piece).to(DType::int64);
}

void ScanWriter::store_total(ir::Value row, ir::Value piece, const Tuple& total) const {
  partials_.store(partial_index(row, piece), total);
}

Tuple ScanWriter::seed(ir::Value row, ir::Value piece) {
  if (kernel_.stage != Stage::seeded) return fold.identity();
  const TupleVariable before(fold.identity());
  when(piece > 0, [&] { before.set(partials_.load(partial_index(row, piece - 1))); });
  return before.get();
}

}  // namespace offhand::lower
