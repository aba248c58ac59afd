// What is known of each fault. The facts are in catalogue/, whose README gives their format.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace offhand::diagnose {

enum class Culprit : std::uint8_t { none, program, setup, memory, hardware, network, undetermined };

/// "hardware"
std::string_view name_of(Culprit culprit);
/// "the hardware"
std::string_view in_words(Culprit culprit);

/// How much a message says about the first cause.
enum class Weight : std::uint8_t { sign, harmless, follow_on, hint, cause, proof };

enum class Trait : std::uint8_t {
  sticky,
  witness,
  clocks,
  heat,
  across_programs,
  repeats,
  dragged,
  miner,
  no_gpu,
  silences,
  rare,
  hip,
  probe,
  quoted
};

enum class Vendor : std::uint8_t { unknown, nvidia, amd, intel };
constexpr std::size_t vendor_count = 4;

/// A text as it reads for each vendor's card.
struct Wording {
  std::array<std::string, vendor_count> texts;

  const std::string& operator[](Vendor vendor) const { return texts[static_cast<std::size_t>(vendor)]; }
};

struct Entry {
  std::string code;  ///< "cuda:719"
  Culprit culprit = Culprit::undetermined;
  std::optional<Culprit> rival;  ///< what it may be instead
  Weight weight = Weight::cause;
  unsigned traits = 0;
  Vendor vendor = Vendor::unknown;  ///< if only one vendor's software prints it
  std::optional<int> old_number;
  std::vector<std::string> texts;
  std::vector<std::string> names;
  std::vector<std::string> answers_to;
  Wording meanings;
  Wording next_steps;
  std::map<Culprit, Wording> tips;  ///< for a sign of a program: what to do in that program

  /// As they read for the entry's own vendor.
  const std::string& meaning() const { return meanings[vendor]; }
  const std::string& next_step() const { return next_steps[vendor]; }
  bool has(Trait trait) const { return (traits >> static_cast<unsigned>(trait) & 1U) != 0; }
  /// "cuda"
  std::string_view family() const { return std::string_view(code).substr(0, code.find(':')); }
};

const std::vector<Entry>& catalogue();

/// These give null for a code that is not listed.
const Entry* find_entry(std::string_view code);
const Entry* find_entry(std::string_view family, long number);
/// By the number that the CUDA runtime used before 10.1.
const Entry* find_old_cuda_entry(long number);

/// For a code that must be listed.
const Entry& entry(std::string_view code);
/// The family's entry for unlisted numbers, if this one has none of its own.
const Entry& entry(std::string_view family, long number);

/// The likely culprit and the next step, as sentences for an error message.
std::string advice(const Entry& fault);

/// The parts between separators, without the spaces around them.
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace offhand::diagnose
