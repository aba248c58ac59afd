#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "graph/node.hpp"

namespace offhand::graph {

/// The part of the graph that one evaluation needs, numbered so that inputs come before their readers.
/// Plans speak of these numbers, so one plan serves every snapshot with the same signature.
class Snapshot {
 public:
  struct Value {
    Node* node = nullptr;  ///< null for a result that nothing holds, and for those of a write
    DType dtype = DType::boolean;
    int operation = -1;  ///< -1 if it is stored
    bool wanted = false;
    bool outlives = false;  ///< something outside the snapshot may read it
    bool reused = false;    ///< and it is known to be read again and again
  };

  struct Entry {
    const Operation* operation = nullptr;
    int first_value = 0;
    int value_count = 0;
    int first_operand = 0;
  };

  /// Where a result of the last operation goes.
  struct Target {
    int value;
    const Layout* layout;
  };

  /// With `cutting`, everything that outlives the snapshot counts as reused.
  void take(std::span<Node* const> wanted, bool cutting = false);
  /// `operation` becomes the last operation. The targets are stored.
  void take_write(const Operation& operation, std::span<const View> targets);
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

  /// All that a plan may depend on: everything but addresses, numbers and source positions.
  std::string_view signature();

  std::vector<Value> values;
  std::vector<Entry> operations;
  bool writes = false;
  std::vector<Target> targets;

 private:
  void visit(Node& root);
  void add_operation(const Operation& operation, int value_count);
  void add_results(Node& node);
  void mark_survivors(bool cutting);
  void sign(const Shape& shape);
  void sign(const Layout& layout);
  void sign(const trace::Function& function);
  void sign_attributes(const Operation& operation);

  struct Frame {
    Node* node;
    std::size_t next_operand;
  };

  std::uint64_t visit_ = 0;
  std::vector<int> operands_;
  std::vector<Frame> stack_;
  std::vector<std::shared_ptr<Node>> siblings_;
  std::vector<std::int64_t> signature_;
};

/// A number that no node's `visit` holds yet.
std::uint64_t fresh_visit();

}  // namespace offhand::graph
