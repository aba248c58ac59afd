#pragma once

#include "lower/grid/schedules.hpp"

namespace offhand::lower::grid {

// The order of a sum follows from these and its shape alone, whatever the alignment or the work fused with
// it.
inline constexpr int run_width = 4;
inline constexpr int most_runs = 4;
inline constexpr int largest_team = 1024;
/// More additions in a chain would be less accurate than a pairwise sum.
inline constexpr std::int64_t most_row_rounds = 64;

struct RowGeometry {
  int team = block_threads;
  int runs = most_runs;
  int rows_per_team = 1;    ///< short rows go several at a time, to keep enough loads in flight
  bool resident = false;    ///< a whole row fits in the team's registers
  std::int64_t rounds = 1;  ///< batches for each thread
  std::int64_t pieces = 1;
  bool single_points = false;  ///< neighbouring threads take neighbouring points, not runs

  int batch_points() const { return team * runs * run_width; }
};

/// Whether each load is of the row alone or of the place along it alone, as when two arrays broadcast against
/// each other.
bool is_all_pairs(const Context& context, const ReductionKernel& kernel);
void write_all_pairs(Context& context, const ReductionKernel& kernel, const RowGeometry& geometry);

}  // namespace offhand::lower::grid
