// Failures that no entry knows, judged by how severe a line sounds, who wrote it and what it speaks of.
#include <algorithm>

#include "diagnose/logs/recogniser.hpp"
#include "diagnose/logs/text.hpp"

namespace offhand::diagnose {
namespace {

/// In how many lines a failure of the host accounts for a crash, and for the errors that wrap it.
constexpr std::int64_t lines_to_crash = 8;
constexpr std::int64_t lines_to_give_up = 300;
/// How soon the service manager reports a program's end.
constexpr std::int64_t lines_to_report = 30;
/// The longest run of other modules' frames in a call trace.
constexpr std::int64_t longest_gap_in_a_trace = 40;
/// From a traceback's last frames to its exception, and from its heading.
constexpr std::int64_t lines_to_raise = 5;
constexpr std::int64_t longest_ignored_traceback = 40;
constexpr std::size_t reach_of_a_supposition = 32;
constexpr std::size_t reach_of_a_frame = 48;
constexpr std::size_t longest_frame_number = 8;
constexpr std::size_t long_phrase = 12;
constexpr std::size_t most_traces = 256;
constexpr std::size_t most_writers = 256;

struct Marks {
  const Entry& gpu_word = entry("sign:gpu-word");
  const Entry& gpu_file = entry("sign:gpu-file");
  const Entry& system_file = entry("sign:system-file");
  const Entry& frame = entry("sign:frame");
  const Entry& gpu_program = entry("sign:gpu-program");
  const Entry& kernel_line = entry("sign:kernel-line");
  const Entry& denial = entry("sign:denial");
  const Entry& setback = entry("sign:setback");
  const Entry& error_word = entry("sign:error-word");
  const Entry& exception_name = entry("sign:exception-name");
  const Entry& import = entry("sign:import");
  const Entry& high_level = entry("sign:high-level");
  const Entry& error_letter = entry("sign:error-letter");
  const Entry& error_report = entry("sign:error-report");
  const Entry& error_name = entry("sign:error-name");
  const Entry& fatal = entry("sign:fatal");
  const Entry& fatal_heading = entry("sign:fatal-heading");
  const Entry& crash = entry("sign:crash");
  const Entry& warning = entry("sign:warning");
  const Entry& warning_letter = entry("sign:warning-letter");
  const Entry& low_level = entry("sign:low-level");
  const Entry& recovery = entry("sign:recovery");
  const Entry& hedge = entry("sign:hedge");
  const Entry& workaround = entry("sign:workaround");
  const Entry& supposition = entry("sign:supposition");
  const Entry& trial = entry("sign:trial");
  const Entry& ignored_exception = entry("sign:ignored-exception");
  const Entry& loading = entry("sign:loading");
  const Entry& noise = entry("sign:noise");
  const Entry& build = entry("sign:build");
  const Entry& success = entry("sign:success");
  const Entry& progress = entry("sign:progress");
  const Entry& driver_module = entry("sign:driver-module");
  const Entry& trace_part = entry("sign:trace-part");
  const Entry& kernel_warning = entry("sign:kernel-warning");
  const Entry& kernel_crash = entry("sign:kernel-crash");
  const Entry& call_trace = entry("driver:call-trace");
  const Entry& doubtful = entry("app:warning");
  const Entry& unrecognised = entry("app:unrecognised");
  const Entry& crashed = entry("app:crashed");
  const Entry& gave_up = entry("app:gave-up");
  const Entry& inferred_setup = entry("inferred:setup");
  const Entry& traceback = entry("app:traceback");
  const Entry& host_failure = entry("host:failure");
  const Entry& host_memory = entry("host:out-of-memory");
  /// The sign of each kind of wording, and what is inferred from it. The first that a line has counts.
  const std::pair<const Entry*, const Entry*> kinds[3] = {
      {&entry("sign:of-memory"), &entry("inferred:memory")},
      {&entry("sign:of-program"), &entry("inferred:program")},
      {&entry("sign:of-setup"), &inferred_setup}};
};

const Marks& marks() {
  static const Marks all;
  return all;
}

/// For `function+0x1e/0x30 [module]`. The kernel puts `?` before a frame that it only guesses at.
bool is_a_frame_of(std::string_view line, const Match& module) {
  const std::string_view before = line.substr(0, module.begin);
  return before.ends_with(" [") && before.find("+0x") != npos && before.find("? ") == npos;
}

/// For `library.so(+0x2a10)`, `library.dll(0x7ff0) + 0x10` and `#3 0x7f00 in f () from library.so`.
bool is_in_a_backtrace(std::string_view line, const Match& file) {
  const std::string_view before = line.substr(0, file.begin);
  const std::string_view after = line.substr(file.end, reach_of_a_frame);
  return after.find("+0x") != npos || after.find("+ 0x") != npos || before.find(") from /") != npos ||
         before.find(") at ") != npos;
}

/// The address in a debugger's `#3  0x00007f00 in f ()`.
bool starts_a_frame(std::string_view line, const Match& address) {
  const std::size_t begin = address.begin - std::min(address.begin, longest_frame_number);
  const std::string_view before = line.substr(begin, address.begin - begin);
  const std::size_t mark = before.find_last_not_of("0123456789 ");
  return letter_at(before, mark) == '#' && is_digit(letter_at(before, mark + 1));
}

/// `loss: 0.3` and `4.1it/s`, but not `loss.backward()` or `it's`.
bool shows_progress(std::string_view line, const Match& word) {
  const std::size_t begin = word.begin - std::min<std::size_t>(word.begin, 2);
  return word.end - word.begin >= long_phrase ||
         std::ranges::any_of(line.substr(begin, word.end + 4 - begin), is_digit);
}

/// `[E]`, `|E|`, `[E:module` and `[E0304 `, but not a drive's letter.
bool is_a_level(std::string_view line, const Match& word) {
  const char before = letter_at(line, word.begin - 1);
  Cursor after{line, word.end};
  if (before != '[') return before == '|' && after.take("|");
  return after.take("]") || (after.take(":") ? is_letter(after.peek()) : after.digits(4) && after.take(" "));
}

/// `what():`, and `fatal` as a level.
bool is_a_heading(std::string_view line, const Match& word) {
  return line[word.begin] == 'w' ? line.substr(word.end).starts_with("():") : labels_an_error(line, word);
}

bool anywhere(std::string_view /*line*/, const Match& /*word*/) { return true; }

}  // namespace

template <class Predicate>
const Match* Recogniser::find(const Entry& sign, Predicate counts) const {
  if (!has(sign)) return nullptr;
  const auto found = std::ranges::find_if(
      matches_, [&](const Match& match) { return match.entry == &sign && counts(lower_, match); });
  return found == matches_.end() ? nullptr : &*found;
}

Writer Recogniser::writer() const {
  const Writer named = writer_of(lower_);
  if (named == Writer::manager && number_.place - gpu_writer_.place <= lines_to_report)
    return gpu_writer_.writer;
  return named == Writer::unnamed && has(marks().kernel_line) ? Writer::kernel : named;
}

void Recogniser::note_the_program() {
  const Marks& is = marks();
  if (has(is.success) || find(is.progress, shows_progress) != nullptr) {
    evidence.last_progress = number_.place;
    host_failure_.reset();
  }
  is_on_trial_ = has(is.trial) || (is_on_trial_ && !has(is.success));
  if (has(is.loading)) loading_until_ = number_.place + lines_to_raise;
  if (has(is.ignored_exception)) ignored_until_ = number_.place + longest_ignored_traceback;
  if (!has(is.gpu_program) && !has(is.gpu_file) && find(is.gpu_word, is_no_hosts_name) == nullptr) return;
  const Writer who = writer();
  if (who == Writer::kernel || who == Writer::manager) return;
  gpu_writer_ = {who, number_.place};
  if (evidence.gpu_programs.size() < most_writers) evidence.gpu_programs.insert(who);
}

Recogniser::Grade Recogniser::grade() const {
  const Marks& is = marks();
  if (const Match* word = find(is.crash, anywhere)) return {Severity::crash, word};
  if (const Match* word = find(is.gpu_file, is_in_a_backtrace)) return {Severity::crash, word};
  if (const Match* word = find(is.system_file, is_in_a_backtrace)) return {Severity::crash, word};
  if (const Match* word = find(is.frame, starts_a_frame)) return {Severity::crash, word};
  if (const Match* word = find(is.fatal, speaks_of_a_failure)) return {Severity::fatal, word};
  if (const Match* word = find(is.fatal_heading, is_a_heading)) return {Severity::fatal, word};
  if (const Match* word = find(is.error_word, names_an_exception)) return {Severity::exception, word};
  if (const Match* word = find(is.exception_name, names_an_exception)) return {Severity::exception, word};
  if (const Match* word = find(is.error_word, labels_an_error)) return {Severity::error, word};
  if (const Match* word = find(is.high_level, labels_an_error)) return {Severity::error, word};
  if (const Match* word = find(is.error_letter, is_a_level)) return {Severity::error, word};
  if (const Match* word = find(is.error_report, speaks_of_a_failure)) return {Severity::error, word};
  if (const Match* word = find(is.error_name, is_one_word)) return {Severity::trouble, word};
  if (const Match* word = find(is.error_word, speaks_of_a_failure)) return {Severity::trouble, word};
  if (const Match* word = find(is.setback, speaks_of_a_failure)) return {Severity::setback, word};
  return {Severity::denial, find(is.denial, speaks_of_a_failure)};
}

bool Recogniser::is_played_down(Grade line) const {
  const Marks& is = marks();
  const auto precedes = [&](std::string_view text, const Match& word) {
    return word.begin < line.word->begin && is_outside_paths(text, word);
  };
  const auto is_in_its_sentence = [&](std::string_view text, const Match& word) {
    return word.begin < text.find('.', line.word->end);
  };
  if (line.severity == Severity::crash) return false;
  if (find(is.warning, precedes) != nullptr) return true;
  // A wrapper passes on its child's last words at any level.
  if (line.severity >= Severity::exception && !has(is.import)) return false;
  return (find(is.warning_letter, is_a_level) != nullptr || find(is.low_level, precedes) != nullptr ||
          (line.severity <= Severity::error && has(is.recovery)) ||
          (line.severity < Severity::error &&
           (find(is.hedge, precedes) != nullptr || find(is.workaround, is_in_its_sentence) != nullptr)));
}

bool Recogniser::is_supposed(const Match& message) const {
  return find(marks().supposition, [&](std::string_view, const Match& words) {
           return words.end <= message.begin && message.begin - words.end <= reach_of_a_supposition;
         }) != nullptr;
}

bool Recogniser::sounds_harmless() const {
  const Marks& is = marks();
  return (find(is.low_level, is_outside_paths) != nullptr || has(is.recovery) || has(is.hedge) ||
          has(is.workaround)) &&
         grade().severity < Severity::exception;
}

/// The milder a line is, and the less it has to do with a GPU, the less it takes to show that the program
/// survived it. Nothing for a line that is too mild to count.
std::optional<Excuse> Recogniser::excuse_for(Severity severity, bool is_about_a_gpu, bool is_kernels) {
  if (is_kernels && !is_about_a_gpu) return std::nullopt;
  switch (severity) {
    case Severity::crash:
    case Severity::fatal: return Excuse::none;
    case Severity::exception: return is_about_a_gpu ? Excuse::none : Excuse::many_lines;
    case Severity::error: return is_about_a_gpu ? Excuse::a_working_gpu : Excuse::some_lines;
    case Severity::trouble: return is_about_a_gpu ? Excuse::a_working_gpu : Excuse::few_lines;
    case Severity::setback:
      return is_kernels ? Excuse::some_lines : is_about_a_gpu ? Excuse::many_lines : Excuse::few_lines;
    case Severity::denial: break;
  }
  return is_about_a_gpu && !is_kernels ? std::optional(Excuse::few_lines) : std::nullopt;
}

void Recogniser::read_unlisted() {
  const Marks& is = marks();
  const auto is_the_hosts = [&](const Message& message) {
    return message.entry == &is.host_failure || message.entry == &is.host_memory;
  };
  if (std::ranges::any_of(messages_, is_the_hosts)) host_failure_ = evidence.last_progress = number_.place;
  const auto is_vague = [&](const Message& message) {
    return message.entry == &is.host_failure || message.entry == &is.traceback;
  };
  if (!std::ranges::all_of(messages_, is_vague)) return;
  if (number_.place <= ignored_until_ && grade().severity < Severity::crash) {
    if (grade().severity >= Severity::exception && !has(is.ignored_exception)) ignored_until_ = -1;
    return messages_.clear();
  }
  if (has(is.noise) || has(is.build)) return;
  const Grade line = grade();
  if (line.word == nullptr) return;

  const bool is_about_a_gpu = has(is.gpu_file) || find(is.error_name, is_one_word) != nullptr ||
                              find(is.gpu_word, speaks_of_a_gpu) != nullptr;
  const bool is_a_crash = line.severity == Severity::crash;
  // In a sentence about something else, an "error" with no other mark is as often a measurement.
  const bool is_bare = line.severity == Severity::trouble && !has(is.setback) && !has(is.denial) &&
                       lower_.compare(line.word->begin, 5, "error") == 0;
  if (is_bare && !is_about_a_gpu) return;
  const Writer who = writer();
  const bool is_an_import = line.severity == Severity::exception && has(is.import);
  const std::optional<Excuse> excuse =
      is_an_import ? Excuse::many_lines : excuse_for(line.severity, is_about_a_gpu, who == Writer::kernel);
  if (!excuse) return;
  if (is_played_down(line)) {
    if (is_about_a_gpu && messages_.empty() && line.severity > Severity::denial)
      messages_.push_back({&is.doubtful});
    return;
  }
  if (!is_about_a_gpu && host_failure_ &&
      number_.place - *host_failure_ <= (is_a_crash ? lines_to_crash : lines_to_give_up))
    return;

  const Entry* fault = is_a_crash ? &is.crashed : is_about_a_gpu ? &is.unrecognised : &is.gave_up;
  if (line.severity >= Severity::exception && !is_a_crash && number_.place <= loading_until_)
    fault = &is.inferred_setup;
  const auto* const kind = std::ranges::find_if(is.kinds, [&](const auto& one) { return has(*one.first); });
  if (kind != std::end(is.kinds) && !is_a_crash) fault = kind->second;
  failure_at_ = line.word->begin;
  messages_.assign(
      1, {.entry = fault, .excuse = *excuse, .writer = is_about_a_gpu ? std::nullopt : std::optional(who)});
}

/// A trace is judged as a whole, since its heading may come first, last or not at all.
void Recogniser::read_call_trace() {
  const Marks& is = marks();
  const bool is_a_frame = find(is.driver_module, is_a_frame_of) != nullptr;
  if (!is_a_frame && !has(is.trace_part) && !has(is.kernel_warning) && !has(is.kernel_crash)) return;
  std::vector<CallTrace>& traces = evidence.traces;
  if (traces.empty() ||
      (number_.place - traces.back().last_place > longest_gap_in_a_trace && traces.size() < most_traces))
    traces.emplace_back();
  traces.back().last_place = number_.place;
  traces.back().is_a_warning |= has(is.kernel_warning);
  traces.back().is_a_crash |= has(is.kernel_crash);
  if (is_a_frame) messages_.push_back({&is.call_trace, static_cast<int>(traces.size()) - 1});
}

}  // namespace offhand::diagnose
