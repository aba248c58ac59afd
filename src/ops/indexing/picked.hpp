#pragma once

#include <vector>

#include "offhand/detail/picking.hpp"
#include "ops/rearranging/coordinates.hpp"

namespace offhand::ops {

/// The elements that some picks name, laid out by NumPy's rules.
class Picked {
 public:
  Picked(const AnyArray& array, detail::Picks picks, const char* operation, detail::SourcePosition position);

  /// An array of indices, broadcast to `index_shape`, and the axis of the table that it picks along.
  struct Indices {
    AnyArray array;
    std::size_t axis;
  };

  /// The array with its slices applied. It keeps every axis, so that a fault names the user's.
  AnyArray table;
  std::vector<Indices> indices;
  Shape index_shape;
  Shape shape;

  /// An array of `index_shape`, broadcast to `shape`.
  AnyArray spread_indices(const AnyArray& array) const { return spread(array, shape, first_index_axis_); }
  /// The first arguments for a function over `shape`: one for each axis of the table.
  std::vector<AnyArray> arguments() const;
  /// Inside that function: the checked `at` of its element.
  AnyValue element(AnyValues arguments) const;

 private:
  const char* operation_;
  detail::SourcePosition position_;
  std::size_t first_index_axis_ = 0;
  std::vector<std::size_t> sliced_;  ///< axes of the table
};

/// Whole slices up to `axis`, and then `indices`.
std::vector<detail::Pick> picks_along(const AnyArray& array, const AnyArray& indices, std::int64_t axis,
                                      const char* operation);

/// Throws unless the array holds integers.
const graph::View& index_view_of(const Operand& indices, const char* operation);

}  // namespace offhand::ops
