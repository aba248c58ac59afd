// The last ballots of ranks that leave a communicator. They are awaited only in `MPI_Finalize`, since the
// other ranks may first need this one for calls of the user's own.
#pragma once

#include "team.hpp"

namespace offhand::detail {

void leave_at_finalize(Team& team);
void forget(Team& team);
/// Casts the ballot, and frees the communicator once every rank has voted.
void depart(MPI_Comm communicator, const Ballot& ballot);

}  // namespace offhand::detail
