#pragma once

#include <string>

#include "graph/node.hpp"

namespace offhand::exec {

/// Stores the array, and makes it and all that comes from it raise this fault.
void mark_failed(const graph::View& view, std::string message, bool is_index);

}  // namespace offhand::exec
