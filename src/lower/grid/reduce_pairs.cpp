// All-pairs reductions. Neighbouring threads take neighbouring rows, so each keeps its row's operands in
// registers, and one load of the others serves them all. A thread does the work of several members of the row
// schedule's team, and adds in their order, so the result has the same bits.
#include <algorithm>
#include <bit>

#include "lower/grid/batch.hpp"
#include "lower/grid/row_geometry.hpp"
#include "lower/grid/team.hpp"

namespace offhand::lower::grid {
namespace {

/// Pairwise summation of a stream: the bits of `number` say which levels hold a subtotal.
void carry_up(Writer& writer, const Fold& fold, const Tuple& sum, ir::Value number,
              std::span<const TupleVariable> levels) {
  if (levels.size() == 1) return levels[0].set(sum);
  writer.when(
      (number & 1) == 0, [&] { levels[0].set(sum); },
      [&] { carry_up(writer, fold, fold.combine(levels[0].get(), sum), number >> 1, levels.subspan(1)); });
}

}  // namespace

bool is_all_pairs(const Context& context, const ReductionKernel& kernel) {
  constexpr std::int64_t fewest_rows = 512, fewest_neighbours = 16;
  const Group& group = kernel.group;
  if (context.is_flexible || kernel.shape.rows * kernel.pieces < fewest_rows || !group.tables.empty() ||
      revisits_rows(group) || !std::ranges::all_of(group.outputs, &Output::per_row))
    return false;
  std::vector<int> kept = axes_in(group.domain, ~group.axes);
  std::erase_if(kept, [&](int axis) { return group.domain[axis] == 1; });
  if (kept.empty() || group.domain[kept.back()] < fewest_neighbours) return false;
  return std::ranges::all_of(group.fused_values, [&](const FusedValue& fused) {
    if (fused.operation >= 0) {
      const graph::Operation& operation = context.operation(fused.operation);
      return operation.indexed.empty() && !operation.loops() &&
             (!fused.combines || operation.combiner()->commutative);
    }
    const auto moves_along = [&](int axis) {
      return group.domain[axis] > 1 && fused.layout.strides[axis] != 0;
    };
    return fused.layout.strides[kept.back()] == 0 || std::ranges::none_of(kernel.reduced_order, moves_along);
  });
}

void write_all_pairs(Context& context, const ReductionKernel& kernel, const RowGeometry& geometry) {
  constexpr std::int64_t threads_to_fill_device = 1 << 17;
  constexpr int most_down = 32;
  Writer writer(context, kernel.group, kernel.stage(), block_threads);
  Body body(writer);
  const DType index = body.narrowest_index;
  const Space rows(writer, index, body.axes(~kernel.group.axes));
  const Space along(writer, index, body.axes(kernel.reduced_order));
  const Pass pass = passes_of(writer, body)[0];
  const Fold& fold = pass.fold;

  const auto wanted =
      std::bit_ceil<std::uint64_t>(threads_to_fill_device / (kernel.shape.rows * kernel.pieces));
  const int down = static_cast<int>(std::min<std::uint64_t>(wanted, std::min(geometry.team, most_down)));
  const int across = block_threads / down, members = geometry.team / down;
  const std::int64_t strip_count = ceil_divide(kernel.shape.rows, across);
  const IndexDivisor strips(writer, index, strip_count);
  const ir::Value block = writer.block_index().to(index), piece = strips.quotient(block);
  const ir::Value depth = (writer.thread_index() / across).to(index);
  const ir::Value row =
      (block - piece * strips.divisor()) * across + (writer.thread_index() % across).to(index);
  const Point start = rows.at(minimum(row, rows.count() - 1));
  // As arguments, the counts keep their loops from being unrolled.
  const ir::Value rounds = writer.argument(index, geometry.rounds),
                  turns = writer.argument(index, geometry.runs);
  Known known = body.nothing_known();
  body.compute(known, pass.hoisted, start);

  const int width = geometry.single_points ? 1 : run_width, runs = run_width / width;
  const std::vector<Pattern> patterns = patterns_of(writer, body, width, along, &rows);
  const bool ragged = along.inner_extent() % width != 0;
  const auto add_points = [&](const TupleVariable& sum, ir::Value member, ir::Value turn) {
    const auto place = [&](ir::Value run, ir::Value step) {
      const ir::Value first = ((turn * runs + run.to(index)) * geometry.team + member) * width,
                      position = first + step.to(index);
      return Batch::Place{start + along.at(position), (ragged ? position : first) < along.count()};
    };
    const auto add = [&](Known& point, ir::Value, ir::Value) {
      sum.set(fold.combine(sum.get(), fold.take_inputs(point)));
    };
    const ir::Value zero = writer.literal(DType::uint32, 0);
    writer.when(place(zero, zero).inside, [&] {
      Batch(writer, body, {runs, width, ragged, patterns, place}).visit(known, {pass.roots, {}, {}, add});
    });
  };

  std::vector<TupleVariable> levels;
  for (int level = 1; level <= members; level *= 2) levels.emplace_back(fold.identity());
  const auto run_member = [&](ir::Value number) {
    const TupleVariable total(fold.identity());
    const auto run_round = [&](ir::Value round) {
      const TupleVariable sum(fold.identity());
      const auto run_turn = [&](ir::Value run) {
        add_points(sum, depth * members + number, (piece * rounds + round) * geometry.runs + run);
      };
      writer.loop(0, turns, 1, run_turn, 1);
      total.set(geometry.resident ? sum.get() : fold.combine(total.get(), sum.get()));
    };
    geometry.resident ? run_round(row.like(0)) : writer.loop(0, rounds, 1, run_round, 1);
    carry_up(writer, fold, total.get(), number, levels);
  };
  writer.loop(0, writer.argument(index, members), 1, run_member, 1);

  const Tuple total =
      down == 1 ? levels.back().get()
                : combine_down(writer, fold, levels.back().get(), across, fold.shared(block_threads));
  writer.when((depth == 0) & (row < rows.count()), [&] {
    if (kernel.pieces > 1) {
      return fold.global(kernel.partials, kernel.shape.rows * kernel.pieces, true)
          .store(row * writer.argument(index, kernel.pieces) + piece, total);
    }
    fold.give_results(known, total);
    body.finish(known, row_outputs_of(kernel.group), start);
  });
  writer.launch(strip_count * kernel.pieces, body.work());
}

}  // namespace offhand::lower::grid
