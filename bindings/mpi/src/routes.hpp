// Fetching runs of a distributed array's rows, whichever ranks have them.
#pragma once

#include <vector>

#include "transfer.hpp"

namespace offhand::detail {

/// This rank's part when every rank fetches some windows on an array.
struct Routes {
  /// `wanted(rank)` gives that rank's windows. Rows beyond the array's ends wrap around.
  Routes(const Split& split, Callback<std::vector<Rows>(int)> wanted);

  /// Makes this rank's windows on the array whose rows here are `local`. They are whole when `transfer` is
  /// done.
  std::vector<AnyArray> fetch(const AnyArray& local, Transfer& transfer) const;

  /// A run of rows from one rank to another.
  struct Leg {
    int rank;   ///< the other one
    Rows from;  ///< among the sender's own
    int window;
    Rows to;
  };
  std::vector<Rows> windows;
  std::vector<Leg> sends, receives, copies;
};

}  // namespace offhand::detail
