#include "diagnose/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "offhand/errors.hpp"

namespace offhand::diagnose {
namespace {

constexpr std::string_view sources[] = {
#include "diagnose/catalogue/shared.inc"
    ,
#include "diagnose/catalogue/cuda.inc"
    ,
#include "diagnose/catalogue/kernel.inc"
    ,
#include "diagnose/catalogue/nvml.inc"
    ,
#include "diagnose/catalogue/libraries.inc"
    ,
#include "diagnose/catalogue/rigs.inc"
    ,
#include "diagnose/catalogue/readings.inc"
    ,
#include "diagnose/catalogue/health.inc"
};

constexpr std::string_view culprit_names[] = {"none",     "program", "setup",       "memory",
                                              "hardware", "network", "undetermined"};
constexpr std::string_view weight_names[] = {"sign", "harmless", "follow-on", "hint", "cause", "proof"};
constexpr std::string_view trait_names[] = {"sticky",          "witness",  "clocks",  "heat",
                                            "across-programs", "repeats",  "dragged", "miner",
                                            "no-gpu",          "silences", "rare"};

[[noreturn]] void refuse(std::string_view text) {
  throw Error(fmt::format("the fault catalogue is malformed at \"{}\"", text));
}

template <class Enum>
Enum parse(std::span<const std::string_view> names, std::string_view word) {
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) refuse(word);
  return static_cast<Enum>(found - names.begin());
}

class Parser {
 public:
  std::vector<Entry> parse_all() {
    for (const std::string_view source : sources) {
      for (const std::string_view line : split(source, '\n')) {
        if (!line.empty() && !line.starts_with('#')) read(line);
      }
    }
    return std::move(entries_);
  }

 private:
  void read(std::string_view line) {
    if (line.starts_with('[')) return start(line);
    const std::size_t colon = line.find(": ");
    if (colon == std::string_view::npos) refuse(line);
    const std::string_view key = line.substr(0, colon);
    const std::string value = expand(line.substr(colon + 2));
    if (key.starts_with('$')) {
      std::string& definition = definitions_[std::string(key.substr(1))];
      definition += definition.empty() ? value : " " + value;
      return;
    }
    for (Entry& open : std::span(entries_).subspan(first_open_)) set(open, key, value);
  }

  /// `[xid:11,25] program|setup cause witness`
  void start(std::string_view line) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() < 3) refuse(line);
    const std::vector<std::string_view> culprits = split(words[1], '|');
    Entry common{.culprit = parse<Culprit>(culprit_names, culprits[0]),
                 .weight = parse<Weight>(weight_names, words[2])};
    if (culprits.size() > 1) common.rival = parse<Culprit>(culprit_names, culprits[1]);
    for (const std::string_view word : std::span(words).subspan(3))
      common.traits |= 1U << parse<unsigned>(trait_names, word);

    const std::vector<std::string_view> code = split(words[0].substr(1, words[0].size() - 2), ':');
    first_open_ = entries_.size();
    for (const std::string_view member : split(code.at(1), ','))
      entries_.emplace_back(common).code = fmt::format("{}:{}", code[0], member);
  }

  static void set(Entry& open, std::string_view key, const std::string& value) {
    const auto add_sentence = [&](std::string& text) { text += text.empty() ? value : " " + value; };
    if (key == "means") return add_sentence(open.meaning);
    if (key == "next") return add_sentence(open.next_step);
    if (key == "text") return open.texts.push_back(value);
    if (key == "name") return open.names.push_back(value);
    if (key == "alone") return open.answers_to.push_back(value);
    if (key != "old") refuse(key);
    open.old_number = std::stoi(value);
  }

  std::string expand(std::string_view value) const {
    std::string text(value);
    for (std::size_t at = 0; (at = text.find('$', at)) != std::string::npos;) {
      const std::size_t end = std::min(text.find(' ', at), text.size());
      const auto definition = definitions_.find(text.substr(at + 1, end - at - 1));
      if (definition == definitions_.end()) refuse(value);
      text.replace(at, end - at, definition->second);
    }
    return text;
  }

  std::vector<Entry> entries_;
  std::size_t first_open_ = 0;
  std::map<std::string, std::string> definitions_;
};

template <class Predicate>
const Entry* first_entry(Predicate matches) {
  const auto found = std::ranges::find_if(catalogue(), matches);
  return found == catalogue().end() ? nullptr : &*found;
}

}  // namespace

std::string_view name_of(Culprit culprit) { return culprit_names[static_cast<std::size_t>(culprit)]; }

std::string_view in_words(Culprit culprit) {
  constexpr std::string_view words[] = {"nothing",      "the program", "the setup",   "a lack of memory",
                                        "the hardware", "the network", "undetermined"};
  return words[static_cast<std::size_t>(culprit)];
}

const std::vector<Entry>& catalogue() {
  // Never destroyed, because errors are also made at exit.
  static const auto* const entries = new std::vector<Entry>(Parser().parse_all());
  return *entries;
}

const Entry* find_entry(std::string_view code) {
  return first_entry([&](const Entry& listed) { return listed.code == code; });
}

const Entry* find_entry(std::string_view family, long number) {
  return find_entry(fmt::format("{}:{}", family, number));
}

const Entry* find_old_cuda_entry(long number) {
  return first_entry([&](const Entry& listed) { return listed.old_number == number; });
}

const Entry& entry(std::string_view code) {
  const Entry* found = find_entry(code);
  if (found == nullptr) refuse(code);
  return *found;
}

const Entry& entry(std::string_view family, long number) {
  const Entry* found = find_entry(family, number);
  return found != nullptr ? *found : entry(fmt::format("{}:unlisted", family));
}

std::string advice(const Entry& fault) {
  if (fault.culprit == Culprit::none) return fault.meaning;
  if (fault.culprit == Culprit::undetermined)
    return fmt::format("Likely culprit: undetermined by this error alone. {}", fault.next_step);
  return fmt::format("Likely culprit: {}{}{}. {}", in_words(fault.culprit), fault.rival ? ", or else " : "",
                     fault.rival ? in_words(*fault.rival) : "", fault.next_step);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    std::string_view part = text.substr(start, end - start);
    while (part.starts_with(' ')) part.remove_prefix(1);
    while (part.ends_with(' ')) part.remove_suffix(1);
    parts.push_back(part);
    start = end + 1;
  }
  return parts;
}

}  // namespace offhand::diagnose
