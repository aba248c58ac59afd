// A loop over elements launches the same few tiny kernels again and again, with new arguments. Once they are
// hot they are compiled as a chain, which does several in turn in one launch, and can skip any.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "runtime/device/device.hpp"

namespace offhand::exec {

struct HeldKernel {
  std::shared_ptr<runtime::Executable> executable;
  std::shared_ptr<const ir::Kernel> code;  ///< null unless this launch can be in a chain
};

class LaunchChains {
 public:
  using Launches = std::span<const std::pair<runtime::Executable*, runtime::Launch>>;

  explicit LaunchChains(runtime::Device& device) : device_(device) {}

  /// Starts them all, in order. It compiles nothing.
  void launch(std::span<const HeldKernel> kernels, Launches launches);
  /// Compiles the chain that has become hot, if one has. It may let go of the device's lock.
  void compile_hot();
  /// Only what is hot within one loop is compiled, so a function compiles all that it will in its first call.
  void end_loop();

 private:
  struct Chain {
    std::shared_ptr<runtime::Executable> executable;
    std::vector<HeldKernel> parts;
  };
  struct Sightings {
    std::size_t hash = 0;
    int count = 0;
  };

  static std::size_t count_taken(const Chain& chain, std::span<const HeldKernel> run);
  void note(std::span<const HeldKernel> run);
  void launch_chain(const Chain& chain, Launches launches);

  runtime::Device& device_;
  std::vector<Chain> chains_;  ///< the oldest first
  std::array<Sightings, 64> sightings_{};
  std::vector<HeldKernel> hot_;
  std::vector<std::uint64_t> words_;
};

}  // namespace offhand::exec
