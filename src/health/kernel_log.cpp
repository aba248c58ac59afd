#include "health/kernel_log.hpp"

#include <cstdio>

namespace offhand::diagnose {
namespace {

std::string output_of(const char* command) {
  std::string output;
  FILE* const pipe = popen(command, "re");
  if (pipe == nullptr) return output;
  char block[1 << 16];
  while (const std::size_t bytes = std::fread(block, 1, sizeof block, pipe)) output.append(block, bytes);
  return pclose(pipe) == 0 ? output : "";
}

}  // namespace

std::optional<std::string> read_kernel_log() {
  for (const char* command :
       {"timeout 10 dmesg </dev/null 2>/dev/null",
        "timeout 10 journalctl -kq -n 20000 -o short-monotonic --no-pager </dev/null 2>/dev/null"}) {
    std::string log = output_of(command);
    // That sandbox makes up a log of its own, in which no Xid can appear.
    if (!log.empty() && log.find("Starting gVisor") == std::string::npos) return log;
  }
  return std::nullopt;
}

std::string lines_since(const std::string& earlier, const std::string& later) {
  if (later.starts_with(earlier)) return later.substr(earlier.size());
  // The oldest lines have been dropped; if the last known one has too, all are new.
  const std::size_t feed = earlier.rfind('\n', earlier.size() - 2);
  const std::string last_line = earlier.substr(feed == std::string::npos ? 0 : feed + 1);
  const std::size_t at = later.rfind(last_line);
  return at == std::string::npos ? later : later.substr(at + last_line.size());
}

}  // namespace offhand::diagnose
