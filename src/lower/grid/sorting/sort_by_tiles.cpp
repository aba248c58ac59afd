// Sorts long rows, with one pass over memory for each digit.
//
// To place its elements, a tile must know how many with each digit the tiles before it hold. Where a block
// may wait for an earlier one, it looks back at what those have published, and one kernel counts every
// digit beforehand (Adinets and Merrill's "Onesweep"). Elsewhere each pass first counts its digit in each
// span of tiles, and a block moves a whole span.
#include <algorithm>

#include "lower/grid/schedules.hpp"
#include "lower/grid/sorting/radix_tile.hpp"

namespace offhand::lower::grid {
namespace {

using ir::Code;
using ir::Memory;
using ir::Value;

/// A tile publishes one word for each digit: a count, and in the top two bits what it covers.
enum Coverage : std::uint8_t {
  nothing_yet,
  own_tile,
  /// The row up to the tile's end. Odd passes use the next value, so that no pass need clear the words.
  all_so_far,
};

RadixTile::Form choose_form(const Sorting& sorting) {
  const int threads = 8 * sorting.context.target.subgroup_size;
  const int wanted = sorting.results.positions || size_of(sorting.dtype) == 8 ? 16 : 24;
  return {threads, RadixTile::items_that_fit(sorting, sorting.index_type, threads, wanted,
                                             radix * size_of(sorting.index_type) + 16)};
}

class SortByTiles {
 public:
  explicit SortByTiles(const Sorting& sorting)
      : sorting_(sorting),
        index_(sorting.index_type),
        looks_back_(sorting.context.target.forward_progress),
        form_(choose_form(sorting)),
        tiles_(ceil_divide(sorting.length, form_.size())),
        span_tiles_(ceil_divide(tiles_, ceil_divide(spans_to_fill(sorting.context.target), sorting.rows))),
        spans_(ceil_divide(tiles_, span_tiles_)),
        digits_counted_(looks_back_ ? sorting.pass_count(digit_bits) : 1),
        counts_(sorting.context, index_, sorting.rows * digits_counted_ * spans_ * radix),
        starts_(sorting.context, index_, sorting.rows * digits_counted_ * radix),
        earlier_(sorting.context, index_, sorting.rows * (looks_back_ ? tiles_ : spans_) * radix),
        tickets_(sorting.context, DType::uint32, digits_counted_) {}

  void write() const {
    for (const SortPass& pass : sorting_.plan_passes(digit_bits)) {
      if (!looks_back_ || pass.shift == 0) {
        count(pass);
        add_up();
      }
      looks_back_ ? sweep(pass) : move_spans(pass);
    }
  }

 private:
  static std::int64_t spans_to_fill(const ir::Target& target) { return std::max(4 * target.processors, 64); }

  double work() const { return 16 * static_cast<double>(sorting_.size()); }

  struct Span {
    Value row;
    Value number;  ///< in the row
    Value first_tile;
    Value end_tile;
  };

  Span span_of_block(Writer& writer) const {
    const Value block = writer.block_index().to(index_);
    const Value spans = writer.argument(index_, spans_);
    const Value span_tiles = writer.argument(index_, span_tiles_);
    const Value first = block % spans * span_tiles;
    return {block / spans, block % spans, first,
            minimum(first + span_tiles, writer.argument(index_, tiles_))};
  }

  /// Counts, in each span, the pass's digit and as many higher ones as are counted together.
  void count(const SortPass& pass) const {
    Writer writer(sorting_.context, sorting_.group, "_count", form_.threads);
    const Memory from = sorting_.reader(writer, pass.from.elements);
    const Memory counts = counts_.writer_of(writer);
    const Memory bins = writer.shared(DType::uint32, std::int64_t{digits_counted_} * radix);
    const Memory held = writer.local(sorting_.bits_type, form_.items);
    const Value shift = writer.argument(sorting_.key_type, pass.shift);
    const Value length = writer.argument(index_, sorting_.length);
    const Value thread = writer.thread_index();
    const Span span = span_of_block(writer);
    const auto each_bin = [&](const Writer::IndexedBody& visit) {
      writer.loop(thread, thread.like(digits_counted_ * radix), form_.threads, visit);
    };

    each_bin([&](Value bin) { bins.store(bin, 0); });
    writer.statement(Code::barrier);
    writer.loop(span.first_tile, span.end_tile, 1, [&](Value tile) {
      const Value position = tile * form_.size() + thread.to(index_);
      const Value first = (span.row * length + position).to(DType::int64);
      const auto load = [&](Value item) {
        held.store(item, from.load(first + (item * form_.threads).to(DType::int64)));
      };
      // Padding has the highest digits, and no place depends on how many of those there are.
      const auto load_or_pad = [&](Value item) {
        held.store(item, sorting_.last_element(writer));
        writer.when(position + (item * form_.threads).to(index_) < length, [&] { load(item); });
      };
      writer.when((tile + 1) * form_.size() <= length, [&] { writer.unroll(form_.items, load); },
                  [&] { writer.unroll(form_.items, load_or_pad); });
      writer.unroll(form_.items, [&](Value item) {
        const Value key = sorting_.key_of(held.load(item));
        for (int digit = 0; digit < digits_counted_; ++digit) {
          const Value bin = looks_back_ ? digit_of(key, digit * digit_bits) : digit_of(key, shift);
          bins.atomic(Code::atomic_add, bin + digit * radix, 1);
        }
      });
    });
    writer.statement(Code::barrier);

    const Value spans = writer.argument(index_, spans_);
    each_bin([&](Value bin) {
      const Value table = span.row * digits_counted_ + (bin / radix).to(index_);
      counts.store((table * spans + span.number) * radix + (bin % radix).to(index_),
                   bins.load(bin).to(index_));
    });
    if (looks_back_) {
      const Memory words = earlier_.writer_of(writer);
      const Value row_tiles = span.row * writer.argument(index_, tiles_);
      writer.loop((row_tiles + span.first_tile) * radix + thread.to(index_),
                  (row_tiles + span.end_tile) * radix, form_.threads,
                  [&](Value word) { words.store(word, int{nothing_yet}); });
    }
    writer.launch(sorting_.rows * spans_, work());
  }

  /// A block takes the counts of one row in one pass, and finds where each digit starts.
  void add_up() const {
    const int threads = std::min(form_.threads, radix);
    const int digits_each = radix / threads;
    Writer writer(sorting_.context, sorting_.group, "_add_up", threads);
    const Memory counts = counts_.reader(writer);
    const Memory starts = starts_.writer_of(writer);
    const Memory in_earlier_spans = looks_back_ ? Memory{} : earlier_.writer_of(writer);
    const Memory in_lower_digits = writer.local(index_, digits_each);
    const Value table = writer.block_index().to(index_);
    const Value spans = writer.argument(index_, spans_);
    const auto digit_at = [&](Value own) { return (writer.thread_index() * digits_each + own).to(index_); };

    const ir::Variable sum = writer.variable(table.like(0));
    writer.unroll(digits_each, [&](Value own) {
      const Value before = sum.get();
      in_lower_digits.store(own, before);
      const auto add_span = [&](Value span) {
        const Value at = (table * spans + span) * radix + digit_at(own);
        store_if_kept(in_earlier_spans, at, sum.get() - before);
        sum.set(sum.get() + counts.load(at));
      };
      writer.loop(0, spans, 1, add_span, 16);
    });
    const Value row_start = table / digits_counted_ * writer.argument(index_, sorting_.length);
    const Value first = row_start + sum_before(writer, sum.get());
    writer.unroll(digits_each, [&](Value own) {
      starts.store(table * radix + digit_at(own), first + in_lower_digits.load(own));
    });
    if (looks_back_) {
      const Memory tickets = tickets_.writer_of(writer);
      writer.when((table < digits_counted_) & (writer.thread_index() == 0), [&] { tickets.store(table, 0); });
    }
    writer.launch(sorting_.rows * digits_counted_, static_cast<double>(counts_.count));
  }

  /// Moves one tile. `claim` gives the place of the tile's first element with a digit.
  void move_tile(Writer& writer, RadixTile& tile, const SortPass& pass, Value row, Value number,
                 const RadixTile::DigitVisitor& counted,
                 const std::function<Value(Value, Value)>& claim) const {
    writer.aim_for_resident_blocks(3);
    const Memory distances = writer.shared(index_, radix);
    const Value shift = writer.argument(sorting_.key_type, pass.shift);
    const Value length = writer.argument(index_, sorting_.length);
    const Value position = number * form_.size();
    const Value count = minimum(length - position, form_.size()).to(DType::uint32);

    tile.load(sorting_.reader(writer, pass.from.elements), sorting_.reader(writer, pass.from.positions),
              row * length + position, count, position);
    tile.count(shift, counted);
    tile.order();
    tile.each_digit([&](Value own, Value digit) {
      distances.store(digit, claim(own, digit) - tile.start(own).to(index_));
    });
    writer.statement(Code::barrier);
    tile.store(sorting_.writer_of(writer, pass.to.elements), sorting_.writer_of(writer, pass.to.positions),
               count, [&](Value at, Value bits) {
                 return distances.load(digit_of(sorting_.key_of(bits), shift)) + at.to(index_);
               });
  }

  void move_spans(const SortPass& pass) const {
    Writer writer(sorting_.context, sorting_.group, "_move", form_.threads);
    const Memory starts = starts_.reader(writer);
    const Memory in_earlier_spans = earlier_.reader(writer);
    const Span span = span_of_block(writer);
    RadixTile tile(writer, sorting_, form_, index_);
    const Memory next = writer.local(index_, tile.digits_each());
    tile.each_digit([&](Value own, Value digit) {
      next.store(own, starts.load(span.row * radix + digit.to(index_)) +
                          in_earlier_spans.load(writer.block_index().to(index_) * radix + digit.to(index_)));
    });
    writer.loop(span.first_tile, span.end_tile, 1, [&](Value number) {
      move_tile(writer, tile, pass, span.row, number, {}, [&](Value own, Value) {
        const Value place = next.load(own);
        next.store(own, place + tile.total(own).to(index_));
        return place;
      });
    });
    writer.launch(sorting_.rows * spans_, work());
  }

  int coverage_shift() const { return 8 * size_of(index_) - 2; }

  /// The elements with one digit in the `tiles` before this one. `first` is that digit's first word.
  Value look_back(Writer& writer, Memory words, Value first, Value tiles, Value complete) const {
    // Tiles finish far more often than a load returns, so the way back is long: several steps go at once.
    const int window = 4;
    const Memory seen = writer.local(index_, window);
    const ir::Variable left = writer.variable(tiles);
    const ir::Variable sum = writer.variable(tiles.like(0));
    writer.repeat([&](Value looking) {
      const Value from = left.get();
      writer.when(from == 0, [&] { writer.leave(looking); });
      writer.unroll(window, [&](Value step) {
        seen.store(step, words.load(first + (from - minimum(step.to(index_) + 1, from)) * radix));
      });
      writer.unroll(window, [&](Value step) {
        const Value word = seen.load(step);
        const Value coverage = word >> coverage_shift();
        const Value is_next = (left.get() + step.to(index_) == from) & (left.get() != 0);
        writer.when(is_next & ((coverage == int{own_tile}) | (coverage == complete)), [&] {
          sum.set(sum.get() + (word & ((std::int64_t{1} << coverage_shift()) - 1)));
          left.set(select(coverage == complete, 0, left.get() - 1));
        });
      });
    });
    return sum.get();
  }

  void sweep(const SortPass& pass) const {
    Writer writer(sorting_.context, sorting_.group, "_sweep", form_.threads);
    const Memory starts = starts_.reader(writer);
    const Memory words = earlier_.writer_of(writer, ir::coherent);
    const Memory tickets = tickets_.writer_of(writer);
    const Value pass_number = writer.argument(index_, pass.shift / digit_bits);
    const Value complete = (pass_number & 1) + int{all_so_far};
    const Value tiles = writer.argument(index_, tiles_);

    // Tiles go to blocks in the order in which those start, so that none waits for one that cannot.
    const Memory ticket = writer.shared(DType::uint32, 1);
    writer.when(writer.thread_index() == 0,
                [&] { ticket.store(0, tickets.atomic(Code::atomic_add, pass_number, 1)); });
    writer.statement(Code::barrier);
    const Value row = ticket.load(0).to(index_) / tiles;
    const Value number = ticket.load(0).to(index_) - row * tiles;

    RadixTile tile(writer, sorting_, form_, index_);
    const auto first_word = [&](Value digit) { return row * tiles * radix + digit.to(index_); };
    const auto publish = [&](Value digit, Value coverage, Value count) {
      words.store(first_word(digit) + number * radix, coverage << coverage_shift() | count);
    };
    const auto counted = [&](Value own, Value digit) {
      publish(digit, row.like(int{own_tile}), tile.total(own).to(index_));
    };
    move_tile(writer, tile, pass, row, number, counted, [&](Value own, Value digit) {
      const Value start = starts.load((row * digits_counted_ + pass_number) * radix + digit.to(index_));
      const Value earlier = look_back(writer, words, first_word(digit), number, complete);
      publish(digit, complete, earlier + tile.total(own).to(index_));
      return start + earlier;
    });
    writer.launch(sorting_.rows * tiles_, work());
  }

  const Sorting& sorting_;
  DType index_;
  bool looks_back_;
  RadixTile::Form form_;
  std::int64_t tiles_;  ///< in each row
  std::int64_t span_tiles_;
  std::int64_t spans_;  ///< in each row
  int digits_counted_;  ///< by one kernel
  Counters counts_;     ///< by row, pass, span and digit
  Counters starts_;     ///< by row, pass and digit
  Counters earlier_;    ///< by row, tile and digit the published words; or by span, the counts before it
  Counters tickets_;    ///< by pass
};

}  // namespace

void sort_by_tiles(const Sorting& sorting) { SortByTiles(sorting).write(); }

}  // namespace offhand::lower::grid
