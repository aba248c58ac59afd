// Combines one row from each rank, in the ranks' order and with Offhand's own arithmetic. MPI's reductions
// know neither every element type nor the user's operator, and need not give each rank the same bits.
#pragma once

#include <string_view>
#include <vector>

#include "split.hpp"

namespace offhand::detail {

using Arrays = std::vector<AnyArray>;
/// Reduces or scans along the first axis, which it keeps.
using AlongRanks = Callback<Arrays(const Arrays&)>;

// In both, each array of `partials` has one row and the same shape. Only ranks with rows in `split` count.

/// Gives every rank the reduction.
Arrays reduce_partials(const Split& split, const Arrays& partials, AlongRanks reduce, std::string_view step);
/// Gives each rank with rows the combination of those before it, and the first of them nothing.
Arrays partials_before(const Split& split, const Arrays& partials, AlongRanks scan, std::string_view step);

}  // namespace offhand::detail
