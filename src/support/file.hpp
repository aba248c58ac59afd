// POSIX files. Failures are `std::system_error`s, which callers put into their own words.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace offhand {

/// Returns the result of a system call, or throws its `errno` if it is negative.
long checked_call(long result);

/// Owns a descriptor.
class File {
 public:
  /// A relative `path` starts at `folder`, if there is one.
  File(const std::string& path, int flags, mode_t mode = 0, const File* folder = nullptr);
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~File();

  /// Shares another descriptor's position.
  static File duplicate(int descriptor);

  int descriptor() const { return descriptor_; }
  struct stat status() const;
  /// Returns less than `bytes` only at the end of the file.
  std::size_t read(void* to, std::size_t bytes) const;
  void write(std::string_view bytes) const;

 private:
  explicit File(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

/// A new file that takes the place of `name` in `folder` at one stroke, or else leaves no trace.
class Replacement {
 public:
  /// Begins the name of each unfinished file. Only a killed process leaves one behind.
  static constexpr std::string_view prefix = ".offhand-unfinished-";

  Replacement(const File& folder, std::string name, mode_t mode);
  Replacement(const Replacement&) = delete;
  ~Replacement();

  const File& file() const { return file_; }
  const std::string& temporary_name() const { return temporary_; }
  void commit();

 private:
  const File& folder_;
  std::string name_;
  std::string temporary_;  ///< empty once committed
  File file_;
};

}  // namespace offhand
