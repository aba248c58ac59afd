#pragma once

#include <vector>

#include "exec/faults/flow.hpp"
#include "exec/faults/print_log.hpp"
#include "exec/replay/launch_batcher.hpp"

namespace offhand::exec {

class CommandList;

/// Launches a plan's steps. Each transaction is whole or not begun: if one throws, the graph is as valid as
/// before.
class Runner {
 public:
  Runner(runtime::Device& device, FaultTracker& faults, PrintLog& prints, CommandList* commands)
      : device_(device),
        commands_(commands),
        faults_(faults),
        prints_(prints),
        flow_(faults),
        batcher_(device) {}

  /// `origins` are the snapshot's own. With `may_hold_back`, some launches may wait for `flush`.
  void run(const Plan& plan, const graph::Snapshot& snapshot, std::span<const std::int64_t> origins,
           bool may_hold_back);
  void flush();
  LaunchChains& chains() { return batcher_.chains; }

 private:
  void begin(std::span<const std::int64_t> origins, bool may_hold_back);
  void end();
  void run_transaction(std::size_t first, std::size_t end);
  void allocate(const Step& step);
  void run_step(const Step& step);
  void run_paged(const Step& step);
  void launch_whole(const Step& step);
  void launch_all(const lower::Program& program,
                  std::span<const std::shared_ptr<runtime::Executable>> executables);
  void launch(const lower::Launch& launch, const std::shared_ptr<runtime::Executable>& executable,
              std::size_t number);
  std::uint64_t word_for(const lower::Binding& binding) const;
  void commit(const Step& step, const FaultTokenPtr& failure);

  runtime::Device& device_;
  CommandList* commands_;  ///< if there is one, it gets the launches in place of the device
  FaultTracker& faults_;
  PrintLog& prints_;
  FaultFlow flow_;
  LaunchBatcher batcher_;
  graph::Links held_back_;  ///< the nodes whose launches it may have

  // For one run; kept so that their memory is reused.
  const Plan* plan_ = nullptr;
  const graph::Snapshot* snapshot_ = nullptr;
  bool reads_paged_ = false;
  bool holds_back_ = false;
  bool is_profiled_ = false;
  const Step* step_ = nullptr;
  graph::LoopMark loop_;
  std::vector<runtime::Region> regions_;                ///< for each value, then each scratch buffer
  std::vector<std::pair<int, runtime::Buffer>> fresh_;  ///< the buffers of values that are not whole yet
  std::vector<runtime::Buffer> scratch_;                ///< of the transaction's steps, in order
  std::size_t next_scratch_ = 0;
  std::vector<std::shared_ptr<graph::Node>> pins_;
  std::vector<std::uint64_t> words_;
  std::vector<runtime::Region> reads_;
  std::vector<runtime::Region> writes_;
  std::vector<std::shared_ptr<graph::Operation>> spent_;
  std::uint64_t first_format_ = 0;
  std::uint64_t stop_record_ = 0;
  bool has_launched_ = false;  ///< in this transaction
};

}  // namespace offhand::exec
