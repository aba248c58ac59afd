#include "exec/faults/print_format.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>
#include <vector>

#include "offhand/half.hpp"

namespace offhand::exec {
namespace {

template <class Part>
struct Parts {
  Part real;
  Part imag;
};

}  // namespace
}  // namespace offhand::exec

/// Of a complex number's specification, the alignment and width apply to the whole, and the rest to each
/// part.
template <class Part>
struct fmt::formatter<offhand::exec::Parts<Part>> {
  auto parse(format_parse_context& context) {
    const auto end = std::find(context.begin(), context.end(), '}');
    const std::string_view text(context.begin(), end);
    const std::size_t flags = text.find_last_of("<^>") + 1;
    const std::size_t width = std::min(text.find_first_not_of("+- #0", flags), text.size());
    const std::size_t rest = std::min(text.find_first_not_of("0123456789", width), text.size());
    whole = fmt::format("{{:{}{}}}", text.substr(0, flags), text.substr(width, rest - width));
    parts = fmt::format("({{:{0}{1}}},{{:{0}{1}}})", text.substr(flags, width - flags), text.substr(rest));
    return end;
  }

  auto format(const offhand::exec::Parts<Part>& number, format_context& context) const {
    return fmt::format_to(context.out(), fmt::runtime(whole),
                          fmt::format(fmt::runtime(parts), number.real, number.imag));
  }

  std::string whole;
  std::string parts;
};

namespace offhand::exec {
namespace {

using Arguments = fmt::dynamic_format_arg_store<fmt::format_context>;

float as_float(std::uint64_t word) { return std::bit_cast<float>(static_cast<std::uint32_t>(word)); }

void add_argument(Arguments& arguments, DType type, const std::uint64_t* words) {
  const auto half_bits = static_cast<std::uint16_t>(words[0]);
  switch (type) {
    case DType::boolean: return arguments.push_back(words[0] != 0);
    case DType::float16: return arguments.push_back(static_cast<float>(std::bit_cast<float16>(half_bits)));
    case DType::bfloat16: return arguments.push_back(static_cast<float>(std::bit_cast<bfloat16>(half_bits)));
    case DType::float32: return arguments.push_back(as_float(words[0]));
    case DType::float64: return arguments.push_back(std::bit_cast<double>(words[0]));
    case DType::complex64: return arguments.push_back(Parts<float>{as_float(words[0]), as_float(words[1])});
    case DType::complex128:
      return arguments.push_back(
          Parts<double>{std::bit_cast<double>(words[0]), std::bit_cast<double>(words[1])});
    default:
      if (is_unsigned(type)) return arguments.push_back(words[0]);
      return arguments.push_back(static_cast<std::int64_t>(words[0]));
  }
}

/// The first argument that no field of a valid format names, or `count`.
std::size_t first_unused(std::string_view format, std::size_t count) {
  std::vector<bool> is_used(count);
  std::size_t automatic = 0;
  for (std::size_t at = format.find('{'); at != std::string_view::npos; at = format.find('{', at + 1)) {
    if (format[at + 1] == '{') {
      ++at;
      continue;
    }
    std::size_t named = 0;
    const bool is_named =
        std::from_chars(&format[at + 1], format.data() + format.size(), named).ec == std::errc();
    is_used.at(is_named ? named : automatic++) = true;
  }
  return std::ranges::find(is_used, false) - is_used.begin();
}

}  // namespace

std::string format_line(std::string_view format, std::span<const DType> types, const std::uint64_t* words) {
  Arguments arguments;
  for (const DType type : types) add_argument(arguments, type, std::exchange(words, words + words_of(type)));
  return fmt::vformat(format, arguments);
}

void check_format(std::string_view format, std::span<const DType> types) {
  std::string problem;
  try {
    format_line(format, types, std::vector<std::uint64_t>(2 * types.size()).data());
    if (const std::size_t unused = first_unused(format, types.size()); unused < types.size())
      problem =
          fmt::format("argument {} is unused; write {{}} where it belongs, not a % as in printf", unused + 1);
  } catch (const fmt::format_error& error) {
    problem = error.what();
  }
  if (problem.empty()) return;
  throw Error(fmt::format("print: the format must suit its {} arguments, but \"{}\" does not: {}",
                          types.size(), format, problem));
}

}  // namespace offhand::exec
