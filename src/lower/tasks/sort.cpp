#include <algorithm>

#include "lower/patterns/sorting.hpp"
#include "lower/tasks/schedules.hpp"
#include "lower/tasks/walk.hpp"

namespace offhand::lower::tasks {
namespace {

using ir::Memory;
using ir::Value;

constexpr DType index = DType::int64;
constexpr int digit_bits = 8;
constexpr int radix = 1 << digit_bits;
constexpr int longest_compared_row = 64;
constexpr int columns_together = 64;
/// With its positions and a second copy, such a row stays in one core's cache.
constexpr int longest_cached_row = 1 << 15;

/// A radix sort has no lanes, so the interpreter is slow at it: each element counts as much work.
double work_of(const Sorting& sorting) { return 256 * static_cast<double>(sorting.size()); }

Value digit_of(Value key, ir::Operand shift) { return ((key >> shift) & (radix - 1)).to(index); }

/// Yields the counter's old value.
Value increment(Memory counters, Value which) {
  const Value old = counters.load(which);
  counters.store(which, old + 1);
  return old;
}

/// Each lane takes a row, and places an element by counting those that go before it.
void sort_by_comparing(const Sorting& sorting) {
  Writer writer(sorting.context, sorting.group, "_short", 1);
  const Memory source = sorting.reader(writer, sorting.source);
  const Memory elements = sorting.writer_of(writer, sorting.results.elements);
  const Memory positions = sorting.writer_of(writer, sorting.results.positions);
  const Memory keys = writer.local(sorting.key_type, std::int64_t{longest_compared_row} * columns_together);
  const Memory ranks = writer.local(sorting.key_type, columns_together);
  const Value length = writer.argument(index, sorting.length);
  const std::int64_t share = columns_together * ceil_divide(256, sorting.length);
  const Range rows =
      share_of(writer.block_index(), writer.argument(index, share), writer.argument(index, sorting.rows));

  writer.loop(rows.begin, rows.end, columns_together, [&](Value first_row) {
    const auto each_row = [&](const Writer::IndexedBody& body) {
      writer.lanes(0, minimum(rows.end - first_row, columns_together), body);
    };
    const auto start_of = [&](Value row) { return (first_row + row) * length; };
    const auto key_at = [&](Value at, Value row) { return keys.load(at * columns_together + row); };
    writer.loop(0, length, 1, [&](Value at) {
      each_row([&](Value row) {
        keys.store(at * columns_together + row, sorting.key_of(source.load(start_of(row) + at)));
      });
    });
    writer.loop(0, length, 1, [&](Value at) {
      const auto count = [&](ir::Operand begin, Value end, ir::Code goes_before) {
        writer.loop(begin, end, 1, [&](Value other) {
          each_row([&](Value row) {
            const Value before = ir::binary(goes_before, key_at(other, row), key_at(at, row));
            ranks.store(row, ranks.load(row) + before.to(ranks.type()));
          });
        });
      };
      each_row([&](Value row) { ranks.store(row, 0); });
      count(0, at, ir::Code::less_equal);
      count(at + 1, length, ir::Code::less);
      each_row([&](Value row) {
        const Value place = start_of(row) + ranks.load(row).to(index);
        store_if_kept(elements, place, source.load(start_of(row) + at));
        store_if_kept(positions, place, at);
      });
    });
  });
  writer.launch(ceil_divide(sorting.rows, share),
                static_cast<double>(sorting.size() * (16 + sorting.length)));
}

/// A block takes whole rows, and makes every pass between the two halves of a local array.
void sort_in_cache(const Sorting& sorting) {
  Writer writer(sorting.context, sorting.group, "_rows", 1);
  const int passes = sorting.pass_count(digit_bits);
  const Memory source = sorting.reader(writer, sorting.source);
  const Memory elements = sorting.writer_of(writer, sorting.results.elements);
  const Memory positions = sorting.writer_of(writer, sorting.results.positions);
  const Memory held = writer.local(sorting.bits_type, std::int64_t{2} * longest_cached_row);
  const Memory origins = sorting.results.positions
                             ? writer.local(DType::uint16, std::int64_t{2} * longest_cached_row)
                             : Memory{};
  const Memory counts = writer.local(DType::uint32, std::int64_t{passes} * radix);
  const Value length = writer.argument(index, sorting.length);
  const std::int64_t share = ceil_divide(4096, sorting.length);
  const Range rows =
      share_of(writer.block_index(), writer.argument(index, share), writer.argument(index, sorting.rows));

  writer.loop(rows.begin, rows.end, 1, [&](Value row) {
    const Value start = row * length;
    writer.lanes(0, passes * radix, [&](Value at) { counts.store(at, 0); });
    writer.lanes(0, length, [&](Value at) {
      held.store(at, source.load(start + at));
      store_if_kept(origins, at, at);
    });
    writer.loop(0, length, 1, [&](Value at) {
      const Value key = sorting.key_of(held.load(at));
      for (int pass = 0; pass < passes; ++pass)
        increment(counts, digit_of(key, pass * digit_bits) + pass * radix);
    });

    const ir::Variable half = writer.variable(length.like(0));
    writer.loop(0, length.like(passes), 1, [&](Value pass) {
      const Value from = half.get();
      const Value shift = (pass * digit_bits).to(sorting.key_type);
      const auto counter_of = [&](Value bits) {
        return digit_of(sorting.key_of(bits), shift) + pass * radix;
      };
      // A digit that all the elements share orders nothing.
      writer.when(counts.load(counter_of(held.load(from))).to(index) != length, [&] {
        half.set(length - from);
        const ir::Variable next = writer.variable(half.get().to(counts.type()));
        writer.loop(pass * radix, (pass + 1) * radix, 1, [&](Value counter) {
          const Value count = counts.load(counter);
          counts.store(counter, next.get());
          next.set(next.get() + count);
        });
        writer.loop(from, from + length, 1, [&](Value at) {
          const Value bits = held.load(at);
          const Value place = increment(counts, counter_of(bits)).to(index);
          held.store(place, bits);
          if (origins.declaration) origins.store(place, origins.load(at));
        });
      });
    });

    const Value from = half.get();
    writer.lanes(0, length, [&](Value at) {
      store_if_kept(elements, start + at, held.load(from + at));
      if (origins.declaration) store_if_kept(positions, start + at, origins.load(from + at));
    });
  });
  writer.launch(ceil_divide(sorting.rows, share), work_of(sorting));
}

/// Each pass counts the digits in each span of a row, adds up the counts, and moves the spans' elements.
class SortBySpans {
 public:
  explicit SortBySpans(const Sorting& sorting)
      : sorting_(sorting),
        spans_(std::clamp<std::int64_t>(sorting.length / shortest_span, 1,
                                        ceil_divide(blocks_to_balance, sorting.rows))),
        counts_(sorting.context, index, sorting.rows * spans_ * radix) {}

  void write() const {
    for (const SortPass& pass : sorting_.plan_passes(digit_bits)) {
      count(pass);
      add_up();
      move(pass);
    }
  }

 private:
  static constexpr std::int64_t shortest_span = 1 << 15;
  static constexpr std::int64_t blocks_to_balance = 256;

  /// Calls `visit` with the index, the position in the row, the bits and the digit of each element of the
  /// block's span.
  template <class Visitor>
  void walk_span(Writer& writer, const SortPass& pass, const Visitor& visit) const {
    const Memory from = sorting_.reader(writer, pass.from.elements);
    const Value shift = writer.argument(sorting_.key_type, pass.shift);
    const Value length = writer.argument(index, sorting_.length);
    const Value spans = writer.argument(index, spans_);
    const Value start = writer.block_index() / spans * length;
    const Range span = share_of(writer.block_index() % spans,
                                writer.argument(index, ceil_divide(sorting_.length, spans_)), length);
    writer.loop(span.begin, span.end, 1, [&](Value position) {
      const Value bits = from.load(start + position);
      visit(start + position, position, bits, digit_of(sorting_.key_of(bits), shift));
    });
  }

  void count(const SortPass& pass) const {
    Writer writer(sorting_.context, sorting_.group, "_count", 1);
    const Memory counts = counts_.writer_of(writer);
    // Neighbours often share a digit. With copies of the counters, one need not wait for the other.
    constexpr int copies = 4;
    const Memory own = writer.local(index, std::int64_t{copies} * radix);
    writer.lanes(0, copies * radix, [&](Value at) { own.store(at, 0); });
    walk_span(writer, pass, [&](Value, Value position, Value, Value digit) {
      increment(own, digit * copies + (position & (copies - 1)));
    });
    writer.lanes(0, radix, [&](Value digit) {
      Value total = digit.like(0);
      for (int copy = 0; copy < copies; ++copy) total = total + own.load(digit * copies + copy);
      counts.store(writer.block_index() * radix + digit, total);
    });
    writer.launch(sorting_.rows * spans_, work_of(sorting_));
  }

  /// Turns each count into the place of the first such element.
  void add_up() const {
    Writer writer(sorting_.context, sorting_.group, "_add_up", 1);
    const Memory counts = counts_.writer_of(writer);
    const Value spans = writer.argument(index, spans_);
    const Value row = writer.block_index();
    const ir::Variable next = writer.variable(row * writer.argument(index, sorting_.length));
    writer.loop(0, row.like(radix), 1, [&](Value digit) {
      writer.loop(row * spans, (row + 1) * spans, 1, [&](Value span) {
        const Value count = counts.load(span * radix + digit);
        counts.store(span * radix + digit, next.get());
        next.set(next.get() + count);
      });
    });
    writer.launch(sorting_.rows, 256 * static_cast<double>(counts_.count));
  }

  void move(const SortPass& pass) const {
    Writer writer(sorting_.context, sorting_.group, "_move", 1);
    const Memory counts = counts_.reader(writer);
    const Memory origins = sorting_.reader(writer, pass.from.positions);
    const Memory elements = sorting_.writer_of(writer, pass.to.elements);
    const Memory positions = sorting_.writer_of(writer, pass.to.positions);
    const Memory next = writer.local(index, radix);
    writer.lanes(0, radix,
                 [&](Value digit) { next.store(digit, counts.load(writer.block_index() * radix + digit)); });
    walk_span(writer, pass, [&](Value at, Value position, Value bits, Value digit) {
      const Value place = increment(next, digit);
      store_if_kept(elements, place, bits);
      store_if_kept(positions, place, origins.declaration ? origins.load(at) : position);
    });
    writer.launch(sorting_.rows * spans_, work_of(sorting_));
  }

  const Sorting& sorting_;
  std::int64_t spans_;  ///< in each row
  Counters counts_;
};

}  // namespace

void lower_sort(Context& context, const Group& group) {
  const Sorting sorting(context, group);
  const bool fills_lanes = sorting.rows * 8 >= sorting.length;
  if (sorting.length <= longest_compared_row && fills_lanes) return sort_by_comparing(sorting);
  if (sorting.length <= longest_cached_row) return sort_in_cache(sorting);
  SortBySpans(sorting).write();
}

}  // namespace offhand::lower::tasks
