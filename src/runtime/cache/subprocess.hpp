#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <vector>

namespace offhand::runtime {

/// A copy of the environment, which another thread can read while the program changes the real one.
std::vector<std::string> copy_environment();

struct Command {
  std::vector<std::string> words;
  std::vector<std::string> environment;
  std::string report;  ///< the file that gets its output
  std::chrono::milliseconds time_limit;
  const std::atomic<bool>* cancelled = nullptr;
};

enum class Outcome { succeeded, failed, killed };

/// Runs a command until it ends, its time is up or it is cancelled. Where the program ignores SIGCHLD or
/// reaps children itself, a failure is not seen. Throws `std::system_error` if it cannot start.
Outcome run_command(Command command);

}  // namespace offhand::runtime
