#include "runtime/flight_log.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace offhand::runtime {

void FlightLog::record(const Text& kernel, const Text& file, int line) {
  const std::lock_guard lock(mutex_);
  // A loop launches the same few kernels again and again, and each keeps one place.
  auto flight = std::ranges::find_if(flights_, [&](const Flight& known) {
    return known.kernel == kernel && known.line == line &&
           (known.file == file || (known.file && file && *known.file == *file));
  });
  if (flight == flights_.end()) {
    flight = std::ranges::min_element(flights_, {}, &Flight::latest);
    latest_forgotten_ = flight->latest;
    *flight = {kernel, file, line};
  }
  flight->launches = flight->latest > landed_ ? flight->launches + 1 : 1;
  flight->latest = ++launched_;
}

std::uint64_t FlightLog::mark() const {
  const std::lock_guard lock(mutex_);
  return launched_;
}

void FlightLog::land(std::uint64_t mark) {
  const std::lock_guard lock(mutex_);
  landed_ = std::max(landed_, mark);
}

std::string FlightLog::describe() const {
  const std::lock_guard lock(mutex_);
  auto in_order = flights_;
  std::ranges::sort(in_order, {}, &Flight::latest);
  std::string text = latest_forgotten_ > landed_ ? "  (earlier ones are not listed)\n" : "";
  for (const Flight& flight : in_order) {
    if (flight.latest <= landed_) continue;
    text += fmt::format("  {}{}{}\n", *flight.kernel,
                        flight.file ? fmt::format(" at {}:{}", *flight.file, flight.line) : "",
                        flight.launches > 1 ? fmt::format(", {} times", flight.launches) : "");
  }
  return text;
}

}  // namespace offhand::runtime
