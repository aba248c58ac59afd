#include <algorithm>

#include "plan/plan.hpp"

namespace offhand::planning {

bool reads_what_it_overwrites(const graph::Snapshot& snapshot, const Group& group) {
  const auto conflicts = [&](const Output& output, const FusedValue& fused) {
    if (fused.operation < 0) {
      return fused.value == output.value && !(fused.layout == output.layout) &&
             graph::overlap(fused.layout, output.layout);
    }
    const std::vector<graph::View>& indexed = snapshot.operation(fused.operation).indexed;
    for (std::size_t table = 0; table < indexed.size(); ++table) {
      if (snapshot.indexed(fused.operation, table) == output.value &&
          graph::overlap(indexed[table].layout, output.layout))
        return true;
    }
    return false;
  };
  return std::ranges::any_of(group.outputs, [&](const Output& output) {
    return std::ranges::any_of(group.fused_values,
                               [&](const FusedValue& fused) { return conflicts(output, fused); });
  });
}

}  // namespace offhand::planning
