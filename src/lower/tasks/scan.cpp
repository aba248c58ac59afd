// Scans as loop nests. Partial results are combined in short chains at several levels, for accuracy.
#include <algorithm>

#include "lower/tasks/schedules.hpp"
#include "lower/tasks/walk.hpp"

namespace offhand::lower::tasks {
namespace {

constexpr std::int64_t scan_chain = 64;
/// A row is scanned a tile at a time. The lanes take a segment of it each.
constexpr std::int64_t segment = 8;
constexpr std::int64_t tile_length = segment * scan_chain;
constexpr std::int64_t scan_piece_length = tile_length * scan_chain;

/// Returns the total of the first `count` values, and unless that is all that is wanted, scans them in place.
Tuple scan_tile(ScanWriter& writer, const TupleMemory& values, ir::Value count) {
  const Fold& fold = writer.fold;
  const auto run = [&](const TupleMemory& memory, ir::Value first, ir::Value length, int unroll) {
    const TupleVariable sum(memory.load(first));
    const auto add = [&](ir::Value step) {
      sum.set(fold.combine(sum.get(), memory.load(first + step)));
      if (!writer.only_totals()) memory.store(first + step, sum.get());
    };
    writer.loop(1, length, 1, add, unroll);
    return sum.get();
  };
  const ir::Value length = count.like(segment);
  const int unroll = writer.body.is_bulky() ? 0 : segment;
  const ir::Value segments = (count + (segment - 1)) / segment;
  const TupleMemory totals = fold.local(tile_length / segment);
  writer.lanes(count, segments * segment, [&](ir::Value at) { values.store(at, fold.identity()); });
  writer.lanes(0, segments,
               [&](ir::Value which) { totals.store(which, run(values, which * segment, length, unroll)); });
  Tuple total = run(totals, count.like(0), segments, 0);
  if (writer.only_totals()) return total;
  writer.lanes(1, segments, [&](ir::Value which) {
    const Tuple before = totals.load(which - 1);
    const auto add = [&](ir::Value step) {
      const ir::Value at = which * segment + step;
      values.store(at, fold.combine(before, values.load(at)));
    };
    writer.loop(0, length, 1, add, unroll);
  });
  return total;
}

/// The total of a piece, where the order of operands is free.
Tuple total_in_lanes(ScanWriter& writer, const Range& range, const std::function<Tuple(ir::Value)>& read) {
  const Fold& fold = writer.fold;
  const TupleMemory sums = fold.local(tile_length);
  writer.lanes(0, tile_length, [&](ir::Value at) { sums.store(at, fold.identity()); });
  writer.loop(range.begin, range.end, tile_length, [&](ir::Value first) {
    writer.lanes(0, minimum(range.end - first, tile_length),
                 [&](ir::Value at) { sums.store(at, fold.combine(sums.load(at), read(first + at))); });
  });
  return scan_tile(writer, sums, range.end.like(tile_length));
}

/// The lanes run along each row.
void write_along(Context& context, const ScanKernel& kernel) {
  ScanWriter writer(context, kernel, 1);
  const Fold& fold = writer.fold;
  const ScanShape& shape = kernel.shape;
  const Space rows(writer, DType::int64, writer.body.axes(~kernel.group.axes));
  const Space along(writer, DType::int64, writer.body.axes(kernel.group.axes));

  // Rows that share cache lines stay with one thread.
  const std::int64_t by_cost =
      items_per_block(context.target, shape.rows * shape.length, writer.body.cost) / shape.length;
  const std::int64_t share = ceil_divide(std::max<std::int64_t>(by_cost, 1), shape.columns) * shape.columns;
  const std::int64_t shares = ceil_divide(shape.rows, share);
  const ir::Value share_count = writer.argument(DType::int64, shares);
  const ir::Value piece = writer.block_index() / share_count;
  const Range own =
      share_of(writer.block_index() % share_count, writer.argument(DType::int64, share), rows.count());
  const Range range = share_of(piece, piece.like(scan_piece_length), along.count());

  writer.loop(own.begin, own.end, 1, [&](ir::Value row) {
    const Point start = rows.at(row);
    const auto read = [&](ir::Value position) { return writer.read(start + along.at(position)); };
    if (writer.only_totals() && fold.commutative())
      return writer.store_total(row, piece, total_in_lanes(writer, range, read));

    const Tuple seed = writer.seed(row, piece);
    const TupleVariable sum(fold.identity());
    writer.loop(range.begin, range.end, tile_length, [&](ir::Value first) {
      const ir::Value count = minimum(range.end - first, tile_length);
      const TupleMemory values = fold.local(tile_length);
      writer.lanes(0, count, [&](ir::Value at) { values.store(at, read(first + at)); });
      const Tuple total = scan_tile(writer, values, count);
      if (!writer.only_totals()) {
        const Tuple before = fold.combine(seed, sum.get());
        writer.lanes(0, count, [&](ir::Value at) {
          writer.write(start + along.at(first + at), fold.combine(before, values.load(at)));
        });
      }
      sum.set(fold.combine(sum.get(), total));
    });
    if (writer.only_totals()) writer.store_total(row, piece, sum.get());
    writer.write_initial(start, piece);
  });
  writer.launch(shares * kernel.pieces, writer.body.work());
}

/// Each lane takes a row, and the rows advance together.
void scan_columns(Context& context, const ScanKernel& kernel) {
  ScanWriter writer(context, kernel, 1);
  const Fold& fold = writer.fold;
  const Walk walk(writer, writer.body, writer.body.axes(~kernel.group.axes));
  const Space along(writer, DType::int64, writer.body.axes(kernel.group.axes));

  const std::int64_t strip_rows = is_wide(context.target) ? 128 : 1024;
  const std::int64_t strips = ceil_divide(kernel.shape.rows, strip_rows);
  const ir::Value block = writer.block_index();
  const ir::Value strip_count = writer.argument(DType::int64, strips);
  const ir::Value piece = block / strip_count;
  const Range rows = share_of(block % strip_count, block.like(strip_rows), walk.count());
  const Range range = share_of(piece, block.like(scan_chain * scan_chain), along.count());
  const auto each_lane = [&](const ir::Builder::IndexedBody& work) {
    writer.lanes(0, rows.end - rows.begin, work);
  };

  const TupleMemory totals = fold.local(strip_rows);
  const TupleMemory before = fold.local(strip_rows);
  const TupleMemory sums = fold.local(strip_rows);
  each_lane([&](ir::Value lane) { totals.store(lane, fold.identity()); });
  writer.loop(range.begin, range.end, scan_chain, [&](ir::Value stretch) {
    each_lane([&](ir::Value lane) {
      sums.store(lane, fold.identity());
      before.store(lane, fold.combine(writer.seed(rows.begin + lane, piece), totals.load(lane)));
    });
    writer.loop(stretch, minimum(stretch + scan_chain, range.end), 1, [&](ir::Value position) {
      const Point line = along.at(position);
      walk(rows.begin, rows.end, [&](ir::Value row, const Point& start) {
        const ir::Value lane = row - rows.begin;
        const Tuple sum = fold.combine(sums.load(lane), writer.read(line + start));
        sums.store(lane, sum);
        if (!writer.only_totals()) writer.write(line + start, fold.combine(before.load(lane), sum));
      });
    });
    each_lane([&](ir::Value lane) { totals.store(lane, fold.combine(totals.load(lane), sums.load(lane))); });
  });
  walk(rows.begin, rows.end, [&](ir::Value row, const Point& start) {
    if (writer.only_totals()) writer.store_total(row, piece, totals.load(row - rows.begin));
    writer.write_initial(start, piece);
  });
  writer.launch(strips * kernel.pieces, writer.body.work());
}

/// Each lane takes a row, and finishes it.
void scan_short(Context& context, const ScanKernel& kernel) {
  ScanWriter writer(context, kernel, 1);
  const ScanShape& shape = kernel.shape;
  // With the length a literal, a compiler turns the strided accesses into whole vectors and shuffles.
  const bool unrolled = shape.length <= longest_unrolled && !writer.body.is_bulky();
  const Space along(writer, DType::int64, writer.body.axes(kernel.group.axes));

  const auto scan_row = [&](ir::Value row, const Point& start) {
    const auto advance = [&](const Tuple& before, ir::Value position) {
      const Point point = start + along.at(position);
      Tuple sum = writer.fold.combine(before, writer.read(point));
      writer.write(point, sum);
      return sum;
    };
    Tuple sum = writer.read(start);
    writer.write_initial(start, row.like(0));
    writer.write(start, sum);
    if (unrolled) {
      for (std::int64_t position = 1; position < shape.length; ++position)
        sum = advance(sum, row.like(position));
    } else {
      const TupleVariable running(sum);
      writer.loop(1, along.count(), 1,
                  [&](ir::Value position) { running.set(advance(running.get(), position)); });
    }
  };
  const Axes rows = writer.body.axes(~kernel.group.axes);
  const double cost = writer.body.cost * static_cast<double>(shape.length);
  writer.launch(share_out(writer, writer.body, rows, cost, unrolled ? shape.length : 1, scan_row),
                writer.body.work());
}

}  // namespace

ScanSchedule choose_scan(const ScanShape& shape, const ir::Target& /*target*/) {
  constexpr std::int64_t short_row = 24;
  constexpr std::int64_t many_rows = 16;
  constexpr std::int64_t one_vector = 8;
  if (shape.columns >= one_vector) return {ceil_divide(shape.length, scan_chain * scan_chain), scan_columns};
  if (shape.length <= short_row && shape.rows >= many_rows) return {1, scan_short};
  return {ceil_divide(shape.length, scan_piece_length), write_along};
}

}  // namespace offhand::lower::tasks
