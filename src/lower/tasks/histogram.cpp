// Each task adds to rows of bins that are its own, and a second kernel adds the rows up. How the work is
// shared depends only on the sizes, so sums of weights repeat bit for bit.
#include "lower/patterns/histogram.hpp"

#include <algorithm>
#include <functional>

#include "lower/tasks/schedules.hpp"
#include "lower/tasks/walk.hpp"

namespace offhand::lower::tasks {
namespace {

/// Points whose bins are computed as vectors, before they are counted one by one.
constexpr std::int64_t batch_points = 512;
constexpr std::int64_t least_share = 1 << 16;
constexpr std::int64_t most_tasks = 128;
/// Neighbouring points take turns among a few rows, so that a run of equal ones need not wait for each other.
constexpr std::int64_t rows_for_few_bins = 4;
constexpr std::int64_t few_bins = 512;
constexpr std::int64_t bins_in_cache_line = 8;
/// In simple operations.
constexpr double counting_cost = 32;
constexpr double cost_not_worth_vectors = 16;
/// Fewer are left to the interpreter, which is slow at single points.
constexpr std::int64_t points_to_compile = 1 << 19;

struct Rows {
  int value;
  std::int64_t count;
  std::int64_t pitch;

  Elements in(Writer& writer, DType dtype, bool writes) const {
    return writer.elements_of(value, dtype, graph::row_major(count * pitch), writes);
  }
};

/// One task's work.
class Counter {
 public:
  Counter(Writer& writer, Body& body, const Histogram& histogram, const Rows& rows, std::int64_t own_rows)
      : writer_(writer),
        body_(body),
        histogram_(histogram),
        bins_(rows.in(writer, histogram.dtype, true).memory) {
    const ir::Value pitch = writer.argument(DType::int64, rows.pitch);
    const ir::Value count = writer.argument(DType::int64, own_rows);
    const ir::Value first = writer.block_index() * count * pitch;
    writer.lanes(0, count * pitch, [&](ir::Value at) { bins_.store(first + at, 0); });
    for (int turn = 0; turn < rows_for_few_bins; ++turn)
      row_starts_.push_back(first + (turn & (count - 1)) * pitch);
  }

  /// Computes and counts each point in turn, which is fastest where there is little to compute.
  void count_singly(const Space& space, const Range& range) {
    count(range, [&](ir::Value position) { return entry_at(space.at(position)); });
  }

  void count_in_batches(const Walk& walk, const Range& range) {
    const bool weighted = histogram_.weight >= 0;
    const ir::Memory bins = writer_.local(writer_.group.fused_values[histogram_.bin].dtype, batch_points);
    const ir::Memory amounts = writer_.local(histogram_.dtype, batch_points);
    writer_.loop(range.begin, range.end, batch_points, [&](ir::Value first) {
      const ir::Value end = minimum(first + batch_points, range.end);
      walk(first, end, [&](ir::Value position, const Point& point) {
        const Entry entry = entry_at(point);
        bins.store(position - first, entry.bin);
        if (weighted) amounts.store(position - first, entry.amount);
      });
      count({end.like(0), end - first}, [&](ir::Value at) {
        return Entry{bins.load(at), weighted ? amounts.load(at) : ir::Operand(1)};
      });
    });
  }

 private:
  struct Entry {
    ir::Value bin;
    ir::Operand amount;
  };

  Entry entry_at(const Point& point) {
    Known known = body_.nothing_known();
    body_.compute(known, histogram_.roots, point);
    body_.finish(known, body_.all_outputs(), point);
    return {known[histogram_.bin].real,
            histogram_.weight < 0 ? ir::Operand(1) : known[histogram_.weight].real};
  }

  void count(const Range& range, const std::function<Entry(ir::Value)>& entry_of) {
    const auto add = [&](ir::Value position, int turn) {
      const Entry entry = entry_of(position);
      const ir::Value slot = row_starts_[turn] + entry.bin.to(DType::int64);
      bins_.store(slot, bins_.load(slot) + entry.amount);
    };
    const ir::Value whole = range.end - ((range.end - range.begin) & (rows_for_few_bins - 1));
    writer_.loop(range.begin, whole, rows_for_few_bins, [&](ir::Value first) {
      for (int turn = 0; turn < rows_for_few_bins; ++turn) add(first + turn, turn);
    });
    writer_.loop(whole, range.end, 1, [&](ir::Value position) { add(position, 0); });
  }

  Writer& writer_;
  Body& body_;
  const Histogram& histogram_;
  ir::Memory bins_;
  std::vector<ir::Value> row_starts_;
};

void add_rows(Context& context, const Histogram& histogram, const Rows& rows) {
  Writer writer(context, histogram.points, "_total", 1);
  const ir::Memory partial = rows.in(writer, histogram.dtype, false).memory;
  const ir::Memory result = histogram.result_in(writer).memory;
  const ir::Value pitch = writer.argument(DType::int64, rows.pitch);
  constexpr std::int64_t share = 2048;
  const Range range =
      share_of(writer.block_index(), pitch.like(share), writer.argument(DType::int64, histogram.bins));
  writer.lanes(range.begin, range.end, [&](ir::Value bin) { result.store(bin, partial.load(bin)); });
  writer.loop(1, writer.argument(DType::int64, rows.count), 1, [&](ir::Value row) {
    writer.lanes(range.begin, range.end, [&](ir::Value bin) {
      result.store(bin, result.load(bin) + partial.load(row * pitch + bin));
    });
  });
  writer.launch(ceil_divide(histogram.bins, share), static_cast<double>(rows.count * histogram.bins));
}

}  // namespace

void lower_histogram(Context& context, const Group& group) {
  const Histogram histogram(context, group);
  const std::int64_t points = element_count(group.domain);
  // A task has more points than bins, which bounds the memory and the time that the rows take.
  const std::int64_t share = std::max({least_share, 2 * histogram.bins, ceil_divide(points, most_tasks)});
  const std::int64_t tasks = ceil_divide(points, share);
  const std::int64_t own_rows = tasks > 1 && histogram.bins <= few_bins ? rows_for_few_bins : 1;
  Rows rows{histogram.result, tasks * own_rows, histogram.bins};
  if (tasks > 1) {
    // An odd count of cache lines keeps one bin's copies out of one set of the cache.
    rows.pitch = (ceil_divide(histogram.bins, bins_in_cache_line) | 1) * bins_in_cache_line;
    rows.value = context.add_scratch(rows.count * rows.pitch * size_of(histogram.dtype));
  }

  Writer writer(context, histogram.points, "", 1);
  Body body(writer);
  Counter counter(writer, body, histogram, rows, own_rows);
  const Axes axes = body.axes_in_store_order();
  const Range range = share_of(writer.block_index(), writer.argument(DType::int64, share),
                               writer.argument(DType::int64, points));
  if (points >= points_to_compile && axes.rank() == 1 && body.cost <= cost_not_worth_vectors) {
    counter.count_singly(Space(writer, DType::int64, axes), range);
  } else {
    counter.count_in_batches(Walk(writer, body, axes), range);
  }
  writer.launch(
      tasks, body.work() + counting_cost * static_cast<double>(points) + static_cast<double>(histogram.bins));
  if (tasks > 1) add_rows(context, histogram, rows);
}

}  // namespace offhand::lower::tasks
