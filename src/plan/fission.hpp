// Kernel fission. Compilers take more than linear time on a long kernel, so a long function is cut into parts
// that run one after another, and the values that cross a cut go through arrays. The parts of an unrolled
// loop come out alike, so one compile serves them all.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/costs.hpp"
#include "trace/function/function.hpp"

namespace offhand::planning {

struct Part {
  trace::Function function;
  /// For each parameter, its place in a list of the whole's parameters and then each part's results.
  std::vector<int> arguments;
  std::vector<int> indexed;  ///< as the whole numbers them
};

/// The last part gives the function's results. There are none if it is best left whole.
std::vector<Part> split_function(const trace::Function& function, std::int64_t elements,
                                 const CostModel& model);

}  // namespace offhand::planning
