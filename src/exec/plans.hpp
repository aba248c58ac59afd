#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "exec/external_calls.hpp"
#include "graph/snapshot.hpp"
#include "lower/program.hpp"
#include "plan/group.hpp"
#include "runtime/device/device.hpp"

namespace offhand::exec {

struct Pieces;

/// One group, ready to run.
struct Step {
  lower::Program program;
  std::vector<std::shared_ptr<runtime::Executable>> executables;  ///< one for each launch
  std::vector<int> operations;                                    ///< those it computes, in order
  std::vector<int> faulting;                                      ///< those of them that can fault
  int printing = -1;                                              ///< the one that prints
  std::vector<int> results;                                       ///< the pending values that it stores
  std::shared_ptr<const std::string> label;  ///< for an error that names the kernels in flight
  std::unique_ptr<ExternalStep> external;    ///< in place of the program's launches

  // For paged arrays.
  planning::Group group;
  mutable std::shared_ptr<const Pieces> pieces;  ///< how it was last cut
};

/// One executable for each launch, whose code is then dropped.
std::vector<std::shared_ptr<runtime::Executable>> compile(runtime::Device& device, lower::Program& program);

struct Plan {
  std::vector<Step> steps;
  /// A write whose results must go to temporaries first. It then has no steps.
  bool needs_staging = false;
};

/// Plans and compiles each distinct snapshot once.
class PlanCache {
 public:
  explicit PlanCache(runtime::Device& device) : device_(device) {}

  /// Valid until the next call.
  const Plan& plan_for(graph::Snapshot& snapshot);

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  runtime::Device& device_;
  std::unordered_map<std::string, Plan, Hash, std::equal_to<>> plans_;
  /// A loop asks for the same plan again, and comparing is quicker than hashing.
  const std::pair<const std::string, Plan>* latest_ = nullptr;
  std::size_t signature_bytes_ = 0;
};

}  // namespace offhand::exec
