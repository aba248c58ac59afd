#pragma once

#include <optional>
#include <vector>

#include "lower/body.hpp"

namespace offhand::lower::grid {

/// Loads of one array that lie a few rows and columns apart. A block reads their window once, in whole
/// vectors.
struct Neighbourhood {
  struct Member {
    int fused;
    int row;  ///< from the top left corner of them all
    int column;
  };

  std::vector<Member> members;
  int extra_rows = 0;
  int extra_columns = 0;
  std::int64_t row_stride = 0;
  std::int64_t corner = 0;  ///< in `stretch`
  graph::Layout stretch;    ///< the storage that they span, from an aligned element on
};

/// Those worth a window in shared memory, as many as fit.
std::vector<Neighbourhood> find_neighbourhoods(const Writer& writer, const Body& body, const Axes& axes);

void write_stencil(Writer& writer, Body& body, const Axes& axes,
                   std::span<const Neighbourhood> neighbourhoods);

}  // namespace offhand::lower::grid
