#pragma once

#include <functional>

#include "lower/patterns/sorting.hpp"

namespace offhand::lower::grid {

inline constexpr int digit_bits = 8;
inline constexpr int radix = 1 << digit_bits;

/// As a uint32.
ir::Value digit_of(ir::Value key, ir::Operand shift);

/// The sum of `value` over the block's earlier threads. A barrier must come before it runs again.
ir::Value sum_before(Writer& writer, ir::Value value);

/// A run of elements that one block orders by a digit, stably, from its registers into shared memory.
/// Each subgroup holds a stretch of the run, and neighbouring lanes hold neighbours.
class RadixTile {
 public:
  struct Form {
    int threads;
    int items;  ///< for each thread

    int size() const { return threads * items; }
  };

  /// The most items, up to `wanted`, that shared memory has room for beside `other_bytes`.
  static int items_that_fit(const Sorting& sorting, DType position_type, int threads, int wanted,
                            int other_bytes);

  RadixTile(Writer& writer, const Sorting& sorting, Form form, DType position_type);

  /// Takes `count` elements from `start` on, and pads the rest of the tile with ones that stay last.
  /// With no `origins`, their positions count up from `first_position`.
  void load(ir::Memory from, ir::Memory origins, ir::Value start, ir::Value count, ir::Value first_position);
  /// Takes the result of `order` for another digit.
  void reload();

  /// Each thread looks after a few neighbouring digits. `own` numbers those from 0.
  using DigitVisitor = std::function<void(ir::Value own, ir::Value digit)>;
  int digits_each() const { return digits_each_; }
  void each_digit(const DigitVisitor& visit) const;
  /// For each of the thread's digits, after `count`: how many elements have it, and how many a lower one.
  ir::Value total(ir::Value own) const { return totals_.load(own); }
  ir::Value start(ir::Value own) const { return starts_.load(own); }

  /// `counted` runs for each digit as soon as its total is known.
  void count(ir::Value shift, const DigitVisitor& counted = {});
  /// Follows `count`. A barrier must come before the result is read.
  void order();
  /// Stores the first `count` elements of the result, each where `place` says for its index and its bits.
  void store(ir::Memory elements, ir::Memory positions, ir::Value count,
             const std::function<ir::Value(ir::Value at, ir::Value bits)>& place) const;

 private:
  /// Calls `visit` with the number of each of the thread's items, and its index in the tile.
  void each_item(const std::function<void(ir::Value item, ir::Value at)>& visit) const;
  ir::Value digit_at(ir::Value item) const;
  void put(ir::Value item, ir::Value place) const;

  Writer& writer_;
  const Sorting& sorting_;
  Form form_;
  int lanes_;
  int subgroups_;
  int digits_each_;
  ir::Value lane_;
  ir::Value subgroup_;
  ir::Value has_one_digit_;  ///< whether all the subgroup's elements agree, as high digits often do
  // Each thread's own.
  ir::Memory held_;
  ir::Memory held_positions_;
  ir::Memory digits_;  ///< of the items, packed
  ir::Memory totals_;
  ir::Memory starts_;
  // Shared.
  ir::Memory counters_;  ///< for each subgroup and digit
  ir::Memory ordered_;
  ir::Memory ordered_positions_;
};

}  // namespace offhand::lower::grid
