// Runs an earlier trace again, for a front end that can tell that the body would record the same.
#pragma once

#include <memory>
#include <offhand/detail/tracing.hpp>

namespace offhand::detail {

/// It holds no array.
struct KeptTrace;

struct Reuse {
  std::span<const AnyArray>
      captured;  ///< all that the body can load from, with the shapes and types of last time
  /// If it fits the arrays, the body is not called. Otherwise it becomes the new trace, or null.
  std::shared_ptr<const KeptTrace> trace;
};

OFFHAND_API std::vector<AnyArray> map_arrays(Operands arguments,
                                             Callback<std::vector<AnyValue>(AnyValues)> body, Reuse& reuse);
OFFHAND_API void for_each_element(Operands arguments, Callback<void(AnyValues)> body, Reuse& reuse);

}  // namespace offhand::detail
