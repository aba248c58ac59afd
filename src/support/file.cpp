#include "support/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <system_error>

namespace offhand {
namespace {

std::string unique_name() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return fmt::format("{}{}-{:x}", Replacement::prefix, gettid(), now.count());
}

}  // namespace

long checked_call(long result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

File::File(const std::string& path, int flags, mode_t mode, const File* folder)
    : descriptor_(static_cast<int>(TEMP_FAILURE_RETRY(openat(
          folder != nullptr ? folder->descriptor_ : AT_FDCWD, path.c_str(), flags | O_CLOEXEC, mode)))) {
  checked_call(descriptor_);
}

File File::duplicate(int descriptor) {
  return File(static_cast<int>(checked_call(fcntl(descriptor, F_DUPFD_CLOEXEC, 0))));
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

struct stat File::status() const {
  struct stat status {};
  checked_call(fstat(descriptor_, &status));
  return status;
}

std::size_t File::read(void* to, std::size_t bytes) const {
  std::size_t done = 0;
  while (done < bytes) {
    const long count =
        checked_call(TEMP_FAILURE_RETRY(::read(descriptor_, static_cast<char*>(to) + done, bytes - done)));
    if (count == 0) break;
    done += static_cast<std::size_t>(count);
  }
  return done;
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const long count = checked_call(TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size())));
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

Replacement::Replacement(const File& folder, std::string name, mode_t mode)
    : folder_(folder),
      name_(std::move(name)),
      temporary_(unique_name()),
      file_(temporary_, O_WRONLY | O_CREAT | O_EXCL, mode, &folder) {}

Replacement::~Replacement() {
  if (!temporary_.empty()) unlinkat(folder_.descriptor(), temporary_.c_str(), 0);
}

void Replacement::commit() {
  checked_call(renameat(folder_.descriptor(), temporary_.c_str(), folder_.descriptor(), name_.c_str()));
  temporary_.clear();
}

}  // namespace offhand
