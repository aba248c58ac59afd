#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "diagnose/logs/evidence.hpp"
#include "diagnose/logs/matcher.hpp"

namespace offhand::diagnose {

/// Turns lines into evidence.
class Recogniser {
 public:
  /// `typed` is for a line that someone asks about, so that it needs no word to show that it is about a GPU.
  void read(std::string_view line, LineNumber number, std::span<const Match> matches, bool typed = false);

  Evidence evidence;

 private:
  /// By example: "not found", "failed", "an error in", "ERROR:", "KeyError:", "fatal", "core dumped".
  enum class Severity : std::uint8_t { denial, setback, trouble, error, exception, fatal, crash };
  struct Grade {
    Severity severity;
    const Match* word;  ///< null if the line has no mark of severity
  };

  Moment moment();
  std::size_t index_of(const Entry& listed) const { return static_cast<std::size_t>(&listed - first_entry_); }
  bool has(const Entry& sign) const { return last_read_[index_of(sign)] == reads_; }
  void note_signs();
  Vendor named_vendor() const;
  bool read_xids(bool typed);
  void read_phrases();
  void read_numbers();
  std::string_view excerpt() const;
  void add_cuda_number(int number, bool may_be_old);
  bool has_message_of(std::string_view family) const;
  void name_cards();
  void name_card(Message& message, Mention mention) const;

  // In unlisted.cpp.
  template <class Predicate>
  const Match* find(const Entry& sign, Predicate counts) const;
  Writer writer() const;
  void note_the_program();
  Grade grade() const;
  bool is_played_down(Grade line) const;
  bool is_supposed(const Match& message) const;
  bool sounds_harmless() const;
  static std::optional<Excuse> excuse_for(Severity severity, bool is_about_a_gpu, bool is_kernels);
  void read_unlisted();
  void read_call_trace();

  const Entry* first_entry_ = catalogue().data();
  std::int64_t reads_ = 0;
  /// For each entry, the last line that matched it, and whether the evidence has it as a sign.
  std::vector<std::int64_t> last_read_ = std::vector<std::int64_t>(catalogue().size());
  std::vector<bool> is_noted_ = std::vector<bool>(catalogue().size());
  bool is_mining_ = false;
  bool is_on_trial_ = false;
  /// The last places at which an exception is one of loading a library, and one that Python ignores.
  std::int64_t loading_until_ = -1;
  std::int64_t ignored_until_ = -1;
  std::optional<std::int64_t> host_failure_;  ///< the place of the last
  /// Of the last line in which a program showed that it uses a GPU.
  struct {
    Writer writer = Writer::manager;
    std::int64_t place = 0;
  } gpu_writer_;
  std::map<std::uint64_t, std::uint64_t> card_of_uuid_;
  /// A card that a message names some lines before it says what is wrong.
  struct {
    std::uint64_t card = 0;
    std::string gpu;
    std::int64_t place = 0;
  } announced_;

  // For one line.
  std::string_view line_;
  std::string lower_;
  LineNumber number_;
  std::optional<Moment> moment_;
  std::size_t failure_at_ = 0;
  std::span<const Match> matches_;
  std::vector<Match> faults_;
  std::vector<Message> messages_;
};

}  // namespace offhand::diagnose
