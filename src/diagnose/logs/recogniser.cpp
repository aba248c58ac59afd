#include "diagnose/logs/recogniser.hpp"

#include <algorithm>
#include <array>

#include "diagnose/logs/text.hpp"

namespace offhand::diagnose {
namespace {

constexpr int hot_degrees = 90;
constexpr std::size_t most_uuids = 256;

/// A family's entries by number, as a log of nothing but faults must be quick too.
class Numbered {
 public:
  template <class Find>
  Numbered(std::string_view family, Find find) : unlisted_(entry(family, -1)) {
    for (const Entry& listed : catalogue()) {
      const std::optional<int> number = listed.family() == family ? find(listed) : std::nullopt;
      if (number) entries_[*number] = &listed;
    }
  }
  explicit Numbered(std::string_view family)
      : Numbered(family, [&](const Entry& listed) {
          return Cursor{listed.code, family.size() + 1}.digits(4);
        }) {}

  bool has(int number) const { return entries_.contains(number); }
  Message operator[](int number) const {
    const auto found = entries_.find(number);
    return found == entries_.end() ? Message{&unlisted_, number} : Message{found->second};
  }

 private:
  const Entry& unlisted_;
  std::map<int, const Entry*> entries_;
};

/// The entries that the reader itself must know.
struct Landmarks {
  const Entry& miner = entry("sign:miner");
  const Entry& mining = entry("sign:mining");
  const Entry& mining_starts = entry("sign:mining-starts");
  const Entry& hot = entry("sign:hot");
  const Entry& source_code = entry("sign:source-code");
  const Entry& build = entry("sign:build");
  const Entry& xid = entry("sign:xid");
  const Entry& gpu_talk = entry("sign:gpu-talk");
  const Entry& other_xid = entry("sign:other-xid");
  const Entry& card_address = entry("sign:card-address");
  const Entry& cuda_number = entry("sign:cuda-number");
  const Entry& cuda_call_number = entry("sign:cuda-call-number");
  const Entry& old_cuda_number = entry("sign:old-cuda-number");
  const Entry& old_runtime = entry("sign:old-runtime");
  const Entry& nvml_number = entry("sign:nvml-number");
  const Entry& temperature = entry("sign:temperature");
  const Entry& unreadable_temperature = entry("sign:511");
  const Entry& clock_offset = entry("sign:clock-offset");
  const Entry& gminer_memory = entry("sign:gminer-memory");
  const Entry& connection = entry("sign:connection");
  const Entry& nvidia = entry("sign:nvidia");
  const Entry& amd = entry("sign:amd");
  const Entry& intel = entry("sign:intel");
  const Entry& card_driver = entry("sign:card-driver");
  const Entry& probe = entry("sign:probe");
  const Entry& success = entry("sign:success");
  const Entry& other_link = entry("sign:other-link");
  const Entry& overclock = entry("reading:overclock");
  const Entry& had_been_mining = entry("reading:had-been-mining");
  const Entry& sensor = entry("rig:sensor");
  const Entry& vague_cuda_error = entry("app:cuda-error");
  const Entry& nonfatal_link = entry("reading:nonfatal");
  const Entry& other_device = entry("pcie:other-device");
  const Entry& switch_error = entry("sxid:unlisted");
  const Numbered xids{"xid"};
  const Numbered cuda{"cuda"};
  const Numbered old_cuda{"cuda", [](const Entry& listed) { return listed.old_number; }};
  const Numbered nvml{"nvml"};
};

const Landmarks& known() {
  static const Landmarks landmarks;
  return landmarks;
}

bool is_hot(std::string_view line, std::size_t at) {
  Cursor cursor{line.substr(0, at + 24), at};
  cursor.skip_filler({"is", "of"});
  const int degrees = cursor.digits(3).value_or(0);
  return degrees >= hot_degrees && degrees <= 125;
}

/// For `'GPUGraphicsClockOffset' was already set to 150`, and `... (host:0[gpu:1]) assigned value 150.`
bool ends_in_offset(std::string_view line) {
  const std::size_t last = line.find_last_not_of(" .\"'");
  const std::size_t before = line.find_last_not_of("0123456789", last);
  if (before == last || before == line.npos) return false;
  return line[before] != '-' && line.substr(before + 1, last - before).find_first_not_of('0') != line.npos;
}

/// For `CUDA error: something new`, but not `CUDA error: none`.
bool names_an_error(std::string_view line, std::size_t at) {
  Cursor cursor{line, at};
  if (!line.substr(0, at).ends_with("error") || !cursor.take(": ") || !is_letter(cursor.peek())) return false;
  return std::ranges::none_of(
      std::array{"no error", "none", "ok", "false", "success", "cudasuccess", "cuda_success"},
      [&](std::string_view fine) { return cursor.take(fine); });
}

}  // namespace

void Recogniser::read(std::string_view line, LineNumber number, std::span<const Match> matches, bool typed) {
  matches_ = matches;
  ++reads_;
  for (const Match& match : matches_) last_read_[index_of(*match.entry)] = reads_;
  if (matches_.empty() || (!typed && has(known().source_code))) return;
  line_ = line;
  number_ = number;
  lower_.resize(line.size());
  std::ranges::transform(line, lower_.data(), [](char letter) { return to_lower(letter); });
  moment_.reset();
  failure_at_ = 0;

  note_signs();
  note_the_program();
  messages_.clear();
  // An Xid's own words, such as "misaligned address", are no second message.
  if (!read_xids(typed)) {
    read_phrases();
    const auto silences = [](const Message& message) { return message.entry->has(Trait::silences); };
    if (std::ranges::none_of(messages_, silences)) {
      read_numbers();
      read_call_trace();
    }
    const auto is_vague = [](const Message& message) { return message.entry == &known().vague_cuda_error; };
    if (!std::ranges::all_of(messages_, is_vague)) std::erase_if(messages_, is_vague);
    read_unlisted();
    name_cards();
  }
  const Landmarks& is = known();
  const bool is_probing = (has(is.probe) || is_on_trial_) && !has(is.success);
  // A program probes for every vendor's card, whichever is there.
  const Vendor vendor = named_vendor();
  if (vendor != Vendor::unknown && !is_probing) evidence.vendors.insert(vendor);
  for (Message& message : messages_) {
    if (message.entry->has(Trait::miner)) evidence.signs.insert(&is.miner);
    const bool is_a_warning = message.entry->culprit == Culprit::setup &&
                              !message.entry->has(Trait::witness) && !message.entry->has(Trait::quoted) &&
                              sounds_harmless();
    if (message.excuse == Excuse::none && (is_probing || is_a_warning || message.entry->has(Trait::probe)))
      message.excuse = Excuse::a_working_gpu;
    message.vendor = vendor;
    evidence.add(message, excerpt(), number, moment());
  }
}

Vendor Recogniser::named_vendor() const {
  const Landmarks& is = known();
  const bool nvidia = has(is.nvidia);
  const bool amd = has(is.amd);
  const bool intel = has(is.intel);
  if (nvidia ? amd || intel : amd == intel) return Vendor::unknown;
  return nvidia ? Vendor::nvidia : amd ? Vendor::amd : Vendor::intel;
}

/// Of a long line, the part that has the failure.
std::string_view Recogniser::excerpt() const {
  const bool fits = failure_at_ < longest_excerpt * 3 / 4 || line_.size() <= longest_excerpt;
  return fits ? line_ : line_.substr(failure_at_ - longest_excerpt / 2);
}

Moment Recogniser::moment() {
  if (!moment_) moment_ = find_moment(lower_);
  return *moment_;
}

void Recogniser::note_signs() {
  const Landmarks& is = known();
  for (const Match& match : matches_) {
    if (match.entry->weight != Weight::sign) continue;
    if (!is_noted_[index_of(*match.entry)]) evidence.signs.insert(match.entry);
    is_noted_[index_of(*match.entry)] = true;
    if (match.entry == &is.success) evidence.last_success = number_.place;
    if (match.entry == &is.mining) is_mining_ = true;
    if (match.entry == &is.mining_starts) is_mining_ = false;
    if (match.entry == &is.temperature && is_hot(lower_, match.end)) evidence.signs.insert(&is.hot);
  }
  if (has(is.clock_offset) && ends_in_offset(lower_)) evidence.signs.insert(&is.overclock);
  const Mention address = has(is.card_address) ? find_pci_address(lower_) : Mention{};
  if (!address) return;
  announced_.card = address.card;
  announced_.gpu.assign(lower_, address.begin, address.end - address.begin);
  announced_.place = number_.place;
  const Mention uuid = find_uuid(lower_);
  if (uuid && card_of_uuid_.size() < most_uuids) card_of_uuid_[uuid.card] = address.card;
}

bool Recogniser::read_xids(bool typed) {
  const Landmarks& is = known();
  if (!has(is.xid)) return false;
  const bool is_about_a_gpu = has(is.gpu_talk) || (typed && !has(is.other_xid));
  std::optional<Mention> named;
  for (const Match& match : matches_) {
    if (match.entry != &is.xid || std::string_view(lower_).substr(0, match.begin).ends_with("previous "))
      continue;
    const std::optional<XidReport> report = read_xid(lower_, match.end);
    if (!report || !(report->address || is_about_a_gpu)) continue;
    if (!report->address && !named) named = find_card(lower_);

    Message message = is.xids[report->number];
    name_card(message, report->address ? report->address : *named);
    message.recovery = report->recovery;
    if (message.entry->has(Trait::dragged) &&
        std::string_view(lower_).substr(match.end, 160).find("nonfatal") != std::string::npos)
      message.reading = &is.nonfatal_link;
    if (message.entry->has(Trait::across_programs))
      evidence.add_program(message.card, report->program, moment());
    if (report->caused_by.value_or(0) > 0) {
      Message& cause = messages_.emplace_back(is.xids[*report->caused_by]);
      cause.card = message.card;
      cause.gpu = message.gpu;
      cause.is_implied = true;
    }
    messages_.push_back(message);
  }
  return !messages_.empty();
}

void Recogniser::read_phrases() {
  const Landmarks& is = known();
  faults_.clear();
  for (const Match& match : matches_) {
    if (match.entry->weight == Weight::sign && match.entry != &is.connection) continue;
    if (is_supposed(match)) continue;
    const auto same = std::ranges::find_if(faults_, [&](const Match& other) {
      return other.entry == match.entry && other.by_name == match.by_name;
    });
    if (same == faults_.end()) faults_.push_back(match);
  }
  for (const Match& match : faults_) {
    const auto outranks = [&](const Match& other) {
      if (other.entry->has(Trait::silences))
        return other.entry != match.entry && !match.entry->has(Trait::silences);
      if (other.entry->family() != match.entry->family() || other.entry->has(Trait::quoted)) return false;
      if (other.by_name != match.by_name) return match.by_name;
      return other.begin <= match.begin && other.end >= match.end &&
             other.end - other.begin > match.end - match.begin;
    };
    if (std::ranges::any_of(faults_, outranks)) continue;
    Message& message = messages_.emplace_back(Message{match.entry});
    if (match.entry->culprit == Culprit::memory && is_mining_ && has(is.gminer_memory))
      message.reading = &is.had_been_mining;
    if (match.entry->family() == "pcie" && has(is.other_link)) message.entry = &is.other_device;
    if (match.entry == &is.switch_error) {
      const std::size_t close = lower_.find("): ", match.end);
      const std::optional<int> number =
          Cursor{lower_, close == std::string::npos ? match.end + 1 : close + 3}.digits(5);
      message.number = number.value_or(0);
      if (!number) messages_.pop_back();
    }
  }
}

bool Recogniser::has_message_of(std::string_view family) const {
  return std::ranges::any_of(messages_,
                             [&](const Message& message) { return message.entry->family() == family; });
}

void Recogniser::read_numbers() {
  const Landmarks& is = known();
  bool wants_cuda = !has_message_of("cuda") && !has(is.build);
  bool wants_nvml = !has_message_of("nvml");
  bool wants_temperature = true;
  for (const Match& match : matches_) {
    const Entry* sign = match.entry;
    if (wants_temperature && sign == &is.unreadable_temperature &&
        is_temperature(lower_, match.begin, match.end)) {
      name_card(messages_.emplace_back(Message{&is.sensor}),
                find_last_card(std::string_view(lower_).substr(0, match.begin)));
      wants_temperature = false;
    }
    const bool is_cuda = wants_cuda && (sign == &is.cuda_number || sign == &is.cuda_call_number ||
                                        sign == &is.old_cuda_number);
    if (!is_cuda && !(wants_nvml && sign == &is.nvml_number)) continue;
    const int number = read_code(lower_, match.end).value_or(0);
    if (sign == &is.cuda_number &&
        std::ranges::count(messages_, &is.vague_cuda_error, &Message::entry) == 0 &&
        names_an_error(lower_, match.end))
      messages_.push_back({&is.vague_cuda_error});
    if (number == 0) continue;
    if (is_cuda) {
      add_cuda_number(number, has(is.old_runtime) || evidence.signs.contains(&is.miner));
    } else {
      messages_.push_back(is.nvml[number]);
    }
    wants_cuda = wants_nvml = false;
  }
}

void Recogniser::add_cuda_number(int number, bool may_be_old) {
  const Landmarks& is = known();
  // Where both numberings have it, the words around it must suggest the old one.
  const bool is_old = is.old_cuda.has(number) && (may_be_old || !is.cuda.has(number));
  messages_.push_back(is_old ? is.old_cuda[number] : is.cuda[number]);
}

void Recogniser::name_cards() {
  if (messages_.empty()) return;
  const Mention mention = find_card(lower_);
  for (Message& message : messages_) {
    const std::string_view family = message.entry->family();
    // A port's address is not the card's.
    if (message.card != 0 || message.entry->has(Trait::no_gpu) ||
        (family == "pcie" && !has(known().card_driver)))
      continue;
    if (mention) {
      name_card(message, mention);
    } else if (family == "nvrm" && number_.place - announced_.place <= 3) {
      message.card = announced_.card;
      message.gpu = announced_.gpu;
    }
  }
}

void Recogniser::name_card(Message& message, Mention mention) const {
  const auto by_uuid = card_of_uuid_.find(mention.card);
  message.card = by_uuid == card_of_uuid_.end() ? mention.card : by_uuid->second;
  // The kernel writes addresses in lower case, whatever was done to the log afterwards.
  const bool is_kernels = message.entry->has(Trait::witness) && lower_[mention.begin] != 'g';
  message.gpu =
      (is_kernels ? std::string_view(lower_) : line_).substr(mention.begin, mention.end - mention.begin);
}

}  // namespace offhand::diagnose
