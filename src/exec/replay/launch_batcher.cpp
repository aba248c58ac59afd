#include "exec/replay/launch_batcher.hpp"

#include <algorithm>
#include <string_view>

#include "offhand/errors.hpp"
#include "runtime/memory/allocator.hpp"
#include "runtime/streams/stream_tracker.hpp"

namespace offhand::exec {

void LaunchBatcher::add(const std::shared_ptr<runtime::Executable>& kernel, const runtime::Launch& launch) {
  if (!std::exchange(holds_pool_, true)) device_.allocator().pool().hold([this] { submit(); });
  device_.streams().announce(launch.reads, launch.writes);
  kernels_.push_back(kernel);
  words_.insert(words_.end(), {reinterpret_cast<std::uintptr_t>(kernel.get()),
                               static_cast<std::uint64_t>(launch.blocks), launch.arguments.size()});
  words_.insert(words_.end(), launch.arguments.begin(), launch.arguments.end());
}

std::vector<std::pair<runtime::Executable*, runtime::Launch>> LaunchBatcher::launches() const {
  std::vector<std::pair<runtime::Executable*, runtime::Launch>> all;
  all.reserve(kernels_.size());
  for (std::span rest(words_); !rest.empty(); rest = rest.subspan(3 + rest[2]))
    all.emplace_back(kernels_[all.size()].get(),
                     runtime::Launch{0, static_cast<std::int64_t>(rest[1]), rest.subspan(3, rest[2])});
  return all;
}

runtime::Graph* LaunchBatcher::find_graph() {
  // A graph takes as long to make as a few runs of its launches.
  constexpr std::size_t fewest_launches = 4, most_graphs = 64;
  constexpr int earlier_runs = 3;
  if (kernels_.size() < fewest_launches) return nullptr;
  if (const auto known = std::ranges::find(known_, words_, &Known::words); known != known_.end()) {
    known_.splice(known_.begin(), known_, known);
    return known->graph.get();
  }
  const std::size_t hash = std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof words_[0]});
  recent_[runs_++ % recent_.size()] = hash;
  if (std::ranges::count(recent_, hash) <= earlier_runs) return nullptr;
  if (known_.size() == most_graphs) known_.pop_back();
  return known_.emplace_front(Known{words_, kernels_, device_.queue().make_graph(launches())}).graph.get();
}

void LaunchBatcher::submit() {
  try {
    if (runtime::Graph* graph = find_graph()) {
      device_.queue().launch_graph(*graph);
    } else {
      for (const auto& [kernel, launch] : launches()) device_.queue().launch(*kernel, launch);
    }
  } catch (const Error& error) {
    if (failure_.empty()) failure_ = error.what();
  }
  kernels_.clear();
  words_.clear();
}

std::string LaunchBatcher::flush() {
  submit();
  if (std::exchange(holds_pool_, false)) device_.allocator().pool().hold(nullptr);
  return std::exchange(failure_, {});
}

}  // namespace offhand::exec
