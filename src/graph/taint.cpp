#include "graph/taint.hpp"

#include <algorithm>

namespace offhand::graph {
namespace {

bool changes_only(const Operation& operation, std::span<const View> targets, const Node* node) {
  for (int table = 0; table < std::ssize(operation.indexed); ++table) {
    if (operation.indexed[table].node.get() != node && operation.writes_indexed(table)) return false;
  }
  return std::ranges::all_of(targets, [&](const View& target) { return target.node.get() == node; }) &&
         !(operation.function() && operation.function()->reports());
}

}  // namespace

void add_taint(Taints& taints, const std::shared_ptr<Taint>& taint) {
  // Bounds the cost of recording. Past it, a handle gets the benefit of the doubt.
  constexpr std::size_t most_taints = 16;
  if (taint->observed || std::ranges::count(taints, taint) > 0) return;
  if (taints.size() < most_taints) return taints.push_back(taint);
  taint->observed = true;
}

void observe(Node& node) {
  node.last_used = copy_clock.load(std::memory_order_relaxed);
  for (const std::shared_ptr<Taint>& taint : node.taints) taint->observed = true;
  node.taints.clear();
}

void observe_write(const Operation& operation, std::span<const View> targets) {
  for (const std::span<const View> views : {targets, {operation.inputs}, {operation.indexed}}) {
    for (const View& view : views) {
      for (const std::shared_ptr<Taint>& taint : view.node->taints) {
        if (!changes_only(operation, targets, taint->own)) taint->observed = true;
      }
    }
  }
}

}  // namespace offhand::graph
