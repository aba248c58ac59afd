#include "graph/node.hpp"

namespace offhand::graph {

Node::~Node() {
  if (!producer) return;
  struct Unwinding {
    int depth;
    std::vector<std::shared_ptr<Operation>>* deferred;
  };
  constexpr int deepest = 24;
  static constinit thread_local Unwinding state = {0, nullptr};
  Unwinding& unwinding = state;
  if (unwinding.depth == deepest) {
    unwinding.deferred->push_back(std::move(producer));
    return;
  }

  std::vector<std::shared_ptr<Operation>> deferred;
  if (unwinding.depth++ == 0) unwinding.deferred = &deferred;
  producer.reset();
  while (!deferred.empty()) {
    const std::shared_ptr<Operation> next = std::move(deferred.back());
    deferred.pop_back();
  }
  --unwinding.depth;
}

}  // namespace offhand::graph
