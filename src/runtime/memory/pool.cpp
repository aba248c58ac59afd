#include "runtime/memory/pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "runtime/device/counters.hpp"

namespace offhand::runtime {
namespace {

constexpr std::size_t smallest_block = 256;
constexpr std::size_t largest_block = std::size_t{1} << 48;
constexpr std::size_t idle_allowance = std::size_t{64} << 20;

// Each doubling of size has 4 classes up to 1 MiB, and from there 128, which waste under 1%.
constexpr int first_fine_octave = 20;
constexpr int coarse_bits = 2;
constexpr int fine_bits = 7;

struct SizeClass {
  std::size_t index;
  std::size_t bytes;
};

constexpr SizeClass size_class(std::size_t bytes) {
  const std::size_t last = std::max(bytes, smallest_block) - 1;
  const int octave = 63 - std::countl_zero(last);
  const bool fine = octave >= first_fine_octave;
  const int step_bits = octave - (fine ? fine_bits : coarse_bits);
  const std::size_t steps = last >> step_bits;
  const int first_index = fine ? (octave - first_fine_octave) << fine_bits : octave << coarse_bits;
  return {static_cast<std::size_t>(first_index) + steps, (steps + 1) << step_bits};
}

/// The host would kill a process that took all of its memory, where a GPU only refuses.
std::size_t memory_for_arrays(const Backend& backend) {
  return backend.shares_host_memory() ? backend.total_bytes() / 8 * 7 : backend.total_bytes();
}

void count_taken(std::size_t bytes) {
  const auto count = static_cast<std::int64_t>(bytes);
  const std::int64_t now = counters.bytes_in_use.fetch_add(count, std::memory_order_relaxed) + count;
  std::int64_t peak = counters.peak_bytes.load(std::memory_order_relaxed);
  while (now > peak && !counters.peak_bytes.compare_exchange_weak(peak, now, std::memory_order_relaxed)) {
  }
}

}  // namespace

std::string brief_size_text(std::size_t bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  const int power = (63 - std::countl_zero(bytes)) / 10;
  const double scaled = static_cast<double>(bytes) / static_cast<double>(std::size_t{1} << (10 * power));
  return fmt::format("{:.4g} {}iB", scaled, " KMGTPE"[power]);
}

std::string size_text(std::size_t bytes) {
  return bytes < 1024 ? brief_size_text(bytes) : fmt::format("{} bytes ({})", bytes, brief_size_text(bytes));
}

std::optional<std::size_t> memory_limit_setting() {
  const char* setting = std::getenv("OFFHAND_MEMORY_LIMIT");
  if (setting == nullptr || *setting == '\0') return std::nullopt;

  const std::string_view text = setting;
  double bytes = 0;
  std::string unit = std::from_chars(text.begin(), text.end(), bytes, std::chars_format::fixed).ptr;
  for (char& letter : unit) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const std::size_t power = std::string_view("KMGT").find(unit[0]);
  if (power != std::string_view::npos) {
    bytes *= static_cast<double>(std::size_t{1024} << (10 * power));
    unit.erase(0, unit.ends_with("IB") ? 2 : 1);
  }
  if (!(bytes >= 1 && bytes < 0x1p63) || !(unit.empty() || unit == "B")) {
    throw Error(
        fmt::format("OFFHAND_MEMORY_LIMIT must be a positive number of bytes, or a size such as 512M or 8G, "
                    "but is \"{}\"",
                    text));
  }
  return static_cast<std::size_t>(bytes);
}

struct Pool::Block {
  Region region;
  std::size_t class_index = 0;
  Holder holder;
  Link by_age;  ///< among the idle blocks, or the live ones
  Link by_class;
};

void Pool::Link::insert_after(Link& head) {
  previous = &head;
  next = head.next;
  next->previous = head.next = this;
}

void Pool::Link::remove() const {
  previous->next = next;
  next->previous = previous;
}

Pool::Pool(Backend& backend, std::string device_name, std::optional<std::size_t> limit)
    : backend_(backend),
      device_name_(std::move(device_name)),
      total_(backend.total_bytes()),
      default_limit_(memory_for_arrays(backend)),
      limit_(limit),
      idle_limit_(total_ / (backend.shares_host_memory() ? 4 : 2)) {
  static_assert(size_class(largest_block).index < class_count);
  static_assert(size_class(1 << first_fine_octave).index < size_class((1 << first_fine_octave) + 1).index);
}

Pool::~Pool() { trim_idle_to(0); }

Buffer Pool::allocate(std::size_t bytes, Label label, const IsBusy& is_busy) {
  if (bytes == 0) return {};
  const std::lock_guard lock(mutex_);
  if (bytes > largest_block) fail(bytes, true);

  Block* block = &find_block(bytes, is_busy);
  block->holder = {bytes, label};
  block->by_age.insert_after(live_);
  in_use_ += block->region.bytes;
  peak_in_use_ = std::max(peak_in_use_, in_use_);
  count_taken(bytes);
  // Two pointers fit inside a std::function, so this allocates nothing.
  return {block->region.part(0, bytes), [this, block](const Region& region) {
            counters.bytes_in_use.fetch_sub(static_cast<std::int64_t>(region.bytes),
                                            std::memory_order_relaxed);
            give_back(*block);
          }};
}

void Pool::charge(std::size_t bytes, const std::function<bool()>& take) {
  const std::lock_guard lock(mutex_);
  if (bytes > limit_.value_or(default_limit_) - in_use_) fail(bytes, true);
  const std::size_t needed = in_use_ + bytes;
  trim_idle_to(std::max(most_held(needed), needed) - needed);
  if (!take()) {
    trim_idle_to(0);
    if (!take()) fail(bytes, false);
  }
  in_use_ = needed;
  count_taken(bytes);
}

void Pool::refund(std::size_t bytes) noexcept {
  const std::lock_guard lock(mutex_);
  in_use_ -= bytes;
  counters.bytes_in_use.fetch_sub(static_cast<std::int64_t>(bytes), std::memory_order_relaxed);
}

bool Pool::trim() {
  const std::lock_guard lock(mutex_);
  const bool had_any = idle_ > 0;
  trim_idle_to(0);
  return had_any;
}

std::size_t Pool::bytes_in_use() {
  const std::lock_guard lock(mutex_);
  return in_use_;
}

std::size_t Pool::idle_bytes() {
  const std::lock_guard lock(mutex_);
  return idle_;
}

std::vector<Holder> Pool::holders() {
  const std::lock_guard lock(mutex_);
  std::vector<Holder> all;
  for (const Link* link = live_.next; link != &live_; link = link->next) all.push_back(link->block->holder);
  return all;
}

std::size_t Pool::room() {
  const std::lock_guard lock(mutex_);
  return limit_.value_or(default_limit_) - in_use_;
}

Pool::Block& Pool::find_block(std::size_t asked, const IsBusy& is_busy) {
  constexpr int most_busy = 3;
  const SizeClass size = size_class(asked);
  const Link& idle = idle_by_class_[size.index];
  if (idle.next == &idle) return make_block(asked);
  if (!is_busy || !is_busy(idle.next->block->region)) return take_idle(*idle.next->block);

  int busy = 1;
  for (const Link* link = idle.previous; link != idle.next && busy < most_busy;
       link = link->previous, ++busy) {
    if (!is_busy(link->block->region)) return take_idle(*link->block);
  }
  const std::size_t needed = in_use_ + size.bytes;
  if (busy < most_busy && needed + idle_ <= most_held(needed)) {
    if (Block* block = try_block(size.bytes)) return *block;
  }
  return take_idle(*idle.previous->block);
}

// Twice the peak lets a loop alternate between two sets of sizes, and stops ever-new sizes from piling up.
// Idle blocks go well before memory is full, to leave room for other programs.
std::size_t Pool::most_held(std::size_t needed) const {
  return std::min(
      {limit_.value_or(default_limit_), total_ / 4 * 3, 2 * std::max(peak_in_use_, needed) + idle_allowance});
}

Pool::Block& Pool::take_idle(Block& block) {
  block.by_age.remove();
  block.by_class.remove();
  idle_ -= block.region.bytes;
  return block;
}

Pool::Block& Pool::make_block(std::size_t asked) {
  const SizeClass size = size_class(asked);
  const std::size_t needed = in_use_ + size.bytes;
  const std::size_t limit = limit_.value_or(default_limit_);
  if (needed > limit) {
    trim_idle_to(0);
    fail(asked, true);
  }

  trim_idle_to(std::max(most_held(needed), needed) - needed);
  Block* block = try_block(size.bytes);
  if (block == nullptr && idle_ > 0) {
    trim_idle_to(0);
    block = try_block(size.bytes);
  }
  if (block == nullptr) fail(asked, false);
  return *block;
}

Pool::Block* Pool::try_block(std::size_t bytes) {
  auto block = std::make_unique<Block>();
  const std::optional<Region> region = backend_.allocate(bytes);
  if (!region) return nullptr;
  block->region = *region;
  block->class_index = size_class(bytes).index;
  block->by_age.block = block->by_class.block = block.get();
  return block.release();
}

void Pool::give_back(Block& block) noexcept {
  const std::lock_guard lock(mutex_);
  block.by_age.remove();
  in_use_ -= block.region.bytes;
  idle_ += block.region.bytes;
  // A block too large to keep goes in as the oldest, so that it does not push out all the others.
  block.by_age.insert_after(block.region.bytes > idle_limit_ ? *idle_by_age_.previous : idle_by_age_);
  block.by_class.insert_after(idle_by_class_[block.class_index]);
  if (idle_ > idle_limit_ && !before_release_) trim_idle_to(idle_limit_);
}

void Pool::hold(std::function<void()> before_release) {
  const std::lock_guard lock(mutex_);
  before_release_ = std::move(before_release);
  if (!before_release_) trim_idle_to(idle_limit_);
}

void Pool::trim_idle_to(std::size_t bytes) {
  if (idle_ > bytes && before_release_) before_release_();
  while (idle_ > bytes) {
    const std::unique_ptr<Block> oldest(&take_idle(*idle_by_age_.previous->block));
    if (!abandoned_) backend_.release(oldest->region);
  }
}

void Pool::fail(std::size_t asked, bool at_limit) const {
  std::string limit =
      total_ == SIZE_MAX ? "the device refused" : "the device has " + size_text(total_) + " for all programs";
  if (at_limit)
    limit = limit_ ? "OFFHAND_MEMORY_LIMIT is " + size_text(*limit_)
                   : "the limit is " + size_text(default_limit_);
  throw OutOfMemory(fmt::format("out of memory on {}: asked for {} with {} in use, and {}", device_name_,
                                size_text(asked), size_text(in_use_), limit));
}

}  // namespace offhand::runtime
