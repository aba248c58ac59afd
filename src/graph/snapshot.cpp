#include "graph/snapshot.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "graph/readers.hpp"
#include "graph/versions.hpp"

namespace offhand::graph {
namespace {

constexpr std::size_t many_readers = 32;

/// Drops the spent links that it meets, so that asking once for each of many readers stays linear.
bool has_reader_outside(Node& node, std::uint64_t visit, std::uint64_t recorded_after = 0) {
  Links& links = node.readers;
  for (std::size_t at = links.size(); at-- > 0;) {
    const std::shared_ptr<Node> reader = links[at].lock();
    if (!reader || !reader->producer) {
      links[at].swap(links.back());
      links.pop_back();
    } else if (reader->visit != visit && reader->serial > recorded_after) {
      return true;
    }
  }
  return false;
}

void start_visit(Node& node, std::uint64_t visit) {
  node.visit = visit;
  node.is_wanted = node.is_kept = false;
  node.successor = nullptr;
}

}  // namespace

std::uint64_t fresh_visit() {
  static constinit std::atomic<std::uint64_t> visits = 0;
  return ++visits;
}

void Snapshot::clear() {
  // A spent link keeps its node's memory. They go now, if that is cheap beside the work that made them.
  for (const std::weak_ptr<Node>& link : much_read_) {
    const std::shared_ptr<Node> node = link.lock();
    if (node && node->readers.size() <= 4 * operations.size()) node->readers.erase_if(is_spent);
  }
  much_read_.clear();
  values.clear();
  operations.clear();
  updates = minor_updates = 0;
  is_paged = false;
  order_.clear();
  writes_.clear();
  operands_.clear();
  stack_.clear();
  unwalked_.clear();
  held_.clear();
}

void Snapshot::take(std::span<Node* const> wanted, bool cutting) {
  clear();
  visit_ = fresh_visit();
  for (Node* node : wanted) want(*node);
  want_readers_of_ended();
  number();
  mark_survivors(cutting);
}

void Snapshot::survey(std::span<Node* const> nodes) {
  clear();
  visit_ = fresh_visit();
  for (Node* node : nodes) collect(*node);
  number();
}

void Snapshot::take_effects(const Operation& operation) {
  clear();
  visit_ = fresh_visit();
  for (std::size_t which = 0; which < operation.operand_count(); ++which)
    collect(*operation.operand(which).node);
  want_readers_of_ended();
  number();
  add_operation(operation, 0, UINT64_MAX);
  mark_survivors(false);
}

// A depth-first walk, which lists each node after its operands.
[[gnu::flatten]] void Snapshot::collect(Node& root) {
  if (root.visit == visit_) return;
  for (Frame frame{&root, 0};;) {
    Node& node = *frame.node;
    const Operation* operation = node.producer.get();
    const std::size_t count = operation != nullptr ? operation->operand_count() : 0;
    while (frame.next_operand < count && operation->operand(frame.next_operand).node->visit == visit_)
      ++frame.next_operand;
    if (frame.next_operand < count) {
      const std::shared_ptr<Node>& operand = operation->operand(frame.next_operand++).node;
      if (operand->readers.size() > many_readers) much_read_.emplace_back(operand);
      stack_.push_back(std::exchange(frame, {operand.get(), 0}));
      continue;
    }
    start_visit(node, visit_);
    order_.push_back(&node);
    if (operation != nullptr) {
      for (const Operation::Result& result : operation->results) {
        if (Node* sibling = held_.emplace_back(result.node.lock()).get()) start_visit(*sibling, visit_);
      }
    }
    if (node.is_update()) {
      writes_.push_back(&node);
      if (!operation->indexed.empty()) operation->indexed[0].node->successor = operation;
    }
    if (stack_.empty()) return;
    frame = stack_.back();
    stack_.pop_back();
  }
}

void Snapshot::want(Node& node) {
  collect(node);
  node.is_wanted = true;
}

// The walk stops at what the user could still read at the time of the write.
void Snapshot::want_readers_of(Node& version, std::uint64_t ended_at) {
  unwalked_.push_back(&version);
  while (!unwalked_.empty()) {
    const Node& source = *unwalked_.back();
    unwalked_.pop_back();
    for (const std::weak_ptr<Node>& link : source.readers) {
      std::shared_ptr<Node> found = link.lock();
      if (!found || !found->producer || std::exchange(found->reached, visit_) == visit_) continue;
      Node& reader = *found;
      if (reader.visit != visit_) {
        held_.push_back(std::move(found));
      } else if (reader.is_wanted || reader.successor != nullptr) {
        continue;
      }
      if (reader.handles == 0 && !has_reader_outside(reader, visit_, ended_at)) {
        unwalked_.push_back(&reader);
        continue;
      }
      // Copy on write: where the write may as well go to new memory, a copy keeps the old.
      Node* const copied = copied_node(reader);
      const Operation* const write =
          copied != nullptr && copied->visit == visit_ ? copied->successor : nullptr;
      if (write != nullptr && !write->as<Update>().in_place &&
          write->as<Update>().region.size() > copied->size / 2) {
        copied->is_kept = true;
      } else {
        want(reader);
      }
    }
  }
}

void Snapshot::add_operation(const Operation& operation, int value_count, std::uint64_t serial) {
  operations.push_back(
      {&operation, static_cast<int>(values.size()), value_count, static_cast<int>(operands_.size()), serial});
  for (const View& view : operation.inputs) operands_.push_back(view.node->position);
  for (const View& view : operation.indexed) operands_.push_back(view.node->position);
}

void Snapshot::add_value(Node* node, DType dtype, int operation) {
  const auto position = static_cast<int>(values.size());
  Value& value = values.emplace_back();
  value = {.node = node, .dtype = dtype, .operation = operation, .array = position};
  if (node == nullptr) return;
  node->position = position;
  value.kept = node->is_kept;
  value.wanted = node->is_kept || (node->is_wanted && node->successor == nullptr);
  is_paged = is_paged || node->memory == Memory::paged;
}

void Snapshot::want_readers_of_ended() {
  for (std::size_t at = 0; at < writes_.size(); ++at) {
    const Node& write = *writes_[at];
    if (!write.producer->indexed.empty()) want_readers_of(*write.producer->indexed[0].node, write.serial);
  }
}

// Operations that have no serial number, and stored nodes, come first and keep their order.
[[gnu::noinline]] void Snapshot::sort_by_serial() {
  auto unnumbered = order_.begin();
  numbered_.clear();
  for (Node* node : order_) {
    if (node->producer && node->serial != 0) {
      node->position = static_cast<int>(numbered_.size());
      numbered_.emplace_back(node->serial, node);
    } else {
      *unnumbered++ = node;
    }
  }
  using Numbered = std::pair<std::uint64_t, Node*>;
  const auto is_earlier = [](const Numbered& left, const Numbered& right) {
    return left.first != right.first ? left.first < right.first
                                     : left.second->position < right.second->position;
  };
  if (!std::ranges::is_sorted(numbered_, is_earlier)) std::ranges::sort(numbered_, is_earlier);
  std::ranges::transform(numbered_, unnumbered, &Numbered::second);
}

[[gnu::flatten]] void Snapshot::number() {
  if (!writes_.empty()) sort_by_serial();
  for (Node* node : order_) {
    if (!node->producer) {
      add_value(node, node->dtype, -1);
      continue;
    }
    const Operation& recorded = *node->producer;
    const auto operation = static_cast<int>(operations.size());
    add_operation(recorded, std::max(1, static_cast<int>(recorded.results.size())), node->serial);
    if (recorded.results.empty()) add_value(node, node->dtype, operation);
    for (const Operation::Result& result : recorded.results)
      add_value(result.node.lock().get(), result.dtype, operation);
    if (recorded.kind() != Kind::update) continue;
    ++updates;
    minor_updates += recorded.as<Update>().is_minor() ? 1 : 0;
    if (!recorded.indexed.empty()) values.back().array = values[version_before(operation)].array;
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
  bool any_reused = false;
  for (Value& value : values) {
    Node* node = value.node;
    if (node == nullptr || value.operation < 0 || node->successor != nullptr) continue;
    value.reused = cutting || node->computed_before || (any_reused && repeats_lost_work(value.operation));
    any_reused = any_reused || value.reused;
    const bool costly = value.reused || !is_pointwise(node->producer->kind()) || node->producer->function();
    value.outlives = costly && (node->handles > 0 || has_reader_outside(*node, visit_));
  }
  for (std::size_t at = 0; any_reused && at < values.size(); ++at) values[at].reused &= values[at].outlives;
}

}  // namespace offhand::graph
