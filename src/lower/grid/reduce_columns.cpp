#include <algorithm>
#include <bit>

#include "lower/grid/batch.hpp"
#include "lower/grid/schedules.hpp"
#include "lower/grid/team.hpp"

namespace offhand::lower::grid {
namespace {

/// A block is `across` threads wide and `down` deep. Each thread takes `width` neighbouring rows.
struct ColumnGeometry {
  int width = 1;
  int runs = 8;
  int across = 1;
  int down = 1;
  std::int64_t strips = 1;  ///< blocks side by side
  std::int64_t rounds = 1;
  std::int64_t pieces = 1;
};

ColumnGeometry column_geometry(const ReductionShape& shape) {
  constexpr std::int64_t most_rounds = 64;
  constexpr std::int64_t blocks_to_aim_for = 2048;

  ColumnGeometry geometry;
  if (shape.columns % 4 == 0) geometry = {.width = 4, .runs = 4};
  const auto wanted = std::bit_ceil<std::uint64_t>(shape.columns / geometry.width);
  geometry.down =
      block_threads / static_cast<int>(std::min<std::uint64_t>(wanted, geometry.width == 1 ? 64 : 32));
  while (geometry.down > 1 && std::int64_t{geometry.down} * geometry.runs > shape.length) geometry.down /= 2;
  // A small matrix takes one kernel of narrow, deep blocks, whose reads are still whole sectors.
  constexpr std::int64_t small_matrix = 1 << 22, fewest_rows = 32, most_rounds_alone = 32;
  const int deepest = geometry.width == 1 ? 16 : 32;
  const bool is_one_kernel = shape.rows * shape.length <= small_matrix && shape.rows >= fewest_rows &&
                             shape.length <= most_rounds_alone * deepest * geometry.runs;
  while (is_one_kernel && geometry.down < deepest &&
         shape.length > std::int64_t{4} * geometry.down * geometry.runs)
    geometry.down *= 2;
  geometry.across = block_threads / geometry.down;
  geometry.strips = ceil_divide(shape.rows, std::int64_t{geometry.across} * geometry.width);

  const std::int64_t batches = ceil_divide(shape.length, std::int64_t{geometry.down} * geometry.runs);
  geometry.rounds = batches;
  if (!is_one_kernel && batches > (geometry.strips < blocks_to_aim_for / 2 ? 16 : most_rounds)) {
    geometry.rounds = std::clamp<std::int64_t>(batches * geometry.strips / blocks_to_aim_for, 4, most_rounds);
  }
  geometry.pieces = ceil_divide(batches, geometry.rounds);
  return geometry;
}

void write(Context& context, const ReductionKernel& kernel, const ColumnGeometry& geometry) {
  Writer writer(context, kernel.group, kernel.stage(), block_threads);
  Body body(writer);
  const DType index = body.narrowest_index;
  const Space rows(writer, index, body.axes(~kernel.group.axes));
  const Space along(writer, index, body.axes(kernel.reduced_order));
  const Pass pass = passes_of(writer, body)[0];
  const Fold& fold = pass.fold;
  const int width = geometry.width;

  ir::Value strip = writer.block_index().to(index);
  ir::Value piece = strip.like(0);
  if (kernel.pieces > 1) {
    const IndexDivisor strips(writer, index, geometry.strips);
    piece = strips.quotient(strip);
    strip = strip - piece * strips.divisor();
  }
  const ir::Value depth = (writer.thread_index() / geometry.across).to(index);
  const ir::Value first_row =
      (strip * geometry.across + (writer.thread_index() % geometry.across).to(index)) * width;
  const ir::Value rounds = writer.argument(index, geometry.rounds);
  const ir::Value turns = rounds * geometry.runs;
  const std::vector<Pattern> patterns = patterns_of(writer, body, width, rows, &along);

  const auto start_sums = [&] {
    TupleMemory sums = fold.local(width);
    writer.unroll(width, [&](ir::Value step) { sums.store(step, fold.identity()); });
    return sums;
  };
  const TupleMemory totals = start_sums();
  const auto run_round = [&](ir::Value round) {
    const auto place = [&](ir::Value run, ir::Value step) {
      const ir::Value turn = round * geometry.runs + run.to(index);
      const ir::Value position = piece * turns * geometry.down +
                                 (fold.commutative() ? turn * geometry.down + depth : depth * turns + turn);
      return Batch::Place{rows.at(first_row + step.to(index)) + along.at(position),
                          (first_row < rows.count()) & (position < along.count())};
    };
    const TupleMemory sums = start_sums();
    const auto add = [&](Known& known, ir::Value, ir::Value step) {
      sums.store(step, fold.combine(sums.load(step), fold.take_inputs(known)));
    };
    Batch(writer, body, {geometry.runs, width, false, patterns, place})
        .visit(body.nothing_known(), {pass.roots, pass.outputs, {}, add});
    writer.unroll(
        width, [&](ir::Value step) { totals.store(step, fold.combine(totals.load(step), sums.load(step))); });
  };
  writer.loop(0, rounds, 1, run_round, 1);
  if (geometry.down > 1) {
    const TupleMemory posted = fold.shared(block_threads);
    writer.unroll(width, [&](ir::Value step) {
      totals.store(step, combine_down(writer, fold, totals.load(step), geometry.across, posted));
      writer.statement(ir::Code::barrier);
    });
  }

  const ir::Value stores = (depth == 0) & (first_row < rows.count());
  if (kernel.pieces > 1) {
    const TupleMemory partials = fold.global(kernel.partials, kernel.shape.rows * kernel.pieces, true);
    writer.when(stores, [&] {
      writer.unroll(width, [&](ir::Value step) {
        partials.store(piece * rows.count() + first_row + step.to(index), totals.load(step));
      });
    });
  } else {
    const std::vector<int> outputs = row_outputs_of(kernel.group);
    const auto place = [&](ir::Value, ir::Value step) {
      return Batch::Place{rows.at(first_row + step.to(index)), stores};
    };
    const auto supply = [&](Known& known, ir::Value, ir::Value step) {
      fold.give_results(known, totals.load(step));
    };
    Batch(writer, body, {1, width, false, patterns, place})
        .visit(body.nothing_known(), {body.fused_values_of(outputs), outputs, supply});
  }
  writer.launch(kernel.pieces > 1 ? geometry.strips * kernel.pieces
                                  : writer.share_among_blocks(rows.mask(), geometry.across * width),
                body.work());
}

}  // namespace

ReductionSchedule reduce_columns(const ReductionShape& shape) {
  const ColumnGeometry geometry = column_geometry(shape);
  return {
      geometry.pieces,
      true,
      [geometry](Context& context, const ReductionKernel& kernel) { write(context, kernel, geometry); },
      {1, geometry.down * 8 + geometry.width, geometry.pieces > 1 ? geometry.strips : 0, geometry.rounds}};
}

}  // namespace offhand::lower::grid
