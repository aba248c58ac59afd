#include "lower/tasks/row_cache.hpp"

#include <algorithm>

#include "lower/lower.hpp"

namespace offhand::lower::tasks {
namespace {

constexpr int cost_worth_keeping = 16;
// A local's size is part of the kernel, so there are just two.
constexpr std::int64_t small_room = 1 << 13;
constexpr std::int64_t large_room = 1 << 18;
constexpr std::int64_t most_bytes = 4 << 20;

}  // namespace

RowCache::RowCache(Writer& writer, const Body& body, std::span<const Pass> passes, std::int64_t length) {
  const std::int64_t room = length <= small_room ? small_room : large_room;
  if (length > room || writer.context.is_flexible) return;
  const std::vector<FusedValue>& fused_values = writer.group.fused_values;
  std::vector<const Pass*> makers(fused_values.size());
  std::int64_t bytes = 0;

  for (const Pass& pass : passes) {
    // Only the presence of a value matters here: it stops the search for what the pass needs.
    Known available = body.nothing_known();
    const auto provide = [&](int fused) { available[fused].real = writer.literal(DType::int32, 0); };
    std::ranges::for_each(pass.hoisted, provide);
    for (const Entry& entry : entries_) provide(entry.fused);

    // The last such fused value first, since keeping it may make those that feed it needless.
    std::vector<int> cone = body.cone(pass.roots, available);
    for (int below = static_cast<int>(fused_values.size());;) {
      const auto found = std::find_if(cone.rbegin(), cone.rend(), [&](int at) {
        return at < below && makers[at] != nullptr && fused_values[at].operation >= 0 &&
               fused_values[at].leader < 0 &&
               TargetCosts(writer.context.target)
                       .cost_of(writer.context.operation(fused_values[at].operation)) >= cost_worth_keeping;
      });
      if (found == cone.rend()) break;
      below = *found;

      std::vector<int> results;
      std::int64_t more = 0;
      for (int at = below; at < std::ssize(fused_values); ++at) {
        if (at != below && fused_values[at].leader != below) continue;
        results.push_back(at);
        more += room * size_of(fused_values[at].dtype);
      }
      if (bytes + more > most_bytes) continue;
      bytes += more;
      for (const int at : results) {
        entries_.push_back({at, makers[below], writer.local_elements(fused_values[at].dtype, room)});
        provide(at);
      }
      cone = body.cone(pass.roots, available);
    }
    for (const int at : cone) {
      if (makers[at] == nullptr) makers[at] = &pass;
    }
  }
}

void RowCache::recall(const Pass& pass, ir::Value position, Known& known) const {
  for (const Entry& entry : entries_) {
    if (entry.maker < &pass) known[entry.fused] = entry.row.load(position);
  }
}

void RowCache::keep(const Pass& pass, ir::Value position, const Known& known) const {
  for (const Entry& entry : entries_) {
    if (entry.maker == &pass) entry.row.store(position, known[entry.fused]);
  }
}

}  // namespace offhand::lower::tasks
