#include "exec/storage.hpp"

#include "exec/paging/strided.hpp"
#include "runtime/memory/pages.hpp"

namespace offhand::exec {

runtime::Buffer make_storage(graph::Node& node, const Purpose& purpose) {
  runtime::Allocator& allocator = node.device->allocator();
  const runtime::Label label{purpose.operation, node.dtype};
  if (node.memory == Memory::device || node.size == 0)
    return allocator.allocate(node.bytes(), label, purpose.for_upload);
  if (node.memory == Memory::paged) {
    node.pages =
        std::make_shared<runtime::Pages>(*node.device, node.bytes(), label, Scalar{}, purpose.from_paged);
    return {};
  }
  runtime::Allocator::Shared shared = allocator.allocate_shared(node.memory, node.bytes());
  node.host = shared.host;
  return std::move(shared.buffer);
}

runtime::Region region_of(const graph::Node& node) {
  return node.pages ? node.pages->region() : node.buffer.region();
}

void lend_pages(const graph::View& view) {
  if (view.node->pages) view.node->pages->lend(spans_of(view.layout, view.node->dtype));
}

void end_export_of_pages(const graph::View& view) {
  if (view.node->pages) view.node->pages->end_export(spans_of(view.layout, view.node->dtype));
}

}  // namespace offhand::exec
