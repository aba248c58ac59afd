#pragma once

#include <vector>

#include "exec/faults/print_log.hpp"
#include "exec/faults/tracker.hpp"
#include "exec/plans.hpp"

namespace offhand::exec {

/// Launches a plan's steps. Each step is whole or not begun: if one throws, the graph is as valid as before.
class Runner {
 public:
  Runner(runtime::Device& device, FaultTracker& faults, PrintLog& prints)
      : device_(device), faults_(faults), prints_(prints) {}

  void run(const Plan& plan, const graph::Snapshot& snapshot);

 private:
  void allocate_results(const Step& step);
  void run_plain(const Step& step);
  void run_paged(const Step& step);
  void prepare_reports(const Step& step);
  void launch_all(const lower::Program& program,
                  std::span<const std::shared_ptr<runtime::Executable>> executables);
  void launch_whole(const Step& step);
  void set_footprint(std::span<const lower::BufferAccess> accesses);
  void issue_tokens(const Step& step);
  void launch(const lower::Launch& launch, runtime::Executable& executable);
  std::uint64_t word_for(const lower::Binding& binding) const;
  void commit(const Step& step);

  runtime::Device& device_;
  FaultTracker& faults_;
  PrintLog& prints_;

  // For one run; kept so that their memory is reused.
  const graph::Snapshot* snapshot_ = nullptr;
  bool reads_paged_ = false;
  bool makes_paged_ = false;
  std::vector<runtime::Region> regions_;  ///< for each value, then each scratch buffer
  std::vector<runtime::Buffer> buffers_;  ///< the step's results, then its scratch buffers
  std::vector<FaultTokenPtr> tokens_;     ///< for each operation
  FaultTokenPtr stop_token_;              ///< if an interrupt may stop the step
  std::vector<std::uint64_t> words_;
  std::vector<runtime::Region> reads_;
  std::vector<runtime::Region> writes_;
  std::vector<std::shared_ptr<const graph::Operation>> spent_;
  std::uint64_t first_format_ = 0;
};

}  // namespace offhand::exec
