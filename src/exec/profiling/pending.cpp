#include "exec/profiling/pending.hpp"

#include <algorithm>

#include "exec/internal.hpp"
#include "runtime/device/registry.hpp"

namespace offhand::exec {
namespace {

template <class Work>
void on_each_used_device(const Work& work) {
  for (runtime::Device* device : runtime::known_devices()) {
    if (Evaluator::find(*device) == nullptr || device->was_reset()) continue;
    DeviceLock lock(*device);
    work(lock);
  }
}

/// A value that a pending one reads fuses into that, and one that a kernel has computed was only a step on
/// the way. Storing either would add work that the program does not do.
bool is_unused_result(const graph::Node& node) {
  return node.producer && node.handles > 0 && !node.computed_before &&
         std::ranges::all_of(node.readers, graph::is_spent);
}

}  // namespace

Clocks settle_before_profile() {
  start_writes();
  collect_all_times();
  Clocks clocks;
  on_each_used_device([&](DeviceLock& lock) { clocks[&lock->device] = lock->clock; });
  return clocks;
}

void start_profiled_work(const Clocks& start) {
  start_writes();
  on_each_used_device([&](DeviceLock& lock) {
    const auto known = start.find(&lock->device);
    const std::uint64_t since = known != start.end() ? known->second : 0;
    lock->profiled.erase_if(graph::is_spent);
    std::vector<graph::Handle> held;
    std::vector<graph::Node*> nodes;
    for (const std::weak_ptr<graph::Node>& link : lock->profiled) {
      const std::shared_ptr<graph::Node> node = link.lock();
      if (node && node->serial > since && is_unused_result(*node))
        nodes.push_back(held.emplace_back(graph::View{node, {}}).view().node.get());
    }
    try {
      if (!nodes.empty()) lock->store(nodes, {.unlocks = true});
    } catch (const OutOfMemory&) {
      // They stay pending, and the read that needs one reports this.
    }
  });
}

void collect_all_times(bool skips_interrupted) {
  on_each_used_device([&](DeviceLock& lock) {
    if (!lock->device.is_open() || (skips_interrupted && lock->abandoned)) return;
    lock.wait();
    collect_times(lock->device);
  });
}

}  // namespace offhand::exec
