#include "exec/flights.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "exec/library_calls.hpp"

namespace offhand::exec {

runtime::FlightLog::Text label_of(const Step& step, const graph::Snapshot& snapshot) {
  constexpr std::size_t most_names = 12;
  const auto add = [](std::vector<std::string_view>& names, std::string_view name) {
    if (names.size() < most_names && std::ranges::count(names, name) == 0) names.push_back(name);
  };
  std::vector<std::string_view> kernels;
  if (const char* library = library_name(step.program)) add(kernels, library);
  for (const lower::Launch& launch : step.program.launches) add(kernels, launch.kernel.name);
  std::vector<std::string_view> operations;
  for (const int operation : step.operations) {
    const graph::Recipe& recipe = *snapshot.operations[operation].recipe;
    if (recipe.kind != graph::Kind::constant || step.operations.size() == 1) add(operations, recipe.name);
  }
  return std::make_shared<const std::string>(
      fmt::format("{} ({})", fmt::join(kernels, ", "), fmt::join(operations, ", ")));
}

void record_flight(runtime::FlightLog& log, const Step& step, const graph::Snapshot& snapshot) {
  // A plan serves every call of one shape, so the source line must come from this call's own function.
  for (const int operation : step.operations) {
    const std::shared_ptr<const graph::Function>& function = snapshot.operations[operation].recipe->function;
    if (!function) continue;
    for (const graph::Site& site : function->sites) {
      if (!site.file.empty()) return log.record(step.label, {function, &site.file}, site.line);
    }
  }
  log.record(step.label, nullptr, 0);
}

}  // namespace offhand::exec
