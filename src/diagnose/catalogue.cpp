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
#include "diagnose/catalogue/amd.inc"
    ,
#include "diagnose/catalogue/intel.inc"
    ,
#include "diagnose/catalogue/graphics.inc"
    ,
#include "diagnose/catalogue/programs.inc"
    ,
#include "diagnose/catalogue/video.inc"
    ,
#include "diagnose/catalogue/install.inc"
    ,
#include "diagnose/catalogue/marks.inc"
    ,
#include "diagnose/catalogue/unlisted.inc"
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
constexpr std::string_view trait_names[] = {"sticky",  "witness", "clocks", "heat",   "across-programs",
                                            "repeats", "dragged", "miner",  "no-gpu", "silences",
                                            "rare",    "hip",     "probe",  "quoted"};
constexpr std::string_view vendor_names[] = {"any", "nvidia", "amd", "intel"};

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
      vendor_ = Vendor::unknown;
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
    if (key == "vendor") {
      vendor_ = parse<Vendor>(vendor_names, line.substr(colon + 2));
      return;
    }
    const Wording value = expand(line.substr(colon + 2));
    if (key.starts_with('$')) {
      add(definitions_[std::string(key.substr(1, key.find('@') - 1))], key, value);
    } else {
      for (Entry& open : std::span(entries_).subspan(first_open_)) set(open, key, value);
    }
    last_key_ = key;
  }

  /// `next` goes on with every vendor's text. `next@amd` starts that vendor's anew.
  void add(Wording& wording, std::string_view key, const Wording& value) const {
    const std::size_t mark = key.find('@');
    const bool is_for_one = mark != std::string_view::npos;
    for (std::size_t vendor = 0; vendor < vendor_count; ++vendor) {
      if (is_for_one && vendor != parse<std::size_t>(vendor_names, key.substr(mark + 1))) continue;
      std::string& text = wording.texts[vendor];
      if (is_for_one && key != last_key_) text.clear();
      text += text.empty() ? value.texts[vendor] : " " + value.texts[vendor];
    }
  }

  /// `[xid:11,25] program|setup cause witness`
  void start(std::string_view line) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() < 3) refuse(line);
    const std::vector<std::string_view> culprits = split(words[1], '|');
    Entry common{.culprit = parse<Culprit>(culprit_names, culprits[0]),
                 .weight = parse<Weight>(weight_names, words[2]),
                 .vendor = vendor_};
    if (culprits.size() > 1) common.rival = parse<Culprit>(culprit_names, culprits[1]);
    for (const std::string_view word : std::span(words).subspan(3))
      common.traits |= 1U << parse<unsigned>(trait_names, word);

    const std::vector<std::string_view> code = split(words[0].substr(1, words[0].size() - 2), ':');
    first_open_ = entries_.size();
    last_key_.clear();
    for (const std::string_view member : split(code.at(1), ','))
      entries_.emplace_back(common).code = fmt::format("{}:{}", code[0], member);
  }

  void set(Entry& open, std::string_view key, const Wording& value) const {
    const std::string_view field = key.substr(0, key.find('@'));
    if (field == "means") return add(open.meanings, key, value);
    if (field == "next") return add(open.next_steps, key, value);
    if (field.starts_with("if "))
      return add(open.tips[parse<Culprit>(culprit_names, field.substr(3))], key, value);
    const std::string& plain = value[Vendor::unknown];
    if (key == "text") return open.texts.push_back(plain);
    if (key == "name") return open.names.push_back(plain);
    if (key == "alone") return open.answers_to.push_back(plain);
    if (key != "old") refuse(key);
    open.old_number = std::stoi(plain);
  }

  Wording expand(std::string_view value) const {
    Wording expanded;
    for (std::size_t at = 0; at < value.size();) {
      const std::size_t mark = std::min(value.find('$', at), value.size());
      for (std::string& text : expanded.texts) text += value.substr(at, mark - at);
      if (mark == value.size()) break;
      at = std::min(value.find_first_of(" ,.;", mark), value.size());
      const auto definition = definitions_.find(value.substr(mark + 1, at - mark - 1));
      if (definition == definitions_.end()) refuse(value);
      for (std::size_t vendor = 0; vendor < vendor_count; ++vendor)
        expanded.texts[vendor] += definition->second.texts[vendor];
    }
    return expanded;
  }

  std::vector<Entry> entries_;
  std::size_t first_open_ = 0;
  Vendor vendor_ = Vendor::unknown;
  std::string last_key_;
  std::map<std::string, Wording, std::less<>> definitions_;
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
  if (fault.culprit == Culprit::none) return fault.meaning();
  if (fault.culprit == Culprit::undetermined)
    return fmt::format("Likely culprit: undetermined by this error alone. {}", fault.next_step());
  return fmt::format("Likely culprit: {}{}{}. {}", in_words(fault.culprit), fault.rival ? ", or else " : "",
                     fault.rival ? in_words(*fault.rival) : "", fault.next_step());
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
