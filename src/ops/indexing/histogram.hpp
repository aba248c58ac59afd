#pragma once

#include "ops/handles/arrays.hpp"

namespace offhand::ops {

/// Adds each weight, or 1 if that is null, to its bin, in 64 bits. `bins` are signed and in [0, length).
AnyArray histogram(const AnyArray& bins, const AnyArray* weights, std::int64_t length, DType result,
                   const char* operation);

}  // namespace offhand::ops
