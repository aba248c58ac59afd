#pragma once

#include "lower/patterns/fold.hpp"

namespace offhand::lower::grid {

/// The tuple as another lane of the subgroup holds it.
Tuple shuffle(const Tuple& tuple, ir::Value lane);
Tuple select(ir::Value condition, const Tuple& if_true, const Tuple& if_false);

/// Combines, in thread order, the tuples of each `team` neighbouring threads (a power of two), and gives
/// every one of them the result. The whole block must call it, and not from a loop.
Tuple combine_team(Writer& writer, const Fold& fold, Tuple tuple, int team);

/// Combines the tuples down each column of a block that is `across` threads wide, for the threads of its top
/// line. `posted` has a cell for each thread.
Tuple combine_down(Writer& writer, const Fold& fold, const Tuple& tuple, int across,
                   const TupleMemory& posted);

}  // namespace offhand::lower::grid
