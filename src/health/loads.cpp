#include "health/loads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "offhand/offhand.hpp"

namespace offhand::diagnose {
namespace {

using Word = std::uint64_t;

constexpr Word all_ones = ~Word{0};

/// For the host and the device alike.
template <class Words>
Words scrambled(const Words& words) {
  const Words spread = words * Word{0x9e3779b97f4a7c15};
  return (spread ^ (spread >> Word{29})) * Word{0xd1b54a32d192ed03};
}

/// The parts are masks, so that one kernel writes every pattern.
struct Pattern {
  const char* name;
  Word constant = 0;
  Word walking = 0;
  Word address = 0;
  Word random = 0;
  bool is_inverted_in_place = false;
  Word pass = 0;

  template <class Words>
  Words at(const Words& position) const {
    const Words step = position + pass;
    return ((Word{1} << (step & Word{63})) & walking) ^ ((position * Word{8}) & address) ^
           (scrambled<Words>(position ^ (pass << 40)) & random) ^ constant;
  }
};

Pattern pattern_of(std::int64_t pass) {
  constexpr Pattern patterns[MemoryUnderTest::pattern_count] = {
      {.name = "all zeros"},
      {.name = "all ones", .constant = all_ones},
      {.name = "0x55", .constant = 0x5555555555555555},
      {.name = "0xaa", .constant = 0xaaaaaaaaaaaaaaaa},
      {.name = "walking bits", .walking = all_ones},
      {.name = "own address", .address = all_ones},
      {.name = "moving inversions", .random = all_ones, .is_inverted_in_place = true},
      {.name = "random data", .random = all_ones}};
  Pattern pattern = patterns[pass % MemoryUnderTest::pattern_count];
  pattern.pass = static_cast<Word>(pass / MemoryUnderTest::pattern_count);
  if (pattern.pass % 2 == 1) pattern.constant ^= pattern.walking | pattern.address;
  return pattern;
}

[[noreturn]] void report_word(const char* pattern, std::int64_t count, Word position, Word expected,
                              Word actual) {
  throw WrongValue(fmt::format(
      "memory, pattern \"{}\": {} wrong words. At byte {:#x}, expected {:#018x} but read {:#018x}", pattern,
      count, 8 * position, expected, actual));
}

template <class T>
void compare(const char* what, const Array<T>& actual, const Array<T>& expected) {
  eval(actual);
  const std::int64_t wrong = sum(actual != expected).item();
  if (wrong == 0) return;
  const std::vector<T> got = actual.to_vector();
  const std::vector<T> wanted = expected.to_vector();
  for (std::size_t at = 0; at < got.size(); ++at) {
    const auto value = static_cast<double>(got[at]);
    const auto right = static_cast<double>(wanted[at % wanted.size()]);
    if (value != right) {
      throw WrongValue(fmt::format("{}: {} wrong results. Element {} is {}, but should be {}", what, wrong,
                                   at, std::isnan(value) ? "NaN" : fmt::format("{}", value), right));
    }
  }
  throw WrongValue(
      fmt::format("{}: {} results differed when first read, and not when read again", what, wrong));
}

/// Chaos keeps any slip until the end.
template <class Real>
Real float_step(const Real& x) {
  return 3.9F * x * (1.0F - x);
}

template <class Integer>
Integer integer_step(const Integer& x) {
  return (x ^ (x >> 15U)) * 2654435761U + 1U;
}

/// Long chains of operations. Every row has the same seeds, so that the host need compute only one.
template <class T>
class Chains final : public Load {
 public:
  explicit Chains(Device device) {
    std::vector<T> values(columns);
    for (int column = 0; column < columns; ++column)
      values[column] = is_real ? static_cast<T>(0.1 + 0.8 * column / columns) : static_cast<T>(column);
    seeds_ = array(values, device);
    for (T& value : values) {
      for (int round = 0; round < rounds; ++round) value = step(value);
    }
    expected_ = array(values, device);
  }

  std::int64_t run() override {
    const auto chain = [](Value<T> x) {
      loop(rounds, [&](auto) { x = step(x); });
      return x;
    };
    compare<T>(is_real ? "float32 arithmetic" : "integer arithmetic",
               map(chain, broadcast_to(seeds_, {rows_, columns})), expected_);
    return rows_ * columns;
  }

  void grow() override { rows_ = std::min<std::int64_t>(2 * rows_, 4096); }

 private:
  static constexpr bool is_real = std::is_floating_point_v<T>;
  static constexpr int columns = 2048;
  static constexpr int rounds = 1000;

  template <class Number>
  static Number step(const Number& x) {
    if constexpr (is_real) {
      return float_step(x);
    } else {
      return integer_step(x);
    }
  }

  Array<T> seeds_;
  Array<T> expected_;
  std::int64_t rows_ = 2;
};

/// Products of matrices of -1, 0 and 1, whose sums are exact in any order. They draw the most power.
template <class T>
class Products final : public Load {
 public:
  Products(Device device, const char* name) : device_(device), name_(name) { prepare(); }

  std::int64_t run() override {
    compare<T>(name_, reshape(matmul(left_, right_), {size_ / period, period, size_}), expected_);
    return size_ * size_;
  }

  void grow() override {
    if (size_ == 4096) return;
    size_ *= 2;
    prepare();
  }

 private:
  /// Rows of the left matrix and columns of the right one repeat, which keeps the host's share small.
  static constexpr std::int64_t period = 32;

  void prepare() {
    const auto entry = [](std::int64_t line, std::int64_t depth) {
      return static_cast<int>((scrambled(static_cast<Word>(line << 20 | depth)) >> 40) % 3) - 1;
    };
    std::vector<float> rows(period * size_), columns(rows.size()), sums(period * period);
    for (std::int64_t line = 0; line < period; ++line) {
      for (std::int64_t depth = 0; depth < size_; ++depth) {
        rows[line * size_ + depth] = static_cast<float>(entry(line, depth));
        columns[depth * period + line] = static_cast<float>(entry(line + period, depth));
      }
    }
    for (std::int64_t at = 0; at < period * period; ++at) {
      for (std::int64_t depth = 0; depth < size_; ++depth)
        sums[at] += rows[at / period * size_ + depth] * columns[depth * period + at % period];
    }
    const std::int64_t repeats = size_ / period;
    const auto tiled = [&](const std::vector<float>& values, const Shape& shape, const Shape& repeated,
                           const Shape& flat) {
      Array<T> matrix = cast<T>(reshape(broadcast_to(array(values, shape, device_), repeated), flat)).copy();
      eval(matrix);
      return matrix;
    };
    left_ = tiled(rows, {1, period, size_}, {repeats, period, size_}, {size_, size_});
    right_ = tiled(columns, {size_, 1, period}, {size_, repeats, period}, {size_, size_});
    expected_ = tiled(sums, {period, 1, period}, {period, repeats, period}, {period, size_});
  }

  Device device_;
  const char* name_;
  std::int64_t size_ = 64;
  Array<T> left_;
  Array<T> right_;
  Array<T> expected_;
};

}  // namespace

bool MemoryUnderTest::grow(std::int64_t most_bytes) {
  constexpr std::int64_t smallest = 2 << 20;
  const std::int64_t wanted =
      std::min(std::clamp<std::int64_t>(bytes(), smallest, 256 << 20), most_bytes / smallest * smallest);
  if (wanted <= 0) return false;
  try {
    const Array<Word> words = empty<Word>({wanted / 8}, device_);
    eval(words);
    chunks_.push_back({words, static_cast<Word>(words_)});
  } catch (const OutOfMemory&) {
    return false;
  }
  words_ += wanted / 8;
  return true;
}

void MemoryUnderTest::write(std::size_t chunk, std::int64_t pass) {
  auto& [words, first] = chunks_[chunk];
  const Pattern pattern = pattern_of(pass);
  words.assign(pattern.at<Array<Word>>(index<Word>(words.shape(), device_) + first));
  // Each write must reach the memory, and not fuse with what reads it.
  eval(words);
  if (!pattern.is_inverted_in_place) return;
  eval(words ^= all_ones);
  words(Slice{.step = -1}) ^= all_ones;
  eval(words);
}

void MemoryUnderTest::verify(std::size_t chunk, std::int64_t pass) const {
  const auto& [words, first] = chunks_[chunk];
  const Pattern pattern = pattern_of(pass);
  const std::int64_t wrong =
      sum(words != pattern.at<Array<Word>>(index<Word>(words.shape(), device_) + first)).item();
  // The host reads some too, since a card can be wrong in the same way twice.
  const std::int64_t sampled = wrong > 0 ? words.size() : 512;
  const std::int64_t start = pass * 4099 * sampled % words.size();
  const std::vector<Word> read = words(Slice{start, start + sampled}).to_vector();
  for (std::size_t at = 0; at < read.size(); ++at) {
    const Word position = first + static_cast<Word>(start) + at;
    const Word expected = pattern.at(position);
    if (read[at] != expected)
      report_word(pattern.name, std::max<std::int64_t>(wrong, 1), position, expected, read[at]);
  }
  if (wrong > 0) {
    throw WrongValue(
        fmt::format("memory, pattern \"{}\": {} words after byte {:#x} were wrong when first read, and right "
                    "when read again",
                    pattern.name, wrong, 8 * first));
  }
}

std::vector<std::unique_ptr<Load>> arithmetic_loads(Device device) {
  std::vector<std::unique_ptr<Load>> loads;
  loads.push_back(std::make_unique<Chains<float>>(device));
  loads.push_back(std::make_unique<Chains<std::uint32_t>>(device));
  loads.push_back(std::make_unique<Products<float>>(device, "float32 matrix product"));
  loads.push_back(std::make_unique<Products<float16>>(device, "float16 matrix product"));
  return loads;
}

std::int64_t round_trip(Device device, std::int64_t pass) {
  std::vector<Word> sent(1 << 19);
  for (std::size_t at = 0; at < sent.size(); ++at) sent[at] = scrambled(static_cast<Word>(pass) << 32 | at);
  const std::vector<Word> received = array(sent, device).to_vector();
  const auto [left, right] = std::ranges::mismatch(sent, received);
  if (left != sent.end()) {
    throw WrongValue(fmt::format("transfer: at byte {:#x}, {:#018x} was sent but {:#018x} came back",
                                 8 * (left - sent.begin()), *left, *right));
  }
  return 2 * 8 * std::ssize(sent);
}

}  // namespace offhand::diagnose
