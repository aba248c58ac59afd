#pragma once

#include <span>

#include "graph/node.hpp"

namespace offhand::trace {

using graph::View;

/// Keeps elements from losing each other's updates. A store that depends on a load from the same place, in a
/// table where elements may collide, becomes the first of these that fits:
///
/// 1. One atomic, for `+`, `-`, `minimum` and `maximum`.
/// 2. A compare-and-swap loop, if what lies between the load and the store can be computed again.
/// 3. One compare-and-swap, which faults if another element has changed the place.
void make_updates_atomic(Function& function, std::span<const View> inputs, std::span<const View> indexed);

}  // namespace offhand::trace
