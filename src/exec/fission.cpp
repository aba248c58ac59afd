// Runs a long function as several kernels.
#include "plan/fission.hpp"

#include <optional>
#include <unordered_map>

#include "exec/internal.hpp"
#include "lower/lower.hpp"

namespace offhand::exec {

void start_leading_parts(DeviceLock& lock, graph::Operation& operation) {
  if (operation.kind() != graph::Kind::map) return;
  std::vector<planning::Part> parts =
      planning::split_function(*operation.function(), element_count(operation.domain),
                               lower::TargetCosts(lock->device.backend().target()));
  if (parts.empty()) return;

  std::unordered_map<int, const planning::Part*> last_readers;
  for (const planning::Part& part : parts) {
    for (const int place : part.arguments) last_readers[place] = &part;
  }
  const graph::Operation whole = operation;
  std::vector<std::optional<graph::Handle>> arrays(whole.inputs.begin(), whole.inputs.end());
  for (planning::Part& part : parts) {
    operation = {whole.name, whole.domain};
    for (const int place : part.arguments) operation.inputs.push_back(arrays[place]->view());
    for (const int table : part.indexed) operation.indexed.push_back(whole.indexed[table]);
    std::vector<DType> dtypes;
    for (const int result : part.function.results) dtypes.push_back(part.function.variables[result]);
    operation.attributes = graph::Map{std::make_shared<const trace::Function>(std::move(part.function))};
    if (&part == &parts.back()) return;

    if (!dtypes.empty()) {
      for (graph::Handle& result : add_nodes(lock, std::move(operation), dtypes))
        arrays.emplace_back(std::move(result));
      lock->store(*arrays.back()->view().node);
    } else if (operation.has_effects()) {
      lock->try_whole({}, &operation, {});
    }
    for (const int place : part.arguments) {
      if (last_readers[place] == &part) arrays[place].reset();
    }
  }
}

}  // namespace offhand::exec
