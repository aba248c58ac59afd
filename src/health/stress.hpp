// The work of `offhand check`, which runs in the child process.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "health/child.hpp"

namespace offhand::diagnose {

/// What the child tells its parent.
struct StressProgress {
  enum class Stage : std::uint8_t { opening, warming_up, running, done };

  std::atomic<Stage> stage = Stage::opening;
  std::atomic<std::int64_t> heartbeats = 0;
  std::atomic<double> seconds = 0;
  std::atomic<bool> must_stop = false;  ///< the parent sets it

  FixedText<32> device;
  FixedText<128> model;
  FixedText<24> address;  ///< on the PCI bus, if it is known
  FixedText<48> activity;

  std::int64_t device_bytes = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t memory_passes = 0;
  std::int64_t arithmetic_results = 0;
  std::int64_t transferred_bytes = 0;

  FixedText<400> wrong_value;
  FixedText<2000> error;
  bool ran_out_of_memory = false;
};

/// An empty name is the default device. It runs each memory pattern at least once, however long that takes.
void stress(const std::string& device, double seconds, StressProgress& progress);

/// Returns the device's model, or throws an `Error`.
std::string run_small_kernel(const std::string& device);

}  // namespace offhand::diagnose
