#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace offhand::diagnose {

/// Gets a copy of what a program wrote. `stream` is 0 for its standard output, and 1 for its errors.
using Listener = std::function<void(int stream, std::string_view bytes)>;

/// Runs a program as if it had been started in this one's place: its input, output and signals pass through.
/// Returns its status from `waitpid`, or throws `std::system_error` if it cannot be started.
int relay(const std::vector<std::string>& command, const Listener& listen);

/// Ends this process as that status says, by the same signal if there was one.
[[noreturn]] void end_like(int status);

}  // namespace offhand::diagnose
