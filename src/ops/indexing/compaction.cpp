#include "ops/indexing/compaction.hpp"

#include "offhand/detail/combining.hpp"
#include "offhand/detail/promotion.hpp"
#include "offhand/detail/traits.hpp"
#include "ops/functions/tracing.hpp"

namespace offhand::ops {

using detail::scalar_of;

Compaction::Compaction(const AnyArray& mask, const char* operation)
    : operation_(operation), mask_(detail::view_reshaped(mask, {mask.size()})) {
  const DType type = mask.size() <= INT32_MAX ? DType::int32 : DType::int64;
  running_counts_ = detail::accumulate_array(detail::Reduction::sum, mask_, type, {});
  if (mask.size() == 0) return;

  const detail::Subscript last[] = {-1};
  const AnyArray total = detail::view_subscripted(running_counts_, last);
  std::int32_t narrow = 0;
  detail::read_item(total, type, type == DType::int32 ? static_cast<void*>(&narrow) : &count_);
  if (type == DType::int32) count_ = narrow;
}

AnyArray Compaction::positions(DType narrowest) const {
  const DType counted = running_counts_.dtype();
  const DType type = detail::promote(narrowest, counted);
  AnyArray positions = detail::make_empty({count_}, type, mask_.device());
  if (count_ == 0) return positions;

  const AnyArray index = detail::make_index(mask_.shape(), type, mask_.device());
  const Operand arguments[] = {mask_, running_counts_, index};
  const auto place = [&](AnyValues element) {
    detail::trace_when(element[0], [&] {
      const Operand number = compute(Op::subtract, counted, {element[1], scalar_of(1)});
      detail::store_at(load(positions, {&number, 1}, trace::Bounds::trusted, operation_), element[2]);
    });
  };
  for_each(arguments, place, operation_);
  return positions;
}

AnyArray rows_at(const AnyArray& table, const AnyArray& positions, const char* operation) {
  std::vector<AnyArray> coordinates{positions};
  if (table.shape().size() == 2) {
    coordinates = {detail::view_reshaped(positions, {positions.size(), 1}),
                   detail::make_index({table.shape()[1]}, DType::int64, {})};
  }
  const auto pick = [&](AnyValues at) {
    const std::vector<Operand> indices(at.begin(), at.end());
    return std::vector{load(table, indices, trace::Bounds::trusted, operation)};
  };
  const std::vector<Operand> arguments(coordinates.begin(), coordinates.end());
  return std::move(map(arguments, pick, operation)[0]);
}

}  // namespace offhand::ops
