#pragma once

#include "backends/vulkan/adapter.hpp"
#include "runtime/memory/memory_report.hpp"

namespace offhand::backends::vulkan {

runtime::Abilities abilities_of(const Adapter& adapter);
runtime::MemoryReport report_memory(const Adapter& adapter);

}  // namespace offhand::backends::vulkan
