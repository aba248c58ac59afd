// What the scan schedules share. A row is the points that differ only along the scanned axis.
#pragma once

#include <functional>
#include <vector>

#include "lower/patterns/fold.hpp"

namespace offhand::lower {

/// The order in which a scan combines follows from this and the device alone.
struct ScanShape {
  std::int64_t rows = 1;
  std::int64_t length = 1;
  std::int64_t columns = 1;  ///< how many neighbouring rows lie side by side in the result
  int tuple_bytes = 0;
};

/// One kernel of a scan. If rows are cut into pieces, one kernel stores the total of each, a smaller scan
/// runs over those, and a last kernel starts each piece from its result.
struct ScanKernel {
  enum class Stage : std::uint8_t { whole, totals, seeded };

  const Group& group;
  ScanShape shape;
  Stage stage = Stage::whole;
  std::int64_t pieces = 1;
  std::vector<int> partials;  ///< scratch buffers: the totals to store, or their scan
};

struct ScanSchedule {
  std::int64_t pieces = 1;
  std::function<void(Context&, const ScanKernel&)> write;
};

using ChooseScan = ScanSchedule (*)(const ScanShape&, const ir::Target&);

void lower_scan(Context& context, Group group, ChooseScan choose);

/// The parts of a scan kernel that do not depend on its schedule.
class ScanWriter : public Writer {
 public:
  ScanWriter(Context& context, const ScanKernel& kernel, int threads);

  bool only_totals() const { return kernel_.stage == ScanKernel::Stage::totals; }
  bool includes_initial() const { return !initial_outputs_.empty(); }

  /// Computes a point's operands, and stores what else the group stores of the work that feeds them.
  Tuple read(const Point& point);
  void write(const Point& point, const Tuple& results);
  /// The first half of `write`, for a schedule that moves the results itself.
  void give_results(Known& known, Tuple results) const;
  /// If the identity is included and `position` is 0, stores it before `point`.
  void write_initial(const Point& point, ir::Value position);

  void store_total(ir::Value row, ir::Value piece, const Tuple& total) const;
  /// All that comes before a piece, combined.
  Tuple seed(ir::Value row, ir::Value piece);

  lower::Body body;
  Fold fold;
  std::vector<int> feeding_roots;
  std::vector<int> feeding_outputs;
  std::vector<int> result_outputs;

 private:
  ir::Value partial_index(ir::Value row, ir::Value piece) const;

  const ScanKernel& kernel_;
  std::vector<int> initial_outputs_;
  std::vector<DType> result_types_;
  TupleMemory partials_;
  ir::Value partial_pitch_;
};

}  // namespace offhand::lower
