#pragma once

#include <array>
#include <atomic>
#include <thread>
#include <vector>

#include "runtime/device/backend.hpp"
#include "support/thread_pool.hpp"

namespace offhand::runtime {

/// Moves ordinary memory to and from a device through pinned pieces. One thread cannot fill them as fast as
/// the bus empties them, so several do. Where nothing can be pinned, the queue's own transfers serve.
class Stager {
 public:
  explicit Stager(Backend& backend);

  /// As the queue's calls of these names.
  void upload(Queue& queue, Region to, const std::byte* from);
  void download(Queue& queue, std::byte* to, Region from);
  void copy_on_host(std::byte* to, const std::byte* from, std::size_t bytes);
  /// Has the system give memory to whole pages now. Clearing them is too slow for one thread.
  void populate(std::byte* pages, std::size_t bytes);

 private:
  /// It is held for microseconds, and waking a thread takes longer.
  struct SpinLock {
    void lock() {
      while (held.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
    }
    void unlock() { held.clear(std::memory_order_release); }

    std::atomic_flag held;
  };

  struct Slot {
    std::unique_ptr<Mapping> memory;
    std::unique_ptr<Event> done;
  };

  /// One thread's. The bus works on one slot while the thread works on the other.
  struct Seat {
    std::array<Slot, 2> slots;
    std::size_t turn = 0;
  };

  /// Calls `move(seat, begin, end, piece_bytes)` on runs of pieces that cover `bytes`.
  template <class Move>
  void share(std::size_t bytes, Move move);
  /// One that no copy is using, or null.
  Slot* next_slot(Seat& seat);
  void start_copy(Queue& queue, Slot& slot, Region to, Region from);

  Backend& backend_;
  ThreadPool threads_;
  std::vector<Seat> seats_;
  SpinLock backend_lock_;  ///< a back end takes one call at a time
};

}  // namespace offhand::runtime
