#pragma once

#include <vector>

#include "ir/builder.hpp"

namespace offhand::ir {

/// Builds a kernel from another, and keeps the value that stands for each instruction of the source. A pass
/// visits the source in order, and copies, drops or replaces each instruction, any number of times.
class Rewriter : public Builder {
 public:
  explicit Rewriter(const Kernel& source);
  virtual ~Rewriter() = default;

  const Kernel& source;

  Id source_size() const { return static_cast<Id>(source.code.size()); }

  /// No value for `none`, or for what has not been visited.
  virtual Value value_of(Id id) { return id == none ? Value{} : values_[id]; }
  /// The instruction, with the values that stand for its operands.
  Instruction renamed(Id id);
  void replace(Id id, Value value) { values_[id] = value; }
  void copy(Id id) { replace(id, append(renamed(id))); }

 private:
  std::vector<Value> values_;
};

/// Calls `change(builder, instruction)` for each renamed instruction. It gives the value to take its place,
/// or no value to keep it.
template <class Change>
Kernel rewrite(const Kernel& kernel, Change change) {
  Rewriter out(kernel);
  for (Id id = 0; id < out.source_size(); ++id) {
    const Instruction instruction = out.renamed(id);
    const Value replacement = change(static_cast<Builder&>(out), instruction);
    out.replace(id, replacement ? replacement : out.append(instruction));
  }
  return out.finish();
}

}  // namespace offhand::ir
