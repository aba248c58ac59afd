#pragma once

#include "ops/handles/arrays.hpp"

namespace offhand::ops {

struct Sorted {
  AnyArray elements;
  AnyArray positions;
};

enum class SortGives : std::uint8_t { elements, positions, both };

/// Sorts along the last axis. What was not asked for holds nothing.
Sorted sort_rows(const Operand& array, SortGives gives, bool descending, const char* operation);

}  // namespace offhand::ops
