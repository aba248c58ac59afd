// Holds back the small launches of one evaluation, and starts a run of them that has come before, with the
// same arguments, as one graph.
#pragma once

#include <array>
#include <list>
#include <memory>
#include <vector>

#include "runtime/device/device.hpp"

namespace offhand::exec {

class LaunchBatcher {
 public:
  explicit LaunchBatcher(runtime::Device& device) : device_(device) {}

  bool is_holding() const { return holds_pool_; }
  bool is_full() const { return kernels_.size() >= run_length; }
  void add(const std::shared_ptr<runtime::Executable>& kernel, const runtime::Launch& launch);
  /// Call it before anything else goes to the device, and before its lock is let go. If some launches failed,
  /// it says why.
  std::string flush();

 private:
  static constexpr std::size_t run_length = 32;

  struct Known {
    std::vector<std::uint64_t> words;
    std::vector<std::shared_ptr<runtime::Executable>>
        kernels;  ///< which keeps their addresses from being used again
    std::unique_ptr<runtime::Graph> graph;
  };

  std::vector<std::pair<runtime::Executable*, runtime::Launch>> launches() const;
  runtime::Graph* find_graph();
  void submit();

  runtime::Device& device_;
  std::vector<std::shared_ptr<runtime::Executable>> kernels_;
  std::vector<std::uint64_t>
      words_;               ///< for each launch: its kernel, its blocks, a count, and so many arguments
  std::list<Known> known_;  ///< the last used first
  std::array<std::size_t, 64> recent_{};  ///< hashes of the runs that had no graph
  std::size_t runs_ = 0;
  bool holds_pool_ = false;
  std::string failure_;
};

}  // namespace offhand::exec
