#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

namespace offhand::runtime {

/// The kernels that were launched and are not known to have finished. A device that dies does not say in
/// which one, and says so only at some later call.
class LaunchLog {
 public:
  using Text = std::shared_ptr<const std::string>;

  /// `file` is null where the user's source line is not known.
  void record(const Text& kernel, const Text& file, int line);
  /// To pass to `retire` once everything launched so far has finished.
  std::uint64_t mark() const;
  void retire(std::uint64_t mark);

  /// A line for each, oldest first; empty if there is none.
  std::string describe() const;

 private:
  struct Entry {
    Text kernel;
    Text file;
    int line = 0;
    std::uint64_t launches = 0;
    std::uint64_t latest = 0;  ///< the value of `launched_` after its last launch
  };

  // A wait fails outside the device's lock.
  mutable std::mutex mutex_;
  std::array<Entry, 16> entries_;
  std::uint64_t launched_ = 0;
  std::uint64_t retired_ = 0;
  std::uint64_t latest_forgotten_ = 0;
};

}  // namespace offhand::runtime
