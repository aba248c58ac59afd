// A group as one call of a library.
#pragma once

#include <optional>
#include <vector>

#include "lower/program.hpp"
#include "plan/group.hpp"

namespace offhand::lower {

struct BoundCall {
  runtime::ExternalCall call;
  /// One for each of the call's arrays. A result that nothing holds goes to a scratch buffer.
  std::vector<BufferAccess> accesses;
  std::vector<std::int64_t> scratch_bytes;  ///< as a program's
};

/// For a group of an `External` operation, or one that only copies adjacent elements.
std::optional<BoundCall> as_external_call(const graph::Snapshot& snapshot, const planning::Group& group);

}  // namespace offhand::lower
