#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <system_error>

#include "exec/exec.hpp"
#include "io/npy_header.hpp"
#include "offhand/detail/npy_parts.hpp"
#include "offhand/npy.hpp"
#include "ops/handles/arrays.hpp"
#include "support/whole_file.hpp"

namespace offhand {
namespace {

[[noreturn]] void refuse(const std::string& path, std::string_view reason) {
  throw Error(fmt::format("save: cannot write \"{}\": {}", path, reason));
}

void expect_savable(const std::string& path, DType dtype) {
  if (dtype == DType::bfloat16)
    refuse(path, "the .npy format has no bfloat16; save cast<float>(array), which loses nothing");
}

std::string_view bytes_of(const AnyArray& array, const exec::HostAccess& elements) {
  return {static_cast<char*>(elements.data()),
          static_cast<std::size_t>(array.size() * size_of(array.dtype()))};
}

}  // namespace

void save(const std::string& path, const AnyArray& array) {
  const DType dtype = ops::view_of(array, "save").node->dtype;
  expect_savable(path, dtype);
  // A pipe's reader may take any time, which a write to the array should not have to wait for.
  const AnyArray source = is_special_file(path) ? array.copy() : array;
  // First, so that a fault is raised before the file is touched.
  const exec::HostAccess elements(ops::view_of(source, "save"));
  try {
    write_file(path, std::array<std::string_view, 2>{npy::format_header(dtype, array.shape()),
                                                     bytes_of(array, elements)});
  } catch (const std::system_error& cause) {
    refuse(path, cause.code().message());
  }
}

void detail::save_npy_in_parts(const std::string& path, DType dtype, const Shape& shape,
                               Callback<void(const std::string&)> fill) {
  expect_savable(path, dtype);
  // Before it is opened, which for a pipe would wait for a reader.
  if (is_special_file(path)) refuse(path, "several processes can share only a regular file");
  try {
    replace_file(path, [&](const File& file, const std::filesystem::path& name) {
      file.write(npy::format_header(dtype, shape));
      // On a network, a late flush of the header could undo another machine's first rows.
      checked_call(fdatasync(file.descriptor()));
      fill(std::filesystem::absolute(name));
    });
  } catch (const std::system_error& cause) {
    refuse(path, cause.code().message());
  }
}

void detail::save_npy_rows(const std::string& path, const std::string& unfinished, const Shape& shape,
                           std::int64_t first_row, const AnyArray& rows) {
  if (rows.size() == 0) return;
  const exec::HostAccess elements(ops::view_of(rows, "save"));
  const std::string_view bytes = bytes_of(rows, elements);
  const std::size_t start =
      npy::format_header(rows.dtype(), shape).size() + bytes.size() / rows.shape()[0] * first_row;
  try {
    const File file(unfinished, O_WRONLY);
    checked_call(lseek(file.descriptor(), static_cast<off_t>(start), SEEK_SET));
    file.write(bytes);
    checked_call(fdatasync(file.descriptor()));
  } catch (const std::system_error& cause) {
    refuse(path, cause.code() == std::errc::no_such_file_or_directory
                     ? "its folder must be on a file system that every process shares"
                     : cause.code().message());
  }
}

}  // namespace offhand
