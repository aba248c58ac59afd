// Builds kernels with one of the system's C compilers, and loads them. `owner` names the back end in errors,
// which are `DeviceError`s.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/cache/disk_cache.hpp"

namespace offhand::runtime {

/// `program` is a path or a name on PATH. Runs nothing.
std::optional<std::string> find_program(std::string_view program);

/// What it prints for `--version`.
std::string version_of(std::string_view owner, const std::string& program);

class CCompiler {
 public:
  static constexpr std::chrono::seconds usual_patience{30};

  /// `target` is whatever else decides the output, such as the processor under `-march=native`. A run is
  /// stopped after `patience`, and as much again for each 100 kB of source.
  CCompiler(std::string owner, std::string path, std::vector<std::string> flags, std::string_view target,
            std::chrono::milliseconds patience = usual_patience);

  CCompiler with(const std::vector<std::string>& more_flags) const;

  const std::string& path() const { return path_; }
  /// The bytes of a shared object, from the disk cache if they are there.
  std::string build(const std::string& kernel_name, const std::string& source) const;

  // The two halves of `build`.
  CacheEntry entry_for(const std::string& kernel_name, const std::string& source) const;
  std::string run(const std::string& kernel_name, const std::string& source,
                  const std::atomic<bool>* cancelled = nullptr) const;

 private:
  std::string owner_;
  std::string path_;
  std::vector<std::string> flags_;
  std::vector<std::string> environment_;
  std::chrono::milliseconds patience_;
  std::string identity_;
};

/// A handle for `dlsym`. It is loaded from memory, so that no folder need allow running code.
void* load_object(std::string_view owner, const std::string& kernel_name, const std::string& object);

}  // namespace offhand::runtime
