// Long rows, where blocks may not wait for each other and so every point is read twice. Each subgroup scans
// a piece in its registers: with no shared memory and no barrier, both passes run at the rate of a copy.
#include <algorithm>
#include <bit>

#include "lower/grid/batch.hpp"
#include "lower/grid/schedules.hpp"
#include "lower/grid/team.hpp"

namespace offhand::lower::grid {
namespace {

// The order of combining follows from these, whatever the alignment.
constexpr int scan_run_width = 4;
constexpr int bytes_per_thread = 64;
constexpr int most_scan_runs = 4;

/// A piece is `runs` stretches, and in each of those every lane has `scan_run_width` neighbours.
class SubgroupScan {
 public:
  SubgroupScan(Context& context, const ScanKernel& kernel, int runs)
      : kernel_(kernel),
        runs_(runs),
        lanes_(context.target.subgroup_size),
        writer_(context, kernel, block_threads),
        body_(writer_.body),
        fold_(writer_.fold),
        index_(body_.narrowest_index),
        rows_(writer_, index_, body_.axes(~kernel.group.axes)),
        along_(writer_, index_, body_.axes(kernel.group.axes)),
        lane_(writer_.thread_index() % lanes_),
        held_(fold_.local(std::int64_t{runs} * scan_run_width)) {}

  void write() {
    const int subgroups = block_threads / lanes_;
    const std::int64_t blocks = ceil_divide(kernel_.shape.rows * kernel_.pieces, subgroups);
    ir::Value block = writer_.block_index().to(index_);
    // The first pass goes backwards, so that the second starts with what is still in the cache.
    if (writer_.only_totals()) block = writer_.argument(index_, blocks - 1) - block;
    const ir::Value number = block * subgroups + (writer_.thread_index() / lanes_).to(index_);
    const IndexDivisor by_pieces(writer_, index_, kernel_.pieces);
    const ir::Value row = by_pieces.quotient(number);
    piece_ = number - row * by_pieces.divisor();
    exists_ = row < rows_.count();
    row_ = minimum(row, rows_.count() - 1);

    const Tuple seed = writer_.seed(row_, piece_);
    load_piece();
    const TupleMemory earlier = fold_.local(runs_);
    const Tuple total = scan_piece(earlier);
    const ir::Value leads = exists_ & (lane_ == 0);
    if (writer_.only_totals()) {
      writer_.when(leads, [&] { writer_.store_total(row_, piece_, total); });
    } else {
      store_piece(seed, earlier);
      if (writer_.includes_initial())
        writer_.when(leads, [&] { writer_.write_initial(rows_.at(row_), piece_); });
    }
    writer_.launch(blocks, body_.work());
  }

 private:
  Batch new_batch() {
    const auto place = [this](ir::Value run, ir::Value step) {
      const ir::Value within = (run * lanes_ + lane_) * scan_run_width + step;
      const ir::Value position = piece_ * (runs_ * lanes_ * scan_run_width) + within.to(index_);
      return Batch::Place{rows_.at(row_) + along_.at(position), exists_ & (position < along_.count())};
    };
    const bool ragged = kernel_.shape.rows == 1 || kernel_.shape.length % scan_run_width != 0;
    return {
        writer_,
        body_,
        {runs_, scan_run_width, ragged, patterns_of(writer_, body_, scan_run_width, along_, &rows_), place}};
  }

  void each(int count, const ir::Builder::IndexedBody& body) {
    if (!body_.is_bulky()) return writer_.unroll(count, body);
    writer_.loop(0, writer_.argument(DType::uint32, count), 1, body, 1);
  }

  void load_piece() {
    // The operator must never meet what is not a value of the user's.
    writer_.unroll(runs_ * scan_run_width, [&](ir::Value slot) { held_.store(slot, fold_.identity()); });
    const auto keep = [&](Known& known, ir::Value run, ir::Value step) {
      held_.store(run * scan_run_width + step, fold_.take_inputs(known));
    };
    new_batch().visit(body_.nothing_known(), {writer_.feeding_roots, writer_.feeding_outputs, {}, keep});
  }

  /// Scans each run in place, notes what comes before it in the piece, and returns the piece's total.
  Tuple scan_piece(const TupleMemory& earlier) {
    const TupleVariable total(fold_.identity());
    each(runs_, [&](ir::Value run) {
      const TupleVariable through(held_.load(run * scan_run_width));
      each(scan_run_width - 1, [&](ir::Value step) {
        const ir::Value slot = run * scan_run_width + step + 1;
        through.set(fold_.combine(through.get(), held_.load(slot)));
        held_.store(slot, through.get());
      });
      each(std::countr_zero(static_cast<unsigned>(lanes_)), [&](ir::Value level) {
        const ir::Value gap = lane_.like(1) << level;
        const Tuple left = shuffle(through.get(), lane_ - gap);
        writer_.when(lane_ >= gap, [&] { through.set(fold_.combine(left, through.get())); });
      });
      if (!writer_.only_totals()) {
        const Tuple before = select(lane_ == 0, fold_.identity(), shuffle(through.get(), lane_ - 1));
        earlier.store(run, fold_.combine(total.get(), before));
      }
      total.set(fold_.combine(total.get(), shuffle(through.get(), lane_.like(lanes_ - 1))));
    });
    return total.get();
  }

  void store_piece(const Tuple& seed, const TupleMemory& earlier) {
    const auto supply = [&](Known& known, ir::Value run, ir::Value step) {
      const Tuple within = fold_.combine(earlier.load(run), held_.load(run * scan_run_width + step));
      writer_.give_results(known, fold_.combine(seed, within));
    };
    new_batch().visit(body_.nothing_known(),
                      {body_.fused_values_of(writer_.result_outputs), writer_.result_outputs, supply});
  }

  const ScanKernel& kernel_;
  int runs_;
  int lanes_;
  ScanWriter writer_;
  Body& body_;
  const Fold& fold_;
  DType index_;
  Space rows_;
  Space along_;
  ir::Value lane_;
  TupleMemory held_;
  ir::Value row_;  ///< a subgroup past the last row repeats it, and stores nothing
  ir::Value exists_;
  ir::Value piece_;
};

}  // namespace

ScanSchedule scan_by_subgroups(const ScanShape& shape, const ir::Target& target) {
  const int runs = std::clamp(bytes_per_thread / (scan_run_width * shape.tuple_bytes), 1, most_scan_runs);
  return {
      ceil_divide(shape.length, std::int64_t{runs} * target.subgroup_size * scan_run_width),
      [runs](Context& context, const ScanKernel& kernel) { SubgroupScan(context, kernel, runs).write(); }};
}

}  // namespace offhand::lower::grid
