#pragma once

#include "ir/kernel.hpp"

namespace offhand::backends::cpu {

/// Rewrites the `lanes` loops that a C compiler could not vectorise as they stand: those that hold maths
/// calls or uniform loops. Each is cut into strips of about a hundred lanes. A strip runs the uniform code
/// once, and the rest as short `lanes` loops that pass values on in `local` arrays. A long
/// elementwise loop that needs no strips is cut once, where its stores reach the start of a cache line.
///
/// The result is for `print_c` alone, because it goes beyond the IR in three ways:
/// - a `maths` whose a, b and c are locals sets the first d elements of c;
/// - a `store_vector` moves d elements from the start of local c, past the caches;
/// - a lane may OR or add into a variable from outside.
ir::Kernel cut_into_strips(const ir::Kernel& kernel);

/// Whether that turns a `when` into selections.
bool flattens_branches(const ir::Kernel& kernel);

}  // namespace offhand::backends::cpu
