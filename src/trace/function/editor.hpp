#pragma once

#include <initializer_list>
#include <map>
#include <vector>

#include "trace/function/function.hpp"

namespace offhand::trace {

/// Collects replacements for a function's statements, whose positions hold until `finish`.
class FunctionEditor {
 public:
  explicit FunctionEditor(Function& function) : function_(function) {}

  /// Drops a statement. What is added next stands in its place.
  void replace(int at);
  /// What is added next goes after a statement and its replacement. -1 is the start of the function.
  void append_to(int at) { out_ = &edits_[at].after; }

  int declare(DType dtype);
  void add(Statement statement) { out_->push_back(std::move(statement)); }
  int constant(Scalar value);
  int apply(Op op, DType result, std::initializer_list<int> operands);
  int copy(int variable) { return apply(Op::positive, function_.variables[variable], {variable}); }
  int cast(int variable, DType dtype);
  void assign(int target, int source) { add({.action = Action::assign, .operands = {target, source}}); }
  /// Defines `variable`, whose own statement was dropped, as a copy.
  void define(int variable, int source) {
    add({.action = Action::apply, .result = variable, .operands = {source}});
  }

  /// Forgets the edits after the first `length` statements.
  void truncate(int length) { edits_.erase(edits_.lower_bound(length), edits_.end()); }

  /// Returns whether anything changed.
  bool finish();

 private:
  struct Edit {
    bool is_dropped = false;
    std::vector<Statement> instead;
    std::vector<Statement> after;
  };

  Function& function_;
  std::map<int, Edit> edits_;
  std::vector<Statement>* out_ = nullptr;
};

}  // namespace offhand::trace
