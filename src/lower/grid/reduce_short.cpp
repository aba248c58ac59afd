// For the short rows that the planner has not unrolled into their readers.
#include "lower/grid/schedules.hpp"
#include "lower/patterns/short_row.hpp"

namespace offhand::lower::grid {

ReductionSchedule reduce_short(const ReductionShape& /*shape*/) {
  const auto write = [](Context& context, const ReductionKernel& kernel) {
    constexpr std::int64_t longest_unrolled = 4;
    Writer writer(context, kernel.group, "", block_threads);
    Body body(writer);
    const DType index = body.narrowest_index;
    const Space rows(writer, index, body.axes(~kernel.group.axes));
    const ShortRow row(writer, body, kernel, index, longest_unrolled);
    const ir::Value number = writer.block_index().to(index) * block_threads + writer.thread_index().to(index);
    writer.when(number < rows.count(), [&] { row.reduce(rows.at(number)); });
    writer.launch(writer.share_among_blocks(rows.mask(), block_threads), body.work());
  };
  return {1, false, write, {2}};
}

}  // namespace offhand::lower::grid
