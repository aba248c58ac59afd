#include "lower/grid/team.hpp"

#include <algorithm>
#include <bit>

namespace offhand::lower::grid {
namespace {

Tuple combine_lanes(Writer& writer, const Fold& fold, const Tuple& tuple, int lanes) {
  const TupleVariable total(tuple);
  const ir::Value thread = writer.thread_index();
  if (lanes == 1) return tuple;
  writer.unroll(std::countr_zero(static_cast<unsigned>(lanes)), [&](ir::Value level) {
    const ir::Value bit = thread.like(1) << level;
    const Tuple own = total.get();
    const Tuple other = shuffle(own, thread ^ bit);
    const ir::Value on_left = (thread & bit) == 0;
    total.set(fold.combine(select(on_left, own, other), select(on_left, other, own)));
  });
  return total.get();
}

}  // namespace

Tuple shuffle(const Tuple& tuple, ir::Value lane) {
  Tuple result = tuple;
  for (Number& member : result) {
    for (int part = 0; part < part_count(member.dtype); ++part)
      member.part(part) = ir::shuffle(member.part(part), lane);
  }
  return result;
}

Tuple select(ir::Value condition, const Tuple& if_true, const Tuple& if_false) {
  Tuple result;
  for (std::size_t member = 0; member < if_true.size(); ++member) {
    const std::array operands{Number{DType::boolean, condition}, if_true[member], if_false[member]};
    result.push_back(apply(Op::where, if_true[member].dtype, operands));
  }
  return result;
}

Tuple combine_team(Writer& writer, const Fold& fold, Tuple tuple, int team) {
  const int subgroup = writer.context.target.subgroup_size;
  const ir::Value thread = writer.thread_index();
  tuple = combine_lanes(writer, fold, tuple, std::min(team, subgroup));
  // Each round, `agreeing` neighbours hold one value, and up to a subgroup of those values are combined.
  for (int agreeing = subgroup; agreeing < team; agreeing *= subgroup) {
    const int lanes = std::min(team / agreeing, subgroup);
    const TupleMemory totals = fold.shared(writer.kernel().threads / agreeing);
    writer.when(thread % agreeing == 0, [&] { totals.store(thread / agreeing, tuple); });
    writer.statement(ir::Code::barrier);
    tuple =
        combine_lanes(writer, fold, totals.load(thread / (agreeing * lanes) * lanes + thread % lanes), lanes);
  }
  return tuple;
}

Tuple combine_down(Writer& writer, const Fold& fold, const Tuple& tuple, int across,
                   const TupleMemory& posted) {
  const ir::Value thread = writer.thread_index();
  posted.store(thread, tuple);
  const ir::Value levels =
      thread.like(std::countr_zero(static_cast<unsigned>(writer.kernel().threads / across)));
  writer.loop(0, levels, 1, [&](ir::Value level) {
    const ir::Value gap = thread.like(1) << level;
    writer.statement(ir::Code::barrier);
    writer.when((thread / across & (gap + gap - 1)) == 0, [&] {
      posted.store(thread, fold.combine(posted.load(thread), posted.load(thread + gap * across)));
    });
  });
  return posted.load(thread);
}

}  // namespace offhand::lower::grid
