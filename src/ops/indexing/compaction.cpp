#include "ops/indexing/compaction.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "offhand/detail/combining.hpp"
#include "offhand/detail/promotion.hpp"
#include "offhand/detail/traits.hpp"
#include "ops/functions/tracing.hpp"

namespace offhand::ops {

using detail::scalar_of;

namespace {

/// What is known of a mask that has not been written since. It keeps no array alive.
struct Counted {
  std::weak_ptr<graph::Node> mask;
  graph::Layout layout;
  std::uint64_t writes = 0;
  std::optional<std::int64_t> count;
  std::weak_ptr<graph::Node> positions;
};

/// The entry among this thread's latest masks, which may be a new one. It is null if the mask can change
/// unseen, and in a step, which must be refused whatever came before it.
Counted* counted(const graph::View& mask) {
  thread_local std::array<Counted, 8> latest;
  thread_local std::size_t added = 0;
  const graph::Node& node = *mask.node;
  if (node.memory != Memory::device || node.sharers > 0 || graph::open_step != 0) return nullptr;
  const auto known = std::ranges::find_if(latest, [&](const Counted& each) {
    return each.mask.lock() == mask.node && each.layout == mask.layout;
  });
  if (known != latest.end() && known->writes == node.writes) return &*known;
  const auto unused = known != latest.end() ? known : std::ranges::find_if(latest, [](const Counted& each) {
    return each.mask.expired();
  });
  Counted& entry = unused != latest.end() ? *unused : latest[added++ % latest.size()];
  entry = {mask.node, mask.layout, node.writes};
  return &entry;
}

}  // namespace

Compaction::Compaction(const AnyArray& mask, const char* operation)
    : operation_(operation), mask_(detail::view_reshaped(mask, {mask.size()})) {
  const DType type = mask.size() <= INT32_MAX ? DType::int32 : DType::int64;
  running_counts_ = detail::accumulate_array(detail::Reduction::sum, mask_, type, {});
  if (mask.size() == 0) return;

  const graph::View& view = view_of(mask, operation);
  Counted* const known = counted(view);
  if (known != nullptr && known->count) {
    count_ = *known->count;
    return;
  }
  // A pending mask is computed again for each use, and the stores that trust the count must not rest on that.
  const bool is_settled = known != nullptr && view.node->stored;

  const detail::Subscript last[] = {-1};
  const AnyArray total = detail::view_subscripted(running_counts_, last);
  std::int32_t narrow = 0;
  detail::read_item(total, type, type == DType::int32 ? static_cast<void*>(&narrow) : &count_);
  if (type == DType::int32) count_ = narrow;
  if (is_settled) known->count = count_;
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

AnyArray shared_positions(const AnyArray& mask, const char* operation) {
  Counted* const known = counted(view_of(mask, operation));
  if (std::shared_ptr<graph::Node> node = known != nullptr ? known->positions.lock() : nullptr) {
    graph::Layout layout = graph::row_major({node->size});
    return wrap(graph::Handle(std::move(node), std::move(layout)));
  }
  AnyArray positions = Compaction(mask, operation).positions();
  if (known != nullptr) known->positions = view_of(positions, operation).node;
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
