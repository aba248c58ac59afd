#include "lower/space.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace offhand::lower {
namespace {

DType unsigned_type(DType index_type) { return index_type == DType::int32 ? DType::uint32 : DType::uint64; }

}  // namespace

std::array<std::int64_t, 2> IndexDivisor::reciprocal(DType index_type, std::int64_t divisor) {
  // An index has a spare top bit, so the rounded-up reciprocal needs no correction.
  const int shift = std::bit_width(static_cast<std::uint64_t>(divisor - 1));
  const int bits = 8 * size_of(index_type) - 1 + shift;
  const auto multiplier =
      (static_cast<unsigned __int128>(1) << bits) / static_cast<std::uint64_t>(divisor) + 1;
  return {static_cast<std::int64_t>(multiplier), shift};
}

IndexDivisor::IndexDivisor(Writer& writer, DType index_type, std::int64_t divisor, std::uint64_t axes) {
  const auto [multiplier, shift] = reciprocal(index_type, divisor);
  const auto argument = [&](DType type, std::int64_t value, Dependent::On on) {
    return axes == 0 ? writer.argument(type, value) : writer.argument(type, value, on, axes);
  };
  divisor_ = argument(index_type, divisor, Dependent::On::extent);
  multiplier_ = argument(unsigned_type(index_type), multiplier, Dependent::On::reciprocal);
  shift_ = writer.argument(unsigned_type(index_type), shift);
}

ir::Value IndexDivisor::quotient(ir::Value index) const {
  const ir::Value bits = index.to(multiplier_.type());
  return (ir::binary(ir::Code::multiply_high, bits + bits, multiplier_) >> shift_).to(index.type());
}

Axes::Axes(const Shape& domain, std::span<const int> order, std::span<const graph::Layout* const> layouts,
           bool may_merge)
    : strides(layouts.size()), layouts(layouts.begin(), layouts.end()) {
  for (const int axis : order) {
    if (domain[axis] == 1) continue;
    bool merges = may_merge && !extents.empty();
    for (std::size_t access = 0; merges && access < layouts.size(); ++access) {
      merges = strides[access].back() == layouts[access]->strides[axis] * domain[axis];
    }
    if (!merges) {
      extents.push_back(1);
      masks.push_back(0);
    }
    extents.back() *= domain[axis];
    masks.back() |= static_cast<std::int64_t>(std::uint64_t{1} << axis);
    for (std::size_t access = 0; access < layouts.size(); ++access) {
      if (!merges) strides[access].push_back(0);
      strides[access].back() = layouts[access]->strides[axis];
    }
  }
}

Axes Axes::without(std::size_t axis) const {
  const auto drop = [axis](const Shape& list) {
    Shape rest;
    for (std::size_t at = 0; at < list.size(); ++at) {
      if (at != axis) rest.push_back(list[at]);
    }
    return rest;
  };
  Axes rest = *this;
  rest.extents = drop(extents);
  rest.masks = drop(masks);
  for (graph::Strides& list : rest.strides) list = drop(list);
  return rest;
}

Axes Axes::only(std::size_t axis) const {
  Axes single = *this;
  single.extents = {extents[axis]};
  single.masks = {masks[axis]};
  for (graph::Strides& list : single.strides) list = {list[axis]};
  return single;
}

std::uint64_t Axes::mask() const {
  return std::reduce(masks.begin(), masks.end(), std::int64_t{0}, std::bit_or{});
}

bool Axes::steps_by(int access, std::int64_t step, bool outer_only) const {
  const graph::Strides& list = strides[access];
  return std::all_of(list.begin(), list.end() - (outer_only && !list.empty() ? 1 : 0),
                     [step](std::int64_t stride) { return stride % step == 0; });
}

std::vector<int> axes_in(const Shape& domain, std::uint64_t mask) {
  std::vector<int> axes;
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    if ((mask >> axis & 1) != 0) axes.push_back(static_cast<int>(axis));
  }
  return axes;
}

Point operator+(const Point& left, const Point& right) {
  Point sum = left;
  for (std::size_t access = 0; access < sum.offsets.size(); ++access) {
    const ir::Value offset = left.offsets[access];
    sum.offsets[access] = offset + right.offsets[access].to(offset.type());
  }
  return sum;
}

Space::Space(Writer& writer, DType index_type, Axes axes, std::int64_t literal_unit)
    : Axes(std::move(axes)),
      count_(writer.argument(index_type, size(), Dependent::On::extent, mask())),
      steps_(strides.size()) {
  for (std::size_t axis = 1; axis < rank(); ++axis)
    divisors_.emplace_back(writer, index_type, extents[axis], masks[axis]);
  const bool is_exact = !writer.context.is_flexible;
  const graph::Strides flat = graph::row_major(extents).strides;
  for (std::size_t access = 0; access < strides.size(); ++access) {
    twin_.push_back(is_exact ? std::ranges::find(strides, strides[access]) - strides.begin() : access);
    if (twin_[access] != access || (strides[access] == flat && (is_exact || rank() <= 1))) continue;
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      const std::int64_t stride = strides[access][axis];
      const bool fixed =
          (stride >= -1 && stride <= 1) ||
          (is_exact && (stride == literal_unit || std::ranges::count(literal_strides, stride) > 0));
      const int own = std::countr_zero(static_cast<std::uint64_t>(masks[axis]));
      steps_[access].push_back(
          fixed ? writer.literal(index_type, stride)
                : writer.argument(index_type, stride, Dependent::On::stride, own, layouts[access]));
    }
  }
}

Point Space::at(ir::Value position) const {
  const ir::Value zero = position.like(0);
  if (rank() == 0) return {std::vector(strides.size(), zero)};

  std::vector<ir::Value> coordinates(rank());
  ir::Value rest = position.to(count_.type());
  for (std::size_t axis = rank(); axis-- > 1;) {
    const ir::Value outer = divisors_[axis - 1].quotient(rest);
    coordinates[axis] = rest - outer * divisors_[axis - 1].divisor();
    rest = outer;
  }
  coordinates[0] = rest;
  return combine(coordinates, position);
}

Point Space::at(std::span<const ir::Value> coordinates) const {
  ir::Value position = count_.like(0);
  for (std::size_t axis = 0; axis < rank(); ++axis)
    position = (axis == 0 ? position : position * divisors_[axis - 1].divisor()) + coordinates[axis];
  return combine(coordinates, position);
}

Point Space::combine(std::span<const ir::Value> coordinates, ir::Value position) const {
  Point point;
  for (std::size_t access = 0; access < strides.size(); ++access) {
    if (twin_[access] != access) {
      point.offsets.push_back(point.offsets[twin_[access]]);
    } else if (steps_[access].empty()) {
      point.offsets.push_back(position);
    } else {
      ir::Value offset = count_.like(0);
      for (std::size_t axis = 0; axis < rank(); ++axis)
        offset = offset + coordinates[axis] * steps_[access][axis];
      point.offsets.push_back(offset);
    }
  }
  return point;
}

}  // namespace offhand::lower
