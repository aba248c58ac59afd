#pragma once

#include <optional>
#include <string>

namespace offhand::diagnose {

/// The kernel's messages since boot, from `dmesg` or else the journal; nothing if this user may read neither.
std::optional<std::string> read_kernel_log();

/// The lines of `later` that came after the end of `earlier`.
std::string lines_since(const std::string& earlier, const std::string& later);

}  // namespace offhand::diagnose
