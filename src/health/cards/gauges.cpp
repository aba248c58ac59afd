#include "health/cards/gauges.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "health/nvml/nvml.hpp"

namespace offhand::diagnose {
namespace {

constexpr std::int64_t degrees_that_need_a_fan = 75;
constexpr std::int64_t busy = 50;
/// PCIe allows a bit in 10^12 to go wrong, and a change of the link's speed can cost a packet.
constexpr std::int64_t harmless_replays = 9;

struct Thermometer {
  const char* label;
  Gauge degrees;
  Gauge limit;
  std::int64_t warns_from;  ///< in degrees past the limit
  std::int64_t fails_from;
};

/// AMD's cards boost until their hottest spot nears its limit, and shut down 5 degrees past it.
constexpr Thermometer thermometers[] = {{"", Gauge::temperature, Gauge::slowdown_temperature, -5, 0},
                                        {"hotspot ", Gauge::hotspot_temperature, Gauge::hotspot_limit, 1, 3},
                                        {"memory ", Gauge::memory_temperature, Gauge::memory_limit, -2, 0}};

Status status_of(const Thermometer& thermometer, const Readings& peak) {
  const Reading degrees = peak[thermometer.degrees];
  const Reading limit = peak[thermometer.limit];
  if (!degrees.ok() || !limit.ok() || limit.value == 0 || degrees.value == dead_sensor_degrees)
    return Status::not_checked;
  const std::int64_t excess = degrees.value - limit.value;
  return excess >= thermometer.fails_from   ? Status::fail
         : excess >= thermometer.warns_from ? Status::warning
                                            : Status::pass;
}

/// A failed query is a failure only where its status blames the card.
Result unanswered(std::string name, int status) {
  if (status == read_status::unread)
    return {std::move(name), Status::not_checked, "the readings did not get this far"};
  if (status == read_status::unreadable)
    return {std::move(name), Status::not_checked, "the driver gives this user no reading"};
  if (status == read_status::absent || status == nvml_status::not_supported)
    return {std::move(name), Status::not_checked, "not supported here"};
  const Entry& known = entry("nvml", status);
  std::string detail = fmt::format("NVML error {}: {}", status, known.meaning());
  if (known.culprit == Culprit::hardware)
    return problem(std::move(name), Status::fail, std::move(detail), known);
  if (known.culprit == Culprit::undetermined)
    return problem(std::move(name), Status::warning, std::move(detail), known);
  return {std::move(name), Status::not_checked, std::move(detail),
          known.culprit == Culprit::setup ? known.next_step() : ""};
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
    if (const std::int64_t deferred = peak(Gauge::deferred_errors); deferred > 0)
      return problem("ECC", Status::warning,
                     fmt::format("{}; {} in data that nothing used", detail, deferred),
                     entry("health:old-ecc"));
    if (const std::int64_t old = peak(Gauge::lifetime_uncorrected_errors); old > 0)
      return problem("ECC", Status::warning, fmt::format("{}; {} uncorrected before that", detail, old),
                     entry("health:old-ecc"));
    return {"ECC", Status::pass, detail};
  }

  Result spare_memory() const {
    const bool by_rows = card_.through_nvml && (has(Gauge::remapped_rows) || !has(Gauge::retirement_pending));
    const char* name = by_rows ? "remapped rows" : "retired pages";
    const Gauge pending = by_rows ? Gauge::remap_pending : Gauge::retirement_pending;
    const Gauge count = by_rows ? Gauge::remapped_rows : Gauge::retired_pages;
    if (!has(pending)) return missing(name, pending);
    if (peak(Gauge::remap_failed) != 0)
      return problem(name, Status::fail, "a bad row could not be replaced", entry("smi:remap-failed"),
                     growth(Gauge::remap_failed) > 0);
    if (peak(Gauge::retirement_failed) != 0)
      return problem(name, Status::fail, "a bad page could not be retired", entry("health:bad-page"),
                     growth(Gauge::retirement_failed) > 0);
    // amdgpu retires a page by itself, once nothing holds it.
    if (card_.last[pending].ok() ? card_.last[pending].value != 0 : peak(pending) != 0)
      return problem(name, Status::fail, "bad memory is waiting to be replaced",
                     entry(card_.through_nvml ? "health:needs-reset" : "health:pending-page"));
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
    if (!has(Gauge::throttling)) return missing("throttling", Gauge::throttling);
    const std::int64_t events = peak(Gauge::throttling);
    const auto slowed = [](Status status, const char* why, const char* code) {
      return problem("throttling", status, why, entry(code));
    };
    if ((events & throttled::by_hardware_for_heat) != 0)
      return slowed(Status::fail, "hardware slowdown, from heat", "health:hot");
    if ((events & throttled::by_power_brake) != 0)
      return slowed(Status::fail, "the power brake is on", "health:slowed");
    if ((events & throttled::by_hardware) != 0)
      return slowed(Status::fail, "hardware slowdown", "health:slowed");
    if ((events & throttled::by_heat) != 0 && card_.is_integrated)
      return {"throttling", Status::pass,
              "held to the processor's temperature limit, as is usual under load"};
    if ((events & throttled::by_heat) != 0)
      return slowed(Status::warning, "the driver lowered the clocks, from heat", "health:hot");
    return {"throttling", Status::pass,
            fmt::format("none from heat or a power fault{}", (events & throttled::by_power_limit) != 0
                                                                 ? "; held to its power limit, as is usual"
                                                                 : "")};
  }

  Result temperature() const {
    constexpr const char* name = "temperature";
    const std::int64_t degrees = peak(Gauge::temperature);
    if (degrees == dead_sensor_degrees)
      return problem(name, Status::fail, "511: the sensor cannot be read", entry("rig:sensor"));
    std::vector<std::string> parts;
    std::vector<Status> statuses;
    for (const Thermometer& thermometer : thermometers) {
      if (!has(thermometer.degrees)) continue;
      const Status status = status_of(thermometer, card_.peak);
      parts.push_back(fmt::format("{}{} C", thermometer.label, peak(thermometer.degrees)));
      if (status == Status::not_checked) continue;
      parts.back() += fmt::format(" of {} C", peak(thermometer.limit));
      statuses.push_back(status);
    }
    if (parts.empty()) return missing(name, Gauge::temperature);
    if (has(Gauge::fan_percent)) parts.push_back(fmt::format("fan at {}%", peak(Gauge::fan_percent)));
    if (has(Gauge::fan_rpm)) parts.push_back(fmt::format("fan at {} rpm", peak(Gauge::fan_rpm)));
    const std::string detail = fmt::to_string(fmt::join(parts, ", "));
    if (statuses.empty())
      return {name, Status::not_checked, detail + ", but the card gives no limit to compare it with"};
    if (fan_is_still() && degrees >= degrees_that_need_a_fan) statuses.push_back(Status::warning);
    const Status worst = std::ranges::max(statuses);
    return worst == Status::pass ? Result{name, worst, detail}
                                 : problem(name, worst, detail, entry("health:hot"));
  }

  Result power() const {
    if (!has(Gauge::milliwatts)) return missing("power", Gauge::milliwatts);
    std::string detail = fmt::format("{} W", peak(Gauge::milliwatts) / 1000);
    if (card_.is_integrated) return {"power", Status::not_checked, detail + ", with the processor's"};
    if (!has(Gauge::milliwatt_limit)) {
      Result unknown = missing("power", Gauge::milliwatt_limit);
      unknown.detail = fmt::format("{}; its limit: {}", detail, unknown.detail);
      return unknown;
    }
    detail += fmt::format(" of {} W", peak(Gauge::milliwatt_limit) / 1000);
    // The limit holds for an average, so a reading may pass it by a little. sysfs gives the power of a
    // moment, which a sound card's bursts take far past it.
    if (card_.through_nvml && 4 * peak(Gauge::milliwatts) > 5 * peak(Gauge::milliwatt_limit))
      return problem("power", Status::warning, detail, entry("health:slowed"));
    return {"power", Status::pass, detail};
  }

  Result link() const {
    constexpr const char* name = "PCIe link";
    if (card_.is_integrated) return {name, Status::not_checked, "an integrated GPU has none"};
    if (std::optional<Result> errors = link_errors(name)) return std::move(*errors);
    for (const Gauge needed :
         {Gauge::link_width, Gauge::widest_link, Gauge::link_generation, Gauge::newest_link_generation}) {
      if (!has(needed)) return missing(name, needed);
    }
    const std::string detail =
        fmt::format("x{} of x{}, generation {} of {}", peak(Gauge::link_width), peak(Gauge::widest_link),
                    peak(Gauge::link_generation), peak(Gauge::newest_link_generation));
    if (peak(Gauge::link_width) >= peak(Gauge::widest_link) &&
        peak(Gauge::link_generation) >= peak(Gauge::newest_link_generation))
      return {name, Status::pass, detail};
    // At its lowest clocks, a desktop alone keeps a card busy.
    if (peak(Gauge::busy_percent) >= busy &&
        2 * peak(Gauge::core_megahertz) >= peak(Gauge::fastest_core_megahertz))
      return problem(name, Status::warning, detail + ", under load", entry("health:link"));
    return {name, Status::not_checked, detail + ", but an idle link slows down",
            "`offhand check` judges it under load."};
  }

  /// By the last reading, since a card that is being reset looks dead.
  Result condition() const {
    constexpr const char* name = "state";
    const Reading now = card_.last[Gauge::condition];
    if (!now.ok()) return missing(name, Gauge::condition);
    const auto failed = [&](const char* how, const char* code) {
      return problem(name, Status::fail, how, entry(code), now.value != card_.first[Gauge::condition].value);
    };
    switch (static_cast<Condition>(now.value)) {
      case Condition::off_the_bus:
        return failed("it no longer answers on the PCIe bus", "health:off-the-bus");
      case Condition::firmware_failed:
        return failed("the driver is in survivability mode", "health:firmware");
      case Condition::cannot_wake: return failed("it failed to suspend or to wake", "health:cannot-wake");
      case Condition::working: break;
    }
    if (was_awake()) return {name, Status::pass, "running"};
    return {name, Status::not_checked, "suspended to save power, so its sensors were left alone",
            "`offhand check` reads them under load."};
  }

  Result crash_dump() const {
    constexpr const char* name = "crash dump";
    if (!has(Gauge::crash_dump)) return missing(name, Gauge::crash_dump);
    if (peak(Gauge::crash_dump) == 0) return {name, Status::pass, "none"};
    return problem(name, Status::warning, "the driver saved one in " + card_.crash_dump_path.str(),
                   entry("health:crash-dump"), growth(Gauge::crash_dump) > 0);
  }

  Result clocks() const {
    if (!has(Gauge::core_megahertz)) return missing("clocks", Gauge::core_megahertz);
    std::string detail = fmt::format("core at {} MHz", peak(Gauge::core_megahertz));
    if (has(Gauge::fastest_core_megahertz))
      detail += fmt::format(" of {} MHz", peak(Gauge::fastest_core_megahertz));
    if (has(Gauge::memory_megahertz))
      detail += fmt::format(", memory at {} MHz", peak(Gauge::memory_megahertz));
    return {"clocks", Status::pass, detail};
  }

  /// Full memory is no fault, since the driver then moves buffers to the host's.
  Result memory() const {
    for (const Gauge needed : {Gauge::used_bytes, Gauge::total_bytes}) {
      if (!has(needed)) return missing("memory", needed);
    }
    return {"memory", Status::pass,
            fmt::format("{} MiB of {} MiB in use", peak(Gauge::used_bytes) >> 20,
                        peak(Gauge::total_bytes) >> 20)};
  }

  std::optional<Result> link_errors(const char* name) const {
    const auto noisy = [&](std::int64_t count, const char* what) {
      return problem(name, Status::warning, fmt::format("{} {}", count, what), entry("health:link"));
    };
    if (const std::int64_t fatal = growth(Gauge::link_fatal_errors); fatal > 0)
      return problem(name, Status::fail, fmt::format("{} fatal errors just now", fatal),
                     entry("health:link-failed"), true);
    if (const std::int64_t fatal = peak(Gauge::link_fatal_errors); fatal > 0)
      return noisy(fatal, "fatal errors since boot");
    // Probing the bus at boot can leave some of these.
    if (const std::int64_t uncorrected = growth(Gauge::link_nonfatal_errors); uncorrected > 0)
      return noisy(uncorrected, "uncorrected errors just now");
    if (const std::int64_t replays = growth(Gauge::link_replays); replays > harmless_replays)
      return noisy(replays, "replays just now");
    if (const std::int64_t corrected = growth(Gauge::link_corrected_errors); corrected > harmless_replays)
      return noisy(corrected, "corrected errors just now");
    return std::nullopt;
  }

  bool was_awake() const { return peak(Gauge::awake) != 0; }

  Result overclock() const {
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
  /// A laptop's card has no fan of its own, and reads 0 rpm while it asks for none.
  bool fan_is_still() const {
    return (has(Gauge::fan_percent) && peak(Gauge::fan_percent) == 0) ||
           (has(Gauge::fan_rpm) && peak(Gauge::fan_rpm) == 0 && peak(Gauge::fan_duty) >= 50);
  }
  Result missing(const char* name, Gauge gauge) const { return unanswered(name, card_.peak[gauge].status); }

  const CardHistory& card_;
};

}  // namespace

Results assess(const CardHistory& card) {
  const Assessor of(card);
  Results results;
  if (card.status != read_status::success) {
    results = {unanswered("card", card.status)};
  } else if (card.through_nvml) {
    results = {of.ecc(),         of.spare_memory(), of.recovery(), of.throttling(),
               of.temperature(), of.power(),        of.link(),     of.overclock()};
    if (std::optional<Result> lost = of.loss()) results.insert(results.begin(), std::move(*lost));
  } else if (of.was_awake()) {
    results = {of.condition(),   of.crash_dump(), of.ecc(),  of.spare_memory(), of.throttling(),
               of.temperature(), of.power(),      of.link(), of.clocks(),       of.memory()};
  } else {
    results = {of.condition(), of.crash_dump()};
    if (std::optional<Result> errors = of.link_errors("PCIe link")) results.push_back(std::move(*errors));
  }
  for (Result& result : results) result.gpu = card.address.str();
  return results;
}

bool is_overclocked(const CardHistory& card) {
  const auto is_raised = [&](Gauge offset) { return card.peak[offset].ok() && card.peak[offset].value > 0; };
  return is_raised(Gauge::core_offset) || is_raised(Gauge::memory_offset);
}

bool has_overheated(const CardHistory& card) {
  const Reading events = card.peak[Gauge::throttling];
  if (events.ok() && (events.value & throttled::by_hardware_for_heat) != 0) return true;
  return std::ranges::any_of(thermometers, [&](const Thermometer& thermometer) {
    return status_of(thermometer, card.peak) == Status::fail;
  });
}

}  // namespace offhand::diagnose
