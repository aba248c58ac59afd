// Layouts as sets of one storage's elements. A region repeats no element.
#pragma once

#include <optional>
#include <vector>

#include "graph/layout.hpp"

namespace offhand::graph {

/// The inverse of `compose`: the row-major positions in `region` of the elements of `part`, if it has them
/// all and strides can express that.
std::optional<Layout> within(const Layout& part, const Layout& region);

/// Disjoint boxes that hold the elements of `region` that `removed` lacks, if both are boxes of one grid.
std::optional<std::vector<Layout>> subtract(const Layout& region, const Layout& removed);

/// The elements whose coordinate along `axis` is `position`, without that axis.
Layout slice(const Layout& layout, std::size_t axis, std::int64_t position);

/// The part of a layout that has this shape, from the element at `corner` on.
Layout narrow(const Layout& layout, const Shape& corner, const Shape& shape);

}  // namespace offhand::graph
