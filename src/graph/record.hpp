// Recording: adds pending nodes to the graph, and starts no work. What takes an operation needs the device's
// lock.
#pragma once

#include <memory>
#include <vector>

#include "graph/node.hpp"
#include "graph/readers.hpp"
#include "graph/taint.hpp"

namespace offhand::graph {

/// With neither a producer nor storage.
std::shared_ptr<Node> make_node(DType dtype, std::int64_t size, runtime::Device& device);

/// A row-major array of such a node.
Handle declare(DType dtype, const Shape& shape, runtime::Device& device);

/// A pending `Constant` or `Index`.
Handle generate(Operation&& operation, DType dtype, runtime::Device& device, bool unplaced);

/// The work behind an operation whose serial number is `serial`.
PendingCost pending_cost_of(const Operation& operation, std::uint64_t serial);

/// What the results of an operation take from its operands.
struct Inheritance {
  /// Throws if an open view forbids reading one. `clock` gives the device's serial numbers.
  Inheritance(const Operation& operation, std::uint64_t& clock);

  std::uint64_t serial;

  PendingCost pending_cost;
  bool unplaced = true;
  bool paged = false;
  std::vector<FaultTokenPtr> failed_writes;  ///< those to the operands that may not have been raised yet
  Taints taints;
};

/// One result of the operation, as a distinct row-major array.
Handle add_result(std::shared_ptr<Operation> producer, int result, DType dtype, const Inheritance& inherited,
                  runtime::Device& device);

}  // namespace offhand::graph
