#include "exec/replay/launch_chains.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "lower/merging.hpp"
#include "runtime/device/counters.hpp"

namespace offhand::exec {
namespace {

/// More would save little of a launch each, and be slow to compile.
constexpr std::size_t most_parts = 8;
constexpr std::size_t fewest_parts = 3;
/// A run is served well by a chain that takes so many of its launches.
constexpr std::size_t enough_parts = 4;
constexpr std::size_t most_chains = 32;
constexpr int hot_sightings = 384;

}  // namespace

std::size_t LaunchChains::count_taken(const Chain& chain, std::span<const HeldKernel> run) {
  std::size_t count = 0;
  for (const HeldKernel& part : chain.parts)
    count += count < run.size() && part.executable == run[count].executable ? 1 : 0;
  return count;
}

void LaunchChains::launch(std::span<const HeldKernel> kernels, Launches launches) {
  for (std::size_t at = 0; at < kernels.size(); ++runtime::counters.kernels_launched) {
    std::size_t length = 0;
    while (length < most_parts && at + length < kernels.size() && kernels[at + length].code) ++length;
    const auto run = kernels.subspan(at, length);

    const Chain* best = nullptr;
    std::size_t taken = 1;
    for (auto chain = chains_.rbegin(); chain != chains_.rend() && taken < length; ++chain) {
      if (const std::size_t count = count_taken(*chain, run); count > taken) {
        best = &*chain;
        taken = count;
      }
    }
    if (length >= fewest_parts && taken < std::min(length, enough_parts)) note(run);
    best != nullptr ? launch_chain(*best, launches.subspan(at, taken))
                    : device_.queue().launch(*launches[at].first, launches[at].second);
    at += taken;
  }
}

// Only the set of kernels counts. A chain that cycles through it serves any order fairly well.
void LaunchChains::note(std::span<const HeldKernel> run) {
  const auto is_first = [&](const HeldKernel& kernel) {
    return &*std::ranges::find(run, kernel.executable, &HeldKernel::executable) == &kernel;
  };
  std::size_t hash = 0;
  for (const HeldKernel& kernel : run) {
    const auto address = reinterpret_cast<std::uintptr_t>(kernel.executable.get());
    hash += is_first(kernel) ? address * (address >> 4) : 0;
  }
  const auto is_own = [&](const Sightings& known) { return known.hash == hash; };
  auto* known = std::ranges::find_if(sightings_, is_own);
  if (known == sightings_.end()) {
    known = std::ranges::min_element(sightings_, {}, &Sightings::count);
    *known = {hash, 0};
  }
  if (++known->count < hot_sightings || !hot_.empty()) return;
  hot_.reserve(most_parts);
  std::ranges::copy_if(run, std::back_inserter(hot_), is_first);
  for (std::size_t at = 0; hot_.size() < most_parts; ++at) hot_.push_back(hot_[at]);
  known->count = 0;
}

void LaunchChains::launch_chain(const Chain& chain, Launches launches) {
  words_.clear();
  for (const HeldKernel& part : chain.parts) {
    const std::size_t first = words_.size();
    words_.resize(first + 1 + part.code->slots);
    if (launches.empty() || launches[0].first != part.executable.get()) continue;
    words_[first] = launches[0].second.blocks;
    std::copy_n(launches[0].second.arguments.begin(), part.code->slots, &words_[first] + 1);
    launches = launches.subspan(1);
  }
  device_.queue().launch(*chain.executable, {0, 1, words_});
}

void LaunchChains::compile_hot() {
  if (hot_.empty()) return;
  std::vector<HeldKernel> parts = std::exchange(hot_, {});
  std::vector<const ir::Kernel*> code;
  for (const HeldKernel& part : parts) code.push_back(part.code.get());
  const lower::Chain made = lower::chain(code, device_.backend().target());
  parts.resize(made.parts);
  const auto has_them = [&](const Chain& chain) { return count_taken(chain, parts) == parts.size(); };
  if (parts.size() < 2 || std::ranges::any_of(chains_, has_them)) return;

  device_.compile_unlocked(device_.uncompiled(std::array{&made.kernel}));
  Chain chain{device_.executable(made.kernel), std::move(parts)};
  if (chains_.size() == most_chains) chains_.erase(chains_.begin());
  chains_.push_back(std::move(chain));
}

void LaunchChains::end_loop() {
  sightings_ = {};
  hot_.clear();
}

}  // namespace offhand::exec
