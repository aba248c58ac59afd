#include "diagnose/logs/fields.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "diagnose/logs/text.hpp"

namespace offhand::diagnose {
namespace {

constexpr std::uint64_t address_tag = std::uint64_t{1} << 60;
constexpr std::uint64_t number_tag = std::uint64_t{2} << 60;
constexpr std::uint64_t uuid_tag = std::uint64_t{4} << 60;
constexpr double day = 86400;

/// `#` stands for a digit and `x` for a hexadecimal one.
inline bool has_shape(std::string_view line, std::size_t at, std::string_view shape) {
  for (const char wanted : shape) {
    const char letter = letter_at(line, at++);
    if (!(wanted == '#' ? is_digit(letter) : wanted == 'x' ? is_hex(letter) : letter == wanted)) return false;
  }
  return true;
}

std::uint64_t number_at(std::string_view line, std::size_t at, std::size_t digits, int base) {
  std::uint64_t value = 0;
  for (const char digit : line.substr(at, digits))
    value = value * base + (is_digit(digit) ? digit - '0' : to_lower(digit) - 'a' + 10);
  return value;
}

Mention find_numbered(std::string_view line, std::string_view word, std::string_view between,
                      std::size_t from = 0) {
  for (std::size_t at = from; (at = line.find(word, at)) != npos; at += word.size()) {
    if (is_letter(letter_at(line, at - 1))) continue;
    Cursor cursor{line, at + word.size()};
    cursor.skip(between);
    const std::size_t begin = cursor.at;
    // "gpu: 5 errors" counts something else, but "/device:gpu:0" names a card.
    if (line.substr(at + word.size()).starts_with(": ")) continue;
    const std::optional<int> number = cursor.digits(2);
    const bool goes_on = is_letter(cursor.peek()) || (cursor.peek() == '.' && is_digit(cursor.peek(1)));
    if (number && !goes_on) return {number_tag | static_cast<std::uint64_t>(*number), begin, cursor.at};
  }
  return {};
}

Moment wall_clock_at(std::string_view prefix, std::size_t at) {
  Moment moment{Moment::Clock::time_of_day, 0};
  for (const std::size_t part : {at, at + 3, at + 6})
    moment.seconds = 60 * moment.seconds + static_cast<double>(number_at(prefix, part, 2, 10));
  if (has_shape(prefix, at + 8, ".###") || has_shape(prefix, at + 8, ",###"))
    moment.seconds += static_cast<double>(number_at(prefix, at + 9, 3, 10)) / 1000;
  if (is_digit(letter_at(prefix, at - 2))) {
    const std::size_t digits = is_digit(letter_at(prefix, at - 3)) ? 2 : 1;
    moment.clock = Moment::Clock::day_of_month;
    moment.seconds += day * static_cast<double>(number_at(prefix, at - 1 - digits, digits, 10));
  }
  return moment;
}

/// A bounded look keeps a line that is full of the word linear.
constexpr std::size_t word_reach = 64;

bool is_in_a_path(std::string_view line, const Match& word) {
  const auto finds_a_slash = [&](std::size_t at, std::ptrdiff_t way) {
    for (std::size_t left = word_reach; left > 0; --left, at += way) {
      const char letter = letter_at(line, at);
      if (letter == '/' || letter == '\\') return true;
      if (!is_alphanumeric(letter) && letter != '.' && letter != '-' && letter != '_') break;
    }
    return false;
  };
  // A prefix such as `radv/amdgpu:` names who speaks.
  return letter_at(line, word.end) != ':' &&
         (finds_a_slash(word.begin - 1, -1) || finds_a_slash(word.end, 1));
}

/// `Mar  4 09:15:02 gpu1 sshd[7]:`
bool is_syslogs_host(std::string_view line, const Match& word) {
  const std::string_view start = line.substr(0, word_reach);
  const std::size_t before = start.rfind(' ', word.begin);
  const std::size_t after = start.find(' ', word.begin);
  if (before == start.npos || after == start.npos || !is_alphanumeric(line[after - 1])) return false;
  const bool follows_a_time = is_digit(letter_at(line, before - 1)) && letter_at(line, before - 3) == ':';
  const std::string_view tag = line.substr(after + 1, word_reach);
  const std::string_view program = tag.substr(0, tag.find(' '));
  return follows_a_time && (program.ends_with("]:") || program == "kernel:" || program == "sudo:");
}

}  // namespace

Mention find_pci_address(std::string_view line, std::size_t from) {
  for (std::size_t colon = from; (colon = line.find(':', colon)) != npos; ++colon) {
    if (colon < from + 4 || !has_shape(line, colon - 4, "xxxx:xx:xx") || is_hex(letter_at(line, colon + 6)))
      continue;
    std::size_t begin = colon - 4;
    if (has_shape(line, colon - 8, "0000")) begin -= 4;
    // A year and a time can have this shape too.
    if (is_hex(letter_at(line, begin - 1)) || letter_at(line, begin - 1) == '/' || line[colon + 4] > '1' ||
        has_shape(line, colon + 6, ":##") || has_shape(line, colon + 6, ".##"))
      continue;
    const std::uint64_t card = address_tag | number_at(line, colon - 4, 4, 16) << 16 |
                               number_at(line, colon + 1, 2, 16) << 8 | number_at(line, colon + 4, 2, 16);
    return {card, begin, colon + (has_shape(line, colon + 6, ".#") ? 8 : 6)};
  }
  return {};
}

Mention find_uuid(std::string_view line) {
  constexpr std::string_view shape = "gpu-xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  const std::size_t at = line.find("gpu-");
  if (at == npos || !has_shape(line, at, shape)) return {};
  return {uuid_tag | std::hash<std::string_view>()(line.substr(at, shape.size())) >> 4, at,
          at + shape.size()};
}

Mention find_card(std::string_view line) {
  if (const Mention address = find_pci_address(line)) return address;
  if (const Mention number = find_numbered(line, "gpu", " #:=[")) return number;
  if (const Mention number = find_numbered(line, "device", " #=")) return number;
  if (const Mention number = find_numbered(line, "cuda:", "")) return number;
  if (const Mention number = find_numbered(line, "xpu:", "")) return number;
  return find_uuid(line);
}

Mention find_last_card(std::string_view line) {
  return find_numbered(line, "gpu", " #:=[", line.rfind("gpu"));
}

Moment find_moment(std::string_view line) {
  const std::string_view prefix = line.substr(0, 72);
  for (std::size_t colon = 2; (colon = prefix.find(':', colon)) != npos; ++colon) {
    // PhoenixMiner joins the date to the time with one more colon.
    if (has_shape(prefix, colon - 2, "##:##:##") && !is_digit(letter_at(prefix, colon - 3)) &&
        !has_shape(prefix, colon + 6, ":##"))
      return wall_clock_at(prefix, colon - 2);
  }
  Cursor cursor{prefix, prefix.find('[')};
  if (cursor.at == npos) return {};
  cursor.skip("[ ");
  const std::optional<int> seconds = cursor.digits(9);
  if (!seconds || !has_shape(prefix, cursor.at, ".######")) return {};
  return {Moment::Clock::uptime,
          *seconds + static_cast<double>(number_at(prefix, cursor.at + 1, 6, 10)) / 1e6};
}

std::optional<double> seconds_between(Moment from, Moment to) {
  if (from.clock != to.clock || from.clock == Moment::Clock::none) return std::nullopt;
  const double difference = to.seconds - from.seconds;
  return from.clock == Moment::Clock::time_of_day ? std::remainder(difference, day) : difference;
}

std::optional<XidReport> read_xid(std::string_view line, std::size_t at) {
  // A bounded look keeps a line that is full of the word linear.
  line = line.substr(0, at + 320);
  XidReport report;
  Cursor cursor{line, at};
  cursor.skip(" :");
  const std::size_t close = cursor.peek() == '(' ? line.find(')', at) : npos;
  if (close != npos && close > cursor.at + 5) {
    report.address = find_pci_address(line.substr(0, close), at);
    cursor.at = close + 1;
  } else if (const Mention bare = find_pci_address(line.substr(0, at + 24), at)) {
    report.address = bare;
    cursor.at = bare.end;
  }
  cursor.skip_filler({"error", "code", "event", "number", "-"});
  const std::optional<int> number = cursor.whole_number(4);
  if (!number || *number == 0) return std::nullopt;
  report.number = *number;

  const std::string_view rest = line.substr(cursor.at);
  if (const std::size_t name = rest.find("name="); name != npos)
    report.program = rest.substr(name + 5, rest.find(',', name) - name - 5);
  if (const std::size_t earlier = report.number == 45 ? rest.find("previous xid") : npos; earlier != npos)
    report.caused_by = read_code(rest, earlier + 12);
  if (const std::size_t open = report.number == 154 ? rest.rfind('(') : npos; open != npos)
    report.recovery = rest.substr(open + 1, rest.find(')', open) - open - 1);
  return report;
}

std::optional<int> read_code(std::string_view line, std::size_t at) {
  Cursor cursor{line.substr(0, at + 48), at};
  cursor.skip_filler({"error", "code", "status", "with", "number", "- ", "!"});
  return cursor.whole_number(3);
}

bool is_temperature(std::string_view line, std::size_t begin, std::size_t end) {
  const char before = letter_at(line, begin - 1);
  if (is_digit(letter_at(line, end)) || (before != ' ' && is_digit(letter_at(line, begin - 2)))) return false;
  Cursor cursor{line, end};
  cursor.skip(" ");
  if (cursor.take("deg") || (cursor.take("c") && !is_alphanumeric(cursor.peek()))) return true;
  const std::size_t reach = std::min<std::size_t>(begin, 16);
  const std::string words = skeleton_of(line.substr(begin - reach, reach));
  for (const std::string_view label : {"temp", "temperature", "temperatureis", "temperatureof", "tempis"}) {
    if (words.ends_with(label)) return !is_letter(letter_at(line, end));
  }
  return false;
}

bool is_one_word(std::string_view line, const Match& word) {
  return line.substr(word.begin, word.end - word.begin).find(' ') == npos;
}

bool names_an_exception(std::string_view line, const Match& word) {
  const bool is_a_name = is_letter(letter_at(line, word.begin - 1)) || line[word.end - 1] == 'n';
  Cursor after{line.substr(0, word.end + word_reach), word.end};
  const bool has_a_message = after.take(": ");
  // IPython heads a traceback with the name.
  after.skip(" ");
  return is_a_name && (has_a_message || after.take("traceback")) && letter_at(line, word.begin - 1) != '_';
}

bool labels_an_error(std::string_view line, const Match& word) {
  const std::string_view before = line.substr(0, word.begin);
  Cursor after{line, word.end};
  after.skip(" ");
  const bool is_set_off = std::string_view(":]|*>!").find(after.peek()) != npos ||
                          (after.digits(4) && after.peek() == '-') || before.ends_with("level=") ||
                          before.ends_with(": ") || before.ends_with("- ") ||
                          std::ranges::none_of(before, is_letter);
  return is_set_off && (after.peek() == '-' || speaks_of_a_failure(line, word));
}

Writer writer_of(std::string_view line) {
  const std::string_view head = line.substr(0, 96);
  if (head.find("kernel: ") != npos) return Writer::kernel;
  // `name[pid]: `
  const std::size_t close = head.find("]: ");
  const std::size_t open = close == npos ? npos : head.find_last_not_of("0123456789", close - 1);
  if (letter_at(head, open) == '[' && is_alphanumeric(letter_at(head, open - 1))) {
    const std::size_t begin = head.rfind(' ', open) + 1;
    const std::string_view name = head.substr(begin, open - begin);
    return name.starts_with("systemd") ? Writer::manager : Writer{std::hash<std::string_view>()(name)};
  }
  // dmesg's `[   12.345678]` and `[Mon Jan  4 09:00:00 2027]`
  Cursor cursor{head};
  cursor.skip("> ");
  if (!cursor.take("[")) return Writer::unnamed;
  if (cursor.peek(13) == ':' && cursor.peek(24) == ']' && is_letter(cursor.peek())) return Writer::kernel;
  cursor.skip(" +0123456789");
  return cursor.peek() == '.' && cursor.peek(7) == ']' ? Writer::kernel : Writer::unnamed;
}

bool is_outside_paths(std::string_view line, const Match& word) { return !is_in_a_path(line, word); }

bool is_no_hosts_name(std::string_view line, const Match& word) {
  const char after = letter_at(line, word.end);
  const bool is_joined = letter_at(line, word.begin - 1) == '-' || after == '-' ||
                         (is_digit(after) && is_digit(letter_at(line, word.end + 1)));
  return !(is_joined && line.substr(word.begin, word.end - word.begin) == "gpu") &&
         !is_syslogs_host(line, word);
}

bool speaks_of_a_gpu(std::string_view line, const Match& word) {
  const char before = letter_at(line, word.begin - 1);
  const char after = letter_at(line, word.end);
  if (before == '=' || after == '=' || (before == '.' && is_letter(letter_at(line, word.begin - 2))) ||
      (after == '.' && is_letter(letter_at(line, word.end + 1))))
    return false;
  return !is_in_a_path(line, word) && is_no_hosts_name(line, word);
}

bool speaks_of_a_failure(std::string_view line, const Match& word) {
  const std::string_view before = line.substr(0, word.begin);
  for (const std::string_view denial : {" 0 ", "(0 ", " 0 tests ", "no ", "without ", "_", "-"}) {
    if (before.ends_with(denial) && !before.ends_with("errno ")) return false;
  }
  const char after = letter_at(line, word.end);
  const char next = letter_at(line, word.end + 1);
  const bool is_a_call = after == '(' && !line.substr(word.end).starts_with("():") && next != '-' &&
                         (!is_digit(next) || next == '0');
  if (before == "0 " || is_a_call || (after == '.' && is_letter(next)) || is_in_a_path(line, word))
    return false;

  Cursor cursor{line.substr(0, word.end + word_reach), word.end};
  cursor.take(" tests");
  cursor.skip(" :=\"'");
  const bool is_zero = cursor.peek() == '0' && !is_alphanumeric(cursor.peek(1)) && cursor.peek(1) != ':';
  if (cursor.digits(9)) {
    const bool is_fraction = (cursor.peek() == '.' && is_digit(cursor.peek(1))) || cursor.peek() == '%';
    return !is_zero && !is_fraction && !cursor.take("e-");
  }
  return std::ranges::none_of(
      std::array{"none", "null", "false", "<nil>", "n/a", "no error", "success", "rate", "count", "correct",
                 "checking", "handl", "reporting", "tolerance", "summary: 0"},
      [&](std::string_view harmless) { return cursor.take(harmless); });
}

}  // namespace offhand::diagnose
