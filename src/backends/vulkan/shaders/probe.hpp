#pragma once

#include "backends/vulkan/timeline.hpp"
#include "ir/passes/expand/expand.hpp"

namespace offhand::backends::vulkan {

/// What Vulkan leaves to each driver and gives no way to ask.
struct Behaviour {
  ir::expand::Hardware arithmetic;
  bool cuts_loops = false;
};

/// Finds out by running one small kernel.
Behaviour probe(const ContextPtr& context, const std::shared_ptr<Timeline>& timeline);

}  // namespace offhand::backends::vulkan
