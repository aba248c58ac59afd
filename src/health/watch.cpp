#include "health/watch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "health/kernel_log.hpp"
#include "health/nvml/gauges.hpp"

namespace offhand::diagnose {
namespace {

/// Drops the lines about the cards that do not matter.
std::string without_cards(const std::string& log, const std::vector<std::string>& addresses) {
  std::string kept;
  for (const std::string_view line : split(log, '\n')) {
    if (std::ranges::none_of(addresses,
                             [&](const std::string& address) { return line.find(address) != line.npos; }))
      kept += fmt::format("{}\n", line);
  }
  return kept;
}

}  // namespace

HealthWatch::HealthWatch(double period, double patience)
    : log_before_(read_kernel_log()), monitor_(period, patience) {}

Results HealthWatch::end(LogReader& reader, const std::function<bool(const CardHistory&)>& matters) {
  const History& history = monitor_.stop();
  const std::optional<std::string> log_after = log_before_ ? read_kernel_log() : std::nullopt;
  std::string events = log_after ? lines_since(*log_before_, *log_after) : "";

  Results results = {assess_nvml(history)};
  std::vector<std::string> others;
  bool hears_xids = !history.cards().empty();
  for (const CardHistory& card : history.cards()) {
    if (!matters(card)) {
      others.push_back(card.address.str());
      continue;
    }
    for (Result& result : assess(card)) results.push_back(std::move(result));
    hears_xids = hears_xids && card.hears_xids;
    for (const int number : std::span(card.xids, card.xid_count)) {
      const std::string line = fmt::format("NVRM: Xid (PCI:{}): {},", card.address.str(), number);
      if (events.find(line) == std::string::npos) events += line + " reported by NVML\n";
    }
    if (is_overclocked(card)) reader.add(entry("reading:overclock"));
    if (has_overheated(card)) reader.add(entry("sign:hot"));
  }
  events = without_cards(events, others);
  reader.another_stream().feed(events);
  for (const Result& result : results) {
    if (result.new_fault != nullptr)
      reader.add(*result.new_fault, fmt::format("{} {}: {}", result.gpu, result.name, result.detail));
  }

  Result xids = result_of_kernel_log(explain(events), "during the run");
  if (xids.status == Status::pass && !log_after && !hears_xids)
    xids = {"Xids", Status::not_checked, "neither the kernel's log nor NVML gives them to this user"};
  results.push_back(std::move(xids));
  return results;
}

Result result_of_kernel_log(const Explanation& explanation, const char* period) {
  if (explanation.findings.empty()) return {"Xids", Status::pass, fmt::format("none {}", period)};
  std::set<std::string> codes;
  for (const Finding& finding : explanation.findings) codes.insert(finding.code);
  return {"Xids",
          explanation.culprit == Culprit::hardware ? Status::fail : Status::warning,
          fmt::format("{} {}. {}", fmt::join(codes, ", "), period, explanation.reason),
          explanation.next_step,
          explanation.culprit,
          explanation.gpu};
}

}  // namespace offhand::diagnose
