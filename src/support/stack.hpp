#pragma once

#include <cstddef>
#include <span>

namespace offhand {

/// The bytes from `address` to the top of this thread's stack, or none if it is not in a caller's frame.
std::span<const std::byte> stack_from(const void* address);

}  // namespace offhand
