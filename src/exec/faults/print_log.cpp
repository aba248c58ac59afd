#include "exec/faults/print_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdio>

#include "exec/faults/print_format.hpp"
#include "lower/program.hpp"

namespace offhand::exec {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint64_t);
constexpr double fewest_words = 1 << 20;
constexpr double most_words = 1 << 25;
constexpr std::size_t most_formats = 1 << 14;

}  // namespace

void PrintLog::reset_header() {
  const lower::PrintHeader header{capacity_, 0, 0};
  device_.queue().upload(buffer_.part(0, sizeof header), &header);
}

std::uint64_t PrintLog::expect(const graph::Operation& operation) {
  const trace::Function& function = *operation.function();
  std::vector<Format> formats;
  double words = 0;
  for (const trace::Statement& statement : function.body) {
    if (statement.action != trace::Action::print) continue;
    Format& format = formats.emplace_back(Format{function.sites[statement.site].text});
    for (const int operand : statement.operands) {
      format.types.push_back(function.variables[operand]);
      format.words += words_of(format.types.back());
    }
    words += static_cast<double>(format.words) * static_cast<double>(element_count(operation.domain));
  }
  // Nobody knows how often a loop prints, so it gets a large buffer to itself.
  if (function.loops()) words = std::max(words, most_words / 4);

  if (words_expected_ + words > static_cast<double>(capacity_) || formats_.size() > most_formats) drain();
  const auto wanted = std::bit_ceil(static_cast<std::size_t>(std::clamp(words, fewest_words, most_words)));
  if (wanted > capacity_) {
    const runtime::Region larger =
        allocate_records(device_, sizeof(lower::PrintHeader) + wanted * word_bytes);
    if (capacity_ > 0) device_.backend().release(buffer_);
    buffer_ = larger;
    capacity_ = wanted;
    reset_header();
  }
  words_expected_ += words;
  const std::uint64_t first = formats_.size() + 1;
  formats_.insert(formats_.end(), formats.begin(), formats.end());
  return first;
}

void PrintLog::drain() {
  if (formats_.empty()) return;
  const std::vector<Format> formats = std::exchange(formats_, {});
  words_expected_ = 0;

  lower::PrintHeader header{};
  device_.queue().download(&header, buffer_.part(0, sizeof header));
  if (header.reserved == 0) return;
  std::vector<std::uint64_t> words(std::min<std::size_t>(header.reserved, capacity_));
  const runtime::Region used = buffer_.part(sizeof header, words.size() * word_bytes);
  device_.queue().download(words.data(), used);
  device_.queue().zero(used);
  reset_header();

  for (std::size_t at = 0; at < words.size() && words[at] != 0;) {
    const Format& format = formats[words[at] - 1];
    const std::string line = format_line(format.text, format.types, words.data() + at + 1) + '\n';
    at += format.words;
    std::fwrite(line.data(), 1, line.size(), stdout);
  }
  std::fflush(stdout);
  if (header.lost > 0) {
    faults_.fail(fmt::format(
        "print: the {} MiB buffer on {} overflowed, and {} lines were lost; print less in one call",
        capacity_ * word_bytes >> 20, device_.name(), header.lost));
  }
}

}  // namespace offhand::exec
