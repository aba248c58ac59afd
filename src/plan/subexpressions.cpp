#include "plan/subexpressions.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "graph/signature.hpp"

namespace offhand::planning {
namespace {

using graph::Operation;
using graph::Snapshot;

constexpr int cost_worth_sharing = 10;

bool has_numbers(const Operation& operation) {
  return operation.kind() == graph::Kind::constant || operation.combiner() != nullptr ||
         (operation.function() != nullptr && !operation.function()->constants.empty());
}

std::vector<std::int64_t> key_of(const Snapshot& snapshot, int at, const std::vector<int>& numbers) {
  const Operation& operation = snapshot.operation(at);
  std::vector<std::int64_t> key(operation.domain.begin(), operation.domain.end());
  graph::Signature::append_attributes(key, operation);
  key.push_back(static_cast<int>(snapshot.values[snapshot.operations[at].first_value].dtype));
  for (std::size_t which = 0; which < operation.operand_count(); ++which) {
    const graph::Layout& layout = operation.operand(which).layout;
    key.insert(key.end(), {numbers[snapshot.input(at, which)], layout.offset, std::ssize(layout.shape)});
    key.insert(key.end(), layout.shape.begin(), layout.shape.end());
    key.insert(key.end(), layout.strides.begin(), layout.strides.end());
  }
  return key;
}

/// Lists the pairs of operations whose numbers make two expressions equal.
void add_conditions(const Snapshot& snapshot, int earlier, int later, std::set<std::pair<int, int>>& met,
                    Fusion& fusion) {
  for (std::vector<std::pair<int, int>> stack = {{earlier, later}}; !stack.empty();) {
    const auto [left, right] = stack.back();
    stack.pop_back();
    if (left == right || !met.emplace(left, right).second) continue;
    if (has_numbers(snapshot.operation(left))) fusion.equal_numbers.emplace_back(left, right);
    for (std::size_t which = 0; which < snapshot.operation(left).operand_count(); ++which) {
      stack.emplace_back(snapshot.values[snapshot.input(left, which)].operation,
                         snapshot.values[snapshot.input(right, which)].operation);
    }
  }
}

}  // namespace

std::vector<int> find_common_subexpressions(const Snapshot& snapshot, const CostModel& model,
                                            const Options& options, Fusion& fusion) {
  std::vector<int> same(snapshot.values.size());
  std::iota(same.begin(), same.end(), 0);
  if (options.plain) return same;

  std::vector<int> numbers = same;
  std::map<std::vector<std::int64_t>, std::vector<int>> alike;
  std::set<std::pair<int, int>> met;
  for (int at = 0; at < std::ssize(snapshot.operations); ++at) {
    const Operation& operation = snapshot.operation(at);
    const Snapshot::Entry& own = snapshot.operations[at];
    const auto is_written = [](const Snapshot::Value& value) {
      return value.node != nullptr && value.node->successor != nullptr;
    };
    if (std::ranges::any_of(std::span(snapshot.values).subspan(own.first_value, own.value_count),
                            is_written) ||
        operation.kind() == graph::Kind::update || operation.can_fault() || operation.has_effects() ||
        (!options.trusts_numbers && has_numbers(operation)))
      continue;
    std::vector<int>& others = alike[key_of(snapshot, at, numbers)];
    const auto equal = std::ranges::find_if(
        others, [&](int other) { return graph::have_same_numbers(snapshot.operation(other), operation); });
    if (equal == others.end()) {
      others.push_back(at);
      continue;
    }

    const int first = snapshot.operations[*equal].first_value;
    bool shares = !is_pointwise(operation.kind()) || model.cost_of(operation) >= cost_worth_sharing;
    for (int result = 0; result < own.value_count; ++result) {
      const Snapshot::Value& value = snapshot.values[own.first_value + result];
      numbers[own.first_value + result] = first + result;
      const bool is_needed_itself =
          value.wanted || (value.outlives && !is_pointwise(operation.kind())) || value.reused;
      shares = shares && !is_needed_itself &&
               (value.node == nullptr || snapshot.values[first + result].node != nullptr);
    }
    for (int result = 0; shares && result < own.value_count; ++result) {
      if (snapshot.values[own.first_value + result].node != nullptr)
        fusion.shared.push_back(same[own.first_value + result] = first + result);
    }
    if (shares) add_conditions(snapshot, *equal, at, met, fusion);
  }
  return same;
}

}  // namespace offhand::planning
