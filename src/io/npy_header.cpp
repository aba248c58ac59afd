#include "io/npy_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <functional>
#include <optional>
#include <string_view>

namespace offhand::npy {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t max_header_bytes = 1 << 20;
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

struct TypeCodes {
  DType dtype;
  std::string_view sized;   ///< as NumPy writes it
  std::string_view letter;  ///< which NumPy also reads
};

constexpr TypeCodes type_codes[] = {
    {DType::boolean, "b1", "?"},   {DType::int8, "i1", "b"},        {DType::int16, "i2", "h"},
    {DType::int32, "i4", "i"},     {DType::int64, "i8", "q"},       {DType::uint8, "u1", "B"},
    {DType::uint16, "u2", "H"},    {DType::uint32, "u4", "I"},      {DType::uint64, "u8", "Q"},
    {DType::float16, "f2", "e"},   {DType::float32, "f4", "f"},     {DType::float64, "f8", "d"},
    {DType::complex64, "c8", "F"}, {DType::complex128, "c16", "D"},
};

/// What something is, going by how it starts.
struct Sign {
  std::string_view start;
  const char* meaning;
};

constexpr Sign foreign_files[] = {
    {"PK\x03\x04", "a zip archive, such as a .npz file; unzip it and load one of its .npy files"},
    {"PK\x05\x06", "an empty zip archive"},
    {"\x1f\x8b", "compressed with gzip; run gunzip on it first"},
    {"\x80", "a Python pickle; write the array with numpy.save instead"},
    {"\x89HDF", "an HDF5 file; write the array with numpy.save instead"},
    {"version https://git-lfs", "a Git LFS pointer; run `git lfs pull` to fetch the real file"},
    {"\xef\xbf\xbdNUMPY", "one that was damaged by being handled as text; copy it again as binary"},
    {"\xc2\x93NUMPY", "one that was damaged by being handled as text; copy it again as binary"},
};

constexpr Sign foreign_types[] = {
    {"O", "pickled Python objects"},
    {"U", "strings"},
    {"S", "strings"},
    {"M", "datetimes"},
    {"m", "timedeltas"},
    {"V", "raw bytes, as NumPy stores bfloat16 and other types that it lacks"},
    {"f16", "long doubles"},
    {"c32", "complex long doubles"},
};

bool is_printable(char letter) { return letter >= ' ' && letter <= '~'; }

/// A file's own words, made safe to show.
std::string excerpt(std::string_view text) {
  std::string shown(text.substr(0, 24));
  std::ranges::replace_if(shown, std::not_fn(is_printable), '?');
  return shown;
}

std::string read_up_to(const File& file, std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(file.read(bytes.data(), count));
  return bytes;
}

std::string read_header_part(const File& file, std::size_t count) {
  std::string bytes = read_up_to(file, count);
  if (bytes.size() < count) throw BadFile("the file is truncated: it ends inside its .npy header");
  return bytes;
}

const char* identify(std::string_view start) {
  for (const Sign& sign : foreign_files) {
    if (start.starts_with(sign.start)) return sign.meaning;
  }
  const auto is_control = [](unsigned char letter) { return letter < '\t'; };
  if (std::ranges::none_of(start, is_control) || start.starts_with("\xff\xfe"sv)) {
    return "text, such as CSV; convert it with numpy.loadtxt and numpy.save";
  }
  return "of an unknown format: it does not start with the magic string \\x93NUMPY";
}

void read_magic(const File& file) {
  const std::string start = read_up_to(file, magic.size());
  if (start.empty()) throw BadFile("the file is empty, so it is truncated or not a .npy file");
  if (magic.starts_with(start)) return;
  throw BadFile(fmt::format("not a .npy file, but {}", identify(start + read_up_to(file, 64))));
}

void set_type(Header& header, std::string_view descr) {
  std::string_view code = descr;
  if (code.find_first_of("<>|=") == 0) {
    header.swapped = (code[0] == '<' || code[0] == '>') && code[0] != native_order;
    code.remove_prefix(1);
  }
  for (const TypeCodes& codes : type_codes) {
    header.dtype = codes.dtype;
    if (code == codes.sized || code == codes.letter || code == name_of(codes.dtype)) return;
  }
  const char* meaning = "of an unknown type";
  for (const Sign& sign : foreign_types) {
    if (code.starts_with(sign.start)) meaning = sign.meaning;
  }
  throw BadFile(
      fmt::format("its dtype '{}' is not supported: the elements are {}. Convert them to numbers "
                  "of an ordinary type with NumPy's astype",
                  excerpt(descr), meaning));
}

/// Reads the Python dictionary that a header holds.
class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Header parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    expect("{");
    items_until("}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr" && !descr) {
        descr = type();
      } else if (key == "fortran_order" && !fortran_order) {
        fortran_order = boolean();
      } else if (key == "shape" && !shape) {
        shape = extents();
      } else {
        throw BadFile(fmt::format("its header has an unknown or repeated key '{}'", excerpt(key)));
      }
    });
    skip_space();
    if (!rest_.empty()) fail("only padding after the dictionary");
    if (!descr || !fortran_order || !shape) {
      throw BadFile(fmt::format("its header has no '{}'", !descr   ? "descr"
                                                          : !shape ? "shape"
                                                                   : "fortran_order"));
    }
    Header header{.fortran_order = *fortran_order, .shape = *shape};
    set_type(header, *descr);
    return header;
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    throw BadFile(fmt::format("its header is damaged: expected {} at \"{}\"", expected, excerpt(rest_)));
  }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n\0"sv), rest_.size())); }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(token);
  }

  void items_until(std::string_view closer, const std::function<void()>& item) {
    while (!accept(closer)) {
      item();
      if (!accept(",")) return expect(closer);
    }
  }

  std::string_view string() {
    accept("u");  // Python 2 marks Unicode strings.
    const std::size_t end =
        rest_.find_first_of("'\"") == 0 ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) fail("a quoted string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::string_view type() {
    if (accept("["))
      throw BadFile("its dtype is structured, which is not supported; save each field on its own");
    return string();
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) fail("True or False");
    return false;
  }

  Shape extents() {
    Shape shape;
    expect("(");
    items_until(")", [&] {
      std::int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), extent);
      if (error == std::errc::result_out_of_range) throw BadFile("its shape has an extent that is too large");
      if (error != std::errc()) fail("an extent of the shape");
      if (extent < 0) throw BadFile(fmt::format("its shape has the negative extent {}", extent));
      if (shape.size() == max_axes) throw BadFile(fmt::format("its shape has more than {} axes", max_axes));
      shape.push_back(extent);
      rest_ = {end, rest_.end()};
      accept("L");  // Python 2 marks long integers.
    });
    return shape;
  }

  std::string_view rest_;
};

std::size_t data_bytes(DType dtype, const Shape& shape) {
  // The strides of an empty array must fit too.
  std::int64_t span = size_of(dtype);
  for (const std::int64_t extent : shape) {
    if (extent != 0 && __builtin_mul_overflow(span, extent, &span)) {
      throw BadFile(fmt::format("its shape {} is too large for any machine", to_string(shape)));
    }
  }
  return static_cast<std::size_t>(element_count(shape) * size_of(dtype));
}

}  // namespace

Header read_header(const File& file) {
  read_magic(file);
  const std::string version = read_header_part(file, 2);
  const auto major = static_cast<unsigned char>(version[0]);
  const auto minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    throw BadFile(
        fmt::format("it has .npy version {}.{}, but only 1.0, 2.0 and 3.0 are supported", major, minor));
  }

  const std::string length_bytes = read_header_part(file, major == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t place = 0; place < length_bytes.size(); ++place) {
    length |= std::size_t{static_cast<unsigned char>(length_bytes[place])} << (8 * place);
  }
  if (length > max_header_bytes) {
    throw BadFile(
        fmt::format("its header claims to be {} bytes long, and the limit is {}", length, max_header_bytes));
  }

  const std::string text = read_header_part(file, length);
  if (text.ends_with('\r'))
    throw BadFile("its line ends were converted as if it were text; copy it again as binary");
  Header header = Parser(text).parse();
  header.bytes = magic.size() + version.size() + length_bytes.size() + length;
  header.data_bytes = data_bytes(header.dtype, header.shape);
  return header;
}

std::string format_header(DType dtype, const Shape& shape) {
  std::string text = fmt::format(
      "{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}", size_of(dtype) == 1 ? '|' : native_order,
      std::ranges::find(type_codes, dtype, &TypeCodes::dtype)->sized, to_string(shape));
  // Version 1.0 has room for any shape. The elements start on a multiple of 64 bytes.
  constexpr std::size_t preamble_bytes = magic.size() + 4;
  text.append(63 - (preamble_bytes + text.size()) % 64, ' ').push_back('\n');
  const char version_and_length[] = {1, 0, static_cast<char>(text.size()),
                                     static_cast<char>(text.size() >> 8)};
  return std::string(magic).append(version_and_length, 4).append(text);
}

}  // namespace offhand::npy
