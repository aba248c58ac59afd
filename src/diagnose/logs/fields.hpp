// The cards, times and numbers in a line, and the sense of a word in it. The line is in lower case.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "diagnose/logs/matcher.hpp"

namespace offhand::diagnose {

/// A GPU that a line names.
struct Mention {
  std::uint64_t card = 0;  ///< the same for every spelling of one address, number or UUID; 0 for none
  std::size_t begin = 0;
  std::size_t end = 0;

  explicit operator bool() const { return card != 0; }
};

/// `0000:0c:00`, `0000:0c:00.0` or `00000000:0c:00.0`, at or after `from`.
Mention find_pci_address(std::string_view line, std::size_t from = 0);
/// `gpu-8c24d0e7-...`
Mention find_uuid(std::string_view line);
/// The first of an address, a number (`gpu #2`, `device 1`, `cuda:0`) and a UUID that the line has.
Mention find_card(std::string_view line);

/// The last `gpu 2`, for a line that lists several cards.
Mention find_last_card(std::string_view line);

struct Moment {
  enum class Clock : std::uint8_t { none, uptime, time_of_day, day_of_month };

  Clock clock = Clock::none;
  double seconds = 0;
};

/// Looks only at the digits of the prefix, since month names are localised.
Moment find_moment(std::string_view line);
/// Nothing if they are not on one clock.
std::optional<double> seconds_between(Moment from, Moment to);

struct XidReport {
  int number = 0;
  Mention address;  ///< only in the driver's own form
  std::string_view program;
  std::string_view recovery;
  std::optional<int> caused_by;
};

/// `at` is just past the word "xid".
std::optional<XidReport> read_xid(std::string_view line, std::size_t at);

/// The number in `: 719`, ` code=719` or ` with error (719)`.
std::optional<int> read_code(std::string_view line, std::size_t at);

/// Whether the number from `begin` to `end` is a temperature.
bool is_temperature(std::string_view line, std::size_t begin, std::size_t end);

/// Not `/usr/src/debug/`.
bool is_outside_paths(std::string_view line, const Match& word);

/// Not `gpu-07`, nor the host of a line of syslog.
bool is_no_hosts_name(std::string_view line, const Match& word);

/// Not in a path, a host's name, a setting or an expression: `/opt/cuda`, `gpu-07`, `device=cuda`,
/// `x.cuda()`.
bool speaks_of_a_gpu(std::string_view line, const Match& word);

/// Not in a path, an expression, a denial or a measurement: `0 failed`, `no error`, `max error: 0.002`.
bool speaks_of_a_failure(std::string_view line, const Match& word);

/// `KeyError: 3`
bool names_an_exception(std::string_view line, const Match& word);

/// As a level or a heading: `[error]`, `level=error`, `Error: x`, `ERROR 03-05 12:00:00`.
bool labels_an_error(std::string_view line, const Match& word);

/// Who wrote a line. Any other value is the hash of a program's name in a journal.
enum class Writer : std::size_t { unnamed, kernel, manager };

Writer writer_of(std::string_view line);

/// `pi_error`, and not `pi error`.
bool is_one_word(std::string_view line, const Match& word);

}  // namespace offhand::diagnose
