// What the sort schedules share. A sort reads one stored table whose rows are adjacent, and moves each
// element as its bits, so that a zero keeps its sign and a NaN its payload.
#pragma once

#include <vector>

#include "lower/writer.hpp"

namespace offhand::lower {

/// Where all the rows' elements, or their positions, lie between two kernels.
struct Lodging {
  int value = -1;
  DType type = DType::boolean;
  std::int64_t offset = 0;

  explicit operator bool() const { return value >= 0; }
};

/// Either may be absent.
struct Holding {
  Lodging elements;
  Lodging positions;
};

/// One stable pass of a radix sort. The first finds no positions, and counts them out.
struct SortPass {
  int shift;
  Holding from;
  Holding to;
};

struct Sorting {
  Sorting(Context& context, const Group& group);

  std::int64_t size() const { return rows * length; }
  int key_bits() const { return dtype == DType::boolean ? 1 : 8 * size_of(dtype); }
  int pass_count(int digit_bits) const { return static_cast<int>(ceil_divide(key_bits(), digit_bits)); }
  /// From the lowest digit up. They alternate between the results and scratch buffers, which this adds.
  std::vector<SortPass> plan_passes(int digit_bits) const;

  /// An unsigned number of `key_bits` that is in the wanted order, and equal for elements that tie.
  ir::Value key_of(ir::Value bits) const;
  /// The bits of an element that no other sorts after.
  ir::Value last_element(Writer& writer) const;

  /// These give no memory for an absent lodging.
  ir::Memory reader(Writer& writer, const Lodging& lodging) const;
  ir::Memory writer_of(Writer& writer, const Lodging& lodging) const;

  Context& context;
  const Group& group;
  DType dtype;
  DType bits_type;
  DType key_type;
  DType index_type;  ///< unsigned; it counts all the elements and has two bits to spare
  bool descending;
  std::int64_t rows;
  std::int64_t length;
  Lodging source;
  Holding results;
};

/// `count` integers in a scratch buffer.
struct Counters {
  Counters(Context& context, DType type, std::int64_t count);

  ir::Memory reader(Writer& writer) const;
  ir::Memory writer_of(Writer& writer, int flags = 0) const;

  int value;
  DType type;
  std::int64_t count;
};

/// Stores into `memory` if there is one, converting to its type.
void store_if_kept(ir::Memory memory, ir::Value index, ir::Value value);

}  // namespace offhand::lower
