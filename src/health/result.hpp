#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "diagnose/catalogue.hpp"

namespace offhand::diagnose {

enum class Status : std::uint8_t { pass, not_checked, warning, fail };

/// Of one look at one thing.
struct Result {
  std::string name;
  Status status = Status::not_checked;
  std::string detail;
  std::string fix;  ///< for each warning and failure
  Culprit culprit = Culprit::none;
  std::string gpu;
  /// Set if it is a fault that arose while the card was being watched.
  const Entry* new_fault = nullptr;
};

using Results = std::vector<Result>;

/// A warning or a failure, with the catalogue's fix for it.
inline Result problem(std::string name, Status status, std::string detail, const Entry& known,
                      bool is_new = false) {
  return {std::move(name), status, std::move(detail),        known.next_step(),
          known.culprit,   {},     is_new ? &known : nullptr};
}

}  // namespace offhand::diagnose
