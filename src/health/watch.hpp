#pragma once

#include <functional>
#include <optional>
#include <string>

#include "diagnose/logs/reader.hpp"
#include "health/nvml/monitor.hpp"
#include "health/result.hpp"

namespace offhand::diagnose {

/// Watches the cards and the kernel's log for as long as some work runs.
class HealthWatch {
 public:
  /// `period` and `patience` are the monitor's.
  HealthWatch(double period, double patience);

  const History& so_far() const { return monitor_.so_far(); }

  /// Gives the health of the cards that `matters` picks, and tells `reader` what happened to them meanwhile.
  Results end(LogReader& reader, const std::function<bool(const CardHistory&)>& matters);

 private:
  std::optional<std::string> log_before_;
  Monitor monitor_;
};

/// A log's verdict as one result.
Result result_of_kernel_log(const Explanation& explanation, const char* period);

}  // namespace offhand::diagnose
