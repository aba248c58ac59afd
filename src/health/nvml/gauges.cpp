#include "health/nvml/gauges.hpp"

#include <fmt/format.h>

namespace offhand::diagnose {
namespace {

constexpr std::int64_t hardware_slowdown = 0x8;
constexpr std::int64_t software_thermal = 0x20;
constexpr std::int64_t hardware_thermal = 0x40;
constexpr std::int64_t power_brake = 0x80;
constexpr std::int64_t unreadable_sensor = 511;
constexpr std::int64_t degrees_of_warning = 5;
constexpr std::int64_t degrees_that_need_a_fan = 75;
constexpr std::int64_t busy = 50;

/// A failed query is a failure only where its status blames the card.
Result unanswered(std::string name, int status) {
  if (status == nvml_status::unread)
    return {std::move(name), Status::not_checked, "NVML did not get this far"};
  if (status == nvml_status::not_supported)
    return {std::move(name), Status::not_checked, "not supported here"};
  const Entry& known = entry("nvml", status);
  std::string detail = fmt::format("NVML error {}: {}", status, known.meaning);
  if (known.culprit == Culprit::hardware)
    return problem(std::move(name), Status::fail, std::move(detail), known);
  if (known.culprit == Culprit::undetermined)
    return problem(std::move(name), Status::warning, std::move(detail), known);
  return {std::move(name), Status::not_checked, std::move(detail),
          known.culprit == Culprit::setup ? known.next_step : ""};
}

class Assessor {
 public:
  explicit Assessor(const CardHistory& card) : card_(card) {}

  Result ecc() const {
    if (has(Gauge::ecc_mode) && peak(Gauge::ecc_mode) == 0) return {"ECC", Status::not_checked, "turned off"};
    if (!has(Gauge::uncorrected_errors)) return missing("ECC", Gauge::uncorrected_errors);
    std::string detail =
        fmt::format("{} uncorrected errors since the driver loaded", peak(Gauge::uncorrected_errors));
    if (has(Gauge::corrected_errors)) detail += fmt::format(", {} corrected", peak(Gauge::corrected_errors));
    if (peak(Gauge::uncorrected_errors) > 0)
      return problem("ECC", Status::fail, detail, entry("health:uncorrected-ecc"),
                     growth(Gauge::uncorrected_errors) > 0);
    if (const std::int64_t more = growth(Gauge::corrected_errors); more > 0)
      return problem("ECC", Status::warning, fmt::format("{}, {} of them just now", detail, more),
                     entry("health:old-ecc"));
    if (const std::int64_t old = peak(Gauge::lifetime_uncorrected_errors); old > 0)
      return problem("ECC", Status::warning, fmt::format("{}; {} uncorrected before that", detail, old),
                     entry("health:old-ecc"));
    return {"ECC", Status::pass, detail};
  }

  Result spare_memory() const {
    const bool by_rows = has(Gauge::remapped_rows) || !has(Gauge::retirement_pending);
    const char* name = by_rows ? "remapped rows" : "retired pages";
    const Gauge pending = by_rows ? Gauge::remap_pending : Gauge::retirement_pending;
    const Gauge count = by_rows ? Gauge::remapped_rows : Gauge::retired_pages;
    if (!has(pending)) return missing(name, pending);
    if (peak(Gauge::remap_failed) != 0)
      return problem(name, Status::fail, "a bad row could not be replaced", entry("smi:remap-failed"),
                     growth(Gauge::remap_failed) > 0);
    if (peak(pending) != 0)
      return problem(name, Status::fail, "bad memory is waiting to be replaced", entry("health:needs-reset"));
    return {name, Status::pass,
            has(count) ? fmt::format("{}, and none pending", peak(count)) : "none pending"};
  }

  Result recovery() const {
    if (!has(Gauge::recovery_action)) return missing("recovery", Gauge::recovery_action);
    const std::int64_t action = peak(Gauge::recovery_action);
    if (action == 0) return {"recovery", Status::pass, "the driver asks for none"};
    const Entry& needed = entry(action == 2 ? "health:needs-reboot" : "health:needs-reset");
    return problem("recovery", Status::fail,
                   fmt::format("the driver asks for a {}", action == 2 ? "reboot" : "reset"), needed,
                   growth(Gauge::recovery_action) > 0);
  }

  Result throttling() const {
    if (!has(Gauge::clock_events)) return missing("throttling", Gauge::clock_events);
    const std::int64_t events = peak(Gauge::clock_events);
    const auto slowed = [](Status status, const char* why, const char* code) {
      return problem("throttling", status, why, entry(code));
    };
    if ((events & hardware_thermal) != 0)
      return slowed(Status::fail, "hardware slowdown, from heat", "health:hot");
    if ((events & power_brake) != 0) return slowed(Status::fail, "the power brake is on", "health:slowed");
    if ((events & hardware_slowdown) != 0) return slowed(Status::fail, "hardware slowdown", "health:slowed");
    if ((events & software_thermal) != 0)
      return slowed(Status::warning, "the driver lowered the clocks, from heat", "health:hot");
    return {"throttling", Status::pass, "none from heat or a power fault"};
  }

  Result temperature() const {
    constexpr const char* name = "temperature";
    if (!has(Gauge::temperature)) return missing(name, Gauge::temperature);
    const std::int64_t degrees = peak(Gauge::temperature);
    if (degrees == unreadable_sensor)
      return problem(name, Status::fail, "511: the sensor cannot be read", entry("rig:sensor"));
    std::string detail = fmt::format("{} C", degrees);
    if (has(Gauge::fan_percent)) detail += fmt::format(", fan at {}%", peak(Gauge::fan_percent));
    const std::int64_t limit = peak(Gauge::slowdown_temperature);
    if (limit == 0)
      return {name, Status::not_checked, detail + ", but the card gives no limit to compare it with"};
    detail += fmt::format("; it slows down at {} C", limit);
    if (degrees >= limit) return problem(name, Status::fail, detail, entry("health:hot"));
    const bool fan_is_still = has(Gauge::fan_percent) && peak(Gauge::fan_percent) == 0;
    if (degrees >= limit - degrees_of_warning || (fan_is_still && degrees >= degrees_that_need_a_fan))
      return problem(name, Status::warning, detail, entry("health:hot"));
    return {name, Status::pass, detail};
  }

  Result power() const {
    for (const Gauge needed : {Gauge::milliwatts, Gauge::milliwatt_limit}) {
      if (!has(needed)) return missing("power", needed);
    }
    const std::string detail =
        fmt::format("{} W of {} W", peak(Gauge::milliwatts) / 1000, peak(Gauge::milliwatt_limit) / 1000);
    // The limit holds for an average, so a reading may pass it by a little.
    if (4 * peak(Gauge::milliwatts) > 5 * peak(Gauge::milliwatt_limit))
      return problem("power", Status::warning, detail, entry("health:slowed"));
    return {"power", Status::pass, detail};
  }

  Result link() const {
    constexpr const char* name = "PCIe link";
    for (const Gauge needed :
         {Gauge::link_width, Gauge::widest_link, Gauge::link_generation, Gauge::newest_link_generation}) {
      if (!has(needed)) return missing(name, needed);
    }
    std::string detail =
        fmt::format("x{} of x{}, generation {} of {}", peak(Gauge::link_width), peak(Gauge::widest_link),
                    peak(Gauge::link_generation), peak(Gauge::newest_link_generation));
    if (const std::int64_t replays = growth(Gauge::link_replays); replays > 0)
      return problem(name, Status::warning, fmt::format("{}; {} replays just now", detail, replays),
                     entry("health:link"));
    if (peak(Gauge::link_width) >= peak(Gauge::widest_link) &&
        peak(Gauge::link_generation) >= peak(Gauge::newest_link_generation))
      return {name, Status::pass, detail};
    if (peak(Gauge::busy_percent) >= busy)
      return problem(name, Status::warning, detail + ", under load", entry("health:link"));
    return {name, Status::not_checked, detail + ", but an idle link slows down",
            "`offhand check` judges it under load."};
  }

  Result clocks() const {
    if (!has(Gauge::core_offset) && !has(Gauge::memory_offset))
      return missing("overclock", Gauge::core_offset);
    const std::string detail = fmt::format("offsets of {:+} MHz for the core and {:+} MHz for memory",
                                           peak(Gauge::core_offset), peak(Gauge::memory_offset));
    if (is_overclocked(card_))
      return problem("overclock", Status::warning, detail, entry("health:overclock"));
    return {"overclock", Status::pass, "none"};
  }

  /// A card that stopped answering between the first readings and the last.
  std::optional<Result> loss() const {
    for (std::size_t at = 0; at < card_.last.all.size(); ++at) {
      if (!card_.first.all[at].ok() || card_.last.all[at].ok()) continue;
      Result lost = unanswered("card", card_.last.all[at].status);
      lost.new_fault = &entry("nvml", card_.last.all[at].status);
      if (lost.status >= Status::warning) return lost;
    }
    return std::nullopt;
  }

 private:
  bool has(Gauge gauge) const { return card_.peak[gauge].ok(); }
  std::int64_t peak(Gauge gauge) const { return has(gauge) ? card_.peak[gauge].value : 0; }
  std::int64_t growth(Gauge gauge) const {
    return card_.first[gauge].ok() ? peak(gauge) - card_.first[gauge].value : 0;
  }
  Result missing(const char* name, Gauge gauge) const { return unanswered(name, card_.peak[gauge].status); }

  const CardHistory& card_;
};

}  // namespace

Result assess_nvml(const History& history) {
  if (!history.failure.empty())
    return problem("NVML", Status::fail, "it " + history.failure.str(), entry("health:driver-hangs"), true);
  if (history.status == nvml_status::success && history.card_count == 0)
    return problem("NVML", Status::fail, "it sees no card", entry("smi:no-devices"));
  if (history.status == nvml_status::success)
    return {"NVML", Status::pass, fmt::format("driver {}", history.driver_version.str())};
  const Entry& known = entry("nvml", history.status);
  if (history.status == nvml_status::library_not_found)
    return {"NVML", Status::not_checked,
            "libnvidia-ml.so.1 is not installed, so no NVIDIA card's health is known"};
  return problem("NVML", Status::fail, fmt::format("error {}: {}", history.status, known.meaning), known);
}

Results assess(const CardHistory& card) {
  Results results;
  if (card.status != nvml_status::success) {
    results.push_back(unanswered("card", card.status));
  } else {
    const Assessor of(card);
    results = {of.ecc(),         of.spare_memory(), of.recovery(), of.throttling(),
               of.temperature(), of.power(),        of.link(),     of.clocks()};
    if (std::optional<Result> lost = of.loss()) results.insert(results.begin(), std::move(*lost));
  }
  for (Result& result : results) result.gpu = card.address.str();
  return results;
}

bool is_overclocked(const CardHistory& card) {
  const auto is_raised = [&](Gauge offset) { return card.peak[offset].ok() && card.peak[offset].value > 0; };
  return is_raised(Gauge::core_offset) || is_raised(Gauge::memory_offset);
}

bool has_overheated(const CardHistory& card) {
  const Reading degrees = card.peak[Gauge::temperature];
  const Reading limit = card.peak[Gauge::slowdown_temperature];
  const Reading events = card.peak[Gauge::clock_events];
  if (events.ok() && (events.value & hardware_thermal) != 0) return true;
  return degrees.ok() && limit.ok() && limit.value > 0 && degrees.value >= limit.value &&
         degrees.value != unreadable_sensor;
}

}  // namespace offhand::diagnose
