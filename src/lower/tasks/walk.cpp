#include "lower/tasks/walk.hpp"

#include <algorithm>

namespace offhand::lower::tasks {

Walk::Walk(Writer& writer, const Body& body, const Axes& axes, std::int64_t literal_unit)
    : writer_(writer),
      by_lines_(axes.rank() > 1 && axes.inner_extent() >= shortest_line),
      count_(writer.argument(DType::int64, axes.size(), Dependent::On::extent, axes.mask())),
      // Vector units divide 32-bit indices, but not 64-bit ones.
      lanes_(writer, axes.rank() > 1 && !by_lines_ ? body.narrowest_index : DType::int64,
             by_lines_ ? axes.only(axes.rank() - 1) : axes, literal_unit),
      lines_(writer, DType::int64, axes.without(axes.rank() - 1)) {}

void Walk::operator()(ir::Value begin, ir::Value end, const Visitor& visitor) const {
  if (!by_lines_)
    return writer_.lanes(begin, end, [&](ir::Value position) { visitor(position, lanes_.at(position)); });

  const ir::Value length = lanes_.count();
  writer_.loop(begin / length, (end + length - 1) / length, 1, [&](ir::Value line) {
    const ir::Value first = line * length;
    const Point start = lines_.at(line);
    writer_.lanes(maximum(begin - first, 0), minimum(end - first, length),
                  [&](ir::Value step) { visitor(first + step, start + lanes_.at(step)); });
  });
}

Range share_of(ir::Value block, ir::Value share, ir::Value count) {
  const ir::Value begin = block * share;
  return {begin, minimum(begin + share, count)};
}

std::int64_t items_per_block(const ir::Target& target, std::int64_t count, double cost) {
  if (is_wide(target)) return std::max<std::int64_t>(count / target.processors / 8, 1);
  constexpr double block_cost = 1 << 18;
  constexpr std::int64_t blocks_to_balance = 256;
  constexpr std::int64_t whole_vectors = 64;
  const auto by_cost = static_cast<std::int64_t>(block_cost / std::max(cost, 1.0));
  const std::int64_t items =
      std::max({by_cost, std::min<std::int64_t>(count / blocks_to_balance, 4096), std::int64_t{1}});
  const bool fills_vectors = items >= whole_vectors || count >= 16 * whole_vectors;
  return fills_vectors ? ceil_divide(items, whole_vectors) * whole_vectors : items;
}

std::int64_t share_out(Writer& writer, const Body& body, const Axes& axes, double cost,
                       std::int64_t literal_unit, const Walk::Visitor& visitor) {
  const ir::Target& target = writer.context.target;
  if (is_wide(target) && axes.size() <= INT32_MAX) {
    const Space space(writer, axes.rank() > 1 ? body.narrowest_index : DType::int64, axes, literal_unit);
    const ir::Value position = writer.block_index();
    visitor(position, space.at(position));
    return writer.share_among_blocks(axes.mask(), 1);
  }
  const Walk walk(writer, body, axes, literal_unit);
  const std::int64_t share = items_per_block(target, axes.size(), cost);
  const Range range = share_of(writer.block_index(), writer.argument(DType::int64, share), walk.count());
  walk(range.begin, range.end, visitor);
  return writer.share_among_blocks(axes.mask(), share);
}

}  // namespace offhand::lower::tasks
