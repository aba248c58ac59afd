#include "runtime/cache/executable_cache.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include <unordered_set>
#include "ir/passes/passes.hpp"
#include "offhand/errors.hpp"

namespace offhand::runtime {

std::shared_ptr<Executable> ExecutableCache::find_or_compile(const ir::Kernel& kernel) {
  std::string identity = ir::identity_of(kernel);
  if (const auto found = by_identity_.find(identity); found != by_identity_.end()) {
    newest_first_.splice(newest_first_.begin(), newest_first_, found->second);
    return found->second->executable;
  }
  return add({std::move(identity), backend_.compile(ir::optimize(kernel))}).executable;
}

std::vector<ir::Kernel> ExecutableCache::missing(std::span<const ir::Kernel* const> kernels) const {
  std::unordered_set<std::string> met;
  std::vector<ir::Kernel> distinct;
  for (const ir::Kernel* kernel : kernels) {
    std::string identity = ir::identity_of(*kernel);
    if (!by_identity_.contains(identity) && met.insert(std::move(identity)).second)
      distinct.push_back(*kernel);
  }
  return distinct;
}

std::vector<ExecutableCache::Entry> ExecutableCache::compile_all(std::span<const ir::Kernel> kernels) const {
  constexpr std::size_t most_threads = 8;
  std::vector<Entry> entries(kernels.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    try {
      for (std::size_t at = next++; at < entries.size(); at = next++)
        entries[at] = {ir::identity_of(kernels[at]), backend_.compile(ir::optimize(kernels[at]))};
    } catch (const Error&) {
      next = entries.size();
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(entries.size(), most_threads))
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
  return entries;
}

void ExecutableCache::add_all(std::vector<Entry> entries) {
  for (Entry& entry : entries) {
    if (entry.executable && !by_identity_.contains(entry.identity)) add(std::move(entry));
  }
}

const ExecutableCache::Entry& ExecutableCache::add(Entry entry) {
  make_room();
  const Entry& added = newest_first_.emplace_front(std::move(entry));
  identity_bytes_ += added.identity.size();
  by_identity_.emplace(added.identity, newest_first_.begin());
  return added;
}

void ExecutableCache::make_room() {
  while (newest_first_.size() >= max_entries || identity_bytes_ > max_identity_bytes) {
    queue_.wait();  // A queued launch may still need the kernel's code.
    const Entry& oldest = newest_first_.back();
    identity_bytes_ -= oldest.identity.size();
    by_identity_.erase(oldest.identity);
    newest_first_.pop_back();
  }
}

}  // namespace offhand::runtime
