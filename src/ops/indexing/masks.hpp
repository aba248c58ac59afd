#pragma once

#include <vector>

#include "offhand/detail/picking.hpp"
#include "ops/handles/arrays.hpp"

namespace offhand::ops {

/// Null, unless the picks are one mask and nothing else.
const AnyArray* lone_mask(detail::Picks picks, const char* operation);

/// The same picks, with each mask replaced by the positions of its true elements on the axes that it covers.
std::vector<detail::Pick> without_masks(const AnyArray& array, detail::Picks picks, const char* operation);

}  // namespace offhand::ops
