// What liboffhand_glsl.so exports.
#pragma once

#include <stddef.h>  // NOLINT(modernize-deprecated-headers): C includes this too.

#ifdef __cplusplus
extern "C" {
#endif

/// Passes `receive` a compute shader's SPIR-V and returns 1, or passes it the errors and returns 0.
int offhand_compile_glsl(const char* source, void (*receive)(void* receiver, const char* bytes, size_t count),
                         void* receiver);

#ifdef __cplusplus
}
#endif
