#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "graph/node.hpp"

namespace offhand::graph {

/// The part of the graph that one evaluation needs, numbered so that inputs come before their readers, and
/// the readers of a version before the write that ends it. Plans speak of these numbers, so one plan serves
/// every snapshot with the same signature.
class Snapshot {
 public:
  struct Value {
    Node* node = nullptr;  ///< null for a result that nothing holds
    DType dtype = DType::boolean;
    bool wanted = false;
    bool outlives = false;  ///< something outside the snapshot may read it
    bool reused = false;    ///< and it is known to be read again and again
    bool kept = false;      ///< a version that must survive the write that ends it
    int operation = -1;     ///< -1 if it is stored
    int array = 0;          ///< the value of its earliest version here
  };

  struct Entry {
    const Operation* operation = nullptr;
    int first_value = 0;
    int value_count = 0;
    int first_operand = 0;
    std::uint64_t serial = 0;
  };

  /// Whatever still needs a version that a write here ends is wanted too. With `cutting`, everything that
  /// outlives the snapshot counts as reused.
  void take(std::span<Node* const> wanted, bool cutting = false);
  /// Only the work behind the nodes, to count it and find its loops. It cannot be run.
  void survey(std::span<Node* const> nodes);
  /// `operation`, which has no results, becomes the last one.
  void take_effects(const Operation& operation);
  /// Lets go of the nodes.
  void clear();

  const Operation& operation(int which) const { return *operations[which].operation; }

  /// The value of input or indexed operand `which`.
  int input(int operation, std::size_t which) const {
    return operands_[operations[operation].first_operand + which];
  }
  int indexed(int operation, std::size_t which) const {
    return input(operation, operations[operation].operation->inputs.size() + which);
  }
  /// The version that an `Update` ends, or -1.
  int version_before(int update) const { return operation(update).indexed.empty() ? -1 : indexed(update, 0); }

  std::vector<Value> values;
  std::vector<Entry> operations;
  int updates = 0;
  int minor_updates = 0;
  bool is_paged = false;

 private:
  void collect(Node& root);
  void want(Node& node);
  void want_readers_of(Node& version, std::uint64_t ended_at);
  void want_readers_of_ended();
  void sort_by_serial();
  void number();
  void add_operation(const Operation& operation, int value_count, std::uint64_t serial);
  void add_value(Node* node, DType dtype, int operation);
  void mark_survivors(bool cutting);

  struct Frame {
    Node* node;
    std::size_t next_operand;
  };

  std::uint64_t visit_ = 0;
  std::vector<Node*> order_;  ///< one node for each operation, and each stored one
  std::vector<std::pair<std::uint64_t, Node*>> numbered_;
  std::vector<Node*> writes_;
  std::vector<int> operands_;
  std::vector<Frame> stack_;
  std::vector<Node*> unwalked_;
  std::vector<std::shared_ptr<Node>> held_;  ///< found by weak links, which another thread could end
  Links much_read_;
};

/// A number that no node's `visit` holds yet.
std::uint64_t fresh_visit();

}  // namespace offhand::graph
