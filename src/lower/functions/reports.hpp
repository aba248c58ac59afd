// The kernel's side of what it tells the host: faults and printed lines.
#pragma once

#include <span>

#include "lower/writer.hpp"

namespace offhand::lower {

/// The fields of a `FaultRecord`, as uint64 values.
struct FaultFields {
  ir::Value place;
  ir::Value index;
  ir::Value extent;
  ir::Value element;
};

void report_fault(Writer& writer, int operation, const FaultFields& fields);

/// Appends a line for the operation's `print` number `ordinal`.
void report_line(Writer& writer, int operation, int ordinal, std::span<const Number> numbers);

}  // namespace offhand::lower
