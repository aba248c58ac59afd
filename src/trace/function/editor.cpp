#include "trace/function/editor.hpp"

#include <algorithm>
#include <iterator>

namespace offhand::trace {

void FunctionEditor::replace(int at) {
  Edit& edit = edits_[at];
  edit.is_dropped = true;
  out_ = &edit.instead;
}

int FunctionEditor::declare(DType dtype) {
  function_.variables.push_back(dtype);
  return static_cast<int>(function_.variables.size()) - 1;
}

int FunctionEditor::constant(Scalar value) {
  const int result = declare(value.dtype);
  add({.action = Action::constant, .result = result, .index = static_cast<int>(function_.constants.size())});
  function_.constants.push_back(value);
  return result;
}

int FunctionEditor::apply(Op op, DType result, std::initializer_list<int> operands) {
  const int variable = declare(result);
  add({.action = Action::apply, .op = op, .result = variable, .operands = operands});
  return variable;
}

int FunctionEditor::cast(int variable, DType dtype) {
  return function_.variables[variable] == dtype ? variable : apply(Op::cast, dtype, {variable});
}

bool FunctionEditor::finish() {
  if (edits_.empty()) return false;
  std::vector<Statement> body;
  body.reserve(function_.body.size() + 4 * edits_.size());
  auto next = edits_.begin();
  for (int at = -1; at < std::ssize(function_.body); ++at) {
    Edit* const edit = next != edits_.end() && next->first == at ? &next++->second : nullptr;
    if (at >= 0 && !(edit != nullptr && edit->is_dropped)) body.push_back(std::move(function_.body[at]));
    if (edit == nullptr) continue;
    std::ranges::move(edit->instead, std::back_inserter(body));
    std::ranges::move(edit->after, std::back_inserter(body));
  }
  function_.body = std::move(body);
  edits_.clear();
  return true;
}

}  // namespace offhand::trace
