// OFFHAND_TRAP_NAN inside a user's function, where each operation is followed by a check.
#pragma once

#include <span>

#include "ops/functions/tracing.hpp"

namespace offhand::ops {

/// While it lives, this thread traces a user's function. A combiner cannot check, and the library's own
/// functions may make NaNs that they never use.
class NanTrap {
 public:
  NanTrap();
  NanTrap(const NanTrap&) = delete;
  ~NanTrap();

  /// Waits and raises, so that the error comes from the call that is at fault.
  void spring() const;

  static void check(Op op, const char* operation, AnyValue result, std::span<const AnyValue> operands);

 private:
  bool is_set_;
  bool was_open_;
};

}  // namespace offhand::ops
