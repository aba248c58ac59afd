// The interpreter's instructions.
//
// A uniform value lives in an 8-byte slot, an affine one in two. A varying one lives in a register, an array
// with an element for each lane, that its slot points at. Arithmetic runs on whole groups of lanes, whether
// they are active or not, so none of it may trap. Only accesses and assignments look at which are.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "backends/cpu/maths.hpp"
#include "ir/kernel.hpp"
#include "support/machine.hpp"

namespace offhand::backends::cpu {

inline constexpr int group_lanes = 32;

struct Step;
struct Frame;
/// Returns the step to run next, or null at the end of the block.
using Action = const Step* (*)(const Step*, Frame&);

struct Input {
  int slot = -1;
  /// Masks a lane's number. A uniform value in a vector step fills one group only, which all groups read.
  int wrap = -1;
};

struct Step {
  Action action = nullptr;
  std::array<Input, 4> in;
  int result = -1;
  int jump = 0;             ///< from this step
  std::size_t offset = 0;   ///< of the result's storage in scratch memory
  std::uint16_t level = 0;  ///< of a divergent construct; see `Frame::parked`
  std::uint16_t flags = 0;  ///< of the memory
  MathsLoop maths = nullptr;
};

/// When to give up a block, at the top of a user's loop.
struct Exits {
  const std::atomic<bool>* stopped;
  const std::atomic<bool>* superseded;
};

struct Frame {
  std::byte* scratch;
  /// For each lane, 0 while it is active, or else the level of the construct in which it waits: an odd one
  /// for the `otherwise` or the `end`, and the even one after it for the `end` alone. No step but
  /// those that wake lanes runs without an active lane.
  std::uint16_t* parked;
  int width;
  Exits exits;
  int lanes = 0;
  int active = 0;
  bool gave_up = false;

  bool all_active() const { return active == lanes; }

  template <class T>
  T get(int slot) const {
    T value;
    std::memcpy(&value, scratch + 8 * std::ptrdiff_t{slot}, sizeof value);
    return value;
  }
  template <class T>
  void set(int slot, T value) {
    std::memcpy(scratch + 8 * std::ptrdiff_t{slot}, &value, sizeof value);
  }
  /// The register for a step's result.
  template <class T>
  T* output(const Step* step) {
    T* elements = reinterpret_cast<T*>(scratch + step->offset);
    set(step->result, elements);
    return elements;
  }
};

/// A vector step's operand.
template <class T>
struct Lanes {
  Lanes(const Frame& frame, Input input) : elements(frame.get<const T*>(input.slot)), wrap(input.wrap) {}

  const T* from(int lane) const { return elements + (lane & wrap); }
  T operator[](int lane) const { return *from(lane); }

  const T* elements;
  int wrap;
};

template <Action action>
OFFHAND_WIDE const Step* widened(const Step* step, Frame& frame) {
  return action(step, frame);
}

/// `action`, built for the widest vectors that this processor has.
template <Action action>
Action vectorised() {
  return has_wide_vectors() ? widened<action> : action;
}

/// Calls `visit` with a zero of the unsigned type that is as large as `type`.
template <class Visit>
Action with_bits_of(DType type, Visit visit) {
  switch (size_of(type)) {
    case 1: return visit(std::uint8_t{});
    case 2: return visit(std::uint16_t{});
    case 4: return visit(std::uint32_t{});
    default: return visit(std::uint64_t{});
  }
}

// arithmetic.cpp

/// `operand` is the type of the last operand. A `bitcast` copies.
Action arithmetic_action(ir::Code code, DType result, DType operand, bool vector);
Action broadcast_action(DType type);
/// From a base and a stride.
Action ramp_action();
/// Sets the active lanes of the result, and keeps the rest.
Action assign_action(DType type);

// access.cpp. Inputs are the memory, the int64 index, the value, and a stride or the desired value.

enum class Indexing : std::uint8_t { scalar, strided, scattered };
Action load_action(DType type, Indexing indexing);
Action store_action(DType type, Indexing indexing);
Action atomic_action(ir::Code code, DType type, bool vector);

// control.cpp

enum class Control : std::uint8_t {
  stop,
  jump,
  jump_unless,
  jump_or_exit,  ///< gives up the block if one of the `Exits` is set
  address,       ///< points the result at its storage
  next_lanes,    ///< starts the lanes from the first input up to the second, or jumps if there are none
  narrow,        ///< parks the lanes whose input is false; but if all are, parks none and jumps
  exchange,      ///< parks the active lanes for the `end` and wakes those of `otherwise`; jumps if none
  wake,          ///< wakes the lanes of this level; jumps if none is active even then
  park,          ///< parks every active lane, and jumps
};
Action control_action(Control control);

}  // namespace offhand::backends::cpu
