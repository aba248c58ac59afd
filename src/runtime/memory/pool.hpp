#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/device/backend.hpp"
#include "runtime/memory/buffer.hpp"

namespace offhand::runtime {

/// OFFHAND_MEMORY_LIMIT in bytes, if it is set. Throws `Error` if it makes no sense.
std::optional<std::size_t> memory_limit_setting();

/// As "1 MiB".
std::string brief_size_text(std::size_t bytes);
/// As "1048576 bytes (1 MiB)".
std::string size_text(std::size_t bytes);

/// What an error calls an array. Working space has no operation.
struct Label {
  const char* operation = nullptr;
  DType dtype = DType::uint8;
};

struct Holder {
  std::size_t bytes;
  Label label;
};

/// Keeps a device's freed memory for the next array of about the same size.
/// A block is reused at once, even with work on it still queued: the stream tracker orders the two users.
class Pool {
 public:
  /// `limit` covers blocks in use and idle ones, and defaults to what the device can spare.
  Pool(Backend& backend, std::string device_name, std::optional<std::size_t> limit);
  Pool(const Pool&) = delete;
  /// Every buffer must be gone.
  ~Pool();

  using IsBusy = std::function<bool(const Region&)>;

  /// It makes a few more blocks rather than hand out a busy one, while there is room.
  Buffer allocate(std::size_t bytes, Label label = {}, const IsBusy& is_busy = {});
  /// Counts memory that `take` gets by itself as in use. It returns false when the device is full.
  void charge(std::size_t bytes, const std::function<bool()>& take);
  void refund(std::size_t bytes) noexcept;
  /// Releases the idle blocks, and says whether there were any.
  bool trim();
  /// While launches are held back, memory goes back to the driver only to make room, and after that call.
  void hold(std::function<void()> before_release);

  std::size_t bytes_in_use();
  std::size_t idle_bytes();
  /// The blocks in use.
  std::vector<Holder> holders();
  /// What the limit leaves beside the blocks in use.
  std::size_t room();

  /// To hold across `fork`. Only the back end and the stream tracker are called under it.
  std::mutex& mutex() { return mutex_; }
  /// Stops all calls to the back end, which is unusable in this forked child.
  void abandon() { abandoned_ = true; }

 private:
  struct Block;
  /// A place in a circular list, with the most recently freed block next after the head.
  struct Link {
    Link* previous = this;
    Link* next = this;
    Block* block = nullptr;  ///< null in the head

    void insert_after(Link& head);
    void remove() const;
  };

  Block& find_block(std::size_t asked, const IsBusy& is_busy);
  std::size_t most_held(std::size_t needed) const;
  Block& take_idle(Block& block);
  Block& make_block(std::size_t asked);
  Block* try_block(std::size_t bytes);
  void give_back(Block& block) noexcept;
  void trim_idle_to(std::size_t bytes);
  [[noreturn]] void fail(std::size_t asked, bool at_limit) const;

  static constexpr std::size_t class_count = 4096;

  Backend& backend_;
  std::string device_name_;
  std::size_t total_;
  std::size_t default_limit_;
  std::optional<std::size_t> limit_;
  std::size_t idle_limit_;

  std::mutex mutex_;
  bool abandoned_ = false;
  std::function<void()> before_release_;
  std::size_t in_use_ = 0;
  std::size_t peak_in_use_ = 0;
  std::size_t idle_ = 0;
  Link live_;
  Link idle_by_age_;
  std::array<Link, class_count> idle_by_class_;
};

}  // namespace offhand::runtime
