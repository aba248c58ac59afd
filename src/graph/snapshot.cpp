#include "graph/snapshot.hpp"

#include <algorithm>
#include <atomic>

namespace offhand::graph {
namespace {

constexpr std::uint64_t vector_bytes = 16;

template <class... Fields>
std::int64_t pack(Fields... fields) {
  static_assert(sizeof...(fields) < 8);
  std::int64_t word = 0;
  ((word = word << 8 | static_cast<std::uint8_t>(fields)), ...);
  return word;
}

/// Drops the spent links that it meets, so that asking once for each of many readers stays linear.
bool has_reader_outside(Node& node, std::uint64_t visit) {
  std::vector<std::weak_ptr<Node>>& links = node.readers;
  for (std::size_t at = links.size(); at-- > 0;) {
    const std::shared_ptr<Node> reader = links[at].lock();
    if (!reader || !reader->recipe) {
      links[at].swap(links.back());
      links.pop_back();
    } else if (reader->visit != visit) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::uint64_t fresh_visit() {
  static constinit std::atomic<std::uint64_t> visits = 0;
  return ++visits;
}

void Snapshot::clear() {
  values.clear();
  operations.clear();
  targets.clear();
  operands_.clear();
  stack_.clear();
  siblings_.clear();
  writes = false;
}

void Snapshot::take(std::span<Node* const> wanted, bool cutting) {
  clear();
  visit_ = fresh_visit();
  for (Node* node : wanted) {
    visit(*node);
    values[node->position].wanted = true;
  }
  mark_survivors(cutting);
}

void Snapshot::take_write(const Recipe& recipe, std::span<const View> written) {
  clear();
  visit_ = fresh_visit();
  writes = true;
  for (const View& view : recipe.inputs) visit(*view.node);
  for (const View& view : recipe.tables) visit(*view.node);
  for (const View& view : written) {
    visit(*view.node);
    targets.push_back({view.node->position, &view.layout});
  }
  add_operation(recipe, static_cast<int>(written.size()));
  const int operation = static_cast<int>(operations.size()) - 1;
  for (const View& view : written) values.push_back({.dtype = view.node->dtype, .operation = operation});
  mark_survivors(false);
}

void Snapshot::visit(Node& root) {
  if (root.visit != visit_) stack_.push_back({&root, 0});
  while (!stack_.empty()) {
    Node& node = *stack_.back().node;
    const std::size_t next = stack_.back().next_operand++;
    const Recipe* recipe = node.recipe.get();
    if (recipe != nullptr && next < recipe->inputs.size() + recipe->tables.size()) {
      const std::size_t inputs = recipe->inputs.size();
      Node& operand = *(next < inputs ? recipe->inputs[next] : recipe->tables[next - inputs]).node;
      if (operand.visit != visit_) stack_.push_back({&operand, 0});
    } else {
      add_results(node);
      stack_.pop_back();
    }
  }
}

void Snapshot::add_operation(const Recipe& recipe, int value_count) {
  operations.push_back(
      {&recipe, static_cast<int>(values.size()), value_count, static_cast<int>(operands_.size())});
  for (const View& view : recipe.inputs) operands_.push_back(view.node->position);
  for (const View& view : recipe.tables) operands_.push_back(view.node->position);
}

void Snapshot::add_results(Node& node) {
  const auto add_value = [this](Node* result, DType dtype, int operation) {
    if (result != nullptr) {
      result->visit = visit_;
      result->position = static_cast<int>(values.size());
    }
    Value& value = values.emplace_back();
    value.node = result;
    value.dtype = dtype;
    value.operation = operation;
  };
  if (!node.recipe) return add_value(&node, node.dtype, -1);

  const Recipe& recipe = *node.recipe;
  const int operation = static_cast<int>(operations.size());
  add_operation(recipe, std::max(1, static_cast<int>(recipe.results.size())));
  if (recipe.results.empty()) return add_value(&node, node.dtype, operation);
  for (const Recipe::Result& result : recipe.results) {
    add_value(siblings_.emplace_back(result.node.lock()).get(), result.dtype, operation);
  }
}

void Snapshot::mark_survivors(bool cutting) {
  // Without this, a loop's state would be worked out from ever further back, by a new kernel each time.
  const auto repeats_lost_work = [this](int operation) {
    for (std::size_t which = 0; which < operations[operation].recipe->inputs.size(); ++which) {
      const Value& source = values[input(operation, which)];
      if (source.reused && !source.outlives) return true;
    }
    return false;
  };
  for (Value& value : values) {
    Node* node = value.node;
    if (node == nullptr || value.operation < 0) continue;
    value.reused = cutting || node->computed_before || repeats_lost_work(value.operation);
    const bool costly = value.reused || node->recipe->function || node->recipe->kind >= Kind::reduce;
    value.outlives = costly && (node->handles > 0 || has_reader_outside(*node, visit_));
  }
  for (Value& value : values) value.reused &= value.outlives;
}

void Snapshot::sign(const Shape& shape) {
  signature_.push_back(static_cast<std::int64_t>(shape.size()));
  for (const std::int64_t extent : shape) signature_.push_back(extent);
}

void Snapshot::sign(const Layout& layout) {
  signature_.push_back(layout.offset);
  for (const std::int64_t stride : layout.strides) signature_.push_back(stride);
}

void Snapshot::sign(const Function& function) {
  const auto sign_size = [this](const auto& list) { signature_.push_back(std::ssize(list)); };
  signature_.push_back(function.parameters);
  sign_size(function.variables);
  for (const DType dtype : function.variables) signature_.push_back(pack(dtype));
  sign_size(function.results);
  signature_.insert(signature_.end(), function.results.begin(), function.results.end());
  sign_size(function.locals);
  for (const LocalArray& local : function.locals) signature_.push_back(local.size << 8 | pack(local.dtype));
  sign_size(function.body);
  for (const Statement& statement : function.body) {
    signature_.push_back(std::ssize(statement.operands) << 32 |
                         pack(statement.action, statement.op, statement.bounds));
    signature_.push_back(std::int64_t{statement.result} << 32 | static_cast<std::uint32_t>(statement.index));
    signature_.insert(signature_.end(), statement.operands.begin(), statement.operands.end());
  }
}

std::string_view Snapshot::signature() {
  signature_.clear();
  signature_.push_back(std::ssize(values) << 32 | std::ssize(operations) << 1 | (writes ? 1 : 0));
  for (const Value& value : values) {
    const std::uint64_t address = value.operation < 0 ? value.node->buffer.region().address : 0;
    const int home = value.node == nullptr ? 0 : value.node->memory == Memory::device ? 1 : 2;
    signature_.push_back(
        std::int64_t{value.operation + 1} << 40 |
        pack(value.dtype, address % vector_bytes, home, value.wanted, value.outlives + value.reused));
  }

  std::size_t operand = 0;
  for (const Operation& operation : operations) {
    const Recipe& recipe = *operation.recipe;
    signature_.push_back(
        std::ssize(recipe.inputs) << 32 |
        pack(recipe.kind, recipe.op, recipe.combiner.commutative, recipe.function != nullptr));
    signature_.push_back(reinterpret_cast<std::intptr_t>(recipe.name));
    sign(recipe.domain);
    for (const View& input : recipe.inputs) {
      signature_.push_back(operands_[operand++]);
      sign(input.layout);
    }
    if (recipe.kind <= Kind::elementwise) continue;
    signature_.push_back(static_cast<std::int64_t>(recipe.axes));
    signature_.push_back(recipe.option);
    signature_.push_back(std::ssize(recipe.tables));
    for (const View& table : recipe.tables) {
      signature_.push_back(operands_[operand++]);
      sign(table.layout.shape);
      sign(table.layout);
    }
    if (recipe.function) sign(*recipe.function);
  }
  for (const Target& target : targets) {
    signature_.push_back(target.value);
    sign(*target.layout);
  }
  return {reinterpret_cast<const char*>(signature_.data()), signature_.size() * sizeof(std::int64_t)};
}

}  // namespace offhand::graph
