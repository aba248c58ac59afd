// The host's side of `print`: one line from its format and the words that a kernel logged.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "support/types.hpp"

namespace offhand::exec {

constexpr std::size_t words_of(DType type) { return is_complex(type) ? 2 : 1; }

/// Throws unless the format suits arguments of these types, and uses each.
void check_format(std::string_view format, std::span<const DType> types);
std::string format_line(std::string_view format, std::span<const DType> types, const std::uint64_t* words);

}  // namespace offhand::exec
