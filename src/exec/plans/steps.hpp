// From fused groups to steps: which share a launch, and when each buffer is taken and handed to its node.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "exec/plans/external_calls.hpp"
#include "lower/program.hpp"
#include "plan/plan.hpp"
#include "runtime/device/device.hpp"

namespace offhand::exec {

struct Pieces;

/// One group or several, ready to run.
struct Step {
  /// A value that is whole after the step.
  struct Completion {
    int value;
    int holder;  ///< the earlier version that has its buffer until then, or -1
  };

  std::vector<planning::Group> groups;
  lower::Program program;
  std::vector<std::shared_ptr<runtime::Executable>> executables;  ///< one for each launch
  /// Likewise, if launches can be held back: the code of those that a chain can take in, and else null.
  std::vector<std::shared_ptr<const ir::Kernel>> chainable;
  std::vector<int> operations;  ///< those it computes, in order
  std::vector<int> faulting;    ///< those of them that can fault
  int printing = -1;            ///< the one that prints
  bool is_unbounded = false;    ///< it has a user's loop
  std::vector<int> results;     ///< the buffers that it is the first to write
  std::vector<Completion> completions;
  /// Between two such steps, an old version may be half overwritten. So they take all their memory first.
  bool ends_transaction = true;
  std::shared_ptr<const std::string> label;  ///< for an error that names the kernels in flight
  std::shared_ptr<ExternalStep> external;    ///< in place of the program's launches

  /// With paged arrays, it has only this one.
  const planning::Group& group() const { return groups.front(); }
  mutable std::shared_ptr<const Pieces> pieces;  ///< how it was last cut
};

struct Plan {
  std::vector<Step> steps;
  std::vector<int> buffer_of;
  std::vector<int> aliases;  ///< the values that have another's buffer
  std::vector<std::pair<int, int>> equal_numbers;
  /// The values that stand in for equal ones, each with the last step that needs it held.
  std::vector<std::pair<int, int>> pins;
  std::vector<std::int64_t> origins;  ///< as `Signature` had them. A flexible plan has none
  /// If they were asked for. They name steps in place of groups.
  std::vector<planning::Boundary> boundaries;
  bool reports = false;  ///< faults or printed lines
  bool is_compiled = false;
  /// It has run, and is only small kernels, on a device that has graphs.
  bool can_hold_back = false;
  bool has_run = false;
  bool was_used = true;  ///< since the cache last made room
};

enum class Use : std::uint8_t {
  launched,
  repeated,  ///< in a loop's list of commands, where kernels alone can make a graph
  guarded,   ///< and there each kernel first looks whether the loop has ended
};

struct PlanOptions {
  bool flexible = false;
  bool trusts_numbers = true;
  Use use = Use::launched;
  bool explains = false;
  bool is_paced = false;  ///< it will run so often that even a copy is best a kernel, which can be in a chain

  bool takes_library_copies() const { return use == Use::launched && !flexible && !is_paced; }
};

/// It is lowered, but not compiled.
Plan make_plan(runtime::Device& device, const graph::Snapshot& snapshot, const PlanOptions& options = {});

/// After its first run, which is where a launch is likeliest to fail.
void note_first_run(runtime::Device& device, Plan& plan);
/// Those that it has no executables for.
std::vector<const ir::Kernel*> kernels_of(const Plan& plan);
void compile(runtime::Device& device, Plan& plan);
/// One executable for each launch, whose code is then dropped.
std::vector<std::shared_ptr<runtime::Executable>> compile(runtime::Device& device, lower::Program& program);

}  // namespace offhand::exec
