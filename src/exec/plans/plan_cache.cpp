#include "exec/plans/plan_cache.hpp"

#include <algorithm>

#include "lower/lower.hpp"
#include "plan/refit.hpp"

namespace offhand::exec {
namespace {

constexpr std::size_t most_plans = 2048;
constexpr std::size_t most_key_bytes = 16 << 20;
constexpr std::size_t most_flexible = 24;
/// Below this, a kernel gains nothing by knowing its sizes.
constexpr std::int64_t points_worth_an_exact_plan = 1 << 14;

}  // namespace

Plan* PlanCache::find(const graph::Snapshot& snapshot) {
  if (const std::string_view structure = signature_.structure_of(snapshot);
      family_ == nullptr || structure != structure_) {
    if (plans_ >= most_plans || key_bytes_ > most_key_bytes) make_room();
    auto known = families_.find(structure);
    if (known == families_.end()) {
      known = families_.emplace(structure, Family{}).first;
      key_bytes_ += structure.size();
      ++structures_met_;
    }
    structure_ = known->first;
    family_ = &known->second;
    latest_ = nullptr;
  }
  geometry_ = signature_.geometry_of(snapshot);
  if (Plan* plan = find_exact(snapshot)) {
    plan->was_used = true;
    family_->misses -= family_->misses > 0 && family_->flexible.empty() ? 1 : 0;
    return plan;
  }
  // A snapshot that is always cut has no plan, though nothing about it changes.
  const bool is_new =
      is_restless() || std::exchange(family_->last_missed, geometry_hash()) != geometry_hash();
  if (is_new) family_->misses = std::min(family_->misses + 1, 2 * restless_misses);
  wants_flexible_ = is_restless() && planning::can_refit(snapshot) && !has_settled(snapshot);
  return wants_flexible_ ? find_flexible(snapshot) : nullptr;
}

Plan* PlanCache::find_exact(const graph::Snapshot& snapshot) {
  if (latest_ == nullptr || latest_->first != geometry_) {
    const auto known = family_->exact.find(geometry_);
    if (known == family_->exact.end()) return nullptr;
    latest_ = &*known;
  }
  const auto holds = [&](const std::pair<int, int>& pair) {
    return graph::have_same_numbers(snapshot.operation(pair.first), snapshot.operation(pair.second));
  };
  if (std::ranges::all_of(latest_->second.equal_numbers, holds)) return &latest_->second;
  family_->trusts_numbers = false;
  return nullptr;
}

bool PlanCache::has_settled(const graph::Snapshot& snapshot) {
  const auto is_large = [](const graph::Snapshot::Entry& entry) {
    return element_count(entry.operation->domain) >= points_worth_an_exact_plan;
  };
  if (std::ranges::none_of(snapshot.operations, is_large)) return false;
  const std::size_t hash = Hash()(geometry_);
  // Once is only the retry after a compile.
  if (std::ranges::count(family_->recent, hash) >= 2) return true;
  family_->recent[family_->served++ % family_->recent.size()] = hash;
  return false;
}

bool PlanCache::refit(Plan& plan, const graph::Snapshot& snapshot) {
  groups_.clear();
  for (Step& step : plan.steps) groups_.push_back(step.groups.data());
  const ir::Target target = device_.backend().target();
  return planning::refit(snapshot, plan.buffer_of, groups_) &&
         std::ranges::all_of(plan.steps, [&](Step& step) {
           return lower::rebind(step.program, snapshot, step.group(), target);
         });
}

Plan* PlanCache::find_flexible(const graph::Snapshot& snapshot) {
  std::list<Plan>& plans = family_->flexible;
  const auto found = std::ranges::find_if(plans, [&](Plan& plan) { return refit(plan, snapshot); });
  if (found == plans.end()) return nullptr;
  plans.splice(plans.begin(), plans, found);
  return &*found;
}

Plan& PlanCache::add(const graph::Snapshot& snapshot, bool is_paced) {
  if (wants_flexible_) {
    Plan plan = make_plan(device_, snapshot, {.flexible = true, .use = use_});
    if (refit(plan, snapshot)) {
      if (family_->flexible.size() == most_flexible) family_->flexible.pop_back();
      return family_->flexible.emplace_front(std::move(plan));
    }
  }
  Plan plan = make_plan(device_, snapshot,
                        {.trusts_numbers = family_->trusts_numbers, .use = use_, .is_paced = is_paced});
  plan.origins = signature_.origins();
  if (family_->exact.size() >= most_plans / 2) {
    plans_ -= family_->exact.size();
    family_->exact.clear();
  }
  ++plans_;
  key_bytes_ += geometry_.size();
  return (latest_ = &*family_->exact.insert_or_assign(std::string(geometry_), std::move(plan)).first)->second;
}

// Second chance. The kernels stay compiled, so a plan is cheap to make again.
void PlanCache::make_room() {
  do {
    plans_ = key_bytes_ = 0;
    for (auto family = families_.begin(); family != families_.end();) {
      Table<Plan>& exact = family->second.exact;
      for (auto plan = exact.begin(); plan != exact.end();)
        plan = std::exchange(plan->second.was_used, false) ? std::next(plan) : exact.erase(plan);
      for (const auto& plan : exact) key_bytes_ += plan.first.size();
      plans_ += exact.size();
      key_bytes_ += exact.empty() ? 0 : family->first.size();
      family = exact.empty() ? families_.erase(family) : std::next(family);
    }
  } while (plans_ > most_plans / 4 * 3 || key_bytes_ > most_key_bytes / 4 * 3);
}

}  // namespace offhand::exec
