// For a long run, set OFFHAND_TEST_PROGRAMS to the number of programs and OFFHAND_TEST_SEED to the first
// seed.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

namespace suite::model {

inline std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

/// Where kernels are compiled, nearly each one of a program is new, so fewer programs run.
inline std::vector<std::uint64_t> seeds(std::uint64_t compiled) {
  const char* tier = std::getenv("OFFHAND_CPU_TIER");
  const bool interpreted = tier != nullptr && std::string(tier) == "interpreter";
  std::vector<std::uint64_t> all(setting("OFFHAND_TEST_PROGRAMS", interpreted ? 300 : compiled));
  std::iota(all.begin(), all.end(), setting("OFFHAND_TEST_SEED", 1));
  return all;
}

}  // namespace suite::model
