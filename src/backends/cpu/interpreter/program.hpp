// The interpreter: it runs a `lanes` loop some hundreds of lanes at a time, one instruction after another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backends/cpu/interpreter/step.hpp"
#include "ir/kernel.hpp"

namespace offhand::backends::cpu {

struct Program {
  std::vector<Step> steps;
  /// The slots are the arguments, then these, then the rest.
  std::vector<std::uint64_t> constants;
  int arguments = 0;
  int block_slot = 0;
  int width = 0;  ///< the lanes that run together
  /// Scratch memory holds the slots, `Frame::parked`, the registers and the locals, in that order.
  std::size_t parked_offset = 0;
  std::size_t scratch_bytes = 0;

  struct Progress {
    std::int64_t next_block;  ///< the first that is not done
    std::int64_t steps;
  };

  /// Runs blocks until `end`, or until `switches` is set. `scratch` is aligned to 64 bytes.
  Progress run(const std::uint64_t* argument_block, std::int64_t begin, std::int64_t end, std::byte* scratch,
               const std::atomic<bool>& switches, Exits exits) const;
};

/// What a slot points at in scratch memory.
struct Storage {
  enum class Kind : std::uint8_t { nothing, wide_register, narrow_register, common_local, lane_local };

  Kind kind = Kind::nothing;
  std::size_t bytes = 0;  ///< for each lane, but for a common local
};

Program translate(const ir::Kernel& kernel);

/// Chooses the width and places each slot's storage. Registers whose values are dead are used again.
void lay_out(Program& program, const std::vector<Storage>& storage);

}  // namespace offhand::backends::cpu
