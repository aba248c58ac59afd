#include "runtime/cache/cache_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <filesystem>
#include <stdexcept>
#include <vector>

namespace offhand::runtime {
namespace {

constexpr std::string_view entry_suffix = ".offhand-kernel";
constexpr std::size_t hash_digits = 16;
constexpr std::size_t disk_block = 4096;
constexpr std::time_t hour = 3600;
/// A sweep is due each time that this part of the limit has been written, and leaves room for it.
constexpr std::size_t sweeps_per_fill = 8;

std::string hash_of(std::string_view bytes) {
  return fmt::format("{:0{}x}", std::hash<std::string_view>()(bytes), hash_digits);
}

std::string entry_name(std::string_view key) { return hash_of(key).append(entry_suffix); }

/// An entry is this, then the checksum of the value, then the value.
std::string entry_start(std::string_view key) { return fmt::format("offhand 1 {}\n{}\n", key.size(), key); }

std::size_t blocks_for(std::size_t bytes) { return bytes / disk_block + 1; }

File open_private_folder(const std::string& path) {
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) checked_call(-1);
  File folder(path, O_RDONLY | O_DIRECTORY);
  const struct stat status = folder.status();
  if (status.st_uid != geteuid()) throw std::runtime_error("another user owns it");
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) throw std::runtime_error("other users can write to it");
  return folder;
}

}  // namespace

CacheFolder::CacheFolder(std::string path, std::size_t max_bytes)
    : path_(std::move(path)), max_bytes_(max_bytes), folder_(open_private_folder(path_)) {}

std::optional<std::string> CacheFolder::find(std::string_view key) const try {
  const File file(entry_name(key), O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0, &folder_);
  const struct stat status = file.status();
  const auto size = static_cast<std::size_t>(status.st_size);
  if (status.st_uid != geteuid() || size > max_bytes_) return std::nullopt;

  std::string entry(size, '\0');
  entry.resize(file.read(entry.data(), size));
  const std::string start = entry_start(key);
  if (!entry.starts_with(start) || entry.size() < start.size() + hash_digits) return std::nullopt;
  std::string value = entry.substr(start.size() + hash_digits);
  if (entry.compare(start.size(), hash_digits, hash_of(value)) != 0) return std::nullopt;

  // A sweep goes by this time, so it spares the entries in use.
  if (status.st_mtime < std::time(nullptr) - hour) futimens(file.descriptor(), nullptr);
  return value;
} catch (const std::system_error&) {
  return std::nullopt;
}

void CacheFolder::store(std::string_view key, std::string_view value) const {
  const std::string entry = entry_start(key).append(hash_of(value)).append(value);
  if (entry.size() > max_bytes_ / 2) return;
  // No fsync: the checksum finds an entry that a power cut has torn.
  Replacement replacement(folder_, entry_name(key), 0600);
  replacement.file().write(entry);
  replacement.commit();
  if (sweep_is_due(entry.size())) sweep();
}

// The tally file grows by a byte for each block that any process writes, so no write needs a scan.
bool CacheFolder::sweep_is_due(std::size_t written) const {
  const File tally("offhand-tally", O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK, 0600, &folder_);
  tally.write(std::string(blocks_for(written), '.'));
  if (static_cast<std::size_t>(tally.status().st_size) * disk_block < max_bytes_ / sweeps_per_fill)
    return false;
  checked_call(ftruncate(tally.descriptor(), 0));
  return true;
}

void CacheFolder::sweep() const {
  struct Entry {
    std::string name;
    std::pair<std::time_t, long> used;
    std::size_t bytes;
  };
  std::vector<Entry> entries;
  for (const auto& item : std::filesystem::directory_iterator(path_)) {
    const std::string name = item.path().filename();
    struct stat status {};
    if (fstatat(folder_.descriptor(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
    if (name.ends_with(entry_suffix)) {
      const std::size_t bytes = blocks_for(static_cast<std::size_t>(status.st_size)) * disk_block;
      entries.push_back({name, {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, bytes});
    } else if (name.starts_with(Replacement::prefix) && status.st_mtime < std::time(nullptr) - hour) {
      unlinkat(folder_.descriptor(), name.c_str(), 0);
    }
  }

  std::ranges::sort(entries, std::greater(), &Entry::used);
  std::size_t bytes = 0;
  for (const Entry& entry : entries) {
    bytes += entry.bytes;
    if (bytes > max_bytes_ - max_bytes_ / sweeps_per_fill)
      unlinkat(folder_.descriptor(), entry.name.c_str(), 0);
  }
}

}  // namespace offhand::runtime
