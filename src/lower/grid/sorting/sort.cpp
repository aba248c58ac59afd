// Sorts rows that fit in one block.

#include "lower/grid/schedules.hpp"
#include "lower/grid/sorting/radix_tile.hpp"
#include "lower/space.hpp"

namespace offhand::lower::grid {
namespace {

using ir::Memory;
using ir::Value;

constexpr int longest_compared_row = 64;
constexpr DType position_type = DType::uint16;

/// A block takes many rows. Each element finds its place by counting those of its row that go before it.
void sort_by_comparing(const Sorting& sorting) {
  constexpr int items = 4;
  constexpr int tile_size = items * block_threads;
  Writer writer(sorting.context, sorting.group, "_short", block_threads);
  const Memory source = sorting.reader(writer, sorting.source);
  const Memory elements = sorting.writer_of(writer, sorting.results.elements);
  const Memory positions = sorting.writer_of(writer, sorting.results.positions);
  const Memory held = writer.local(sorting.bits_type, items);
  const Memory keys = writer.shared(sorting.key_type, tile_size);
  const IndexDivisor by_length(writer, DType::int32, sorting.length);
  const Value length = by_length.divisor();

  const std::int64_t share = tile_size / sorting.length * sorting.length;
  const Value whole_share = writer.argument(DType::int64, share);
  const Value start = writer.block_index().to(DType::int64) * whole_share;
  const Value count =
      minimum(writer.argument(DType::int64, sorting.size()) - start, whole_share).to(DType::int32);
  const auto each_item = [&](const std::function<void(Value, Value)>& visit) {
    writer.unroll(items, [&](Value item) {
      const Value at = (item * block_threads + writer.thread_index()).to(DType::int32);
      writer.when(at < count, [&] { visit(item, at); });
    });
  };

  each_item([&](Value item, Value at) { held.store(item, source.load(start + at.to(DType::int64))); });
  each_item([&](Value item, Value at) { keys.store(at, sorting.key_of(held.load(item))); });
  writer.statement(ir::Code::barrier);
  each_item([&](Value item, Value at) {
    const Value first = by_length.quotient(at) * length;
    const Value position = at - first;
    const Value key = keys.load(at);
    const ir::Variable rank = writer.variable(first);
    writer.loop(0, length, 1, [&](Value other) {
      const Value rival = keys.load(first + other);
      rank.set(rank.get() + ((rival < key) | ((rival == key) & (other < position))).to(DType::int32));
    });
    const Value place = start + rank.get().to(DType::int64);
    store_if_kept(elements, place, held.load(item));
    store_if_kept(positions, place, position);
  });
  writer.launch(ceil_divide(sorting.size(), share), static_cast<double>(sorting.size() * sorting.length));
}

/// A block takes one row, and makes every pass in shared memory.
void sort_in_block(const Sorting& sorting, RadixTile::Form form) {
  Writer writer(sorting.context, sorting.group, "_rows", form.threads);
  const Memory source = sorting.reader(writer, sorting.source);
  const Memory elements = sorting.writer_of(writer, sorting.results.elements);
  const Memory positions = sorting.writer_of(writer, sorting.results.positions);
  const Value length = writer.argument(DType::uint32, sorting.length);
  const Value start = writer.block_index().to(DType::int64) * length.to(DType::int64);

  RadixTile tile(writer, sorting, form, position_type);
  tile.load(source, {}, start, length, length.like(0));
  writer.loop(0, writer.argument(sorting.key_type, sorting.key_bits()), digit_bits, [&](Value shift) {
    writer.when(shift > 0, [&] { tile.reload(); });
    tile.count(shift);
    tile.order();
    writer.statement(ir::Code::barrier);
  });
  tile.store(elements, positions, length, [&](Value at, Value) { return start + at.to(DType::int64); });
  writer.launch(sorting.rows, 64 * static_cast<double>(sorting.size()));
}

}  // namespace

void lower_sort(Context& context, const Group& group) {
  const Sorting sorting(context, group);
  if (sorting.length <= longest_compared_row) return sort_by_comparing(sorting);

  // The smallest tile that holds a row. The fewer its subgroups, the fewer counters each pass adds up.
  constexpr int most_subgroups = 8;
  for (int subgroups = 1; subgroups <= most_subgroups; subgroups *= 2) {
    const int threads = subgroups * context.target.subgroup_size;
    for (const int wanted : {4, 8, 12, 16}) {
      const RadixTile::Form form{threads,
                                 RadixTile::items_that_fit(sorting, position_type, threads, wanted, 0)};
      if (sorting.length <= form.size()) return sort_in_block(sorting, form);
    }
  }
  sort_by_tiles(sorting);
}

}  // namespace offhand::lower::grid
