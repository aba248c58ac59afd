#include "exec/pending_writes.hpp"

#include <algorithm>

namespace offhand::exec {

void PendingWrites::add(const std::shared_ptr<graph::Node>& node) {
  if (!std::exchange(node->is_listed, true)) listed_.emplace_back(node);
  const auto holds_it = [&](const graph::Handle& handle) { return handle.view().node == node; };
  if (node->pending_cost.has_failed_writes && std::ranges::none_of(held_, holds_it))
    held_.emplace_back(graph::View{node});
}

std::vector<std::shared_ptr<graph::Node>> PendingWrites::collect() {
  release_started();
  std::vector<std::shared_ptr<graph::Node>> nodes;
  listed_.erase_if([&](const std::weak_ptr<graph::Node>& link) {
    std::shared_ptr<graph::Node> node = link.lock();
    if (!node || !(node->is_listed = node->producer && node->handles > 0)) return true;
    nodes.push_back(std::move(node));
    return false;
  });
  return nodes;
}

void PendingWrites::release_started() {
  std::erase_if(held_, [](const graph::Handle& handle) { return !handle.view().node->producer; });
}

}  // namespace offhand::exec
