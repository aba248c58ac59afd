// Writes the counted loops of a user's function, so that their index checks cost little.
#include <algorithm>
#include <bit>

#include "lower/functions/inliner.hpp"

namespace offhand::lower {

using trace::Action;
using trace::Bounds;
using trace::Statement;

/// The rounds of a reading loop that a GPU runs at once.
constexpr int rounds = 4;

namespace {

/// Threads that read one table in step all wait for the same load, so cheap groups are unrolled until their
/// work outweighs that wait.
int groups_at_once(const trace::Function& function, std::size_t loop, std::size_t end) {
  constexpr int cost_of_a_wait = 256;
  int cost = 1;
  for (std::size_t at = loop + 1; at < end; ++at) {
    const Statement& statement = function.body[at];
    if (statement.action == Action::apply && statement.op != Op::positive)
      cost += cost_of(statement.op, function.variables[statement.operands.back()]);
  }
  return static_cast<int>(std::bit_floor<unsigned>(std::clamp(cost_of_a_wait / cost, 1, 8)));
}

int vector_length(DType dtype) { return std::min(rounds, 16 / size_of(dtype)); }

Elements load_adjacent(Writer& writer, const Elements& from, ir::Value first) {
  const Elements group = writer.local_elements(from.dtype, rounds);
  const int length = vector_length(from.dtype);
  const int parts = part_count(from.dtype);
  for (int at = 0; at < rounds; at += length)
    from.memory.load_vector(from.part_index(first + at), group.memory, at * parts, length * parts);
  return group;
}

}  // namespace

/// Writes the statements between the loop at `first` and its end at `last`.
void Inliner::write_round(std::size_t first, std::size_t last, ir::Value counter) {
  define(function_.body[first].result, {{counter.type(), counter}});
  const std::vector<Checked> outside = checked_;
  for (position_ = first + 1; position_ < last; ++position_) write(function_.body[position_]);
  checked_ = outside;
}

std::span<const Statement> Inliner::statements_until(std::size_t last) const {
  return std::span(function_.body).subspan(position_ + 1, last - position_ - 1);
}

/// How many of the rounds from `begin` to `end` are left over from whole groups.
ir::Value Inliner::odd_rounds(ir::Value begin, ir::Value end) {
  const DType bits = size_of(end.type()) == 8 ? DType::uint64 : DType::uint32;
  return (select(begin < end, end.to(bits) - begin.to(bits), 0) % rounds).to(end.type());
}

/// A check that can leave the loop makes each load wait for the one before. So this runs several rounds at
/// once with their indices clamped, and takes them back if one was bad. It yields the first round not done.
ir::Value Inliner::run_ahead(std::size_t loop_end, ir::Value begin, ir::Value end) {
  const std::size_t start = position_;
  const ir::Value limit = end - odd_rounds(begin, end);
  const ir::Variable next = writer_.variable(select(begin < end, limit, begin));
  const std::vector<Variable> outside = variables_;
  writer_.region([&](ir::Value ahead) {
    const auto run_rounds = [&](ir::Value first) {
      std::vector<std::pair<NumberVariable, Number>> before;
      for (std::size_t at = start + 1; at < loop_end; ++at) {
        if (function_.body[at].action != Action::assign) continue;
        if (const auto& cell = outside[function_.body[at].operands[0]].cell)
          before.emplace_back(*cell, cell->get());
      }
      suspect_ = writer_.variable(writer_.literal(DType::boolean, 0));
      writer_.unroll(rounds,
                     [&](ir::Value step) { write_round(start, loop_end, first + step.to(first.type())); });
      writer_.when(suspect_->get(), [&] {
        for (const auto& [cell, value] : before) cell.set(value);
        next.set(first);
        writer_.leave(ahead);
      });
    };
    writer_.loop(begin, limit, rounds, run_rounds, 1);
  });
  suspect_.reset();
  variables_ = outside;
  position_ = start;
  return next.get();
}

/// An index that stays the same throughout a loop.
ir::Value Inliner::steady_index(int variable, const Origin& origin) {
  if (origin.kind == Origin::Kind::variable) return read_real(origin.number);
  if (origin.kind == Origin::Kind::literal) return literal(variable, origin.number).real;
  const ConstantId id{operation_, ConstantId::List::function, origin.number};
  return writer_.constant(id, function_.variables[variable]).real;
}

/// Whether every index that is the counter of the loop that opens here is in range, and with `steady_too`,
/// every index that is the same in all its rounds. Empty if there is no such index.
ir::Value Inliner::stays_inside(std::size_t last, const std::vector<Origin>& origins, bool steady_too) {
  // As unsigned numbers, negative indices are too large.
  const auto wide = [](ir::Value value) { return value.to(DType::int64).to(DType::uint64); };
  const Statement& loop = function_.body[position_];
  const ir::Value farthest = maximum(wide(read_real(loop.operands[0])), wide(read_real(loop.operands[1])));
  ir::Value inside;
  const auto require = [&](ir::Value condition) { inside = inside ? inside & condition : condition; };
  for (const Statement& statement : statements_until(last)) {
    if (!is_table_access(statement) || statement.bounds == Bounds::trusted) continue;
    const Indexed& array = table(statement.index);
    for (std::size_t axis = 0; axis < array.extents.size(); ++axis) {
      const int index = statement.operands[axis];
      if (origins[index].kind == Origin::Kind::counter) {
        require(farthest <= wide(array.extents[axis]));
      } else if (steady_too) {
        require(wide(steady_index(index, origins[index])) < wide(array.extents[axis]));
      }
    }
  }
  return inside;
}

/// With offsets that cannot wrap, a compiler steps each address instead of working it out again.
ir::Value Inliner::offset_in_round(const Statement& load, const std::vector<Origin>& origins,
                                   ir::Value counter) {
  const Indexed& array = table(load.index);
  ir::Value offset = writer_.literal(DType::int64, 0);
  for (std::size_t axis = 0; axis < array.extents.size(); ++axis) {
    const Origin& origin = origins[load.operands[axis]];
    const ir::Value index =
        origin.kind == Origin::Kind::counter ? counter : steady_index(load.operands[axis], origin);
    offset = offset + index.to(DType::int64) * array.strides[axis].to(DType::int64);
  }
  return offset;
}

/// Writes the rounds from `first` on, whose loads are in `groups_`.
void Inliner::write_group(std::size_t loop, std::size_t last, ir::Value first) {
  writer_.unroll(rounds, [&](ir::Value round) {
    round_ = round;
    write_round(loop, last, first + round.to(first.type()));
  });
  groups_.clear();
}

/// Starts the loads of a group of rounds, as vectors where the counter walks along aligned rows.
Elements Inliner::load_group(const Statement& load, const std::vector<Origin>& origins, ir::Value first) {
  const Indexed& array = table(load.index);
  const graph::Layout& layout = recorded_.indexed[load.index].layout;
  const DType dtype = array.elements.dtype;
  const int length = vector_length(dtype);
  const ir::Value offset = offset_in_round(load, origins, first);
  ir::Value step = offset.like(0);
  std::int64_t stride = 0;
  bool aligned = writer_.is_aligned(writer_.context.snapshot.indexed(operation_, load.index), dtype, layout,
                                    length * size_of(dtype));
  for (std::size_t axis = 0; axis < array.extents.size(); ++axis) {
    const bool counts = origins[load.operands[axis]].kind == Origin::Kind::counter;
    if (counts) step = step + array.strides[axis].to(DType::int64);
    stride += counts ? layout.strides[axis] : 0;
    aligned = aligned && (counts || layout.strides[axis] % length == 0);
  }

  if (aligned && stride == 1) return load_adjacent(writer_, array.elements, offset);
  const Elements group = writer_.local_elements(dtype, rounds);
  writer_.unroll(rounds, [&](ir::Value round) {
    group.store(round, array.elements.load(offset + round.to(DType::int64) * step));
  });
  return group;
}

/// For a reading loop whose indices are all known beforehand, one check serves for all of its aligned
/// groups of rounds. The rounds before and after those, or all if it fails, are checked singly.
void Inliner::write_sweep(std::size_t last, const std::vector<Origin>& origins, ir::Value inside) {
  const std::size_t start = position_;
  const ir::Value begin = read_real(function_.body[start].operands[0]);
  const ir::Value end = read_real(function_.body[start].operands[1]);
  const ir::Value ahead = (begin.like(0) - begin) & (rounds - 1);
  const ir::Value sweeps = inside & (begin < end) & (end - begin > ahead);
  const ir::Variable from = writer_.variable(begin);
  const ir::Variable to = writer_.variable(select(sweeps, begin + ahead, end));
  const std::vector<Variable> outside = variables_;
  const auto run_group = [&](ir::Value first) {
    for (std::size_t at = start + 1; at < last; ++at) {
      if (function_.body[at].action == Action::load)
        groups_[at] = load_group(function_.body[at], origins, first);
    }
    write_group(start, last, first);
  };
  writer_.repeat([&](ir::Value turns) {
    writer_.loop(
        from.get(), to.get(), 1, [&](ir::Value counter) { write_round(start, last, counter); }, 1);
    writer_.when(to.get() == end, [&] { writer_.leave(turns); });
    variables_ = outside;
    from.set(end - odd_rounds(to.get(), end));
    writer_.loop(to.get(), from.get(), rounds, run_group, groups_at_once(function_, start, last));
    to.set(end);
  });
  variables_ = outside;
}

/// How many rounds of the loop that opens here get their loads through shared memory at a time, or 0.
int Inliner::claim_tile(std::size_t last) {
  constexpr int most_loads_per_thread = 4;
  if (writer_.shared_bytes_for_loops == 0 || !is_common_sweep(recorded_, position_)) return 0;
  int round_bytes = 0;
  for (const Statement& statement : statements_until(last)) {
    if (statement.action == Action::load) round_bytes += size_of(function_.variables[statement.result]);
  }
  const int threads = writer_.kernel().threads;
  const int tile_rounds =
      threads * std::min(writer_.shared_bytes_for_loops / (threads * round_bytes), most_loads_per_thread);
  writer_.shared_bytes_for_loops -= tile_rounds * round_bytes;
  return tile_rounds;
}

/// A sweep whose loads a block makes once for all its threads: shared memory serves them faster than the
/// cache does. It yields the first round not done.
ir::Value Inliner::write_tiles(std::size_t last, const std::vector<Origin>& origins, ir::Value inside,
                               int tile_rounds) {
  const std::size_t start = position_;
  const ir::Value begin = read_real(function_.body[start].operands[0]);
  const ir::Value end = read_real(function_.body[start].operands[1]);
  const ir::Value limit = select(inside & (begin < end), end - odd_rounds(begin, end), begin);
  std::map<std::size_t, Elements> tiles;
  for (std::size_t at = start + 1; at < last; ++at) {
    const Statement& load = function_.body[at];
    if (load.action == Action::load)
      tiles[at] = writer_.shared_elements(table(load.index).elements.dtype, tile_rounds);
  }

  const std::vector<Variable> outside = variables_;
  const int threads = writer_.kernel().threads;
  const ir::Value total = limit.to(DType::int64) - begin.to(DType::int64);
  const auto run_tile = [&](ir::Value done) {
    const ir::Value first = begin.to(DType::int64) + done;
    const ir::Value count = minimum(total - done, tile_rounds).to(DType::int32);
    writer_.unroll(tile_rounds / threads, [&](ir::Value turn) {
      const ir::Value cell = (turn * threads + writer_.thread_index()).to(DType::int32);
      // Cells past the end repeat the last round, so that no branch keeps the loads apart.
      const ir::Value counter = first + minimum(cell, count - 1).to(DType::int64);
      for (const auto& [at, tile] : tiles) {
        const Statement& load = function_.body[at];
        tile.store(cell, table(load.index).elements.load(offset_in_round(load, origins, counter)));
      }
    });
    writer_.statement(ir::Code::barrier);
    const auto run_group = [&](ir::Value cell) {
      for (const auto& [at, tile] : tiles) groups_[at] = load_adjacent(writer_, tile, cell);
      write_group(start, last, first.to(begin.type()) + cell.to(begin.type()));
    };
    writer_.loop(0, count, rounds, run_group, groups_at_once(function_, start, last));
    writer_.statement(ir::Code::barrier);
  };
  writer_.loop(0, total, tile_rounds, run_tile, 1);
  variables_ = outside;
  position_ = start;
  return limit;
}

void Inliner::open_loop(const Statement& loop, ir::Value begin) {
  const DType dtype = function_.variables[loop.result];
  const ir::Value end = read_real(loop.operands[1]);
  const ir::Value counter = open({.code = ir::Code::loop,
                                  .type = dtype,
                                  .flags = ir::unbounded,
                                  .a = begin.id,
                                  .b = end.id,
                                  .c = end.like(1).id});
  define(loop.result, {{dtype, counter}});
}

void Inliner::write_loop_on_grid(const Statement& loop) {
  const ir::Value begin = read_real(loop.operands[0]);
  const std::optional<std::size_t> last = end_of_reading_loop(function_, position_);
  const auto reads_nothing = [&](const Statement& each) {
    return each.action == Action::load && element_count(recorded_.indexed[each.index].layout.shape) == 0;
  };
  if (!last) return write_checked_once(loop);
  if (std::ranges::any_of(statements_until(*last), reads_nothing)) return open_loop(loop, begin);

  const std::vector<Origin> origins = origins_in_loop(function_, position_, *last);
  const auto is_known = [&](int index) { return origins[index].kind != Origin::Kind::unknown; };
  const auto is_foreseen = [&](const Statement& each) {
    return each.action != Action::load ||
           (each.bounds == Bounds::checked && std::ranges::all_of(each.operands, is_known));
  };
  if (std::ranges::all_of(statements_until(*last), is_foreseen)) {
    if (const ir::Value inside = stays_inside(*last, origins, true)) {
      const int tile_rounds = claim_tile(*last);
      const bool branches = std::ranges::count(statements_until(*last), Action::when, &Statement::action) > 0;
      if (tile_rounds == 0 && branches) return write_checked_once(loop);
      if (tile_rounds == 0) return write_sweep(*last, origins, inside);
      return open_loop(loop, write_tiles(*last, origins, inside, tile_rounds));
    }
  }
  open_loop(loop, run_ahead(*last, begin, read_real(loop.operands[1])));
}

/// Loop versioning: a tight loop gets a second copy that need not check its counter.
void Inliner::write_checked_once(const Statement& loop) {
  const bool is_left = is_left_early(function_, position_);
  const ir::Value begin = read_real(loop.operands[0]);
  const auto open_copy = [&] {
    // The IR leaves only regions and `repeat`s, so a region stands around the loop.
    if (is_left) open({.code = ir::Code::region});
    open_loop(loop, begin);
  };
  const std::optional<std::size_t> last = end_of_tight_loop(function_, position_);
  const bool counts_plainly = last && !variables_[loop.result].changes;
  const ir::Value inside =
      counts_plainly ? stays_inside(*last, origins_in_loop(function_, position_, *last), false) : ir::Value{};
  if (!inside) return open_copy();

  const std::size_t first = position_;
  const auto write_copy = [&](bool is_safe) {
    open_copy();
    safe_counter_ = is_safe ? open_.back() : ir::Value{};
    write_round(first, *last, open_.back());
    write(function_.body[position_]);
  };
  const auto write_unchecked = [&] {
    std::vector<Variable> before = variables_;
    write_copy(true);
    variables_ = std::move(before);
  };
  writer_.when(inside, write_unchecked, [&] { write_copy(false); });
}

}  // namespace offhand::lower
