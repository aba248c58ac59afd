#include "health/check.hpp"

#include <fmt/format.h>

#include <utility>

#include "health/cards/gauges.hpp"
#include "health/stress.hpp"
#include "health/watch.hpp"

namespace offhand::diagnose {
namespace {

using Stage = StressProgress::Stage;
using Verdict = CheckReport::Verdict;

constexpr double glance = 0.1;

/// CUDA, Vulkan and NVML each number the cards in their own way.
CardFilter under_test(const StressProgress& progress) {
  return [&progress](const std::string& address, const std::string& model) {
    if (!progress.address.empty()) return address == progress.address.str();
    return !progress.model.empty() && model == progress.model.str();
  };
}

/// Waits for the child, and says how it hung or crashed; empty if it did neither.
std::string supervise(Child& child, StressProgress& progress, const HealthWatch& health_watch,
                      const CheckOptions& options) {
  std::int64_t heartbeats = 0;
  double silence = 0;
  while (!child.wait(glance)) {
    silence = std::exchange(heartbeats, progress.heartbeats) == progress.heartbeats ? silence + glance : 0;
    const double patience = options.patience * (progress.stage < Stage::running ? 3 : 1);
    if (silence > patience) {
      child.kill();
      return fmt::format("hung for {:g} s", patience);
    }
    for (const CardHistory* card : health_watch.cards(under_test(progress))) {
      if (has_overheated(*card)) progress.must_stop = true;
    }
    if (options.show_progress)
      options.show_progress(std::min(progress.seconds / options.seconds, 1.0), progress.activity.str());
  }
  return child.crash();
}

void conclude(CheckReport& report, Verdict verdict, std::string reason, Culprit culprit,
              std::string next_step) {
  report.verdict = verdict;
  report.reason = std::move(reason);
  report.culprit = culprit;
  report.next_step = std::move(next_step);
}

void blame(CheckReport& report, std::string reason, const Entry& fault) {
  conclude(report, Verdict::fault, std::move(reason), fault.culprit, fault.next_step());
}

void judge_error(CheckReport& report, const StressProgress& progress) {
  const std::string error = progress.error.str();
  const std::string reason = error.substr(0, error.find('\n'));
  const Explanation known = explain(error);
  const bool kernel_died = std::ranges::any_of(known.findings, [](const Finding& finding) {
    const Entry* listed = find_entry(finding.code);
    return listed != nullptr && listed->has(Trait::sticky);
  });
  if (known.culprit == Culprit::hardware)
    return conclude(report, Verdict::fault, reason, known.culprit, known.next_step);
  if (progress.ran_out_of_memory)
    return conclude(report, Verdict::could_not_test, reason, Culprit::memory,
                    "Stop what else holds the device's memory.");
  if (kernel_died || progress.stage == Stage::running) return blame(report, reason, entry("health:died"));
  conclude(report, Verdict::could_not_test, reason, Culprit::setup,
           known.findings.empty() ? "Run `offhand doctor`." : known.next_step);
}

}  // namespace

CheckReport check_device(const CheckOptions& options) {
  HealthWatch health_watch(0.25, options.patience, IdleCards::read_each_round);
  const Shared<StressProgress> progress;
  Child child([&] { stress(options.device, options.seconds, *progress); });
  const std::string failure = supervise(child, *progress, health_watch, options);

  CheckReport report{.device = progress->device.empty() ? options.device : progress->device.str(),
                     .model = progress->model.str(),
                     .seconds = progress->seconds,
                     .device_bytes = progress->device_bytes,
                     .memory_bytes = progress->memory_bytes,
                     .memory_passes = progress->memory_passes,
                     .arithmetic_results = progress->arithmetic_results,
                     .transferred_bytes = progress->transferred_bytes};
  LogReader events;
  const CardFilter matters = under_test(*progress);
  if (report.device.starts_with("cuda") || !health_watch.cards(matters).empty())
    report.health = health_watch.end(events, matters);
  const Explanation witnessed = events.finish();
  const auto unhealthy = std::ranges::find_if(report.health, [](const Result& result) {
    return result.status == Status::fail && result.culprit == Culprit::hardware;
  });

  if (!progress->wrong_value.empty()) {
    blame(report, progress->wrong_value.str(), entry("health:wrong-result"));
  } else if (!failure.empty()) {
    blame(report, fmt::format("the test {} while {}", failure, progress->activity.str()),
          entry("health:died"));
  } else if (!progress->error.empty()) {
    judge_error(report, *progress);
  } else if (progress->must_stop) {
    blame(report, "the card reached its temperature limit, so the test was stopped", entry("health:hot"));
  } else if (unhealthy != report.health.end()) {
    conclude(report, Verdict::fault,
             fmt::format("the results were right, but {}: {}", unhealthy->name, unhealthy->detail),
             unhealthy->culprit, unhealthy->fix);
  } else if (progress->stage == Stage::done && report.memory_passes > 0 && report.arithmetic_results > 0) {
    conclude(
        report, Verdict::pass, "every result was right", Culprit::none,
        "A pass does not certify the device. Faults from heat can take minutes to show: try --seconds 600.");
  } else {
    conclude(report, Verdict::could_not_test, "no work was done", Culprit::undetermined,
             "Run `offhand doctor`.");
  }
  if (report.verdict == Verdict::fault && witnessed.culprit == Culprit::hardware)
    report.next_step = witnessed.next_step;
  return report;
}

}  // namespace offhand::diagnose
