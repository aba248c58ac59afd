#include "exec/plans.hpp"

#include <algorithm>

#include "exec/faults/launch_labels.hpp"
#include "lower/lower.hpp"
#include "offhand/errors.hpp"
#include "plan/plan.hpp"

namespace offhand::exec {
namespace {

constexpr std::size_t most_plans = 2048;
constexpr std::size_t most_signature_bytes = 8 << 20;

Step make_step(runtime::Device& device, const graph::Snapshot& snapshot, planning::Group group) {
  Step step;
  for (const planning::Output& output : group.outputs) {
    if (output.value == group.fused_values[output.fused].value) step.results.push_back(output.value);
  }
  try {
    step.external = ExternalStep::find(device, snapshot, group);
    step.program = step.external ? lower::Program{step.external->scratch_bytes()}
                                 : lower::lower(snapshot, group, device.backend().target());
  } catch (const ShapeError&) {
    // Where a group is too large for a kernel, a result that cannot be stored is the better thing to report.
    for (const int value : step.results) device.allocate(snapshot.values[value].node->bytes());
    throw;
  }
  for (const planning::FusedValue& fused : group.fused_values) {
    if (fused.operation < 0 || (!step.operations.empty() && step.operations.back() == fused.operation))
      continue;
    step.operations.push_back(fused.operation);
    const trace::Function* function = snapshot.operation(fused.operation).function();
    if (function != nullptr && function->can_fault()) step.faulting.push_back(fused.operation);
    if (function != nullptr && function->prints()) step.printing = fused.operation;
  }
  if (device.backend().launch_log() != nullptr) step.label = label_of(step, snapshot);
  step.group = std::move(group);
  return step;
}

Plan make_plan(runtime::Device& device, const graph::Snapshot& snapshot) {
  std::vector<planning::Group> groups =
      planning::make_groups(snapshot, lower::TargetCosts(device.backend().target()));
  Plan plan{.needs_staging = snapshot.writes && planning::reads_what_it_overwrites(snapshot, groups.back())};
  if (plan.needs_staging) return plan;
  for (planning::Group& group : groups) plan.steps.push_back(make_step(device, snapshot, std::move(group)));

  std::vector<const ir::Kernel*> kernels;
  for (const Step& step : plan.steps) {
    for (const lower::Launch& launch : step.program.launches) kernels.push_back(&launch.kernel);
  }
  device.compile_ahead(kernels);
  for (Step& step : plan.steps) step.executables = compile(device, step.program);
  return plan;
}

}  // namespace

std::vector<std::shared_ptr<runtime::Executable>> compile(runtime::Device& device, lower::Program& program) {
  std::vector<std::shared_ptr<runtime::Executable>> executables;
  for (lower::Launch& launch : program.launches) {
    executables.push_back(device.executable(launch.kernel));
    launch.kernel.code = std::vector<ir::Instruction>();
  }
  return executables;
}

const Plan& PlanCache::plan_for(graph::Snapshot& snapshot) {
  const std::string_view signature = snapshot.signature();
  if (latest_ != nullptr && latest_->first == signature) return latest_->second;
  latest_ = nullptr;
  if (const auto known = plans_.find(signature); known != plans_.end()) return (latest_ = &*known)->second;

  // The kernels stay compiled, so a plan is cheap to make again.
  if (plans_.size() >= most_plans || signature_bytes_ > most_signature_bytes) {
    plans_.clear();
    signature_bytes_ = 0;
  }
  signature_bytes_ += signature.size();
  return plans_.emplace(signature, make_plan(device_, snapshot)).first->second;
}

}  // namespace offhand::exec
