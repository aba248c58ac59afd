#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "support/file.hpp"

namespace offhand::runtime {

/// A folder of values by key, which any number of threads and processes may share without locks.
/// It touches no file that it did not make.
class CacheFolder {
 public:
  /// Makes the folder, but not its parents. Throws if it cannot be opened, or if others could write to it:
  /// what it holds is run as code.
  CacheFolder(std::string path, std::size_t max_bytes);

  /// Nothing if the entry is absent or damaged.
  std::optional<std::string> find(std::string_view key) const;
  /// Throws if the entry cannot be written.
  void store(std::string_view key, std::string_view value) const;

 private:
  bool sweep_is_due(std::size_t written) const;
  void sweep() const;

  std::string path_;
  std::size_t max_bytes_;
  File folder_;
};

}  // namespace offhand::runtime
