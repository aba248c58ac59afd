// Index arithmetic: from a position in an index space to each array's element.
#pragma once

#include <span>
#include <vector>

#include <array>
#include "lower/writer.hpp"

namespace offhand::lower {

/// Divides non-negative indices by an argument, with a multiplication and a shift.
class IndexDivisor {
 public:
  IndexDivisor() = default;
  /// If the divisor is the extent of some axes of the domain, `axes` has a bit for each.
  IndexDivisor(Writer& writer, DType index_type, std::int64_t divisor, std::uint64_t axes = 0);

  /// The multiplier and the shift.
  static std::array<std::int64_t, 2> reciprocal(DType index_type, std::int64_t divisor);

  ir::Value divisor() const { return divisor_; }
  ir::Value quotient(ir::Value index) const;

 private:
  ir::Value divisor_;
  ir::Value multiplier_;
  ir::Value shift_;
};

/// Some axes of a domain, as few as the layouts of its accesses allow. An access is a number into those.
struct Axes {
  /// Takes the axes in `order`, outermost first.
  Axes(const Shape& domain, std::span<const int> order, std::span<const graph::Layout* const> layouts,
       bool may_merge = true);

  std::size_t rank() const { return extents.size(); }
  std::int64_t size() const { return element_count(extents); }
  std::int64_t inner_extent() const { return extents.empty() ? 1 : extents.back(); }
  std::int64_t inner_stride(int access) const { return extents.empty() ? 0 : strides[access].back(); }
  /// The same without axis `axis`.
  Axes without(std::size_t axis) const;
  Axes only(std::size_t axis) const;
  /// Whether the access's strides, the innermost aside if `outer_only`, are all multiples of `step`.
  bool steps_by(int access, std::int64_t step, bool outer_only) const;

  /// A bit for each axis of the domain that these stand for.
  std::uint64_t mask() const;

  Shape extents;
  Shape masks;  ///< likewise, for each
  std::vector<graph::Strides> strides;
  std::vector<const graph::Layout*> layouts;
  Shape literal_strides;  ///< beside 0 and 1, which always are
};

/// The axes of a domain that are in `mask`, in order.
std::vector<int> axes_in(const Shape& domain, std::uint64_t mask);

/// The offset of each access's element from its first one.
struct Point {
  std::vector<ir::Value> offsets;
};
Point operator+(const Point& left, const Point& right);

/// Axes whose extents and strides have become arguments of a kernel.
class Space : public Axes {
 public:
  /// With `literal_unit`, a stride of that size is a literal, as strides of 0 and 1 always are.
  Space(Writer& writer, DType index_type, Axes axes, std::int64_t literal_unit = 1);

  ir::Value count() const { return count_; }
  /// The point at a row-major position. What goes unused costs nothing.
  Point at(ir::Value position) const;
  /// The point with one coordinate for each axis.
  Point at(std::span<const ir::Value> coordinates) const;

 private:
  Point combine(std::span<const ir::Value> coordinates, ir::Value position) const;

  ir::Value count_;
  std::vector<IndexDivisor> divisors_;
  /// Accesses with equal strides share their arithmetic: each names the first of them.
  std::vector<std::size_t> twin_;
  /// Empty for an access whose offset is the position.
  std::vector<std::vector<ir::Value>> steps_;
};

}  // namespace offhand::lower
