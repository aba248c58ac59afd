#include "support/thread_pool.hpp"

#include <fmt/format.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <vector>

#include "offhand/errors.hpp"
#include "support/machine.hpp"

namespace offhand {
namespace {

/// Long enough to bridge the gap between the launches of a loop, which a sleep and a wake would dwarf.
constexpr std::chrono::microseconds spin_time{50};
constexpr std::int64_t claims_per_thread = 32;

std::atomic<int> forks;
[[maybe_unused]] const int counts_forks = pthread_atfork(nullptr, nullptr, [] { ++forks; });

/// A number that threads can wait on. `std::atomic::wait` spins too briefly and cannot wake just a few.
struct alignas(64) Signal {
  std::atomic<int> value;
  std::atomic<int> sleepers;

  void wait_while(int unwanted) {
    const auto deadline = std::chrono::steady_clock::now() + spin_time;
    while (value == unwanted) {
      if (std::chrono::steady_clock::now() < deadline) {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#endif
        continue;
      }
      ++sleepers;
      syscall(SYS_futex, &value, FUTEX_WAIT_PRIVATE, unwanted, nullptr);
      --sleepers;
    }
  }

  void wake(int count) {
    if (sleepers > 0) syscall(SYS_futex, &value, FUTEX_WAKE_PRIVATE, count);
  }
};

}  // namespace

struct ThreadPool::Crew {
  static constexpr int dismissed = -1;

  const int generation = forks;
  std::vector<pthread_t> workers;

  const void* task = nullptr;
  Call call = nullptr;
  std::int64_t blocks = 0;
  std::int64_t claim = 1;

  alignas(64) std::atomic<std::int64_t> next_block;
  Signal free_seats;
  Signal finished_seats;

  void work(int seat) {
    for (std::int64_t begin; (begin = next_block.fetch_add(claim, std::memory_order_relaxed)) < blocks;) {
      call(task, seat, begin, std::min(begin + claim, blocks));
    }
  }

  void serve() {
    const DefaultFloatEnvironment environment;
    for (int seat; (seat = free_seats.value) != dismissed;) {
      if (seat == 0) {
        free_seats.wait_while(0);
      } else if (free_seats.value.compare_exchange_weak(seat, seat - 1)) {
        work(seat);
        ++finished_seats.value;
        finished_seats.wake(1);
      }
    }
  }

  /// Where the system refuses more threads, those that exist do the work.
  void hire(std::size_t count) {
    workers.reserve(count);
    // The host's signals are for its own threads. Those of a fault must still reach its handlers.
    const BlockedSignals blocked;
    const auto start = [](void* crew) -> void* {
      pthread_setname_np(pthread_self(), "offhand");
      static_cast<Crew*>(crew)->serve();
      return nullptr;
    };
    for (pthread_t worker; workers.size() < count && pthread_create(&worker, nullptr, start, this) == 0;) {
      workers.push_back(worker);
    }
  }
};

int chosen_threads() {
  constexpr int most_threads = 4096;
  const char* setting = std::getenv("OFFHAND_THREADS");
  const std::string_view text = setting != nullptr ? setting : "";
  if (text.empty()) return usable_processors();
  int threads = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, threads).ptr == end && threads >= 1 && threads <= most_threads) {
    return threads;
  }
  throw DeviceError(
      fmt::format("OFFHAND_THREADS must be a whole number from 1 to {}, but is {:?}", most_threads, text));
}

BlockedSignals::BlockedSignals() {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous_);
}

BlockedSignals::~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

ThreadPool::ThreadPool(int size) : size_(size) {}

ThreadPool::~ThreadPool() {
  abandon_inherited_crew();
  if (!crew_) return;
  crew_->free_seats.value = Crew::dismissed;
  crew_->free_seats.wake(size_);
  for (const pthread_t worker : crew_->workers) pthread_join(worker, nullptr);
}

void ThreadPool::abandon_inherited_crew() {
  if (crew_ && crew_->generation != forks) crew_.reset();  // Its threads stayed in the parent.
}

void ThreadPool::share(int threads, std::int64_t blocks, const void* task, Call call) {
  abandon_inherited_crew();
  if (!crew_) crew_ = std::make_unique<Crew>();
  Crew& crew = *crew_;
  const int seats = threads - 1;
  if (std::ssize(crew.workers) < seats) crew.hire(seats);

  crew.task = task;
  crew.call = call;
  crew.blocks = blocks;
  crew.claim = std::max<std::int64_t>(1, blocks / (threads * claims_per_thread));
  crew.next_block = 0;
  crew.finished_seats.value = 0;
  crew.free_seats.value = seats;
  crew.free_seats.wake(seats);

  crew.work(0);

  // A worker that is slow to wake finds no seat, and nobody waits for it.
  const int taken = seats - crew.free_seats.value.exchange(0);
  for (int finished; (finished = crew.finished_seats.value) != taken;)
    crew.finished_seats.wait_while(finished);
}

}  // namespace offhand
