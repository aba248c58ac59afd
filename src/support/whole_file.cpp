#include "support/whole_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <optional>
#include <system_error>

namespace offhand {
namespace {

namespace fs = std::filesystem;

constexpr const char* descriptors = "/proc/self/fd";

bool names_descriptor(const fs::path& path) {
  std::error_code absent;
  return fs::equivalent(path.parent_path(), descriptors, absent);
}

/// Unlike `canonical`, this follows a link to a file that does not exist yet, and stops at a descriptor.
fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path) && !names_descriptor(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

int descriptor_named(const fs::path& path) { return std::stoi(path.filename()); }

std::optional<struct stat> status_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0) return status;
  if (errno != ENOENT) checked_call(-1);
  return std::nullopt;
}

bool can_write(int descriptor) { return (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY; }

/// Whether it is the process's output, or has other contents that a write must follow.
bool is_stream(int descriptor) {
  return can_write(descriptor) &&
         (descriptor <= STDERR_FILENO || (fcntl(descriptor, F_GETFL) & O_APPEND) != 0 ||
          lseek(descriptor, 0, SEEK_CUR) > 0);
}

bool is_open_for_writing(const struct stat& file) {
  std::error_code absent;
  return std::ranges::any_of(fs::directory_iterator(descriptors, absent), [&](const fs::path& entry) {
    struct stat open {};
    const int descriptor = descriptor_named(entry);
    return fstat(descriptor, &open) == 0 && open.st_dev == file.st_dev && open.st_ino == file.st_ino &&
           can_write(descriptor);
  });
}

void write_parts(const File& file, std::span<const std::string_view> parts) {
  for (const std::string_view part : parts) file.write(part);
}

void overwrite(const File& file, off_t old_bytes, std::span<const std::string_view> parts) {
  off_t bytes = 0;
  for (const std::string_view part : parts) bytes += static_cast<off_t>(part.size());
  // The room is taken first, so that a full disk leaves the old contents whole.
  if (const int error = posix_fallocate(file.descriptor(), 0, bytes); error != 0) {
    checked_call(ftruncate(file.descriptor(), old_bytes));
    throw std::system_error(error, std::generic_category());
  }
  write_parts(file, parts);
  checked_call(ftruncate(file.descriptor(), bytes));
}

void take_over(const File& file, const struct stat& old) {
  // Only root may give a file away, but anyone may keep a group of their own.
  [[maybe_unused]] const bool kept = fchown(file.descriptor(), old.st_uid, old.st_gid) == 0 ||
                                     fchown(file.descriptor(), static_cast<uid_t>(-1), old.st_gid) == 0;
  checked_call(fchmod(file.descriptor(), old.st_mode & 0777));
  // A disk may report a failure only now, while the old file can still be kept.
  checked_call(fsync(file.descriptor()));
}

}  // namespace

bool is_special_file(const std::string& path) {
  std::error_code absent;
  return fs::exists(path, absent) && !fs::is_regular_file(path, absent);
}

void replace_file(const std::string& path, const std::function<void(const File&, const fs::path&)>& fill) {
  const std::optional<struct stat> old = status_of(path);
  // A rename would ignore that the file is read-only.
  if (old) checked_call(faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS));

  const fs::path target = follow_links(path);
  const File folder(target.parent_path() / ".", O_PATH | O_DIRECTORY);
  Replacement replacement(folder, target.filename(), old ? 0600 : 0666);
  fill(replacement.file(), target.parent_path() / replacement.temporary_name());
  if (old) take_over(replacement.file(), *old);
  replacement.commit();
}

void write_file(const std::string& path, std::span<const std::string_view> parts) {
  if (const std::optional<struct stat> old = status_of(path)) {
    const fs::path target = follow_links(path);
    const bool is_descriptor = names_descriptor(target);
    if (is_descriptor) std::fflush(stdout);
    if (!S_ISREG(old->st_mode)) return write_parts(File(path, O_WRONLY), parts);
    if (is_descriptor && is_stream(descriptor_named(target)))
      return write_parts(File::duplicate(descriptor_named(target)), parts);
    // An empty file has nothing to lose, and is most likely another process's temporary one.
    if (is_descriptor || (old->st_size == 0 && old->st_nlink == 1) || is_open_for_writing(*old))
      return overwrite(File(path, O_WRONLY), old->st_size, parts);
  }
  replace_file(path, [&](const File& file, const fs::path&) { write_parts(file, parts); });
}

}  // namespace offhand
