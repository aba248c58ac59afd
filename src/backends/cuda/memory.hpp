// Pinned, managed and virtual memory, for the calls of these names in `runtime::Backend`.
#pragma once

#include <memory>

#include "backends/cuda/context.hpp"
#include "runtime/device/backend.hpp"

namespace offhand::backends::cuda {

runtime::Abilities abilities_of(int device);
runtime::MemoryReport report_memory(int device);
std::size_t free_bytes(const Context& context);

std::unique_ptr<runtime::Mapping> allocate_mapped(std::shared_ptr<Context> context, Memory kind,
                                                  std::size_t bytes);
std::unique_ptr<runtime::Mapping> pin(std::shared_ptr<Context> context, std::byte* host, std::size_t bytes);
std::unique_ptr<runtime::AddressRange> reserve(std::shared_ptr<Context> context, std::size_t bytes);
void advise(const Context& context, runtime::Region managed, Advice advice);

}  // namespace offhand::backends::cuda
