#pragma once

#include <memory>

#include "runtime/device/matrix_library.hpp"
#include "support/thread_pool.hpp"

namespace offhand::backends::cpu {

constexpr bool openblas_takes(DType dtype) {
  return is_complex(dtype) || (is_float(dtype) && !is_half(dtype));
}

/// Null where it is not installed, or a compiled kernel is faster. It uses no more threads than `pool` has.
std::unique_ptr<runtime::MatrixLibrary> open_openblas(ThreadPool& pool, bool has_compiler);

}  // namespace offhand::backends::cpu
