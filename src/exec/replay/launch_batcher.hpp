// Holds back the small launches of one evaluation, and starts a run of them that has come before, with the
// same arguments, as one graph. Of the others, tiny ones go in chains.
#pragma once

#include <array>
#include <list>
#include <memory>
#include <vector>

#include "exec/replay/launch_chains.hpp"

namespace offhand::exec {

class LaunchBatcher {
 public:
  explicit LaunchBatcher(runtime::Device& device) : chains(device), device_(device) {}

  bool is_holding() const { return holds_pool_; }
  bool is_full() const { return kernels_.size() >= run_length; }
  void add(HeldKernel kernel, const runtime::Launch& launch);
  /// Call it before anything else goes to the device, and before its lock is let go. If some launches failed,
  /// it says why.
  std::string flush();

  LaunchChains chains;

 private:
  static constexpr std::size_t run_length = 32;
  static constexpr std::size_t most_graphs = 64;
  /// A graph takes as long to make as a few runs of its launches.
  static constexpr int earlier_runs = 3;

  struct Known {
    std::vector<std::uint64_t> words;
    std::vector<HeldKernel> kernels;  ///< which keeps their addresses from being used again
    std::unique_ptr<runtime::Graph> graph;
  };

  std::vector<std::pair<runtime::Executable*, runtime::Launch>> launches() const;
  runtime::Graph* find_graph();
  void submit();

  runtime::Device& device_;
  std::vector<HeldKernel> kernels_;
  std::vector<runtime::Region> reads_;
  std::vector<runtime::Region> writes_;
  std::vector<std::uint64_t>
      words_;               ///< for each launch: its kernel, its blocks, a count, and so many arguments
  std::list<Known> known_;  ///< the last used first
  std::array<std::size_t, earlier_runs * most_graphs> recent_{};  ///< the hash of each run that had no graph
  std::size_t runs_ = 0;
  bool holds_pool_ = false;
  std::string failure_;
};

}  // namespace offhand::exec
