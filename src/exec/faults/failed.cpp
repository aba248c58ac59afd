#include "exec/faults/failed.hpp"

#include "exec/internal.hpp"

namespace offhand::exec {

void mark_failed(const graph::View& view, std::string message, bool is_index) {
  DeviceLock lock(*view.node->device);
  lock->store(*view.node);
  view.node->made_by =
      lock->faults.fail(std::move(message), is_index ? graph::FaultKind::index : graph::FaultKind::other);
  // It was raised where it happened, so here only a read need raise it.
  view.node->made_by->faults[0]->raised = true;
}

}  // namespace offhand::exec
