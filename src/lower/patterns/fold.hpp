// Combining rows: what the reduction and scan schedules share.
#pragma once

#include <vector>

#include "lower/body.hpp"

namespace offhand::lower {

using Tuple = std::vector<Number>;

struct TupleVariable {
  explicit TupleVariable(const Tuple& initial);
  Tuple get() const;
  void set(const Tuple& tuple) const;

  std::vector<NumberVariable> members;
};

struct TupleMemory {
  Tuple load(ir::Value index) const;
  void store(ir::Value index, const Tuple& tuple) const;

  std::vector<Elements> members;
};

/// The reductions or scans that run side by side in one pass over a row, as one operator on tuples.
class Fold {
 public:
  explicit Fold(Writer& writer) : writer_(&writer) {}
  /// `leader` is a fused value that combines.
  void add(int leader);

  bool empty() const { return results_.empty(); }
  bool commutative() const;
  /// The fused values to combine.
  const std::vector<int>& inputs() const { return inputs_; }

  Tuple identity() const;
  Tuple combine(const Tuple& left, const Tuple& right) const;
  Tuple take_inputs(const Known& known) const;
  void give_results(Known& known, const Tuple& results) const;

  TupleMemory local(std::int64_t count) const;
  TupleMemory shared(std::int64_t count) const;
  /// One scratch buffer for each member.
  TupleMemory global(std::span<const int> values, std::int64_t count, bool writes, int flags = 0) const;

 private:
  Writer* writer_;
  std::vector<int> operations_;
  std::vector<int> inputs_;
  std::vector<int> results_;
};

/// One trip along a row.
struct Pass {
  Fold fold;                 ///< empty in a last pass that only stores
  std::vector<int> outputs;  ///< those that have an element for each point
  std::vector<int> roots;    ///< the fused values that both need
  std::vector<int> hoisted;  ///< fused values that are the same all along the row, to compute before it
};

/// A reduction group's passes, each needing only the results of those before it.
std::vector<Pass> passes_of(Writer& writer, const Body& body);
std::vector<int> row_outputs_of(const Group& group);

}  // namespace offhand::lower
