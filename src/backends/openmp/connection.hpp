#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "backends/openmp/toolchain.hpp"
#include "backends/openmp/worker.hpp"
#include "runtime/device/backend.hpp"

namespace offhand::backends::openmp {

/// One open device: its memory, its loaded code, and the threads that call its runtime. Exit handlers refer
/// to it, so it is never destroyed.
class Connection {
 public:
  /// Proves that a target region leaves the host.
  static Connection& open(const Toolchain& toolchain, int number);

  std::optional<runtime::Region> allocate(std::size_t bytes);
  /// After the work that is queued.
  void release(runtime::Region region) noexcept;

  /// Where the entry of this source is, once `load` has put it there.
  std::atomic<Source::Entry>& entry_of(const Source& source) { return entries_[source.text]; }
  void load(const std::string& kernel_name, const Source& source);

  const Toolchain& toolchain;
  const int number;
  Worker worker;

 private:
  Connection(const Toolchain& toolchain, int number) : toolchain(toolchain), number(number) {}

  void* try_to_allocate(std::size_t bytes);

  Worker allocator_;  ///< so that an allocation need not wait for launches
  bool needs_padding_ = false;
  std::unordered_map<std::string, std::atomic<Source::Entry>> entries_;
};

}  // namespace offhand::backends::openmp
