#include "backends/cpu/provider.hpp"
#include "backends/cuda/provider.hpp"
#include "backends/openmp/provider.hpp"
#include "backends/selection.hpp"
#include "backends/vulkan/provider.hpp"

namespace offhand::backends {

std::span<const runtime::Provider> providers() {
  static const runtime::Provider best_first[] = {cuda::provider(), vulkan::provider(), openmp::provider(),
                                                 cpu::provider()};
  return best_first;
}

}  // namespace offhand::backends
