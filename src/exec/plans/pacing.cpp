#include "exec/plans/pacing.hpp"

#include <algorithm>

#include <set>
#include <string_view>
#include "plan/recurrence.hpp"

namespace offhand::exec {
namespace {

using graph::Snapshot;
using planning::Recurrence;

/// With more, it is a loop over elements or rows rather than a few boundaries.
constexpr int most_minor_writes = 32;
/// But a long time step may write its few boundaries so many times.
constexpr int most_boundaries = 128;
/// Any number of rounds is made of its powers, so a loop has two or three kernels.
constexpr int radix = 8;
constexpr int most_weight_of_chunk = 512;
/// A loop that is read at a steady interval gets one kernel for the interval.
constexpr int steady_repeats = 2;

Cut cut_of(const Snapshot& snapshot, std::span<const int> values) {
  Cut cut;
  for (const int value : values) cut.emplace_back(owner_of(*snapshot.values[value].node));
  return cut;
}

/// Without `finishes`, only whole chunks of the largest size.
Cuts cut_in_chunks(const Snapshot& snapshot, const Recurrence& loop, bool are_alike, bool finishes) {
  int chunk = 1;
  while (are_alike && !loop.writes && chunk * radix * loop.weight <= most_weight_of_chunk &&
         chunk * radix <= loop.rounds)
    chunk *= radix;
  Cuts cuts;
  if (loop.has_prologue) cuts.in_order.push_back(cut_of(snapshot, loop.values_after(0, 0)));
  for (int done = 0; chunk > 0; chunk = finishes ? chunk / radix : 0) {
    while (done + chunk <= loop.rounds)
      cuts.in_order.push_back(cut_of(snapshot, loop.values_after(done += chunk, chunk)));
  }
  return cuts;
}

graph::LoopMark mark_in(const Snapshot& snapshot) {
  for (const Snapshot::Value& value : snapshot.values) {
    if (value.node != nullptr && value.node->loop.phase != 0) return value.node->loop;
  }
  return {};
}

void set_marks(const Snapshot& snapshot, const graph::LoopMark& mark) {
  for (const Snapshot::Value& value : snapshot.values) {
    if (value.node != nullptr && (value.operation >= 0 || value.node->loop.phase != 0))
      value.node->loop = mark;
  }
}

Cuts cut_moving_writes(const Snapshot& snapshot) {
  Cuts cuts = cut_at_each_write(snapshot);
  cuts.are_moving_writes = true;
  return cuts;
}

/// Whether each write is to a new part of one array, with reductions between, as in a factorisation. Little
/// of that fuses, and no two stretches of it are alike.
bool eliminates(const Snapshot& snapshot) {
  constexpr std::size_t fewest_places = 4;
  constexpr int fewest_reductions = 16;
  std::set<std::pair<int, std::int64_t>> places;
  std::set<int> arrays;
  std::pair<int, std::int64_t> last(-1, 0);
  int reductions = 0;
  for (const Snapshot::Entry& entry : snapshot.operations) {
    reductions += entry.operation->kind() == graph::Kind::reduce ? 1 : 0;
    const auto* update = std::get_if<graph::Update>(&entry.operation->attributes);
    if (update == nullptr) continue;
    const int array = *arrays.insert(snapshot.values[entry.first_value].array).first;
    const std::pair place(array, update->region.offset);
    if (std::exchange(last, place) != place && !places.insert(place).second) return false;
  }
  return places.size() >= fewest_places * arrays.size() && !arrays.empty() &&
         reductions >= std::max(snapshot.updates, fewest_reductions);
}

/// The boundaries of a time loop are the same places in each round.
bool has_few_minor_places(const Snapshot& snapshot) {
  std::set<std::array<std::int64_t, 3>> places;
  for (const Snapshot::Entry& entry : snapshot.operations) {
    const auto* update = std::get_if<graph::Update>(&entry.operation->attributes);
    if (update != nullptr && update->is_minor())
      places.insert({update->size, update->region.offset, update->region.size()});
    if (places.size() > most_minor_writes) return false;
  }
  return true;
}

}  // namespace

std::shared_ptr<graph::Node> owner_of(const graph::Node& node) {
  const graph::Links& links = node.producer->operand(0).node->readers;
  for (auto link = links.rbegin(); link != links.rend(); ++link) {
    if (std::shared_ptr<graph::Node> reader = link->lock(); reader.get() == &node) return reader;
  }
  internal_error("a pending node is not among its operand's readers");
}

Cuts cut_at_each_write(const Snapshot& snapshot) {
  Cuts cuts;
  for (const Snapshot::Entry& entry : snapshot.operations) {
    if (entry.operation->kind() == graph::Kind::update)
      cuts.in_order.push_back(cut_of(snapshot, std::array{entry.first_value}));
  }
  return cuts;
}

Cuts cut_before_planning(const Snapshot& snapshot, bool is_restless, bool is_churning) {
  if ((is_restless && snapshot.updates > 1) || eliminates(snapshot)) return cut_moving_writes(snapshot);
  const graph::LoopMark mark = mark_in(snapshot);
  const std::optional<Recurrence> loop = Recurrence::find(snapshot, true, mark.phase, true);
  if (snapshot.minor_updates > most_minor_writes) {
    if (!has_few_minor_places(snapshot)) return cut_moving_writes(snapshot);
    if (loop && loop->rounds > 1) return cut_in_chunks(snapshot, *loop, true, true);
    return snapshot.minor_updates > most_boundaries ? cut_moving_writes(snapshot) : Cuts{};
  }
  if (!loop) {
    // A loop over slices of changing size, which is read at uneven intervals, never repeats a structure.
    const bool resizes = is_churning && snapshot.updates > 1 && Recurrence::find(snapshot, false, 0, true);
    return resizes ? cut_moving_writes(snapshot) : Cuts{};
  }

  // The first time, it may as well be a long formula. It is a time loop once it goes on from its own result.
  const bool goes_on = loop->phase == mark.phase;
  const int repeats = !goes_on ? steady_repeats - 1 : loop->rounds == mark.rounds ? mark.repeats + 1 : 0;
  set_marks(snapshot, {loop->phase, loop->rounds, repeats});
  return goes_on && repeats < steady_repeats ? cut_in_chunks(snapshot, *loop, true, true) : Cuts{};
}

Cuts cut_at_limit(const Snapshot& snapshot, bool is_churning) {
  if ((is_churning && snapshot.updates > 0 && snapshot.updates == snapshot.minor_updates) ||
      eliminates(snapshot))
    return cut_moving_writes(snapshot);
  const bool has_few_places = has_few_minor_places(snapshot);
  for (const bool by_shape : {true, false}) {
    const std::optional<Recurrence> loop =
        Recurrence::find(snapshot, by_shape, mark_in(snapshot).phase, false);
    if (loop && loop->rounds > 1 && has_few_places && (by_shape || snapshot.updates == 0)) {
      set_marks(snapshot, {loop->phase});
      return cut_in_chunks(snapshot, *loop, by_shape, false);
    }
    // Many writes to a few places are the boundaries of a long step, which shows once the graph is longer.
    if (snapshot.minor_updates > most_minor_writes)
      return has_few_places ? Cuts{} : cut_moving_writes(snapshot);
    if (loop && !by_shape) return cut_moving_writes(snapshot);
  }
  return {};
}

// Content-defined chunking: along the critical path, the place whose last 32 operations have the least hash.
std::shared_ptr<graph::Node> find_anchor(const Snapshot& snapshot) {
  struct Path {
    int length = 0;
    int previous = -1;
    std::uint64_t hash = 0;
  };
  std::vector<Path> paths(snapshot.operations.size());
  for (int at = 0; at < std::ssize(paths); ++at) {
    const graph::Operation& operation = snapshot.operation(at);
    Path& path = paths[at];
    for (std::size_t which = 0; which < operation.operand_count(); ++which) {
      const int source = snapshot.values[snapshot.input(at, which)].operation;
      if (source >= 0 && paths[source].length > path.length)
        path = {paths[source].length, source, paths[source].hash};
    }
    ++path.length;
    // The name's text and not its address, so that the next process finds its kernels on disk.
    path.hash = (path.hash << 2) + std::hash<std::string_view>()(operation.name);
  }

  const auto last = std::ranges::max_element(paths, {}, &Path::length);
  const graph::Node* anchor = nullptr;
  std::uint64_t least = UINT64_MAX;
  for (int at = last->previous; at >= 0 && paths[at].length > last->length / 2; at = paths[at].previous) {
    const graph::Node* node = snapshot.values[snapshot.operations[at].first_value].node;
    // The path's end depends on where the limit fell.
    if (node == nullptr || paths[at].length > last->length / 8 * 7 || paths[at].hash >= least) continue;
    least = paths[at].hash;
    anchor = node;
  }
  return anchor != nullptr ? owner_of(*anchor) : nullptr;
}

}  // namespace offhand::exec
