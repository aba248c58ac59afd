#include "health/nvml/source.hpp"

#include <fmt/format.h>

namespace offhand::diagnose {
namespace {

void add_xid(CardHistory& history, int number) {
  const std::span<const int> known(history.xids, history.xid_count);
  if (known.size() < std::size(history.xids) && std::ranges::count(known, number) == 0)
    history.xids[history.xid_count++] = number;
}

}  // namespace

void NvmlSource::open(History& history) {
  unsigned count = 0;
  int status = nvml_.start();
  if (status == nvml_status::success) {
    history.driver_version = nvml_.driver_version();
    status = nvml_.count_cards(count);
  }
  history.status = status;
  cards_.resize(std::min(count, History::most_cards));
  for (unsigned index = 0; index < cards_.size(); ++index) {
    CardHistory& card = history.all_cards[history.card_count++];
    card.through_nvml = true;
    card.address = fmt::format("GPU {}", index);
    card.status = nvml_.open_card(index, cards_[index]);
    if (card.status != nvml_status::success) continue;
    card.name = nvml_.name_of(cards_[index]);
    if (const std::string address = nvml_.address_of(cards_[index]); !address.empty()) card.address = address;
    card.hears_xids = nvml_.listen_to(cards_[index]);
  }
}

void NvmlSource::read(History& history, bool /*is_last*/) {
  for (std::size_t index = 0; index < cards_.size(); ++index) {
    CardHistory& card = history.all_cards[index];
    if (card.status != nvml_status::success) continue;
    for (std::size_t at = 0; at < card.last.all.size(); ++at)
      card.record(static_cast<Gauge>(at), nvml_.read(cards_[index], static_cast<Gauge>(at)));
  }
  constexpr int most_in_a_round = 4096;
  std::optional<Nvml::Xid> xid;
  for (int taken = 0; taken < most_in_a_round && (xid = nvml_.next_xid()); ++taken) {
    const auto card = std::ranges::find(cards_, xid->card);
    if (card != cards_.end()) add_xid(history.all_cards[card - cards_.begin()], xid->number);
  }
}

Result assess_nvml(const History& history) {
  if (!history.failure.empty())
    return problem("NVML", Status::fail, "it " + history.failure.str(), entry("health:driver-hangs"), true);
  if (history.status == nvml_status::success && history.card_count == 0)
    return problem("NVML", Status::fail, "it sees no card", entry("smi:no-devices"));
  if (history.status == nvml_status::success)
    return {"NVML", Status::pass, fmt::format("driver {}", history.driver_version.str())};
  const Entry& known = entry("nvml", history.status);
  if (history.status == nvml_status::library_not_found)
    return {"NVML", Status::not_checked,
            "libnvidia-ml.so.1 is not installed, so no NVIDIA card's health is known"};
  return problem("NVML", Status::fail, fmt::format("error {}: {}", history.status, known.meaning()), known);
}

}  // namespace offhand::diagnose
