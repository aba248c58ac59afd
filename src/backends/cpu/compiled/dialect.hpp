#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "backends/cpu/maths.hpp"
#include "ir/kernel.hpp"

namespace offhand::backends::cpu {

/// Header-free C, for GCC and Clang, that exports one `Entry`.
struct Source {
  using Entry = void (*)(const std::uint64_t* arguments, std::int64_t begin, std::int64_t end,
                         std::byte* scratch, const MathsLoop* maths, const std::atomic<bool>* stopped);
  static constexpr const char* entry_name = "offhand_run";

  std::string text;
  std::size_t scratch_bytes = 0;  ///< for the locals that are too large for a thread's stack
  std::vector<MathsLoop> maths;   ///< to pass to the entry
};

Source print_c(const ir::Kernel& kernel);

}  // namespace offhand::backends::cpu
