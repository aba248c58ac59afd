#include "lower/grid/sorting/radix_tile.hpp"

#include <algorithm>

namespace offhand::lower::grid {

using ir::Code;
using ir::Memory;
using ir::Value;

namespace {

constexpr int digits_in_word = 32 / digit_bits;

int words_for(int digits) { return static_cast<int>(ceil_divide(digits, digits_in_word)); }

}  // namespace

Value digit_of(Value key, ir::Operand shift) { return (key >> shift).to(DType::uint32) & (radix - 1); }

Value sum_before(Writer& writer, Value value) {
  const int lanes = writer.context.target.subgroup_size;
  const int subgroups = writer.kernel().threads / lanes;
  const Value lane = writer.thread_index() % lanes;
  Value through = value;
  for (int distance = 1; distance < lanes; distance *= 2) {
    through = through + select(lane >= distance, ir::shuffle(through, lane - distance), 0);
  }
  Value before = through - value;
  if (subgroups == 1) return before;

  const Value subgroup = writer.thread_index() / lanes;
  const Memory totals = writer.shared(value.type(), subgroups);
  writer.when(lane == lanes - 1, [&] { totals.store(subgroup, through); });
  writer.statement(Code::barrier);
  for (int other = 0; other + 1 < subgroups; ++other)
    before = before + select(subgroup > other, totals.load(other), 0);
  return before;
}

int RadixTile::items_that_fit(const Sorting& sorting, DType position_type, int threads, int wanted,
                              int other_bytes) {
  constexpr int bytes_for_sums = 256;
  const ir::Target& target = sorting.context.target;
  const int counter_bytes = threads / target.subgroup_size * radix * size_of(DType::uint32);
  const int item_bytes = size_of(sorting.dtype) + (sorting.results.positions ? size_of(position_type) : 0);
  return std::min(
      wanted, (target.shared_bytes - counter_bytes - bytes_for_sums - other_bytes) / item_bytes / threads);
}

RadixTile::RadixTile(Writer& writer, const Sorting& sorting, Form form, DType position_type)
    : writer_(writer),
      sorting_(sorting),
      form_(form),
      lanes_(writer.context.target.subgroup_size),
      subgroups_(form.threads / lanes_),
      digits_each_(std::max(radix / form.threads, 1)),
      lane_(writer.thread_index() % lanes_),
      subgroup_(writer.thread_index() / lanes_),
      held_(writer.local(sorting.bits_type, form.items)),
      digits_(writer.local(DType::uint32, words_for(form.items))),
      totals_(writer.local(DType::uint32, digits_each_)),
      starts_(writer.local(DType::uint32, digits_each_)),
      counters_(writer.shared(DType::uint32, std::int64_t{subgroups_} * radix)),
      ordered_(writer.shared(sorting.bits_type, form.size())) {
  if (!sorting.results.positions) return;
  held_positions_ = writer.local(position_type, form.items);
  ordered_positions_ = writer.shared(position_type, form.size());
}

void RadixTile::each_item(const std::function<void(Value, Value)>& visit) const {
  const Value first = subgroup_ * (lanes_ * form_.items) + lane_;
  writer_.unroll(form_.items, [&](Value item) { visit(item, first + item * lanes_); });
}

void RadixTile::each_digit(const DigitVisitor& visit) const {
  const Value thread = writer_.thread_index();
  const auto all = [&] {
    writer_.unroll(digits_each_, [&](Value own) { visit(own, thread * digits_each_ + own); });
  };
  if (form_.threads <= radix) return all();
  writer_.when(thread < radix, all);
}

void RadixTile::load(Memory from, Memory origins, Value start, Value count, Value first_position) {
  // In 64 bits nothing wraps, so each item's distance becomes part of its load instruction.
  const Value first = start.to(DType::int64) + (subgroup_ * (lanes_ * form_.items) + lane_).to(DType::int64);
  const auto load_one = [&](Value item, Value) {
    const Value index = first + (item * lanes_).to(DType::int64);
    held_.store(item, from.load(index));
    if (origins.declaration) held_positions_.store(item, origins.load(index));
  };
  const auto load_or_pad = [&](Value item, Value at) {
    held_.store(item, sorting_.last_element(writer_));
    writer_.when(at < count, [&] { load_one(item, at); });
  };
  each_item([&](Value item, Value at) {
    store_if_kept(held_positions_, item, first_position + at.to(first_position.type()));
  });
  const Value is_inside = (subgroup_ + 1) * (lanes_ * form_.items) <= count;
  writer_.when(
      is_inside, [&] { each_item(load_one); }, [&] { each_item(load_or_pad); });
}

void RadixTile::reload() {
  each_item([&](Value item, Value at) {
    held_.store(item, ordered_.load(at));
    if (held_positions_.declaration) held_positions_.store(item, ordered_positions_.load(at));
  });
}

void RadixTile::count(Value shift, const DigitVisitor& counted) {
  const Value own_counters = subgroup_ * radix;
  writer_.unroll(radix / lanes_,
                 [&](Value step) { counters_.store(own_counters + step * lanes_ + lane_, 0); });
  writer_.statement(Code::subgroup_barrier);
  writer_.unroll(words_for(form_.items), [&](Value word) { digits_.store(word, 0); });
  // An argument, or the compiler would undo the packing and run out of registers.
  const Value one = writer_.argument(DType::uint32, 1);
  each_item([&](Value item, Value) {
    const Value digit = digit_of(sorting_.key_of(held_.load(item)), shift);
    counters_.atomic(Code::atomic_add, own_counters + digit, 1);
    const Value word = item / digits_in_word;
    digits_.store(word, digits_.load(word) + digit * (one << item % digits_in_word * digit_bits));
  });
  writer_.statement(Code::subgroup_barrier);
  has_one_digit_ = counters_.load(own_counters + digit_at(lane_.like(0))) == lanes_ * form_.items;
  writer_.statement(Code::barrier);

  const Memory counts = writer_.local(DType::uint32, std::int64_t{digits_each_} * subgroups_);
  const ir::Variable sum = writer_.variable(lane_.like(0));
  each_digit([&](Value own, Value digit) {
    const Value before = sum.get();
    writer_.unroll(subgroups_, [&](Value subgroup) {
      counts.store(own * subgroups_ + subgroup, sum.get());
      sum.set(sum.get() + counters_.load(subgroup * radix + digit));
    });
    totals_.store(own, sum.get() - before);
    if (counted) counted(own, digit);
  });

  // Each counter becomes the place of its subgroup's first element with that digit.
  const Value lower = sum_before(writer_, sum.get());
  each_digit([&](Value own, Value digit) {
    starts_.store(own, lower + counts.load(own * subgroups_));
    writer_.unroll(subgroups_, [&](Value subgroup) {
      counters_.store(subgroup * radix + digit, lower + counts.load(own * subgroups_ + subgroup));
    });
  });
  writer_.statement(Code::barrier);
}

void RadixTile::put(Value item, Value place) const {
  ordered_.store(place, held_.load(item));
  if (held_positions_.declaration) ordered_positions_.store(place, held_positions_.load(item));
}

Value RadixTile::digit_at(Value item) const {
  return digit_of(digits_.load(item / digits_in_word), item % digits_in_word * digit_bits);
}

void RadixTile::order() {
  const auto keep_order = [&] {
    const Value first = counters_.load(subgroup_ * radix + digit_at(lane_.like(0))) + lane_;
    each_item([&](Value item, Value) { put(item, first + item * lanes_); });
  };
  const auto rank = [&] {
    const Value lower_lanes = (lane_.like(1) << lane_) - 1;
    each_item([&](Value item, Value) {
      const Value digit = digit_at(item);
      const Value counter = subgroup_ * radix + digit;
      const Value peers = ir::match(digit, std::min(digit_bits, sorting_.key_bits()));
      const Value place = counters_.load(counter) + ir::unary(Code::count_bits, peers & lower_lanes);
      writer_.statement(Code::subgroup_barrier);
      const Value is_last_peer = peers <= lower_lanes * 2 + 1;
      writer_.when(is_last_peer, [&] { counters_.store(counter, place + 1); });
      writer_.statement(Code::subgroup_barrier);
      put(item, place);
    });
  };
  // The ballot shows the compiler that the lanes stay together.
  writer_.when(ir::unary(Code::ballot, has_one_digit_) != 0, keep_order, rank);
}

void RadixTile::store(Memory elements, Memory positions, Value count,
                      const std::function<Value(Value, Value)>& place) const {
  const auto store_one = [&](Value at) {
    const Value bits = ordered_.load(at);
    const Value index = place(at, bits);
    store_if_kept(elements, index, bits);
    if (positions.declaration) store_if_kept(positions, index, ordered_positions_.load(at));
  };
  const Value thread = writer_.thread_index();
  writer_.when(
      count == form_.size(),
      [&] { writer_.unroll(form_.items, [&](Value item) { store_one(item * form_.threads + thread); }); },
      [&] { writer_.loop(thread, count, form_.threads, store_one, 2); });
}

}  // namespace offhand::lower::grid
