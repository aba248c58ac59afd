// What the schedules of a histogram share.
#pragma once

#include <vector>

#include "lower/body.hpp"

namespace offhand::lower {

/// Each point adds its weight, or 1, to the bin that it names, which is in range.
struct Histogram {
  Histogram(const Context& context, const Group& group);

  Elements result_in(Writer& writer) const;

  /// The group without the bins as an output: what is left is stored at each point.
  Group points;
  std::vector<int> roots;
  int bin = -1;     ///< a fused value
  int weight = -1;  ///< a fused value of the result's type, or -1
  int result = -1;  ///< a value
  DType dtype = DType::int64;
  std::int64_t bins = 0;
};

}  // namespace offhand::lower
