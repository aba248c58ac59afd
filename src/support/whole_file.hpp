// Gives a file new contents, and loses nothing else. Failures are `std::system_error`s.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "support/file.hpp"

namespace offhand {

/// Whether it exists and is no regular file, as a pipe or a device is.
bool is_special_file(const std::string& path);

/// Renames a new file over the old, once `fill`, which gets it and its name, has returned.
void replace_file(const std::string& path,
                  const std::function<void(const File&, const std::filesystem::path&)>& fill);

/// The same, unless something holds the old file open, which would go on seeing that one.
void write_file(const std::string& path, std::span<const std::string_view> parts);

}  // namespace offhand
