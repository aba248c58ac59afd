#pragma once

#include <memory>
#include <string>

#include "backends/cuda/context.hpp"
#include "runtime/device/backend.hpp"

namespace offhand::backends::cuda {

/// Loads a compiled image of `kernel`, for a queue from `make_stream` to launch.
std::unique_ptr<runtime::Executable> load_kernel(std::shared_ptr<Context> context, const ir::Kernel& kernel,
                                                 const std::string& image);

std::unique_ptr<runtime::Queue> make_stream(std::shared_ptr<Context> context, bool copies);

}  // namespace offhand::backends::cuda
