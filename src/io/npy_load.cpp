#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <system_error>

#include "io/npy_header.hpp"
#include "offhand/detail/npy_parts.hpp"
#include "offhand/npy.hpp"
#include "ops/handles/arrays.hpp"
#include "runtime/device/device.hpp"
#include "support/log.hpp"

namespace offhand::npy {
namespace {

void expect_complete(const Header& header, std::size_t present) {
  if (present >= header.data_bytes) return;
  throw BadFile(fmt::format("the file is truncated: shape {} of {} needs {} bytes of data, but it has {}",
                            to_string(header.shape), name_of(header.dtype), header.data_bytes, present));
}

template <class Word, class Change>
void change_words(std::span<char> bytes, Change change) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    word = change(word);
    std::memcpy(&bytes[at], &word, sizeof word);
  }
}

/// The elements to be read: `count` runs of `bytes`, each `gap` bytes after the one before.
struct Runs {
  std::size_t count = 1;
  std::size_t bytes = 0;
  std::size_t gap = 0;

  std::size_t total() const { return count * bytes; }
};

void skip(const File& file, std::size_t bytes) {
  if (bytes > 0) checked_call(lseek(file.descriptor(), static_cast<off_t>(bytes), SEEK_CUR));
}

/// Moves to the first of these rows.
Runs seek_rows(const File& file, const Header& header, detail::Rows rows) {
  if (header.data_bytes == 0 || rows.count() == 0) return {};
  const std::size_t all_rows = header.shape[0];
  const std::size_t row_step = header.fortran_order ? size_of(header.dtype) : header.data_bytes / all_rows;
  skip(file, rows.first * row_step);
  return {.count = header.data_bytes / (all_rows * row_step),
          .bytes = rows.count() * row_step,
          .gap = (all_rows - rows.count()) * row_step};
}

void read_data(const File& file, const Header& header, const Runs& runs, void* to) {
  const std::span bytes(static_cast<char*>(to), runs.total());
  for (std::size_t run = 0; run < runs.count; ++run) {
    if (run > 0) skip(file, runs.gap);
    const std::size_t done = run * runs.bytes;
    const std::size_t present = file.read(bytes.data() + done, runs.bytes);
    if (present < runs.bytes) expect_complete(header, done + present);
  }
  // NumPy takes any byte but 0 as true, and C++ only 1.
  if (header.dtype == DType::boolean) change_words<char>(bytes, [](char byte) { return byte != 0; });
  switch (header.swapped ? size_of(real_type(header.dtype)) : 1) {
    case 2: return change_words<std::uint16_t>(bytes, [](auto word) { return __builtin_bswap16(word); });
    case 4: return change_words<std::uint32_t>(bytes, [](auto word) { return __builtin_bswap32(word); });
    case 8: return change_words<std::uint64_t>(bytes, [](auto word) { return __builtin_bswap64(word); });
    default: return;
  }
}

/// The elements in the file's order.
AnyArray read_array(const File& file, const Header& header, const Runs& runs, const Shape& shape,
                    const Placement& placement) {
  const bool is_on_host = placement.memory == Memory::pinned || placement.memory == Memory::paged;
  if (ops::device_for(placement, "load").backend().shares_host_memory() || is_on_host) {
    AnyArray array = detail::make_empty(shape, header.dtype, placement);
    read_data(file, header, runs, detail::open_on_host(array, header.dtype, true).get());
    return array;
  }
  const std::unique_ptr<char[]> staging(new (std::nothrow) char[runs.total()]);
  if (!staging) throw OutOfMemory(fmt::format("load: the host has no room for {} bytes", runs.total()));
  read_data(file, header, runs, staging.get());
  return detail::make_from_host(staging.get(), element_count(shape), shape, header.dtype, placement);
}

using ChooseRows = std::optional<detail::Callback<detail::Rows(const Shape&)>>;

AnyArray read_file(const std::string& path, std::optional<DType> wanted, const Placement& placement,
                   const ChooseRows& choose) {
  const File file(path, O_RDONLY);
  const Header header = read_header(file);
  if (wanted && *wanted != header.dtype) {
    throw BadFile(fmt::format("it holds {0}, but {1} was asked for; load it as {0}, and cast that",
                              name_of(header.dtype), name_of(*wanted)));
  }
  // A pipe has no size, so there the read finds what is missing.
  if (const struct stat status = file.status(); S_ISREG(status.st_mode)) {
    const std::size_t present = static_cast<std::size_t>(status.st_size) - header.bytes;
    expect_complete(header, present);
    if (present > header.data_bytes) {
      warn(fmt::format("load: \"{}\" has {} more bytes after its array, which are ignored", path,
                       present - header.data_bytes));
    }
  }

  Shape shape = header.shape;
  Runs runs{.bytes = header.data_bytes};
  if (choose) {
    const detail::Rows rows = (*choose)(header.shape);
    runs = seek_rows(file, header, rows);
    shape[0] = rows.count();
  }
  if (!header.fortran_order || shape.size() < 2) return read_array(file, header, runs, shape, placement);
  std::reverse(shape.begin(), shape.end());
  return detail::view_permuted(read_array(file, header, runs, shape, placement), Axes::all()).to(placement);
}

AnyArray load(const std::string& path, std::optional<DType> wanted, const Placement& placement,
              const ChooseRows& choose) {
  const auto failure = [&](const std::exception& cause) {
    return Error(fmt::format("load: cannot read \"{}\": {}", path, cause.what()));
  };
  try {
    return read_file(path, wanted, placement, choose);
  } catch (const BadFile& cause) {
    throw failure(cause);
  } catch (const std::system_error& cause) {
    throw failure(cause);
  }
}

}  // namespace
}  // namespace offhand::npy

namespace offhand::detail {

AnyArray load_npy(const std::string& path, std::optional<DType> wanted, const Placement& placement) {
  return npy::load(path, wanted, placement, std::nullopt);
}

AnyArray load_npy_rows(const std::string& path, DType wanted, Callback<Rows(const Shape&)> choose) {
  return npy::load(path, wanted, {}, choose);
}

}  // namespace offhand::detail
