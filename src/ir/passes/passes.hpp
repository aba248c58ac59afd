// A pass turns a kernel into another with the same results.
#pragma once

#include <functional>
#include <initializer_list>

#include "ir/kernel.hpp"

namespace offhand::ir {

struct Pass {
  const char* name;
  std::function<Kernel(const Kernel&)> run;
  /// False if its result is for one printer alone, and goes beyond the IR.
  bool is_verifiable = true;
};

/// After each pass, OFFHAND_LOG=ir shows the kernel, and OFFHAND_VERIFY_IR=1 checks it.
Kernel run_passes(const Kernel& kernel, std::initializer_list<Pass> passes);

/// The passes that every kernel takes on its way to a back end.
Kernel optimize(const Kernel& kernel);

/// Works out integer arithmetic on literals, and drops identities. Floats are left to the device, whose NaNs
/// and denormals are its own.
Kernel fold_constants(const Kernel& kernel);

/// Value numbering: arithmetic that is already in scope is not done again.
Kernel eliminate_common_subexpressions(const Kernel& kernel);

Kernel eliminate_dead_code(const Kernel& kernel);

/// Turns branches that are nested very deeply, as a long `elif` chain is, into a row of branches on flags.
/// Compilers limit the depth, and Mesa's gives wrong results past its limit.
Kernel unnest_deep_branches(const Kernel& kernel);

/// Makes each short counted loop do `rounds` rounds at a time, as a C compiler would without being asked.
Kernel unroll_short_loops(const Kernel& kernel, int rounds);

}  // namespace offhand::ir
