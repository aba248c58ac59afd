// The two schedules that give each lane a row.
#include <algorithm>

#include "lower/patterns/short_row.hpp"
#include "lower/tasks/schedules.hpp"
#include "lower/tasks/walk.hpp"

namespace offhand::lower::tasks {
namespace {

constexpr std::int64_t strip_rows = 4096;
constexpr double light_cost = 24;

/// Shorter where a large job would otherwise have too few blocks to share out.
std::int64_t column_piece_length(const ReductionShape& shape) {
  constexpr std::int64_t longest = chain * chain, many_blocks = 64;
  const std::int64_t blocks = ceil_divide(shape.rows, strip_rows) * ceil_divide(shape.length, longest);
  return blocks < many_blocks && shape.rows * shape.length >= 1 << 20 ? longest / 4 : longest;
}

bool has_streams(const ReductionShape& shape) { return shape.rows * shape.length >= 1 << 20; }

/// How many parts of a piece advance together: memory serves several streams faster than one.
int streams_of(const ReductionShape& shape, const Fold& fold) {
  return fold.commutative() && has_streams(shape) ? 4 : 1;
}

void write_columns(Context& context, const ReductionKernel& kernel) {
  Writer writer(context, kernel.group, kernel.stage(), 1);
  Body body(writer);
  const Walk walk(writer, body, body.axes(~kernel.group.axes));
  const Space along(writer, DType::int64, body.axes(kernel.reduced_order));
  const Pass pass = passes_of(writer, body)[0];
  const Fold& fold = pass.fold;

  const std::int64_t strips = ceil_divide(kernel.shape.rows, strip_rows);
  const ir::Value block = writer.block_index();
  const ir::Value strip_count = writer.argument(DType::int64, strips);
  const ir::Value piece = block / strip_count;
  const Range rows = share_of(block % strip_count, block.like(strip_rows), walk.count());
  const Range range =
      share_of(piece, writer.argument(DType::int64, column_piece_length(kernel.shape)), along.count());
  const auto each_lane = [&](const ir::Builder::IndexedBody& work) {
    writer.lanes(0, rows.end - rows.begin, work);
  };
  const auto start_sums = [&] {
    TupleMemory sums = fold.local(strip_rows);
    each_lane([&](ir::Value lane) { sums.store(lane, fold.identity()); });
    return sums;
  };

  const auto add_lines = [&](const TupleMemory& sums, const std::vector<Point>& lines) {
    walk(rows.begin, rows.end, [&](ir::Value row, const Point& start) {
      Tuple sum = sums.load(row - rows.begin);
      for (const Point& line : lines) {
        Known known = body.nothing_known();
        body.compute(known, pass.roots, line + start);
        body.finish(known, pass.outputs, line + start);
        sum = fold.combine(sum, fold.take_inputs(known));
      }
      sums.store(row - rows.begin, sum);
    });
  };

  // The piece is cut into equal parts that advance together. The last few lines are left over.
  const int parts = streams_of(kernel.shape, fold);
  const ir::Value part_length = (range.end - range.begin) / parts;
  const ir::Value part_end = range.begin + part_length;
  const TupleMemory totals = start_sums();
  writer.loop(range.begin, part_end, chain / parts, [&](ir::Value stretch) {
    const TupleMemory sums = start_sums();
    writer.loop(stretch, minimum(stretch + chain / parts, part_end), 1, [&](ir::Value position) {
      // A heavy body is not copied, but its sums take the same order: fusion must not change their bits.
      if (parts > 1 && body.cost > light_cost) {
        return writer.loop(0, position.like(parts), 1, [&](ir::Value part) {
          add_lines(sums, {along.at(position + part_length * part)});
        });
      }
      std::vector<Point> lines(parts);
      for (int part = 0; part < parts; ++part) lines[part] = along.at(position + part_length * part);
      add_lines(sums, lines);
    });
    each_lane([&](ir::Value lane) { totals.store(lane, fold.combine(totals.load(lane), sums.load(lane))); });
  });
  if (parts > 1) {
    writer.loop(range.begin + part_length * parts, range.end, 1,
                [&](ir::Value position) { add_lines(totals, {along.at(position)}); });
  }

  walk(rows.begin, rows.end, [&](ir::Value row, const Point& start) {
    const Tuple total = totals.load(row - rows.begin);
    if (kernel.pieces > 1) {
      return fold.global(kernel.partials, kernel.shape.rows * kernel.pieces, true)
          .store(piece * walk.count() + row, total);
    }
    Known known = body.nothing_known();
    fold.give_results(known, total);
    body.finish(known, row_outputs_of(kernel.group), start);
  });
  writer.launch(strips * kernel.pieces, body.work());
}

void write_short(Context& context, const ReductionKernel& kernel) {
  Writer writer(context, kernel.group, "", 1);
  Body body(writer);
  // With the length a literal, a compiler turns the strided loads into whole vectors and shuffles.
  const ShortRow row(writer, body, kernel, DType::int64, longest_unrolled);
  const double cost = body.cost * static_cast<double>(kernel.shape.length);
  const auto reduce = [&](ir::Value, const Point& start) { row.reduce(start); };
  writer.launch(share_out(writer, body, body.axes(~kernel.group.axes), cost,
                          std::max<std::int64_t>(row.unrolled_length(), 1), reduce),
                body.work());
}

}  // namespace

ReductionSchedule reduce_columns(const ReductionShape& shape) {
  return {ceil_divide(shape.length, column_piece_length(shape)),
          true,
          write_columns,
          {1, ceil_divide(shape.rows, strip_rows), column_piece_length(shape), has_streams(shape) ? 1 : 0}};
}

ReductionSchedule reduce_short(const ReductionShape& /*shape*/) { return {1, false, write_short, {2}}; }

}  // namespace offhand::lower::tasks
