// Runs a long function as several kernels.
#include "plan/fission.hpp"

#include <optional>
#include <unordered_map>

#include "exec/internal.hpp"

namespace offhand::exec {

void start_leading_parts(Session& session, graph::Recipe& recipe) {
  if (recipe.kind != graph::Kind::call) return;
  std::vector<planning::Part> parts =
      planning::split_function(*recipe.function, element_count(recipe.domain));
  if (parts.empty()) return;

  std::unordered_map<int, const planning::Part*> last_readers;
  for (const planning::Part& part : parts) {
    for (const int place : part.arguments) last_readers[place] = &part;
  }
  const graph::Recipe whole = recipe;
  std::vector<std::optional<graph::Handle>> arrays(whole.inputs.begin(), whole.inputs.end());
  for (planning::Part& part : parts) {
    recipe = {graph::Kind::call, whole.name, whole.domain};
    for (const int place : part.arguments) recipe.inputs.push_back(arrays[place]->view());
    for (const int table : part.tables) recipe.tables.push_back(whole.tables[table]);
    std::vector<DType> dtypes;
    for (const int result : part.function.results) dtypes.push_back(part.function.variables[result]);
    recipe.function = std::make_shared<const graph::Function>(std::move(part.function));
    if (&part == &parts.back()) return;

    if (!dtypes.empty()) {
      for (graph::Handle& result : add_nodes(session, std::move(recipe), dtypes))
        arrays.emplace_back(std::move(result));
      session->store(*arrays.back()->view().node);
    } else if (recipe.function->has_effects() && !session->try_write(recipe, {})) {
      internal_error("a part of a function overlaps its table");
    }
    for (const int place : part.arguments) {
      if (last_readers[place] == &part) arrays[place].reset();
    }
  }
}

}  // namespace offhand::exec
