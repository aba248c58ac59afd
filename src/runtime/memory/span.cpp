#include "runtime/memory/span.hpp"

namespace offhand::runtime {

void merge(std::vector<Span>& spans, std::size_t gap) {
  std::ranges::sort(spans, {}, &Span::begin);
  std::size_t kept = 0;
  for (const Span span : spans) {
    if (kept > 0 && span.begin - std::min(span.begin, spans[kept - 1].end) <= gap) {
      spans[kept - 1].end = std::max(spans[kept - 1].end, span.end);
    } else {
      spans[kept++] = span;
    }
  }
  spans.resize(kept);
}

std::vector<Span> without(Span span, std::span<const Span> holes) {
  std::vector<Span> inside;
  for (const Span hole : holes) {
    if (hole.meets(span)) inside.push_back(hole);
  }
  merge(inside);
  std::vector<Span> rest;
  for (const Span hole : inside) {
    if (hole.begin > span.begin) rest.push_back({span.begin, hole.begin});
    span.begin = hole.end;
  }
  if (!span.empty()) rest.push_back(span);
  return rest;
}

}  // namespace offhand::runtime
