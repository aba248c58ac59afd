#include "exec/plans/steps.hpp"

#include <algorithm>

#include "exec/faults/launch_labels.hpp"
#include "lower/lower.hpp"
#include "lower/merging.hpp"
#include "offhand/errors.hpp"
#include "plan/peeling.hpp"

namespace offhand::exec {
namespace {

using graph::Snapshot;
using planning::Group;

/// A few microseconds of a GPU's time, beside which a launch counts.
constexpr std::int64_t most_small_points = 1 << 19;
constexpr std::size_t most_batched = 64;

bool can_share_step(const Group& group) { return !runs_alone(group.kind); }

bool is_small(const Group& group) {
  return can_share_step(group) &&
         element_count(group.domain) * std::ssize(group.outputs) <= 4 * most_small_points &&
         element_count(group.domain) <= most_small_points;
}

bool store_together(const Group& first, const Group& second) {
  return can_share_step(first) && can_share_step(second) &&
         std::ranges::find_first_of(first.results, second.results) != first.results.end();
}

/// Small groups wait until something needs one of them, so that many can share a step.
std::vector<std::vector<int>> batch(const Snapshot& snapshot, std::span<const Group> groups, bool merges) {
  const auto stands_alone = [&](const Group& group) {
    return !merges || group.effects >= 0 ||
           std::ranges::any_of(group.fused_values, [&](const planning::FusedValue& fused) {
             return fused.operation >= 0 && snapshot.operation(fused.operation).loops();
           });
  };
  std::vector<std::vector<int>> batches;
  std::vector<int> waiting;
  const auto flush = [&] {
    if (!waiting.empty()) batches.push_back(std::exchange(waiting, {}));
  };
  for (int next = 0; next < std::ssize(groups);) {
    std::vector<int> run = {next++};
    while (next < std::ssize(groups) && run.size() < most_batched &&
           store_together(groups[next - 1], groups[next]) && !stands_alone(groups[next - 1]) &&
           !stands_alone(groups[next]))
      run.push_back(next++);

    if (std::ranges::all_of(run, [&](int at) { return is_small(groups[at]) && !stands_alone(groups[at]); })) {
      if (waiting.size() + run.size() > most_batched) flush();
      waiting.insert(waiting.end(), run.begin(), run.end());
      continue;
    }
    const auto needs_waiting = [&](int at) {
      return std::ranges::find_first_of(groups[at].needs, waiting) != groups[at].needs.end();
    };
    if (std::ranges::any_of(run, needs_waiting)) flush();
    batches.push_back(std::move(run));
  }
  flush();
  return batches;
}

void list_operations(const Group& group, std::vector<int>& operations) {
  for (const Group& table : group.tables) list_operations(table, operations);
  for (const planning::FusedValue& fused : group.fused_values) {
    if (fused.operation >= 0) operations.push_back(fused.operation);
  }
  for (const planning::Output& output : group.outputs) {
    if (output.update >= 0) operations.push_back(output.update);
  }
}

void list_values(const Group& group, std::vector<int>& values) {
  for (const Group& table : group.tables) list_values(table, values);
  for (const planning::FusedValue& fused : group.fused_values) values.push_back(fused.value);
}

class StepMaker {
 public:
  StepMaker(runtime::Device& device, const Snapshot& snapshot, const PlanOptions& options, Plan& plan)
      : device_(device),
        snapshot_(snapshot),
        options_(options),
        plan_(plan),
        target_(device.backend().target()) {}

  void add(std::vector<Group> groups, bool merges) {
    Step& step = plan_.steps.emplace_back();
    for (Group& group : groups) {
      list_operations(group, step.operations);
      if (!merges) {
        step.groups.push_back(std::move(group));
        continue;
      }
      for (Group& part : planning::peel(snapshot_, plan_.buffer_of, std::move(group)))
        step.groups.push_back(std::move(part));
    }
    try {
      lower(step, merges);
    } catch (const ShapeError&) {
      // Where a group is too large for a kernel, a result that cannot be stored is the better thing to
      // report.
      for (const int value : step.group().results) {
        if (plan_.buffer_of[value] == value) device_.allocate(snapshot_.values[value].node->bytes());
      }
      throw;
    }

    std::ranges::sort(step.operations);
    step.operations.erase(std::unique(step.operations.begin(), step.operations.end()), step.operations.end());
    for (const int operation : step.operations) {
      const trace::Function* function = snapshot_.operation(operation).function();
      if (function != nullptr && function->can_fault()) step.faulting.push_back(operation);
      if (function != nullptr && function->prints()) step.printing = operation;
    }
    step.is_unbounded = std::ranges::any_of(step.program.launches, [](const lower::Launch& launch) {
      return launch.work >= runtime::unbounded_work;
    });
    plan_.reports = plan_.reports || !step.faulting.empty() || step.printing >= 0;
    if (device_.backend().launch_log() != nullptr) step.label = label_of(step, snapshot_);
  }

 private:
  void lower(Step& step, bool merges) const {
    const bool may_call = step.group().kind == graph::Kind::external || options_.takes_library_copies();
    if (step.groups.size() == 1 && may_call)
      step.external = ExternalStep::find(device_, snapshot_, step.group());
    if (step.external) {
      step.program = {step.external->scratch_bytes()};
      return;
    }
    for (const Group& group : step.groups)
      lower::append(step.program, lower::lower(snapshot_, group, target_, options_.flexible),
                    static_cast<int>(snapshot_.values.size()));
    if (merges && can_share_step(step.group())) lower::merge_launches(step.program, plan_.buffer_of, target_);
    if (options_.use == Use::guarded) std::ranges::for_each(step.program.launches, lower::add_guard);
  }

  runtime::Device& device_;
  const Snapshot& snapshot_;
  const PlanOptions& options_;
  Plan& plan_;
  ir::Target target_;
};

/// For each value, the step after which the pending graph no longer leads to it.
std::vector<int> find_releases(const Snapshot& snapshot, const std::vector<int>& last_steps) {
  std::vector<int> released(snapshot.values.size(), -1);
  for (auto operation = static_cast<int>(snapshot.operations.size()); operation-- > 0;) {
    const Snapshot::Entry& entry = snapshot.operations[operation];
    int done = entry.value_count == 0 ? INT32_MAX : -1;
    for (int value = entry.first_value; value < entry.first_value + entry.value_count; ++value)
      done = std::max(done, last_steps[value] >= 0 ? last_steps[value] : released[value]);
    for (std::size_t which = 0; which < entry.operation->operand_count(); ++which) {
      int& own = released[snapshot.input(operation, which)];
      own = std::max(own, done);
    }
  }
  return released;
}

void plan_memory(const Snapshot& snapshot, Plan& plan) {
  const auto count = static_cast<int>(plan.steps.size());
  const auto join = [&](int first, int last) {
    for (int at = first; at < std::min(last, count - 1); ++at) plan.steps[at].ends_transaction = false;
  };
  std::vector<int> first_steps(snapshot.values.size(), -1), last_steps = first_steps;
  for (int at = 0; at < count; ++at) {
    for (const Group& group : plan.steps[at].groups) {
      if (group.effects >= 0) join(at, count);
      for (const int value : group.results) {
        if (first_steps[value] < 0) first_steps[value] = at;
        last_steps[value] = at;
      }
    }
  }

  const std::vector<int> released =
      snapshot.updates > 0 ? find_releases(snapshot, last_steps) : std::vector<int>();
  // Overwritten work runs only for its faults, so nothing waits for it, and what holds it may be finished
  // first.
  for (int at = 0; at < count && !released.empty(); ++at) {
    for (const int operation : plan.steps[at].faulting) {
      const Snapshot::Entry& entry = snapshot.operations[operation];
      for (const int release : std::span(released).subspan(entry.first_value, entry.value_count))
        join(release < 0 ? at : release, at);
    }
  }
  std::vector<int> holders = plan.buffer_of;
  for (int value = 0; value < std::ssize(snapshot.values); ++value) {
    if (last_steps[value] < 0) continue;
    const int buffer = plan.buffer_of[value];
    const int holder = buffer == value ? -1 : std::exchange(holders[buffer], value);
    plan.steps[last_steps[value]].completions.push_back({value, holder});
    if (holder < 0) {
      plan.steps[first_steps[value]].results.push_back(value);
    } else {
      plan.aliases.push_back(value);
      // Pages are found through the earliest version, so they stay there to the end.
      join(first_steps[value], snapshot.is_paged ? count : std::max(last_steps[value], released[holder]));
    }
  }
}

std::vector<planning::Boundary> between_steps(const planning::Fusion& fusion,
                                              std::span<const std::vector<int>> batches) {
  std::vector<int> steps(fusion.groups.size());
  for (int step = 0; step < std::ssize(batches); ++step) {
    for (const int group : batches[step]) steps[group] = step;
  }
  std::vector<planning::Boundary> boundaries = fusion.boundaries;
  for (planning::Boundary& boundary : boundaries) {
    boundary.group = steps[boundary.group];
    boundary.other = steps[boundary.other];
  }
  return boundaries;
}

/// A flexible launch may yet become tiny.
std::vector<std::shared_ptr<const ir::Kernel>> chainable_code(runtime::Device& device,
                                                              const lower::Program& program,
                                                              bool is_flexible) {
  if (!device.backend().abilities().graphs) return {};
  std::vector<std::shared_ptr<const ir::Kernel>> code;
  for (const lower::Launch& launch : program.launches) {
    const bool may_be_tiny = is_flexible || lower::is_tiny(launch, device.backend().target());
    code.push_back(may_be_tiny && lower::can_chain(launch) ? std::make_shared<const ir::Kernel>(launch.kernel)
                                                           : nullptr);
  }
  return code;
}

}  // namespace

Plan make_plan(runtime::Device& device, const Snapshot& snapshot, const PlanOptions& options) {
  const bool plain = options.flexible || snapshot.is_paged;
  planning::Fusion fusion = planning::fuse(snapshot, lower::TargetCosts(device.backend().target()),
                                           {plain, options.trusts_numbers, options.explains});
  Plan plan{.buffer_of = std::move(fusion.buffer_of), .equal_numbers = std::move(fusion.equal_numbers)};
  StepMaker maker(device, snapshot, options, plan);
  // The driver makes a few copies with no compile.
  const auto is_library_call = [&](const Group& group) {
    return !runs_alone(group.kind) && ExternalStep::find(device, snapshot, group);
  };
  const bool merges = !plain && !(options.takes_library_copies() && fusion.groups.size() <= 2 &&
                                  std::ranges::all_of(fusion.groups, is_library_call));
  const std::vector<std::vector<int>> batches = batch(snapshot, fusion.groups, merges);
  for (const std::vector<int>& some : batches) {
    std::vector<Group> groups;
    for (const int at : some) groups.push_back(std::move(fusion.groups[at]));
    maker.add(std::move(groups), merges);
  }
  plan_memory(snapshot, plan);
  if (options.explains) plan.boundaries = between_steps(fusion, batches);

  for (int at = 0; !fusion.shared.empty() && at < std::ssize(plan.steps); ++at) {
    std::vector<int> values;
    for (const Group& group : plan.steps[at].groups) list_values(group, values);
    for (const int value : fusion.shared) {
      if (std::ranges::count(values, value) == 0) continue;
      std::erase_if(plan.pins, [value](const auto& pin) { return pin.first == value; });
      plan.pins.emplace_back(value, at);
    }
  }
  return plan;
}

void note_first_run(runtime::Device& device, Plan& plan) {
  const auto is_brief = [](const lower::Launch& launch) {
    return launch.work < runtime::work_that_hides_a_launch;
  };
  plan.has_run = true;
  plan.can_hold_back =
      device.backend().abilities().graphs && std::ranges::all_of(plan.steps, [&](const Step& step) {
        return !step.external && step.program.zeroed.empty() &&
               std::ranges::all_of(step.program.launches, is_brief);
      });
}

std::vector<const ir::Kernel*> kernels_of(const Plan& plan) {
  std::vector<const ir::Kernel*> kernels;
  for (const Step& step : plan.steps) {
    if (!step.executables.empty()) continue;
    for (const lower::Launch& launch : step.program.launches) kernels.push_back(&launch.kernel);
  }
  return kernels;
}

void compile(runtime::Device& device, Plan& plan) {
  device.compile_ahead(kernels_of(plan));
  for (Step& step : plan.steps) {
    if (!step.executables.empty()) continue;
    step.chainable = chainable_code(device, step.program, plan.origins.empty());
    step.executables = compile(device, step.program);
  }
  plan.is_compiled = true;
}

std::vector<std::shared_ptr<runtime::Executable>> compile(runtime::Device& device, lower::Program& program) {
  std::vector<std::shared_ptr<runtime::Executable>> executables;
  for (const lower::Launch& launch : program.launches)
    executables.push_back(device.executable(launch.kernel));
  for (lower::Launch& launch : program.launches) launch.kernel.code = std::vector<ir::Instruction>();
  return executables;
}

}  // namespace offhand::exec
