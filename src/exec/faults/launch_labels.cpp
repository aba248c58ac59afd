#include "exec/faults/launch_labels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace offhand::exec {

runtime::LaunchLog::Text label_of(const Step& step, const graph::Snapshot& snapshot) {
  constexpr std::size_t most_names = 12;
  const auto add = [](std::vector<std::string_view>& names, std::string_view name) {
    if (names.size() < most_names && std::ranges::count(names, name) == 0) names.push_back(name);
  };
  std::vector<std::string_view> kernels;
  if (step.external) add(kernels, step.external->library_name());
  for (const lower::Launch& launch : step.program.launches) add(kernels, launch.kernel.name);
  std::vector<std::string_view> operations;
  for (const int operation : step.operations) {
    const graph::Operation& recorded = snapshot.operation(operation);
    if (recorded.kind() != graph::Kind::constant || step.operations.size() == 1)
      add(operations, recorded.name);
  }
  return std::make_shared<const std::string>(
      fmt::format("{} ({})", fmt::join(kernels, ", "), fmt::join(operations, ", ")));
}

void log_launch(runtime::LaunchLog& log, const Step& step, const graph::Snapshot& snapshot) {
  // A plan serves every call of one shape, so the source line must come from this call's own function.
  for (const int operation : step.operations) {
    if (snapshot.operation(operation).kind() != graph::Kind::map) continue;
    const auto& function = snapshot.operation(operation).as<graph::Map>().function;
    for (const trace::Site& site : function->sites) {
      if (!site.file.empty()) return log.record(step.label, {function, &site.file}, site.line);
    }
  }
  log.record(step.label, nullptr, 0);
}

}  // namespace offhand::exec
