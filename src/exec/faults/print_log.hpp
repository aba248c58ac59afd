#pragma once

#include <string>
#include <vector>

#include "exec/faults/tracker.hpp"
#include "graph/node.hpp"
#include "runtime/device/device.hpp"

namespace offhand::exec {

/// The lines that one device's kernels print. They leave their numbers in a buffer, and the host formats
/// them.
class PrintLog {
 public:
  PrintLog(runtime::Device& device, FaultTracker& faults) : device_(device), faults_(faults) {}

  /// Makes room for a function that is about to be launched, and returns the number of its first format.
  std::uint64_t expect(const graph::Operation& operation);
  const runtime::Region& region() const { return buffer_; }
  bool has_lines_due() const { return !formats_.empty(); }
  /// Waits for the device, if any line may be due, and writes them to standard output.
  void drain();

 private:
  struct Format {
    std::string text;
    std::vector<DType> types;
    std::size_t words = 1;
  };

  void reset_header();

  runtime::Device& device_;
  FaultTracker& faults_;
  runtime::Region buffer_;
  std::size_t capacity_ = 0;  ///< in words
  double words_expected_ = 0;
  std::vector<Format> formats_;
};

}  // namespace offhand::exec
