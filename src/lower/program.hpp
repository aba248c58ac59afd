// What lowering makes of a group: kernels, and how to fill their arguments at each evaluation.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/layout.hpp"
#include "ir/kernel.hpp"

namespace offhand::lower {

/// One of an operation's numbers, which are not known until the launch.
struct ConstantId {
  enum class List : std::uint8_t { value, function, identities };

  int operation = -1;
  List list = List::value;
  int index = 0;
};

/// The content of one argument slot.
struct Binding {
  enum class Source : std::uint8_t {
    word,          ///< `word` itself
    address,       ///< of `value`, plus `word` bytes
    constant,      ///< part `word` of `constant`
    divisor,       ///< word `word` of `constant` prepared as a divisor
    fault_record,  ///< the address of the `FaultRecord` of `constant.operation`
    control,       ///< the address of a loop's control word
    print_buffer,  ///< the address of the `PrintHeader`
    first_format,  ///< the number of the first `print` of `constant.operation`; the others follow it
  };

  Source source = Source::word;
  std::int64_t word = 0;
  int value = -1;
  ConstantId constant;
};

/// Bytes of a value's buffer that a launch may touch.
struct BufferAccess {
  int value;
  std::int64_t offset;
  std::int64_t bytes;
  bool writes;
  /// The elements among those bytes.
  DType dtype;
  graph::Layout layout;
};

inline BufferAccess access_of(int value, DType dtype, const graph::Layout& layout, bool writes) {
  const graph::Reach reach = graph::reach_of(layout);
  const std::int64_t size = size_of(dtype);
  return {value, reach.begin * size, (reach.end - reach.begin) * size, writes, dtype, layout};
}

/// In a flexible launch: an argument that follows from the group's domain or from one of its layouts.
struct Dependent {
  enum class On : std::uint8_t {
    extent,      ///< of the axes in `which`, a bit for each
    reciprocal,  ///< that extent as an `IndexDivisor`'s multiplier, and in the next slot its shift
    stride,      ///< of `layout` along axis `which`
    offset,      ///< of `layout`
    address,     ///< of that offset, for access `which`
  };

  On on;
  DType type;
  int slot;
  std::uint64_t which = 0;
  int layout = -1;  ///< a fused value's, or past those an output's
};

/// What lets a launch serve other sizes and offsets of its class.
struct Flexibility {
  std::vector<std::int64_t> size_class;  ///< empty if it serves no others
  std::vector<Dependent> dependents;
  std::uint64_t shared_axes = 0;  ///< those whose points the blocks share out
  std::int64_t per_block = 0;     ///< or 0 if the number of blocks is the class's
  double work_per_point = 0;
};

struct Launch {
  ir::Kernel kernel;
  std::int64_t blocks = 0;
  double work = 0;
  std::vector<Binding> bindings;
  std::vector<BufferAccess> accesses;
  Flexibility flexibility;
};

struct Program {
  /// Scratch buffer k has the value number `snapshot.values.size() + k`, and starts uninitialised.
  std::vector<std::int64_t> scratch_bytes;
  std::vector<int> zeroed;  ///< but these, by value number, start zeroed
  std::vector<Launch> launches;
};

/// Starts zeroed. The first element to fail fills it in.
struct FaultRecord {
  std::uint64_t place;  ///< the statement's position plus 1, and from bit 32 the axis
  std::uint64_t index;
  std::uint64_t extent;
  std::uint64_t element;
};

/// Lines follow it in a zeroed buffer: the format's number, which is never 0, then a word for each part.
struct PrintHeader {
  std::uint64_t capacity;  ///< in words
  std::uint64_t reserved;  ///< the words that all lines asked for
  std::uint64_t lost;      ///< the lines that did not fit
};

}  // namespace offhand::lower
