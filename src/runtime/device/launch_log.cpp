#include "runtime/device/launch_log.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace offhand::runtime {

void LaunchLog::record(const Text& kernel, const Text& file, int line) {
  const std::lock_guard lock(mutex_);
  // A loop launches the same few kernels again and again, and each keeps one place.
  auto entry = std::ranges::find_if(entries_, [&](const Entry& known) {
    return known.kernel == kernel && known.line == line &&
           (known.file == file || (known.file && file && *known.file == *file));
  });
  if (entry == entries_.end()) {
    entry = std::ranges::min_element(entries_, {}, &Entry::latest);
    latest_forgotten_ = entry->latest;
    *entry = {kernel, file, line};
  }
  entry->launches = entry->latest > retired_ ? entry->launches + 1 : 1;
  entry->latest = ++launched_;
}

std::uint64_t LaunchLog::mark() const {
  const std::lock_guard lock(mutex_);
  return launched_;
}

void LaunchLog::retire(std::uint64_t mark) {
  const std::lock_guard lock(mutex_);
  retired_ = std::max(retired_, mark);
}

std::string LaunchLog::describe() const {
  const std::lock_guard lock(mutex_);
  auto in_order = entries_;
  std::ranges::sort(in_order, {}, &Entry::latest);
  std::string text = latest_forgotten_ > retired_ ? "  (earlier ones are not listed)\n" : "";
  for (const Entry& entry : in_order) {
    if (entry.latest <= retired_) continue;
    text += fmt::format("  {}{}{}\n", *entry.kernel,
                        entry.file ? fmt::format(" at {}:{}", *entry.file, entry.line) : "",
                        entry.launches > 1 ? fmt::format(", {} times", entry.launches) : "");
  }
  return text;
}

}  // namespace offhand::runtime
