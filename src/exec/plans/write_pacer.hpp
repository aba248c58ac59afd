// When to start the writes of a loop over elements or rows, whose places move. They start a batch at a time,
// but each with a plan of its own, which recurs. If their signatures recur too, the loop only shifts, and
// then so do whole batches: a batch that keeps coming back is planned as one, as a tracing compiler treats a
// hot loop.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

namespace offhand::exec {

class WritePacer {
 public:
  enum class Start : unsigned char { nothing, each, batch };

  void begin() { left_ = patience; }
  /// It forgets the loop, so that a function is cut alike in each call, and compiles only in the first.
  void end() { *this = {}; }
  /// What to do with the pending writes, before another is recorded.
  Start next();
  bool is_active() const { return left_ > 0; }
  /// Of each plan that runs meanwhile. If it is not exact, `hash` is its signature's.
  void note_run(std::optional<std::size_t> hash, bool has_moved);
  /// Of a batch, by the hash of its signature. Whether it is to run whole.
  bool note_batch(bool has_plan, std::size_t hash);

 private:
  /// How many more writes are paced after the last one that moved.
  static constexpr int patience = 64;
  /// Most short periods divide it.
  static constexpr int batch = 24;

  int left_ = 0;
  int waiting_ = 0;
  int recurrences_ = 0;  ///< in a row
  int recurrences_needed_ = batch;
  int strangers_ = 0;  ///< batches in a row that were like none of the recent ones
  int refusals_ = 0;   ///< batches in a row that had no plan
  struct Recent {
    std::size_t hash;
    int sightings;
  };
  std::array<Recent, 8> recent_{};
  std::array<std::size_t, 16> singles_{};  ///< the latest hashes of flexible runs
  std::size_t next_single_ = 0;
};

}  // namespace offhand::exec
