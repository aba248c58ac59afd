#include "runtime/cache/disk_cache.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <stdexcept>

#include "runtime/cache/cache_folder.hpp"
#include "runtime/device/counters.hpp"
#include "support/log.hpp"

namespace offhand::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_cache_bytes = std::size_t{256} << 20;

fs::path path_setting(const char* variable) {
  const char* value = secure_getenv(variable);
  return value != nullptr ? value : "";
}

/// Empty if there is no place for it.
fs::path cache_path() {
  if (const fs::path chosen = path_setting("OFFHAND_CACHE_DIR"); !chosen.empty()) {
    return (chosen / "").parent_path();  // Without a trailing slash.
  }
  if (const fs::path caches = path_setting("XDG_CACHE_HOME"); caches.is_absolute()) return caches / "offhand";
  const fs::path home = path_setting("HOME");
  std::error_code unreachable;
  return fs::is_directory(home, unreachable) ? home / ".cache" / "offhand" : fs::path();
}

void warn_unusable(const fs::path& path, std::string_view reason) {
  warn_once("cache",
            fmt::format("cannot keep compiled kernels{}{} ({}), so each run compiles them again. Set "
                        "OFFHAND_CACHE_DIR to a folder that only you can write to.",
                        path.empty() ? "" : " in ", path.string(), reason));
}

std::optional<CacheFolder> open_cache(const fs::path& path) {
  try {
    if (path.empty()) throw std::runtime_error("there is no home folder");
    std::error_code reported_on_opening;
    fs::create_directories(path.parent_path(), reported_on_opening);
    return CacheFolder(path, max_cache_bytes);
  } catch (const std::runtime_error& error) {
    warn_unusable(path, error.what());
    return std::nullopt;
  }
}

}  // namespace

CacheEntry::CacheEntry(std::string kernel_name, std::string key)
    : kernel_name_(std::move(kernel_name)), key_(std::move(key)), folder_(cache_path()) {}

std::optional<std::string> CacheEntry::find() const {
  const std::optional<CacheFolder> cache = open_cache(folder_);
  std::optional<std::string> stored = cache ? cache->find(key_) : std::nullopt;
  if (!stored) ++counters.kernels_compiled;
  return stored;
}

std::string CacheEntry::fill(const std::function<std::string()>& compile) const {
  const auto start = std::chrono::steady_clock::now();
  std::string compiled = compile();
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  log(LogTopic::compile, fmt::format("{} in {:.1f} ms", kernel_name_, taken.count()));

  try {
    if (const std::optional<CacheFolder> cache = open_cache(folder_)) cache->store(key_, compiled);
  } catch (const std::runtime_error& error) {
    warn_unusable(folder_, error.what());
  }
  return compiled;
}

std::string cached_compile(const std::string& kernel_name, const std::string& key,
                           const std::function<std::string()>& compile) {
  const CacheEntry entry(kernel_name, key);
  std::optional<std::string> stored = entry.find();
  return stored ? std::move(*stored) : entry.fill(compile);
}

}  // namespace offhand::runtime
