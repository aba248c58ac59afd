#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "health/result.hpp"

namespace offhand::diagnose {

struct CheckOptions {
  std::string device;  ///< empty for the default
  double seconds = 30;
  /// The seconds of silence that count as a hang; three times as many while the device opens and compiles.
  double patience = 20;
  std::function<void(double fraction, const std::string& activity)> show_progress;
};

struct CheckReport {
  enum class Verdict : std::uint8_t { pass, fault, could_not_test };

  Verdict verdict = Verdict::could_not_test;
  Culprit culprit = Culprit::none;
  std::string reason;
  std::string next_step;

  std::string device;
  std::string model;
  double seconds = 0;
  std::int64_t device_bytes = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t memory_passes = 0;
  std::int64_t arithmetic_results = 0;
  std::int64_t transferred_bytes = 0;
  Results health;
};

/// This process must not have used a device yet.
CheckReport check_device(const CheckOptions& options);

}  // namespace offhand::diagnose
