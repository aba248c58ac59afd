#pragma once

#include <string>

#include "graph/node.hpp"

namespace offhand::exec {

/// Stores the array, and makes it and all that comes from it raise this fault.
void mark_failed(const graph::View& view, std::string message, bool is_index);

/// For an array that the library filled by writes: their faults fail it for good, as its producer's would.
void mark_as_new(const graph::View& view);

}  // namespace offhand::exec
