#include "graph/snapshot.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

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

template <class Plain>
void append_bytes(std::vector<std::int64_t>& words, const Plain& plain) {
  static_assert(std::is_empty_v<Plain> || std::has_unique_object_representations_v<Plain>);
  if (std::is_empty_v<Plain>) return;
  const std::size_t at = words.size();
  words.resize(at + ceil_divide(sizeof plain, sizeof words[0]));
  std::memcpy(&words[at], &plain, sizeof plain);
}

/// Drops the spent links that it meets, so that asking once for each of many readers stays linear.
bool has_reader_outside(Node& node, std::uint64_t visit) {
  std::vector<std::weak_ptr<Node>>& links = node.readers;
  for (std::size_t at = links.size(); at-- > 0;) {
    const std::shared_ptr<Node> reader = links[at].lock();
    if (!reader || !reader->producer) {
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

void Snapshot::take_write(const Operation& recorded, std::span<const View> written) {
  clear();
  visit_ = fresh_visit();
  writes = true;
  for (const View& view : recorded.inputs) visit(*view.node);
  for (const View& view : recorded.indexed) visit(*view.node);
  for (const View& view : written) {
    visit(*view.node);
    targets.push_back({view.node->position, &view.layout});
  }
  add_operation(recorded, static_cast<int>(written.size()));
  const int operation = static_cast<int>(operations.size()) - 1;
  for (const View& view : written) values.push_back({.dtype = view.node->dtype, .operation = operation});
  mark_survivors(false);
}

void Snapshot::visit(Node& root) {
  if (root.visit != visit_) stack_.push_back({&root, 0});
  while (!stack_.empty()) {
    Node& node = *stack_.back().node;
    const std::size_t next = stack_.back().next_operand++;
    const Operation* operation = node.producer.get();
    if (operation != nullptr && next < operation->inputs.size() + operation->indexed.size()) {
      const std::size_t inputs = operation->inputs.size();
      Node& operand = *(next < inputs ? operation->inputs[next] : operation->indexed[next - inputs]).node;
      if (operand.visit != visit_) stack_.push_back({&operand, 0});
    } else {
      add_results(node);
      stack_.pop_back();
    }
  }
}

void Snapshot::add_operation(const Operation& operation, int value_count) {
  operations.push_back(
      {&operation, static_cast<int>(values.size()), value_count, static_cast<int>(operands_.size())});
  for (const View& view : operation.inputs) operands_.push_back(view.node->position);
  for (const View& view : operation.indexed) operands_.push_back(view.node->position);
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
  if (!node.producer) return add_value(&node, node.dtype, -1);

  const Operation& recorded = *node.producer;
  const int operation = static_cast<int>(operations.size());
  add_operation(recorded, std::max(1, static_cast<int>(recorded.results.size())));
  if (recorded.results.empty()) return add_value(&node, node.dtype, operation);
  for (const Operation::Result& result : recorded.results) {
    add_value(siblings_.emplace_back(result.node.lock()).get(), result.dtype, operation);
  }
}

void Snapshot::mark_survivors(bool cutting) {
  // Without this, a loop's state would be worked out from ever further back, by a new kernel each time.
  const auto repeats_lost_work = [this](int operation) {
    for (std::size_t which = 0; which < operations[operation].operation->inputs.size(); ++which) {
      const Value& source = values[input(operation, which)];
      if (source.reused && !source.outlives) return true;
    }
    return false;
  };
  for (Value& value : values) {
    Node* node = value.node;
    if (node == nullptr || value.operation < 0) continue;
    value.reused = cutting || node->computed_before || repeats_lost_work(value.operation);
    const bool costly = value.reused || node->producer->function() || !is_pointwise(node->producer->kind());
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

void Snapshot::sign(const trace::Function& function) {
  const auto sign_size = [this](const auto& list) { signature_.push_back(std::ssize(list)); };
  signature_.push_back(function.parameters);
  sign_size(function.variables);
  for (const DType dtype : function.variables) signature_.push_back(pack(dtype));
  sign_size(function.results);
  signature_.insert(signature_.end(), function.results.begin(), function.results.end());
  sign_size(function.locals);
  for (const trace::LocalArray& local : function.locals)
    signature_.push_back(local.size << 8 | pack(local.dtype));
  sign_size(function.body);
  for (const trace::Statement& statement : function.body) {
    signature_.push_back(std::ssize(statement.operands) << 32 |
                         pack(statement.action, statement.op, statement.bounds));
    signature_.push_back(std::int64_t{statement.result} << 32 | static_cast<std::uint32_t>(statement.index));
    signature_.insert(signature_.end(), statement.operands.begin(), statement.operands.end());
  }
}

void Snapshot::sign_attributes(const Operation& operation) {
  if (const Combiner* combiner = operation.combiner()) {
    signature_.push_back(static_cast<std::int64_t>(operation.axes()));
    signature_.push_back(pack(combiner->op, combiner->commutative, combiner->function != nullptr));
  }
  if (const trace::Function* function = operation.function()) sign(*function);
  const Attributes* attributes = &operation.attributes;
  if (const auto* scan = std::get_if<Scan>(attributes)) signature_.push_back(pack(scan->include_initial));
  if (const auto* sort = std::get_if<Sort>(attributes))
    signature_.push_back(pack(sort->descending, sort->only_positions));
  if (const auto* histogram = std::get_if<Histogram>(attributes)) signature_.push_back(histogram->bins);
  if (const auto* external = std::get_if<External>(attributes)) {
    signature_.push_back(static_cast<std::int64_t>(external->routine.index()));
    std::visit([this](const auto& routine) { append_bytes(signature_, routine); }, external->routine);
    for (const Shape& shape : external->shapes) sign(shape);
  }
}

std::string_view Snapshot::signature() {
  signature_.clear();
  signature_.push_back(std::ssize(values) << 32 | std::ssize(operations) << 1 | (writes ? 1 : 0));
  for (const Value& value : values) {
    const std::uint64_t address = value.operation < 0 ? value.node->buffer.region().address : 0;
    const int memory = value.node == nullptr ? 0 : value.node->memory == Memory::device ? 1 : 2;
    signature_.push_back(
        std::int64_t{value.operation + 1} << 40 |
        pack(value.dtype, address % vector_bytes, memory, value.wanted, value.outlives + value.reused));
  }

  std::size_t operand = 0;
  for (const Entry& entry : operations) {
    const Operation& operation = *entry.operation;
    const Op op = operation.kind() == Kind::elementwise ? operation.as<Elementwise>().op : Op{};
    signature_.push_back(std::ssize(operation.inputs) << 32 | pack(operation.kind(), op));
    signature_.push_back(reinterpret_cast<std::intptr_t>(operation.name));
    sign(operation.domain);
    for (const View& input : operation.inputs) {
      signature_.push_back(operands_[operand++]);
      sign(input.layout);
    }
    if (operation.kind() == Kind::elementwise || is_generator(operation.kind())) continue;
    sign_attributes(operation);
    signature_.push_back(std::ssize(operation.indexed));
    for (const View& indexed : operation.indexed) {
      signature_.push_back(operands_[operand++]);
      sign(indexed.layout.shape);
      sign(indexed.layout);
    }
  }
  for (const Target& target : targets) {
    signature_.push_back(target.value);
    sign(*target.layout);
  }
  return {reinterpret_cast<const char*>(signature_.data()), signature_.size() * sizeof(std::int64_t)};
}

}  // namespace offhand::graph
