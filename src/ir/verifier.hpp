#pragma once

#include <optional>
#include <string>

#include "ir/kernel.hpp"

namespace offhand::ir {

/// The first rule of kernel.hpp that the kernel breaks, as in "%7: its operands differ in type". It checks
/// nesting, scopes, types, slots and the model, but not what depends on values.
std::optional<std::string> verify(const Kernel& kernel);

}  // namespace offhand::ir
