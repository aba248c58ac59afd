#include "health/check.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <memory>
#include <stdexcept>

#include "diagnosis.hpp"
#include "report.hpp"

namespace offhand::cli {
namespace {

constexpr int bar_width = 30;

/// On a terminal it is redrawn in place; in a log it only grows.
class ProgressBar {
 public:
  ~ProgressBar() {
    if (is_terminal_) fmt::print(stderr, "\r\x1b[K");
    if (!is_terminal_ && drawn_ > 0) fmt::print(stderr, "]\n");
  }

  void show(double fraction, const std::string& activity) {
    const int filled = static_cast<int>(fraction * bar_width);
    if (is_terminal_) {
      fmt::print(stderr, "\r[{:<{}}] {:3.0f}% {}\x1b[K", std::string(filled, '#'), bar_width, 100 * fraction,
                 activity);
    } else if (filled > drawn_) {
      fmt::print(stderr, "{}{}", drawn_ == 0 ? "[" : "", std::string(filled - drawn_, '#'));
      drawn_ = filled;
    }
  }

 private:
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  int drawn_ = 0;
};

diagnose::CheckReport check_with_a_bar(diagnose::CheckOptions options) {
  if (!(options.seconds > 0 && options.seconds <= 1e6))
    throw std::runtime_error(
        fmt::format("--seconds must be above 0 and at most 1000000, but is {}", options.seconds));
  ProgressBar bar;
  options.show_progress = [&](double fraction, const std::string& activity) { bar.show(fraction, activity); };
  return diagnose::check_device(options);
}

}  // namespace

Command check_command() {
  struct Arguments {
    diagnose::CheckOptions options;
    bool json = false;
  };
  const auto given = std::make_shared<Arguments>();
  return {"check",
          "Test a device's memory and arithmetic under load",
          {{"--device", "As cuda:1; the default device if left out", &given->options.device},
           {"--seconds", "How long to test; 30 if left out", &given->options.seconds},
           {"--json", "Print JSON", &given->json}},
          [given] {
            using Verdict = diagnose::CheckReport::Verdict;
            const diagnose::CheckReport report = check_with_a_bar(given->options);
            fmt::print("{}", given->json ? json_of(report) : text_of(report));
            return report.verdict == Verdict::pass    ? nothing_found
                   : report.verdict == Verdict::fault ? fault_found
                                                      : could_not_run;
          }};
}

}  // namespace offhand::cli
