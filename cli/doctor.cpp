#include "health/doctor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "diagnosis.hpp"
#include "report.hpp"

namespace offhand::cli {

Command doctor_command() {
  const auto json = std::make_shared<bool>(false);
  return {"doctor",
          "Check the drivers, the compilers and each card's health",
          {{"--json", "Print JSON", json.get()}},
          [json] {
            constexpr double patience = 60;
            const diagnose::Results results = diagnose::examine(patience);
            fmt::print("{}", *json ? json_of(results) : text_of(results) + "\n" + tally_of(results));
            return std::ranges::count(results, diagnose::Status::fail, &diagnose::Result::status) > 0
                       ? fault_found
                       : nothing_found;
          }};
}

}  // namespace offhand::cli
