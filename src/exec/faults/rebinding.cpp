#include "exec/faults/rebinding.hpp"

#include <algorithm>
#include <utility>

#include "exec/internal.hpp"
#include "support/log.hpp"

namespace offhand::exec {

using graph::Node;

struct RebindingTaint : graph::Taint {
  std::weak_ptr<Node> origin;
  std::uint64_t rebound_at = ++graph::copy_clock;
  bool reads_origin = false;
  std::atomic<bool> dropped = false;
};

namespace {

constexpr const char* lost_write =
    "this array missed a write: a copy of its handle, such as a parameter or a named view, was rebound with "
    "`=` and then dropped unused. `r = x` only gives the handle `r` another array; write r.assign(x) to "
    "store into the one that it has, or take the parameter as Array<T>&. If no write was meant, give the "
    "new value a name of its own";

/// Taints what was recorded from the node since a time, and is still pending.
void taint_readers(Node& node, std::uint64_t since, const std::shared_ptr<graph::Taint>& taint) {
  const std::uint64_t visit = graph::fresh_visit();
  std::vector<Node*> unvisited = {&node};
  while (!unvisited.empty()) {
    Node& source = *unvisited.back();
    unvisited.pop_back();
    graph::add_taint(source.taints, taint);
    for (const std::weak_ptr<Node>& link : source.readers) {
      const std::shared_ptr<Node> reader = link.lock();
      // A pending write counts as the kernel that it will be.
      if (reader && reader->is_update() && &source != &node) taint->observed = true;
      if (reader && reader->producer && reader->born >= since && std::exchange(reader->visit, visit) != visit)
        unvisited.push_back(reader.get());
    }
  }
}

void refuse(const RebindingTaint& rebound) {
  const std::shared_ptr<Node> origin = rebound.origin.lock();
  if (!origin) return;
  const DeviceLock lock(*origin->device);
  lock->faults.add_missed_write(*origin, lost_write);
  // No read is left to throw from, if it has been made already or is another library's to make.
  const bool was_read = !rebound.reads_origin && origin->last_used >= rebound.rebound_at;
  if (was_read || origin->sharers > 0) warn_once("lost write", lost_write);
}

}  // namespace

void refuse_lost_write(const Node& value, const Node& origin) {
  for (const std::shared_ptr<graph::Taint>& taint : value.taints) {
    const auto& rebound = static_cast<const RebindingTaint&>(*taint);
    if (rebound.dropped && !rebound.observed && rebound.origin.lock().get() == &origin)
      throw Error(std::string("iterate: ") + lost_write);
  }
}

Rebinding::Rebinding(const std::shared_ptr<Node>& origin) : taint_(std::make_shared<RebindingTaint>()) {
  taint_->origin = origin;
}

bool Rebinding::is_meant() const { return taint_->observed; }

void Rebinding::bind_own(Node& node) {
  const DeviceLock lock(*node.device);
  graph::add_taint(node.taints, taint_);
  taint_->own = &node;
}

void Rebinding::bind_shared(Node& node, std::uint64_t made_at) {
  const DeviceLock lock(*node.device);
  if (node.last_used >= made_at && &node != taint_->origin.lock().get()) taint_->observed = true;
}

void Rebinding::unbind(const std::shared_ptr<Node>& node, std::uint64_t used_since) {
  if (taint_->own.exchange(nullptr) == node.get() || used_since == 0) return;
  // A shared value is tainted only now, so that a copy which is never rebound costs nothing.
  constexpr std::size_t most_shared = 64;
  const DeviceLock lock(*node->device);
  if (node->last_used >= used_since || shared_.size() == most_shared) taint_->observed = true;
  if (is_meant()) return;
  taint_readers(*node, used_since, taint_);
  shared_.emplace_back(node);
  if (node == taint_->origin.lock()) taint_->reads_origin = true;
}

void Rebinding::drop(std::shared_ptr<const void> value, Node& node) {
  // In `x = x + v; v = v - x`, each handle's value is all that keeps the other's taint alive.
  graph::Taints suspects;
  {
    const DeviceLock lock(*node.device);
    suspects = node.taints;
  }
  value.reset();
  for (const std::weak_ptr<Node>& link : shared_) {
    if (const std::shared_ptr<Node> shared = link.lock()) {
      const DeviceLock lock(*shared->device);
      std::erase(shared->taints, taint_);
    }
  }
  std::erase(suspects, taint_);
  taint_->dropped = true;
  if (is_meant() || taint_.use_count() > 1) return;

  refuse(*taint_);
  for (const std::shared_ptr<graph::Taint>& taint : suspects) {
    const auto& other = static_cast<const RebindingTaint&>(*taint);
    if (other.dropped && !other.observed && taint.use_count() == 1) refuse(other);
  }
}

}  // namespace offhand::exec
