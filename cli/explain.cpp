#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <stdexcept>

#include "diagnose/logs/reader.hpp"
#include "diagnosis.hpp"
#include "report.hpp"
#include "support/file.hpp"
#include "support/log.hpp"

namespace offhand::cli {
namespace {

using diagnose::Explanation;

/// Read as text, these would show no fault, whatever they hold.
void refuse_packed(std::string_view start) {
  constexpr std::pair<std::string_view, const char*> formats[] = {{"\x1f\x8b", "zcat"},
                                                                  {"\xfd"
                                                                   "7zXZ",
                                                                   "xzcat"},
                                                                  {"\x28\xb5\x2f\xfd", "zstdcat"},
                                                                  {"BZh91AY", "bzcat"},
                                                                  {"PK\x03\x04", "unzip -p"},
                                                                  {"LPKSHHRH", "journalctl --file"},
                                                                  {"ElfFile", "evtx_dump"}};
  for (const auto& [magic, unpacker] : formats) {
    if (start.starts_with(magic))
      throw std::runtime_error(
          fmt::format("it is not plain text; try `{} FILE | offhand explain -`", unpacker));
  }
}

Explanation explain_stream(int descriptor) {
  diagnose::LogReader reader(std::launch::async | std::launch::deferred);
  std::string block(256 << 10, '\0');
  for (bool is_first = true;; is_first = false) {
    const std::string_view bytes(block.data(), checked_call(read(descriptor, block.data(), block.size())));
    if (bytes.empty() && is_first) warn("the log is empty, so it shows nothing either way");
    if (bytes.empty()) return reader.answer();
    if (is_first) refuse_packed(bytes);
    reader.feed(bytes);
  }
}

Explanation explain_file(const std::string& path) try {
  return explain_stream(path == "-" ? STDIN_FILENO : File(path, O_RDONLY).descriptor());
} catch (const std::runtime_error& error) {
  throw std::runtime_error(
      fmt::format("cannot read {}: {}", path == "-" ? "standard input" : path, error.what()));
}

bool is_there(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

Explanation explain_words(const std::vector<std::string>& words) {
  if (words.empty() && isatty(STDIN_FILENO) != 0)
    throw std::runtime_error("explain needs a file, a message, a code, or - for standard input");
  if (words.empty()) return explain_file("-");
  if (words.size() > 1 && std::ranges::all_of(words, is_there))
    throw std::runtime_error("explain reads one file; for several, use `cat FILES | offhand explain -`");
  const std::string text = fmt::format("{}", fmt::join(words, " "));
  if (text.find_first_not_of(" \t\r\n") == std::string::npos)
    throw std::runtime_error("explain was given an empty argument");
  if (text == "-" || is_there(text)) return explain_file(text);

  // A mistyped file name must not pass for a log with no fault in it.
  const bool is_one_word = text.find_first_of(" \n") == std::string::npos;
  const bool ends_like_a_log = text.ends_with(".log") || text.ends_with(".txt") || text.ends_with(".out");
  if (is_one_word && (ends_like_a_log || text.find('/') != std::string::npos)) return explain_file(text);
  Explanation explanation = diagnose::explain(text);
  if (!explanation.findings.empty() || !explanation.notes.empty()) return explanation;
  if (is_one_word)
    throw std::runtime_error(fmt::format("{} is neither a file nor a known message or code", text));
  const bool starts_like_a_path = text.starts_with('/') || text.starts_with("./");
  return text.find('\n') == std::string::npos && (ends_like_a_log || starts_like_a_path) ? explain_file(text)
                                                                                         : explanation;
}

}  // namespace

Command explain_command() {
  struct Arguments {
    std::vector<std::string> words;
    bool json = false;
  };
  const auto given = std::make_shared<Arguments>();
  return {"explain",
          "Name the culprit in a log, an error message or a code",
          {{"input", "A file, - for standard input, or text such as 719 or \"xid 79\"", &given->words},
           {"--json", "Print JSON", &given->json}},
          [given] {
            const Explanation explanation = explain_words(given->words);
            fmt::print("{}", given->json ? json_of(explanation) : text_of(explanation, true));
            return explanation.culprit == diagnose::Culprit::none ? nothing_found : fault_found;
          }};
}

}  // namespace offhand::cli
