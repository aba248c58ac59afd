#include "health/nvml/monitor.hpp"

#include <fmt/format.h>

#include <chrono>
#include <csignal>
#include <thread>
#include <vector>

namespace offhand::diagnose {
namespace {

void read_gauges(const Nvml& nvml, Nvml::Card card, CardHistory& history) {
  for (std::size_t at = 0; at < history.last.all.size(); ++at) {
    const auto gauge = static_cast<Gauge>(at);
    const Reading reading = history.last[gauge] = nvml.read(card, gauge);
    if (history.first[gauge].status == nvml_status::unread) history.first[gauge] = reading;
    Reading& peak = history.peak[gauge];
    if (!peak.ok()) {
      peak = reading;
    } else if (reading.ok()) {
      peak.value =
          gauge == Gauge::clock_events ? peak.value | reading.value : std::max(peak.value, reading.value);
    }
  }
}

void add_xid(CardHistory& history, int number) {
  const std::span<const int> known(history.xids, history.xid_count);
  if (known.size() < std::size(history.xids) && std::ranges::count(known, number) == 0)
    history.xids[history.xid_count++] = number;
}

std::vector<Nvml::Card> open_cards(Nvml& nvml, History& history) {
  unsigned count = 0;
  int status = nvml.start();
  if (status == nvml_status::success) {
    history.driver_version = nvml.driver_version();
    status = nvml.count_cards(count);
  }
  history.status = status;
  std::vector<Nvml::Card> cards(std::min(count, History::most_cards));
  for (unsigned index = 0; index < cards.size(); ++index) {
    CardHistory& card = history.all_cards[history.card_count++];
    card.address = fmt::format("GPU {}", index);
    card.status = nvml.open_card(index, cards[index]);
    if (card.status != nvml_status::success) continue;
    card.name = nvml.name_of(cards[index]);
    if (const std::string address = nvml.address_of(cards[index]); !address.empty()) card.address = address;
    card.hears_xids = nvml.listen_to(cards[index]);
  }
  return cards;
}

}  // namespace

Monitor::Monitor(double period, double patience)
    : patience_(patience), child_([&] { sample(*state_, period); }) {
  note_failure(child_.wait(patience_, [&] { return state_->rounds > 0; }));
}

void Monitor::sample(State& state, double period) {
  // It must outlive a program that the terminal interrupts.
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) std::signal(signal, SIG_IGN);
  Nvml nvml;
  const std::vector<Nvml::Card> cards = open_cards(nvml, state.history);
  for (bool is_last = false; !cards.empty() && !is_last;) {
    is_last = state.stopping;
    for (std::size_t index = 0; index < cards.size(); ++index) {
      CardHistory& card = state.history.all_cards[index];
      if (card.status == nvml_status::success) read_gauges(nvml, cards[index], card);
    }
    constexpr int most_in_a_round = 4096;
    std::optional<Nvml::Xid> xid;
    for (int taken = 0; taken < most_in_a_round && (xid = nvml.next_xid()); ++taken) {
      const auto card = std::ranges::find(cards, xid->card);
      if (card != cards.end()) add_xid(state.history.all_cards[card - cards.begin()], xid->number);
    }
    ++state.rounds;
    constexpr std::chrono::duration<double> nap(0.02);
    for (double slept = 0; slept < period && !state.stopping; slept += nap.count())
      std::this_thread::sleep_for(nap);
  }
}

void Monitor::note_failure(bool in_time) {
  if (!state_->history.failure.empty()) return;
  const std::string failure = in_time ? child_.crash() : fmt::format("gave no answer in {:g} s", patience_);
  if (!in_time) child_.kill();
  state_->history.failure = failure;
}

const History& Monitor::stop() {
  state_->stopping = true;
  if (state_->history.failure.empty()) note_failure(child_.wait(patience_));
  return state_->history;
}

}  // namespace offhand::diagnose
