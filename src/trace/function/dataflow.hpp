// Forward slices of a traced function: what a value can influence, as data or by steering a branch or loop.
#pragma once

#include <cstddef>
#include <vector>

#include "trace/function/function.hpp"

namespace offhand::trace {

class Dataflow {
 public:
  explicit Dataflow(const Function& function);

  /// For a `when`, `loop` or `repeat`, the position of its `end`. For any other statement, its own.
  int end_of(int statement) const { return ends_[statement]; }
  /// The construct that directly holds a statement, or -1.
  int parent_of(int statement) const { return parents_[statement]; }
  /// The statement whose result a variable is, or -1 for a parameter.
  int definition_of(int variable) const { return definitions_[variable]; }

  /// The later statements that depend on this one's result, in order.
  std::vector<int> slice_from(int statement) const;
  /// Whether something that is assigned to the variable can reach a result, a store, a check or a print.
  bool is_assignment_used(int variable) const;

 private:
  class Slice;

  const Function& function_;
  std::vector<int> ends_;
  std::vector<int> parents_;
  std::vector<int> definitions_;
  std::vector<int> last_reads_;
};

}  // namespace offhand::trace
