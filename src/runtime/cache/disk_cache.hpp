#pragma once

#include <functional>
#include <optional>
#include <string>

namespace offhand::runtime {

/// One kernel's place in the cache on disk. Only a `compile` function throws.
class CacheEntry {
 public:
  /// `key` holds the source, the compiler's identity, its flags and the target.
  CacheEntry(std::string kernel_name, std::string key);

  /// A miss counts as a compile, so that the count does not depend on when that ends.
  std::optional<std::string> find() const;
  /// Stores and returns what `compile` returns, and logs its time. Any thread may call it.
  std::string fill(const std::function<std::string()>& compile) const;

 private:
  std::string kernel_name_;
  std::string key_;
  std::string folder_;
};

/// The bytes stored on disk under `key`, or else those that `compile` returns, which are then stored.
std::string cached_compile(const std::string& kernel_name, const std::string& key,
                           const std::function<std::string()>& compile);

}  // namespace offhand::runtime
