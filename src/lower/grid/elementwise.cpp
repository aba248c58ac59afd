#include <algorithm>

#include "lower/functions/loop_shapes.hpp"
#include "lower/grid/batch.hpp"
#include "lower/grid/schedules.hpp"
#include "lower/grid/stencil.hpp"

namespace offhand::lower::grid {
namespace {

/// Of loads, for each thread: what it takes to fill the bus.
constexpr int elementwise_bytes_in_flight = 32;

Batch::Form elementwise_form(const Writer& writer, const Body& body, const Axes& axes) {
  Batch::Form form{.ragged = axes.rank() <= 1};
  int widest = 1;
  int loaded_bytes = 0;
  for (int at = 0; at < std::ssize(body.accesses); ++at) {
    const Access& access = body.accesses[at];
    if (access.use == Access::Use::position || axes.inner_stride(at) == 0) continue;
    widest = std::max(widest, size_of(access.dtype));
    if (access.use == Access::Use::load) loaded_bytes += size_of(access.dtype);
  }

  // Few points want the least latency, and one kernel whatever their alignment.
  constexpr int few_points = 4 * block_threads;
  const bool single = body.is_bulky() || axes.size() <= few_points;
  form.width = single ? 1 : vector_bytes / widest;
  form.patterns = patterns_of(writer, body, form.width, axes);
  if (single) return form;

  bool packed = true;
  for (std::size_t at = 0; at < body.accesses.size(); ++at) {
    packed &= form.patterns[at] != Pattern::scattered || body.accesses[at].use == Access::Use::position;
  }
  if (packed) {
    form.runs = std::clamp(elementwise_bytes_in_flight / std::max(loaded_bytes * form.width, 1), 1,
                           form.width > 4 ? 2 : 4);
  } else {
    // Neighbouring threads take neighbouring elements instead, so that single loads still coalesce.
    form.runs = loaded_bytes > 64 ? 2 : loaded_bytes > 4 ? 4 : 8;
    form.width = 1;
    form.patterns = patterns_of(writer, body, 1, axes);
  }
  return form;
}

/// Whether a block's threads would gain by sharing the loads of a loop, and may run a point twice for that.
bool sweeps_together(const Context& context, const Group& group) {
  bool sweeps = false;
  for (const FusedValue& fused : group.fused_values) {
    if (fused.operation < 0 && std::ranges::count(group.outputs, fused.value, &Output::value) > 0)
      return false;
    if (fused.operation < 0 || fused.leader >= 0) continue;
    const graph::Operation& operation = context.operation(fused.operation);
    for (std::size_t at = 0; operation.function() && at < operation.function()->body.size(); ++at)
      sweeps = sweeps || (operation.function()->body[at].action == trace::Action::loop &&
                          is_common_sweep(operation, at));
  }
  return sweeps && group.effects < 0;
}

/// A thread past the last point repeats it, storing nothing, so that every thread reaches the barriers.
std::int64_t write_together(Writer& writer, Body& body, const Space& space) {
  constexpr int most_shared_bytes = 16 << 10;
  writer.shared_bytes_for_loops = std::min(most_shared_bytes, writer.context.target.shared_bytes);
  const DType index = body.narrowest_index;
  const ir::Value position = writer.block_index().to(index) * block_threads + writer.thread_index().to(index);
  const Point point = space.at(minimum(position, space.count() - 1));
  Known known = body.nothing_known();
  body.compute(known, body.all_roots(), point);
  writer.when(position < space.count(), [&] { body.finish(known, body.all_outputs(), point); });
  return ceil_divide(space.size(), block_threads);
}

std::int64_t write_batches(Writer& writer, Body& body, const Space& space) {
  const DType index = body.narrowest_index;
  Batch::Form form = elementwise_form(writer, body, space);
  const int run_points = block_threads * form.width;
  const int block_points = run_points * form.runs;
  const ir::Value first =
      writer.block_index().to(index) * block_points + writer.thread_index().to(index) * form.width;
  form.place = [&](ir::Value run, ir::Value step) {
    const ir::Value position = first + run.to(index) * run_points + step.to(index);
    return Batch::Place{space.at(position), position < space.count()};
  };

  Batch(writer, body, std::move(form)).visit(body.nothing_known(), {body.all_roots(), body.all_outputs()});
  return writer.share_among_blocks(space.mask(), block_points);
}

}  // namespace

void lower_elementwise(Context& context, const Group& group) {
  Writer writer(context, group, "", block_threads);
  Body body(writer);
  const Axes axes = body.axes_in_store_order();
  if (!context.is_flexible) {
  if (const auto transposition = find_transposition(group, body, axes))
    return write_tiled(writer, body, *transposition);
  if (const auto neighbourhoods = find_neighbourhoods(writer, body, axes); !neighbourhoods.empty())
    return write_stencil(writer, body, axes, neighbourhoods);
  }

  const Space space(writer, body.narrowest_index, axes);
  const std::int64_t blocks =
      (sweeps_together(context, group) ? write_together : write_batches)(writer, body, space);
  // Too few threads to hide a loop's loads leave registers spare, in which to start them early.
  constexpr int few_blocks = 2;
  if (body.loops() && blocks <= std::int64_t{few_blocks} * context.target.processors)
    writer.aim_for_resident_blocks(few_blocks);
  writer.launch(blocks, body.work());
}

}  // namespace offhand::lower::grid
