#pragma once

#include <atomic>
#include <span>
#include <string>

#include "health/child.hpp"
#include "health/nvml/nvml.hpp"

namespace offhand::diagnose {

struct CardHistory {
  int status = nvml_status::unread;  ///< of opening it
  FixedText<96> name;
  FixedText<24> address;  ///< else "GPU 2"
  Readings first;
  Readings last;
  Readings peak;  ///< the highest good reading; for clock events, all that were seen
  bool hears_xids = false;
  int xid_count = 0;
  int xids[16] = {};  ///< distinct, in order
};

struct History {
  static constexpr unsigned most_cards = 64;

  int status = nvml_status::unread;
  FixedText<80> driver_version;
  unsigned card_count = 0;
  CardHistory all_cards[most_cards];
  /// How NVML hung or crashed, if it did.
  FixedText<120> failure;

  std::span<const CardHistory> cards() const { return {all_cards, card_count}; }
};

/// Reads every NVIDIA card's gauges in a child process, again and again until it is stopped.
class Monitor {
 public:
  /// Returns once there are first readings. `patience` is the seconds that a round of them may take.
  Monitor(double period, double patience);

  /// It is still being written, so only single readings make sense.
  const History& so_far() const { return state_->history; }
  /// After one last round.
  const History& stop();

 private:
  struct State {
    History history;
    std::atomic<int> rounds = 0;
    std::atomic<bool> stopping = false;
  };

  static void sample(State& state, double period);
  void note_failure(bool in_time);

  double patience_;
  Shared<State> state_;
  Child child_;
};

}  // namespace offhand::diagnose
