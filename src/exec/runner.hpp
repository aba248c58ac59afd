#pragma once

#include <vector>

#include "exec/faults.hpp"
#include "exec/plans.hpp"
#include "exec/print_log.hpp"

namespace offhand::exec {

/// Launches a plan's steps. Each step is whole or not begun: if one throws, the graph is as valid as before.
class Runner {
 public:
  Runner(runtime::Device& device, FaultLedger& faults, PrintLog& prints)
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
  void set_footprint(std::span<const lower::Touch> touches);
  void issue_tickets(const Step& step);
  void launch(const lower::Launch& launch, runtime::Executable& executable);
  std::uint64_t word_for(const lower::Binding& binding) const;
  void commit(const Step& step);

  runtime::Device& device_;
  FaultLedger& faults_;
  PrintLog& prints_;

  // For one run; kept so that their memory is reused.
  const graph::Snapshot* snapshot_ = nullptr;
  bool reads_paged_ = false;
  bool makes_paged_ = false;
  std::vector<runtime::Region> regions_;  ///< for each value, then each scratch buffer
  std::vector<runtime::Buffer> buffers_;  ///< the step's results, then its scratch buffers
  std::vector<TicketPtr> tickets_;        ///< for each operation
  TicketPtr stop_ticket_;                 ///< if an interrupt may stop the step
  std::vector<std::uint64_t> words_;
  std::vector<runtime::Region> reads_;
  std::vector<runtime::Region> writes_;
  std::vector<std::shared_ptr<const graph::Recipe>> spent_;
  std::uint64_t first_format_ = 0;
};

}  // namespace offhand::exec
