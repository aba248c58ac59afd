#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "offhand/detail/tracing.hpp"

namespace offhand::detail {

/// It takes the round's number and the arrays of the state.
using StepFunction = Callback<std::vector<AnyArray>(const AnyArray&, std::vector<AnyArray>)>;

/// The step is called twice, whatever the count.
OFFHAND_API std::vector<AnyArray> iterate_arrays(std::int64_t count, StepFunction step,
                                                 std::span<const AnyArray> state);
OFFHAND_API std::vector<AnyArray> iterate_arrays_while(StepFunction condition, StepFunction step,
                                                       std::span<const AnyArray> state);

/// Counts a generator's draws. A loop moves it past those of all its rounds, though its step drew only twice.
class OFFHAND_API StreamCounter {
 public:
  explicit StreamCounter(std::uint64_t next = 0) : next_(next) {}
  StreamCounter(const StreamCounter& other) : next_(other.next_) {}
  StreamCounter& operator=(const StreamCounter& other) {
    next_ = other.next_;
    return *this;
  }
  ~StreamCounter();

  std::uint64_t peek() const { return next_; }
  void advance(std::uint64_t count = 1);

 private:
  std::uint64_t next_;
};

OFFHAND_API bool is_recording_step();

}  // namespace offhand::detail
