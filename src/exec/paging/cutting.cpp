#include "exec/paging/cutting.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "lower/patterns/reduction.hpp"

namespace offhand::exec {
namespace {

constexpr std::uint64_t all_axes = ~std::uint64_t{0};
/// Each partial result stands for at least this many points, so that they all take little memory.
constexpr std::int64_t shortest_share = 64;

const graph::Operation* reduction_of(const graph::Snapshot& snapshot, const planning::FusedValue& fused) {
  if (fused.operation < 0) return nullptr;
  const graph::Operation* operation = snapshot.operations[fused.operation].operation;
  return operation->kind() == graph::Kind::reduce ? operation : nullptr;
}

/// A round extent keeps every piece aligned alike, so that they share a kernel.
std::int64_t rounded_down(std::int64_t extent) {
  const std::int64_t unit = extent >= 1024 ? 256 : extent >= 64 ? 16 : 1;
  return extent / unit * unit;
}

}  // namespace

bool rounds_by_order(const graph::Snapshot& snapshot, const planning::Group& group) {
  return std::ranges::any_of(group.fused_values, [&](const planning::FusedValue& fused) {
    const graph::Operation* operation = reduction_of(snapshot, fused);
    if (operation == nullptr || !(is_float(fused.dtype) || is_complex(fused.dtype))) return false;
    return operation->function() ||
           (operation->combiner()->op != Op::minimum && operation->combiner()->op != Op::maximum);
  });
}

Cutting::Cutting(const graph::Snapshot& snapshot, const planning::Group& group, const graph::Strides& leading,
                 std::int64_t points, bool keeps_rows)
    : snapshot_(snapshot), group_(group), inner_first_(group.domain.size()), box_(group.domain) {
  std::iota(inner_first_.rbegin(), inner_first_.rend(), 0);
  if (!can_cut(group)) return;
  const bool keeps_order = std::ranges::any_of(group.fused_values, [&](const planning::FusedValue& fused) {
    const graph::Operation* operation = reduction_of(snapshot, fused);
    return operation != nullptr && !operation->combiner()->commutative;
  });
  if (!keeps_order)
    std::ranges::stable_sort(inner_first_, {}, [&](auto axis) { return std::abs(leading[axis]); });

  revisits_ = group.kind == graph::Kind::reduce && lower::revisits_rows(group);
  const std::int64_t length = planning::extent_along(group.domain, group.axes);
  const std::int64_t share = revisits_ || keeps_rows ? length : std::min(length, shortest_share);
  widen(all_axes, points);
  if (planning::extent_along(box_, group.axes) >= share) return;
  widen(group.axes, share);
  widen(~group.axes, points / planning::extent_along(box_, group.axes));
}

void Cutting::widen(std::uint64_t axes, std::int64_t points) {
  for (const std::size_t axis : inner_first_) {
    if ((axes >> axis & 1) == 0) continue;
    const std::int64_t extent = group_.domain[axis];
    box_[axis] = extent <= points ? extent : std::max<std::int64_t>(rounded_down(points), 1);
    points = extent <= points ? points / extent : 1;
  }
}

std::int64_t Cutting::pieces_along(std::uint64_t axes) const {
  std::int64_t pieces = 1;
  for (std::size_t axis = 0; axis < box_.size(); ++axis)
    pieces *= (axes >> axis & 1) != 0 ? ceil_divide(group_.domain[axis], box_[axis]) : 1;
  return pieces;
}

std::int64_t Cutting::count() const { return pieces_along(all_axes); }

std::vector<int> Cutting::reduced_values() const {
  std::vector<int> reduced;
  if (pieces_along(group_.axes) == 1) return reduced;
  const std::vector<planning::FusedValue>& fused_values = group_.fused_values;
  for (int at = 0; at < std::ssize(fused_values); ++at) {
    if (reduction_of(snapshot_, fused_values[at]) == nullptr || fused_values[at].leader >= 0) continue;
    for (int result = at; result < std::ssize(fused_values); ++result) {
      if (result == at || fused_values[result].leader == at) reduced.push_back(result);
    }
  }
  return reduced;
}

std::vector<std::int64_t> Cutting::partial_bytes() const {
  const std::int64_t count = planning::extent_along(group_.domain, ~group_.axes) * pieces_along(group_.axes);
  std::vector<std::int64_t> bytes;
  for (const int fused : reduced_values()) bytes.push_back(count * size_of(group_.fused_values[fused].dtype));
  return bytes;
}

planning::Group Cutting::piece(std::int64_t number, std::span<const int> partials) const {
  planning::Group piece = group_;
  if (count() == 1) return piece;
  Shape corner = box_;
  for (const std::size_t axis : inner_first_) {
    const std::int64_t steps = ceil_divide(group_.domain[axis], box_[axis]);
    corner[axis] = number % steps * box_[axis];
    number /= steps;
    piece.domain[axis] = std::min(box_[axis], group_.domain[axis] - corner[axis]);
  }

  const std::int64_t rows = planning::extent_along(group_.domain, ~group_.axes);
  if (revisits_) piece.whole_rows = rows;
  if (!partials.empty()) {
    graph::Layout layout = planning::row_numbers(group_.domain, group_.axes);
    std::int64_t share = 0;
    for (std::size_t axis = 0; axis < box_.size(); ++axis) {
      if (group_.has_axis(axis))
        share = share * ceil_divide(group_.domain[axis], box_[axis]) + corner[axis] / box_[axis];
    }
    layout.offset = share * rows;
    std::erase_if(piece.outputs, [](const planning::Output& output) { return output.per_row; });
    for (auto partial = partials.begin(); const int fused : reduced_values())
      piece.outputs.push_back({fused, *partial++, layout, true});
  }

  const auto narrow = [&](graph::Layout& layout) {
    layout.shape = piece.domain;
    for (std::size_t axis = 0; axis < box_.size(); ++axis)
      layout.offset += corner[axis] * layout.strides[axis];
  };
  for (planning::FusedValue& fused : piece.fused_values) narrow(fused.layout);
  for (planning::Output& output : piece.outputs) narrow(output.layout);
  return piece;
}

planning::Group Cutting::rest(std::span<const int> partials) const {
  const lower::ReductionKernel first{.group = group_,
                                     .shape = {.rows = planning::extent_along(group_.domain, ~group_.axes)},
                                     .pieces = pieces_along(group_.axes),
                                     .partials = {partials.begin(), partials.end()}};
  return lower::rest_of(first, true);
}

}  // namespace offhand::exec
