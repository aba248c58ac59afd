// A node's storage, in any kind of memory.
#pragma once

#include "graph/node.hpp"

namespace offhand::exec {

struct Purpose {
  const char* operation;
  bool from_paged = false;  ///< it is computed from paged arrays
  bool for_upload = false;
};

/// Returns the node's buffer, which the caller puts there once nothing can fail. It sets the node's other
/// fields at once: of a paged one, the pages.
runtime::Buffer make_storage(graph::Node& node, const Purpose& purpose);

/// All of a stored node, as kernels see it. For a paged one, that holds only while it is lent.
runtime::Region region_of(const graph::Node& node);

/// Keeps the pages under a view, if there are any, on the device until `end_export`.
void lend_pages(const graph::View& view);
void end_export_of_pages(const graph::View& view);

}  // namespace offhand::exec
