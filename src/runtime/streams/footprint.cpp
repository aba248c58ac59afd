#include "runtime/streams/footprint.hpp"

namespace offhand::runtime {
namespace {

constexpr std::size_t most_spans = 128;
/// A loop touches the same few arrays again and again.
constexpr std::size_t recent_spans = 8;

/// Closes the narrowest gaps until at most half of the room is in use.
void shorten(std::vector<Span>& spans) {
  constexpr std::size_t kept = most_spans / 2;
  merge(spans);
  if (spans.size() <= kept) return;
  std::vector<std::size_t> gaps;
  for (std::size_t at = 1; at < spans.size(); ++at) gaps.push_back(spans[at].begin - spans[at - 1].end);
  const auto widest_closed = gaps.end() - kept;
  std::ranges::nth_element(gaps, widest_closed);
  merge(spans, *widest_closed);
}

}  // namespace

void Footprint::add(Span span, bool writes) {
  std::vector<Span>& spans = writes ? writes_ : reads_;
  for (std::size_t at = spans.size(); at > 0 && at + recent_spans > spans.size(); --at) {
    if (spans[at - 1].holds(span)) return;
  }
  if (spans.size() == most_spans) shorten(spans);
  spans.push_back(span);
}

void Footprint::add(const Footprint& other) {
  for (const Span span : other.reads_) add(span, false);
  for (const Span span : other.writes_) add(span, true);
}

bool Footprint::conflicts(Span span, bool writes) const {
  const auto meets = [span](Span other) { return span.meets(other); };
  return std::ranges::any_of(writes_, meets) || (writes && std::ranges::any_of(reads_, meets));
}

}  // namespace offhand::runtime
