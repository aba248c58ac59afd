#pragma once

#include <cstddef>
#include <optional>

#include "runtime/device/backend.hpp"

namespace offhand::backends::cpu {

/// Aligned to 64 bytes, and uninitialised; nothing when the system refuses.
std::optional<runtime::Region> allocate_memory(std::size_t bytes);
void release_memory(runtime::Region region) noexcept;

inline std::byte* pointer_to(runtime::Region region) { return reinterpret_cast<std::byte*>(region.address); }

}  // namespace offhand::backends::cpu
