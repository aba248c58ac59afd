#pragma once

#include <optional>
#include <string>
#include <vector>

namespace offhand::runtime {

/// A vendor's library, opened at run time. It is never closed: its threads and exit handlers may outlive us.
class SharedLibrary {
 public:
  /// Looks for `file` beside Offhand's own library, in the preferred folders, on the loader's path, and
  /// then in `folders`. If it is nowhere, `why_not` gets the loader's words.
  static std::optional<SharedLibrary> open(const std::string& file,
                                           const std::vector<std::string>& folders = {},
                                           std::string* why_not = nullptr);

  static void prefer_folder(const std::string& folder);

  const std::string& path() const { return path_; }

  /// Throws a `DeviceError` if the library has no such function.
  template <class Function>
  void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(symbol(name));
  }

 private:
  explicit SharedLibrary(void* handle);
  void* symbol(const char* name) const;

  void* handle_;
  std::string path_;
};

}  // namespace offhand::runtime
