#pragma once

#include <optional>
#include <string_view>

#include "runtime/cache/c_compiler.hpp"

namespace offhand::backends::cpu {

/// `program` is a path or a name on PATH; if it is empty, the first of cc, gcc and clang. Runs nothing.
std::optional<runtime::CCompiler> find_compiler(std::string_view program);

}  // namespace offhand::backends::cpu
