#include "plan/recurrence.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace offhand::planning {
namespace {

using graph::Operation;
using graph::Snapshot;

constexpr std::uint64_t multiplier = 0x9e3779b97f4a7c15;

std::uint64_t hash_of(const Snapshot& snapshot, int at, bool by_shape) {
  const Operation& operation = snapshot.operation(at);
  std::uint64_t hash = reinterpret_cast<std::uintptr_t>(operation.name);
  const auto mix = [&](std::uint64_t word) { hash = ((hash ^ hash >> 29) + word) * multiplier; };
  mix(static_cast<std::uint64_t>(operation.kind()) << 8 | operation.domain.size());
  for (std::size_t axis = 0; by_shape && axis < operation.domain.size(); ++axis) mix(operation.domain[axis]);
  // A constant is always one, but any other operand of the first round may be stored already.
  for (std::size_t which = 0; which < operation.inputs.size(); ++which) {
    const int source = snapshot.values[snapshot.input(at, which)].operation;
    mix(source >= 0 && snapshot.operation(source).domain.empty() &&
        is_generator(snapshot.operation(source).kind()));
  }
  return hash ^ hash >> 32;
}

struct Run {
  int begin = 0;
  int end = 0;
  int period = 0;
};

/// The longest stretch through the middle that repeats, with the shortest period that gives it.
Run longest_run(const std::vector<std::uint64_t>& hashes) {
  const auto count = static_cast<int>(hashes.size());
  Run best;
  for (int period = 1; period <= count / 2 && best.end - best.begin < count - period; ++period) {
    int begin = (count - period) / 2, end = begin;
    while (end + period < count && hashes[end] == hashes[end + period]) ++end;
    while (begin > 0 && hashes[begin - 1] == hashes[begin - 1 + period]) --begin;
    if (end - begin >= period && end + period - begin > best.end - best.begin)
      best = {begin, end + period, period};
  }
  return best;
}

}  // namespace

std::optional<Recurrence> Recurrence::find(const Snapshot& snapshot, bool by_shape, std::uint64_t marked,
                                           bool from_end) {
  Recurrence found;
  found.snapshot_ = &snapshot;
  std::vector<int>& sequence = found.sequence_;
  for (int at = 0; at < std::ssize(snapshot.operations); ++at) {
    if (snapshot.operations[at].serial != 0) sequence.push_back(at);
  }
  if (snapshot.updates == 0)
    std::ranges::sort(sequence, {}, [&](int at) { return snapshot.operations[at].serial; });
  const auto count = static_cast<int>(sequence.size());
  std::vector<std::uint64_t> hashes(count);
  std::ranges::transform(sequence, hashes.begin(), [&](int at) { return hash_of(snapshot, at, by_shape); });
  const Run run = longest_run(hashes);
  if (run.period == 0 || (run.end - run.begin) * 5 < count * 3) return std::nullopt;

  std::vector<int> places(snapshot.operations.size(), -1);
  found.last_read_.assign(count, -1);
  for (int place = 0; place < count; ++place) {
    places[sequence[place]] = place;
    for (std::size_t which = 0; which < snapshot.operation(sequence[place]).operand_count(); ++which) {
      const int source = snapshot.values[snapshot.input(sequence[place], which)].operation;
      if (source >= 0 && places[source] >= 0) found.last_read_[places[source]] = place;
    }
  }
  // The bytes that a cut before each place would store.
  std::vector<double> crossing(count + 2);
  for (int place = 0; place < count; ++place) {
    const graph::Node* node = snapshot.values[snapshot.operations[sequence[place]].first_value].node;
    if (node == nullptr || found.last_read_[place] < 0) continue;
    crossing[place + 1] += static_cast<double>(node->bytes());
    crossing[found.last_read_[place] + 1] -= static_cast<double>(node->bytes());
  }
  std::partial_sum(crossing.begin(), crossing.end(), crossing.begin());

  // A rolling hash of each rotation of the round.
  const int period = run.period;
  std::uint64_t rotation = 0, power = 1;
  for (int at = 0; at < period; ++at, power *= multiplier)
    rotation = rotation * multiplier + hashes[run.begin + at];
  const int in_step = from_end ? (run.end - run.begin) % period : 0;
  const int middle = run.begin + ((run.end - run.begin) / period - 1) / 2 * period;
  // With few rounds, much of what crosses a cut is read only by rounds that are still to come.
  const bool trusts_crossing = (run.end - run.begin) / period >= 5;
  std::tuple<double, bool, bool> least;
  for (int shift = 0; shift < period; ++shift) {
    const std::tuple own(trusts_crossing ? crossing[middle + (shift == 0 ? period : shift)] : 0,
                         rotation != marked, shift != in_step);
    if (shift == 0 || own < least) {
      least = own;
      found.first_ = run.begin + shift;
      found.phase = rotation;
    }
    rotation = rotation * multiplier + hashes[run.begin + shift] * (1 - power);
  }

  found.period_ = period;
  found.rounds = (run.end - found.first_) / period;
  found.has_prologue = found.first_ > 0;
  for (const int at : std::span(sequence).subspan(found.first_, period)) {
    found.weight += snapshot.operation(at).weight();
    const auto* update = std::get_if<graph::Update>(&snapshot.operation(at).attributes);
    found.writes = found.writes || (update != nullptr && update->region.size() < update->size);
  }
  return found;
}

std::vector<int> Recurrence::values_after(int finished, int count) const {
  const int cut = first_ + finished * period_;
  std::vector<int> values;
  for (int place = count == 0 ? 0 : cut - count * period_; place < cut; ++place) {
    // Nothing here reads the last round's state, but the next round will.
    const bool is_state = finished == rounds && rounds > 1 && place >= cut - period_ &&
                          last_read_[place - period_] >= cut - period_;
    const Snapshot::Entry& entry = snapshot_->operations[sequence_[place]];
    for (int value = entry.first_value; value < entry.first_value + entry.value_count; ++value) {
      const graph::Node* node = snapshot_->values[value].node;
      if (node != nullptr && (last_read_[place] >= cut || (is_state && node->handles > 0)))
        values.push_back(value);
    }
  }
  return values;
}

}  // namespace offhand::planning
