// Work whose right result the host knows. Values are compared so that a NaN differs from everything.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <vector>

#include "offhand/array.hpp"

namespace offhand::diagnose {

struct WrongValue : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Some of the device's memory, in chunks that one short kernel can cover.
class MemoryUnderTest {
 public:
  static constexpr int pattern_count = 8;

  explicit MemoryUnderTest(Device device) : device_(device) {}

  /// Takes one more chunk, of at most `most_bytes`; false if the device has no room.
  bool grow(std::int64_t most_bytes);
  std::int64_t bytes() const { return 8 * words_; }
  std::size_t chunk_count() const { return chunks_.size(); }

  /// Each pass has its own pattern.
  void write(std::size_t chunk, std::int64_t pass);
  void verify(std::size_t chunk, std::int64_t pass) const;

 private:
  struct Chunk {
    Array<std::uint64_t> words;
    std::uint64_t first;
  };

  Device device_;
  std::vector<Chunk> chunks_;
  std::int64_t words_ = 0;
};

/// Arithmetic that starts small, so that a slow device keeps under the display's watchdog.
class Load {
 public:
  virtual ~Load() = default;

  /// Returns how many results it compared.
  virtual std::int64_t run() = 0;
  /// Makes a run longer, up to a limit.
  virtual void grow() = 0;
};

std::vector<std::unique_ptr<Load>> arithmetic_loads(Device device);

/// Sends data to the device and back. Returns the bytes that moved.
std::int64_t round_trip(Device device, std::int64_t pass);

}  // namespace offhand::diagnose
