#pragma once

#include <string>

#include "ir/kernel.hpp"

namespace offhand::ir {

/// A line for each instruction, as in `%7 = add float32 %5, %6`, indented by its constructs. It takes broken
/// kernels too.
std::string to_text(const Kernel& kernel);

}  // namespace offhand::ir
