#include "lower/grid/look_back.hpp"

#include <bit>

#include "lower/grid/team.hpp"
#include "offhand/detail/promotion.hpp"

namespace offhand::lower::grid {
namespace {

/// A subgroup reads one level of the tree, a node for each lane.
constexpr int fan_in = 32;
constexpr int fan_in_bits = 5;
/// Enough for every block of a launch.
constexpr int most_levels = 7;
/// The ticket counter has the board's first cache line to itself.
constexpr std::int64_t header_words = 16;
/// A word of the board holds 32 bits of a tuple under this mark, so one load shows both and needs no fence.
constexpr std::uint64_t posted = std::uint64_t{1} << 32;

int status_words_for(DType part) { return size_of(part) == 8 ? 2 : 1; }

DType bits_type(DType part) { return detail::integer_type(false, size_of(part)); }

}  // namespace

bool LookBack::is_possible(const ir::Target& target, int threads) {
  return target.forward_progress && target.subgroup_size == fan_in && threads >= most_levels * fan_in;
}

LookBack::LookBack(Writer& writer, const Fold& fold, std::int64_t rows, std::int64_t pieces)
    : writer_(writer),
      fold_(fold),
      nodes_per_row_(writer.argument(DType::int64, 2 * pieces)),
      levels_(writer.argument(
          DType::uint32, ceil_divide(std::bit_width(static_cast<std::uint64_t>(pieces - 1)), fan_in_bits))) {
  for (const Number& member : fold.identity())
    words_ += std::int64_t{part_count(member.dtype)} * status_words_for(part_type(member.dtype));
  const std::int64_t count = header_words + rows * 2 * pieces * words_;
  const int scratch = writer.context.add_zeroed_scratch(count * size_of(DType::uint64));
  board_ = writer.elements_of(scratch, DType::uint64, graph::row_major({count}), true, ir::coherent).memory;
}

ir::Value LookBack::take_ticket() const {
  const ir::Memory ticket = writer_.shared(DType::uint32, 1);
  writer_.when(writer_.thread_index() == 0,
               [&] { ticket.store(0, board_.atomic(ir::Code::atomic_add, 0, 1).to(DType::uint32)); });
  writer_.statement(ir::Code::barrier);
  return ticket.load(0);
}

/// Each level has half the room of the one below it, which is more than it needs.
ir::Value LookBack::first_word(ir::Value row, ir::Value level, ir::Value node) const {
  const ir::Value level_end = (row.to(DType::int64) + 1) * nodes_per_row_;
  return (level_end - (nodes_per_row_ >> level.to(DType::int64)) + node.to(DType::int64)) * words_ +
         header_words;
}

void LookBack::post(ir::Value first_word, const Tuple& tuple) const {
  int word = 0;
  for (const Number& member : tuple) {
    for (int which = 0; which < part_count(member.dtype); ++which) {
      const ir::Value part = member.part(which);
      const DType type = part.type();
      const ir::Value bits =
          (type == DType::boolean ? part : part.bits_as(bits_type(type))).to(DType::uint64);
      for (int half = 0; half < status_words_for(type); ++half)
        board_.store(first_word + word++, (bits >> 32 * half & (posted - 1)) | posted);
    }
  }
}

/// Gives the lanes that want no node the identity.
Tuple LookBack::await(ir::Value first_word, ir::Value wanted) const {
  const TupleVariable result(fold_.identity());
  const ir::Variable waiting = writer_.variable(wanted);
  writer_.repeat([&](ir::Value polling) {
    writer_.when(waiting.get(), [&] {
      Tuple tuple = result.get();
      ir::Value marks = writer_.literal(DType::uint64, posted);
      int word = 0;
      for (Number& member : tuple) {
        const DType type = part_type(member.dtype);
        for (int which = 0; which < part_count(member.dtype); ++which) {
          ir::Value bits = marks.like(0);
          for (int half = 0; half < status_words_for(type); ++half) {
            const ir::Value loaded = board_.load(first_word + word++);
            marks = marks & loaded;
            bits = bits | (loaded & (posted - 1)) << 32 * half;
          }
          member.part(which) =
              type == DType::boolean ? bits.to(type) : bits.to(bits_type(type)).bits_as(type);
        }
      }
      result.set(tuple);
      waiting.set(marks == 0);
    });
    writer_.when(ir::unary(ir::Code::ballot, waiting.get()) == 0, [&] { writer_.leave(polling); });
  });
  return result.get();
}

Tuple LookBack::exchange(ir::Value row, ir::Value piece, const Tuple& total) const {
  const ir::Value thread = writer_.thread_index();
  const ir::Value lane = thread % fan_in;
  const ir::Value tile = piece.to(DType::uint32);
  const ir::Value from_last = writer_.kernel().threads - 1 - thread;
  writer_.when(from_last == 0, [&] { post(first_word(row, thread.like(0), tile), total); });

  // Each subgroup reads one level. The last starts at the leaves, and climbs through the nodes that this tile
  // completes, so that no subgroup waits for another.
  const auto completes_node = [&](ir::Value level) {
    return ((tile + 1) >> level * fan_in_bits) != (tile >> level * fan_in_bits);
  };
  const ir::Value own_level = from_last / fan_in;
  const ir::Variable reached = writer_.variable(own_level);
  const TupleVariable node_total(total);
  const TupleMemory earlier = fold_.shared(most_levels);
  const auto read_level = [&](ir::Value climb) {
    const ir::Value level = reached.get();
    const ir::Value node = tile >> level * fan_in_bits;
    const ir::Value elders = node % fan_in;
    const Tuple before = combine_team(
        writer_, fold_, await(first_word(row, level, node - elders + lane), lane < elders), fan_in);
    writer_.when(lane == 0, [&] { earlier.store(level, before); });
    writer_.when((own_level > 0) | (elders != fan_in - 1) | (level + 1 == levels_),
                 [&] { writer_.leave(climb); });
    node_total.set(fold_.combine(before, node_total.get()));
    writer_.when(from_last == 0, [&] { post(first_word(row, level + 1, node / fan_in), node_total.get()); });
    reached.set(level + 1);
  };
  writer_.when(own_level < levels_, [&] {
    writer_.when((own_level == 0) | ~completes_node(own_level), [&] { writer_.repeat(read_level); });
  });
  writer_.statement(ir::Code::barrier);

  const TupleVariable before(earlier.load(thread.like(0)));
  writer_.loop(
      1, levels_, 1, [&](ir::Value above) { before.set(fold_.combine(earlier.load(above), before.get())); },
      1);
  return before.get();
}

}  // namespace offhand::lower::grid
