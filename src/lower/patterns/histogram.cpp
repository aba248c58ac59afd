#include "lower/patterns/histogram.hpp"

#include <algorithm>

namespace offhand::lower {

Histogram::Histogram(const Context& context, const Group& group) : points(group) {
  const auto output = std::ranges::find_if(points.outputs, [&](const Output& candidate) {
    return context.operation(group.fused_values[candidate.fused].operation).kind() == graph::Kind::histogram;
  });
  const FusedValue& fused = group.fused_values[output->fused];
  roots = fused.inputs;
  bin = roots[0];
  if (roots.size() > 1) weight = roots[1];
  result = output->value;
  dtype = fused.dtype;
  bins = context.operation(fused.operation).as<graph::Histogram>().bins;
  points.outputs.erase(output);
  for (const Output& other : points.outputs) roots.push_back(other.fused);
}

Elements Histogram::result_in(Writer& writer) const {
  return writer.elements_of(result, dtype, graph::row_major(bins), true);
}

}  // namespace offhand::lower
