#pragma once

#include <cstddef>
#include <cstdint>

namespace offhand::runtime {

/// Some bytes of a device's memory.
struct Region {
  void* handle = nullptr;     ///< the back end's own, for the allocation that holds them
  std::uint64_t address = 0;  ///< as kernels see it
  std::size_t bytes = 0;

  Region part(std::size_t offset, std::size_t count) const { return {handle, address + offset, count}; }
};

}  // namespace offhand::runtime
