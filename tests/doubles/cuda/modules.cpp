#include <dlfcn.h>

#include <vector>
#include "call.hpp"
#include "files.hpp"
#include "grid.hpp"
#include "work.hpp"

namespace cuda_double {
namespace {

struct Module {
  void* library;
  Kernel kernel;
};

struct KernelNode {
  Kernel* kernel;
  unsigned grid[3], block[3], shared;
  void **parameters, **extra;
};

using Graph = std::vector<std::function<void()>>;

/// Empty if the driver would refuse it.
std::function<void()> launch_of(const KernelNode& node) {
  const unsigned blocks = node.grid[0], threads = node.block[0];
  const bool is_flat = node.grid[1] == 1 && node.grid[2] == 1 && node.block[1] == 1 && node.block[2] == 1;
  if (!is_flat || blocks == 0 || blocks >= 1U << 31 || threads == 0 || threads > 1024) return {};
  return [=, kernel = node.kernel, first = *static_cast<unsigned*>(node.parameters[0]),
          arguments =
              std::string(static_cast<char*>(node.parameters[1]), node.kernel->argument_bytes)]() mutable {
    void* copies[] = {&first, arguments.data()};
    run_grid(*kernel, blocks, threads, copies);
    set_stuck_bits();
  };
}

}  // namespace

extern "C" {

int cuModuleLoadData(Module** module, const char* image) {
  CUDA_DOUBLE_CALL(context);
  const Scratch scratch;
  scratch.write("kernel.so", {image + size_digits, std::stoull(std::string(image, size_digits))});
  void* library = dlopen(scratch.path("kernel.so").c_str(), RTLD_NOW);
  if (!library) return invalid_image;
  *module =
      new Module{library,
                 {reinterpret_cast<Entry>(dlsym(library, "entry")), dlsym(library, "threads_meet") != nullptr,
                  *static_cast<const unsigned*>(dlsym(library, "argument_bytes"))}};
  return success;
}

int cuModuleGetFunction(Kernel** kernel, Module* module, const char* /*name*/) {
  CUDA_DOUBLE_CALL(context);
  *kernel = &module->kernel;
  return success;
}

int cuModuleUnload(Module* module) {
  CUDA_DOUBLE_CALL(context);
  dlclose(module->library);
  delete module;
  return success;
}

int cuLaunchKernel(Kernel* kernel, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads,
                   unsigned block_y, unsigned block_z, unsigned /*shared*/, Stream* stream, void** parameters,
                   void** /*extra*/) {
  CUDA_DOUBLE_CALL(context);
  const auto run =
      launch_of({kernel, {blocks, grid_y, grid_z}, {threads, block_y, block_z}, 0, parameters, nullptr});
  if (!run) return invalid_value;
  enqueue(stream, run, true);
  return success;
}

int cuGraphCreate(Graph** graph, unsigned /*flags*/) {
  CUDA_DOUBLE_CALL(context);
  *graph = new Graph;
  return success;
}

// Only a chain is taken. A node's handle is its number, from 1.
int cuGraphAddKernelNode(std::size_t* node, Graph* graph, const std::size_t* before, std::size_t count,
                         const KernelNode* what) {
  CUDA_DOUBLE_CALL(context);
  if ((count == 1 ? *before : 0) != graph->size() || !graph->emplace_back(launch_of(*what)))
    return invalid_value;
  *node = graph->size();
  return success;
}

int cuGraphInstantiateWithFlags(Graph** ready, const Graph* graph, unsigned long long /*flags*/) {
  CUDA_DOUBLE_CALL(context);
  *ready = new Graph(*graph);
  return success;
}

int cuGraphLaunch(const Graph* ready, Stream* stream) {
  CUDA_DOUBLE_CALL(context);
  for (const std::function<void()>& run : *ready) enqueue(stream, run, true);
  return success;
}

int cuGraphDestroy(const Graph* graph) {
  delete graph;
  CUDA_DOUBLE_CALL(context);
  return success;
}

int cuGraphExecDestroy(const Graph* ready) { return cuGraphDestroy(ready); }
}

}  // namespace cuda_double
