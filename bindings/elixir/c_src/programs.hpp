// Runs the elementwise programs that `Offhand.Expression` writes: a list whose entries are arrays, numbers,
// and steps `{:step, op, type, positions of earlier entries}`. The last entry is the result.
#pragma once

#include "terms.hpp"

namespace offhand::beam {

/// A step of nothing but numbers is made on `device`.
AnyArray compute(const Term& program, const Term& device);

/// The arrays that it reads; or none, if a step of nothing but numbers may reach another device.
std::vector<AnyArray> sole_sources(const Term& program);

/// The most calls of the core that recording it makes.
std::size_t count_calls(const Term& program);

/// Folds the last axes of `table` in row-major order, from `initial`. `coordinates` pick along its other
/// axes. In the program, `:element` and `:accumulator` stand for those.
AnyArray fold(const Term& program, const AnyArray& table, const std::vector<AnyArray>& coordinates,
              const AnyArray& initial);

}  // namespace offhand::beam
