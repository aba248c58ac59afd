#include "exec/plans/write_pacer.hpp"

#include <algorithm>

namespace offhand::exec {

WritePacer::Start WritePacer::next() {
  if (left_ == 0) return Start::nothing;
  --left_;
  if ((waiting_ = (waiting_ + 1) % batch) != 0) return Start::nothing;
  return recurrences_ < recurrences_needed_ ? Start::each : Start::batch;
}

void WritePacer::note_run(std::optional<std::size_t> hash, bool has_moved) {
  if (has_moved) left_ = patience;
  const bool recurs = !hash || std::ranges::count(singles_, *hash) > 0;
  if (!recurs) singles_[next_single_++ % singles_.size()] = *hash;
  recurrences_ = recurs ? std::min(recurrences_ + 1, recurrences_needed_) : 0;
}

bool WritePacer::note_batch(bool has_plan, std::size_t hash) {
  // By then the launches that it would have saved are a fair part of a compile.
  constexpr int hot = 32;
  constexpr int most_strangers = 16, longest_backoff = 1 << 12;
  if (has_plan) {
    strangers_ = refusals_ = 0;
    recurrences_needed_ = batch;
    return true;
  }
  auto known = std::ranges::find(recent_, hash, &Recent::hash);
  strangers_ = known == recent_.end() ? strangers_ + 1 : 0;
  if (known == recent_.end()) *--known = {hash, 0};
  std::rotate(recent_.begin(), known, known + 1);
  // Batches may also recur for a while and then change, as the rows of a triangle do.
  const int most_refusals = hot * static_cast<int>(recent_.size());
  const bool is_futile = ++refusals_ > most_refusals;
  if (is_futile) refusals_ -= hot + most_strangers;
  if (strangers_ == most_strangers || is_futile) {
    strangers_ = recurrences_ = 0;
    recurrences_needed_ = std::min(4 * recurrences_needed_, longest_backoff);
  }
  return ++recent_[0].sightings >= hot;
}

}  // namespace offhand::exec
