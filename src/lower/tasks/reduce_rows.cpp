#include <algorithm>
#include <bit>

#include "lower/tasks/row_cache.hpp"
#include "lower/tasks/schedules.hpp"
#include "lower/tasks/walk.hpp"

namespace offhand::lower::tasks {
namespace {

constexpr std::int64_t most_lanes = 256;
/// A row that so few can take is folded in a number of lanes that the compiler knows.
constexpr std::int64_t modest_lanes = 16;

constexpr std::int64_t many_rows = 16;

std::int64_t row_piece_length(const ReductionShape& shape) {
  return most_lanes * chain * (shape.rows >= many_rows ? chain : chain / 4);
}

int levels_of(const ReductionShape& shape) {
  return std::bit_width(
             static_cast<std::uint64_t>(std::clamp<std::int64_t>(shape.length / 8, 16, most_lanes))) -
         1;
}

bool is_modest(const ReductionShape& shape) {
  return shape.length >= modest_lanes && shape.length <= modest_lanes * chain && shape.rows >= many_rows;
}

class AlongRows {
 public:
  AlongRows(Context& context, const ReductionKernel& kernel)
      : kernel_(kernel),
        writer_(context, kernel.group, kernel.stage(), 1),
        body_(writer_),
        rows_(writer_, DType::int64, body_.axes(~kernel.group.axes)),
        // The few columns of a narrow matrix: a stride that the compiler knows becomes loads and shuffles.
        walk_(writer_, body_, body_.axes(kernel.reduced_order),
              kernel.shape.columns <= 4 ? kernel.shape.columns : 1) {
    levels_ = writer_.argument(DType::int64, levels_of(kernel.shape));
    lanes_ = levels_.like(1) << levels_;
  }

  void write() {
    const ReductionShape& shape = kernel_.shape;
    const std::vector<Pass> passes = passes_of(writer_, body_);
    const ir::Value block = writer_.block_index();
    if (kernel_.pieces > 1) {
      // Blocks that follow each other take the same piece of each row: narrow columns share cache lines.
      const ir::Value row = block % rows_.count();
      const ir::Value piece = block / rows_.count();
      Known known = body_.nothing_known();
      const Range range =
          share_of(piece, writer_.argument(DType::int64, row_piece_length(shape)), walk_.count());
      const Tuple total = run_pass(passes[0], known, {}, rows_.at(row), range);
      passes[0]
          .fold.global(kernel_.partials, shape.rows * kernel_.pieces, true)
          .store(row * writer_.argument(DType::int64, kernel_.pieces) + piece, total);
      return writer_.launch(shape.rows * kernel_.pieces, body_.work());
    }

    const auto share = std::max<std::int64_t>(
        items_per_block(writer_.context.target, shape.rows * shape.length, body_.cost) / shape.length, 1);
    const Range own = share_of(block, writer_.argument(DType::int64, share), rows_.count());
    writer_.loop(own.begin, own.end, 1, [&](ir::Value row) {
      const Point start = rows_.at(row);
      Known known = body_.nothing_known();
      const RowCache cache(writer_, body_, passes, shape.length);
      for (const Pass& pass : passes) {
        const Tuple total = run_pass(pass, known, cache, start, {row.like(0), walk_.count()});
        pass.fold.give_results(known, total);
      }
      body_.finish(known, row_outputs_of(kernel_.group), start);
    });
    writer_.launch(writer_.share_among_blocks(rows_.mask(), share), body_.work());
  }

 private:
  Tuple run_pass(const Pass& pass, Known& row_known, const RowCache& cache, const Point& start,
                 const Range& range) {
    const Fold& fold = pass.fold;
    body_.compute(row_known, pass.hoisted, start);
    const auto visit = [&](ir::Value position, const Point& point) {
      Known known = row_known;
      cache.recall(pass, position, known);
      body_.compute(known, pass.roots, start + point);
      body_.finish(known, pass.outputs, start + point);
      cache.keep(pass, position, known);
      return fold.take_inputs(known);
    };
    if (fold.empty()) {
      walk_(range.begin, range.end, visit);
      return {};
    }
    if (!fold.commutative()) return fold_in_order(fold, range, visit);
    if (!is_modest(kernel_.shape)) return fold_in_lanes(fold, range, visit);

    const Axes axes = body_.axes(kernel_.reduced_order);
    if (pass.outputs.empty() && axes.rank() == 1) {
      const Space along(writer_, DType::int64, axes);
      return fold_modest_row(fold, [&](ir::Value position) { return visit(position, along.at(position)); });
    }
    // A point that stores must not be visited twice. The order stays, as fusion must not change a sum's bits.
    const TupleMemory row = fold.local(modest_lanes * chain);
    walk_(range.begin, range.end,
          [&](ir::Value position, const Point& point) { row.store(position, visit(position, point)); });
    return fold_modest_row(fold, [&](ir::Value position) { return row.load(position); });
  }

  using Visit = std::function<Tuple(ir::Value position, const Point&)>;

  void each_step(const Range& range, ir::Value step, const std::function<void(const Range&)>& body) {
    writer_.loop(range.begin, range.end, step, [&](ir::Value begin) {
      body({begin, minimum(begin + step, range.end)});
    });
  }

  TupleMemory start_lanes(const Fold& fold, std::int64_t room) {
    TupleMemory sums = fold.local(room);
    writer_.lanes(0, lanes_, [&](ir::Value lane) { sums.store(lane, fold.identity()); });
    return sums;
  }

  Tuple fold_in_lanes(const Fold& fold, const Range& range, const Visit& visit) {
    const TupleMemory totals = start_lanes(fold, most_lanes);
    each_step(range, lanes_ * chain, [&](const Range& stretch) {
      const TupleMemory sums = start_lanes(fold, most_lanes);
      each_step(stretch, lanes_, [&](const Range& step) {
        walk_(step.begin, step.end, [&](ir::Value position, const Point& point) {
          const Tuple next = visit(position, point);
          const ir::Value lane = position - step.begin;
          sums.store(lane, fold.combine(sums.load(lane), next));
        });
      });
      writer_.lanes(0, lanes_, [&](ir::Value lane) {
        totals.store(lane, fold.combine(totals.load(lane), sums.load(lane)));
      });
    });
    writer_.loop(0, levels_, 1, [&](ir::Value level) {
      const ir::Value half = lanes_ >> (level + 1);
      writer_.lanes(0, half, [&](ir::Value lane) {
        totals.store(lane, fold.combine(totals.load(lane), totals.load(lane + half)));
      });
    });
    return totals.load(lanes_.like(0));
  }

  /// The last step goes back over some points rather than leave lanes empty, so no loop has a remainder.
  Tuple fold_modest_row(const Fold& fold, const std::function<Tuple(ir::Value position)>& input_at) {
    const ir::Value length = walk_.count();
    const TupleMemory sums = fold.local(modest_lanes);
    const auto each_lane = [&](const ir::Builder::IndexedBody& work) {
      writer_.lanes(0, length.like(modest_lanes), work);
    };
    each_lane([&](ir::Value lane) { sums.store(lane, fold.identity()); });
    writer_.loop(0, length, modest_lanes, [&](ir::Value step) {
      const ir::Value first = minimum(step, length - modest_lanes);
      const ir::Value repeated = (step - first).to(DType::int32);
      each_lane([&](ir::Value lane) {
        Tuple next = input_at(first + lane);
        const Tuple identity = fold.identity();
        const Number is_new{DType::boolean, lane.to(DType::int32) >= repeated};
        for (std::size_t at = 0; at < next.size(); ++at) {
          next[at] = apply(Op::where, next[at].dtype, std::array{is_new, next[at], identity[at]});
        }
        sums.store(lane, fold.combine(sums.load(lane), next));
      });
    });
    for (std::int64_t half = modest_lanes / 2; half > 0; half /= 2) {
      writer_.lanes(0, length.like(half), [&](ir::Value lane) {
        sums.store(lane, fold.combine(sums.load(lane), sums.load(lane + half)));
      });
    }
    return sums.load(length.like(0));
  }

  Tuple fold_in_order(const Fold& fold, const Range& range, const Visit& visit) {
    const TupleVariable total(fold.identity());
    each_step(range, lanes_ * chain, [&](const Range& stretch) {
      const TupleVariable sum(fold.identity());
      each_step(stretch, lanes_, [&](const Range& step) {
        // A tree of neighbours, each level stored after the one below it.
        const TupleMemory tree = start_lanes(fold, 2 * most_lanes);
        walk_(step.begin, step.end, [&](ir::Value position, const Point& point) {
          tree.store(position - step.begin, visit(position, point));
        });
        writer_.loop(0, levels_, 1, [&](ir::Value level) {
          const ir::Value count = lanes_ >> level;
          const ir::Value below = (lanes_ - count) * 2;
          writer_.lanes(0, count / 2, [&](ir::Value pair) {
            const ir::Value left = below + pair * 2;
            tree.store(below + count + pair, fold.combine(tree.load(left), tree.load(left + 1)));
          });
        });
        sum.set(fold.combine(sum.get(), tree.load(lanes_ * 2 - 2)));
      });
      total.set(fold.combine(total.get(), sum.get()));
    });
    return total.get();
  }

  const ReductionKernel& kernel_;
  Writer writer_;
  Body body_;
  Space rows_;
  Walk walk_;
  ir::Value levels_;
  ir::Value lanes_;
};

}  // namespace

ReductionSchedule reduce_rows(const ReductionShape& shape) {
  return {ceil_divide(shape.length, row_piece_length(shape)),
          false,
          [](Context& context, const ReductionKernel& kernel) { AlongRows(context, kernel).write(); },
          {0, row_piece_length(shape), levels_of(shape), is_modest(shape) ? 1 : 0}};
}

}  // namespace offhand::lower::tasks
