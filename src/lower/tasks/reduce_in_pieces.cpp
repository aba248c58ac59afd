// The schedule whose tasks have no lanes and no locals, so that each can be one thread of a GPU.
#include "lower/tasks/schedules.hpp"
#include "lower/tasks/walk.hpp"

namespace offhand::lower::tasks {
namespace {

/// A task loads a batch of values at once, and adds up at most `chain` sums at each of two levels above that.
constexpr int batch = 8;

/// Short pieces give more tasks, and long ones fewer partial results to keep.
std::int64_t piece_length(const ReductionShape& shape) {
  if (shape.length >= 1 << 24) return 4 * batch * chain;
  return shape.length >= 4 * batch * chain ? batch * chain : chain;
}

void write_pieces(Context& context, const ReductionKernel& kernel) {
  Writer writer(context, kernel.group, kernel.stage(), 1);
  Body body(writer);
  const ReductionShape& shape = kernel.shape;
  const Space rows(writer, DType::int64, body.axes(~kernel.group.axes));
  const Space along(writer, DType::int64, body.axes(kernel.reduced_order));
  const Pass pass = passes_of(writer, body)[0];
  const Fold& fold = pass.fold;

  // Neighbouring tasks take neighbouring rows if those lie side by side, and else neighbouring pieces.
  const bool columns = shape.columns > 1;
  const ir::Value task = writer.block_index();
  const IndexDivisor neighbours(writer, DType::int64, columns ? shape.rows : kernel.pieces);
  const ir::Value outer = neighbours.quotient(task);
  const ir::Value inner = task - outer * neighbours.divisor();
  const ir::Value piece = columns ? outer : inner;
  const Point start = rows.at(columns ? inner : outer);

  // Where the order is free the pieces interleave, so that neighbours read neighbouring elements.
  const bool interleaved = fold.commutative() && !columns;
  const ir::Value step = interleaved ? neighbours.divisor() : task.like(1);
  const Range range =
      interleaved ? Range{piece, along.count()}
                  : share_of(piece, writer.argument(DType::int64, piece_length(shape)), along.count());

  const auto add = [&](const Tuple& sum, ir::Value position) {
    const Point point = start + along.at(position);
    Known known = body.nothing_known();
    body.compute(known, pass.roots, point);
    body.finish(known, pass.outputs, point);
    return fold.combine(sum, fold.take_inputs(known));
  };
  const auto sum_of_batch = [&](ir::Value first) {
    const TupleVariable sum(fold.identity());
    const auto singly = [&] {
      writer.loop(first, minimum(first + step * batch, range.end), step,
                  [&](ir::Value position) { sum.set(add(sum.get(), position)); });
    };
    const auto at_once = [&] {
      for (int turn = 0; turn < batch; ++turn) sum.set(add(sum.get(), first + step * turn));
    };
    // A heavy body is not copied, but its sums take the same order.
    constexpr double light_cost = 24;
    if (body.cost > light_cost || body.is_bulky()) {
      singly();
    } else {
      writer.when(first + step * (batch - 1) < range.end, at_once, singly);
    }
    return sum.get();
  };
  const auto add_up = [&](const Range& part, ir::Value stride,
                          const std::function<Tuple(ir::Value)>& sum_from) {
    const TupleVariable total(fold.identity());
    writer.loop(part.begin, part.end, stride, [&](ir::Value first) {
      const Tuple next = sum_from(first);
      total.set(fold.combine(total.get(), next));
    });
    return total.get();
  };
  const ir::Value stretch = step * (batch * chain);
  const Tuple total = add_up(range, stretch, [&](ir::Value first) {
    return add_up({first, minimum(first + stretch, range.end)}, step * batch, sum_of_batch);
  });
  fold.global(kernel.partials, shape.rows * kernel.pieces, true).store(task, total);
  writer.launch(shape.rows * kernel.pieces, body.work());
}

}  // namespace

ReductionSchedule reduce_in_pieces(const ReductionShape& shape) {
  return {ceil_divide(shape.length, piece_length(shape)), shape.columns > 1, write_pieces};
}

}  // namespace offhand::lower::tasks
