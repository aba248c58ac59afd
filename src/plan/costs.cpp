#include "plan/costs.hpp"

#include <algorithm>

#include "graph/node.hpp"

namespace offhand::planning {

int CostModel::cost_of(const trace::Function& function, const trace::Statement& statement) const {
  if (statement.action >= trace::Action::load) return load_cost;
  if (statement.action != trace::Action::apply || statement.op == Op::positive) return 0;
  return arithmetic_cost(statement.op, function.variables[statement.operands.back()]);
}

int CostModel::cost_of(const graph::Operation& operation) const {
  if (const trace::Function* function = operation.function()) {
    if (function->loops()) return loop_cost;
    std::int64_t cost = 0;
    for (const trace::Statement& statement : function->body) cost += cost_of(*function, statement);
    return static_cast<int>(std::min<std::int64_t>(cost, loop_cost - 1));
  }
  const auto applying = [&](Op op) { return arithmetic_cost(op, operation.inputs.back().node->dtype); };
  switch (operation.kind()) {
    case graph::Kind::index: return 1;
    case graph::Kind::elementwise: return applying(operation.as<graph::Elementwise>().op);
    case graph::Kind::reduce:
    case graph::Kind::scan: return applying(operation.combiner()->op);
    case graph::Kind::histogram: return applying(Op::add);
    default: return 0;
  }
}

}  // namespace offhand::planning
