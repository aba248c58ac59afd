#include "exec/replay/launch_batcher.hpp"

#include <algorithm>
#include <string_view>

#include "offhand/errors.hpp"
#include "runtime/device/counters.hpp"
#include "runtime/memory/allocator.hpp"
#include "runtime/streams/stream_tracker.hpp"

namespace offhand::exec {

void LaunchBatcher::add(HeldKernel kernel, const runtime::Launch& launch) {
  if (!std::exchange(holds_pool_, true)) device_.allocator().pool().hold([this] { submit(); });
  reads_.insert(reads_.end(), launch.reads.begin(), launch.reads.end());
  writes_.insert(writes_.end(), launch.writes.begin(), launch.writes.end());
  words_.insert(words_.end(), {reinterpret_cast<std::uintptr_t>(kernel.executable.get()),
                               static_cast<std::uint64_t>(launch.blocks), launch.arguments.size()});
  kernels_.push_back(std::move(kernel));
  words_.insert(words_.end(), launch.arguments.begin(), launch.arguments.end());
}

std::vector<std::pair<runtime::Executable*, runtime::Launch>> LaunchBatcher::launches() const {
  std::vector<std::pair<runtime::Executable*, runtime::Launch>> all;
  all.reserve(kernels_.size());
  for (std::span rest(words_); !rest.empty(); rest = rest.subspan(3 + rest[2]))
    all.emplace_back(kernels_[all.size()].executable.get(),
                     runtime::Launch{0, static_cast<std::int64_t>(rest[1]), rest.subspan(3, rest[2])});
  return all;
}

runtime::Graph* LaunchBatcher::find_graph() {
  constexpr std::size_t fewest_launches = 4;
  if (kernels_.size() < fewest_launches) return nullptr;
  // Runs that have a graph age the others too, so a cycle that is too long for the graphs makes none.
  std::size_t& hash = recent_[runs_++ % recent_.size()];
  hash = 0;
  if (const auto known = std::ranges::find(known_, words_, &Known::words); known != known_.end()) {
    known_.splice(known_.begin(), known_, known);
    return known->graph.get();
  }
  hash = std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof words_[0]});
  if (std::ranges::count(recent_, hash) <= earlier_runs) return nullptr;
  if (known_.size() == most_graphs) known_.pop_back();
  return known_.emplace_front(Known{words_, kernels_, device_.queue().make_graph(launches())}).graph.get();
}

void LaunchBatcher::submit() {
  if (kernels_.empty()) return;
  try {
    device_.streams().announce(reads_, writes_, true);
    if (runtime::Graph* graph = find_graph()) {
      device_.queue().launch_graph(*graph);
      runtime::counters.kernels_launched += std::ssize(kernels_);
    } else {
      chains.launch(kernels_, launches());
    }
  } catch (const Error& error) {
    if (failure_.empty()) failure_ = error.what();
  }
  kernels_.clear();
  words_.clear();
  reads_.clear();
  writes_.clear();
}

std::string LaunchBatcher::flush() {
  submit();
  if (std::exchange(holds_pool_, false)) device_.allocator().pool().hold(nullptr);
  return std::exchange(failure_, {});
}

}  // namespace offhand::exec
