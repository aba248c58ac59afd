#pragma once

#include <atomic>
#include <cstdint>

namespace offhand::runtime {

/// The process's totals over all devices, behind `stats()`.
struct Counters {
  std::atomic<std::int64_t> kernels_launched;
  std::atomic<std::int64_t> kernels_compiled;  ///< runs of a compiler; a cache hit is none
  std::atomic<std::int64_t> bytes_to_device;
  std::atomic<std::int64_t> bytes_to_host;
  std::atomic<std::int64_t> bytes_in_use;
  std::atomic<std::int64_t> peak_bytes;
};

inline constinit Counters counters{};

}  // namespace offhand::runtime
