#include "runtime/cache/background_compile.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "support/machine.hpp"
#include "support/thread_pool.hpp"

namespace offhand::runtime {

class CompileQueue {
 public:
  /// Never destroyed, as its threads are detached. A forked child starts with none.
  static inline std::atomic<CompileQueue*> current = nullptr;

  static CompileQueue& get() {
    static std::mutex making;
    [[maybe_unused]] static const int handlers =
        std::atexit(finish_background_compiles) + pthread_atfork(nullptr, nullptr, [] {
          current = nullptr;
          std::construct_at(&making);
        });
    const std::lock_guard lock(making);
    if (current == nullptr) current = newest = new CompileQueue;
    return *current;
  }

  void add(const std::shared_ptr<BackgroundCompile>& compile) {
    const std::lock_guard lock(mutex_);
    compile->queue_ = this;
    waiting_.push_back(compile);
    if (workers_ == most_workers_ || cancelled_) return;
    try {
      const BlockedSignals blocked;
      std::thread(&CompileQueue::serve, this).detach();
      ++workers_;
    } catch (const std::system_error&) {
      // It waits for a later thread, and the interpreter goes on.
    }
  }

  void wait_for(const BackgroundCompile& compile, std::chrono::duration<double> time) {
    std::unique_lock lock(mutex_);
    progress_.wait_for(lock, time, [&] { return compile.has_ended() || workers_ == 0; });
  }

  void finish() {
    constexpr std::chrono::milliseconds grace{500};
    const auto is_idle = [this] { return workers_ == 0; };
    std::unique_lock lock(mutex_);
    progress_.wait_for(lock, grace, is_idle);
    cancelled_ = true;
    progress_.wait(lock, is_idle);
  }

 private:
  void serve() {
    // On Linux this is the thread's own, and the compiler inherits it, so that the interpreter keeps its
    // pace.
    [[maybe_unused]] const int priority = nice(10);
    std::unique_lock lock(mutex_);
    while (!waiting_.empty() && !cancelled_) {
      std::shared_ptr<BackgroundCompile> compile = waiting_.back().lock();
      waiting_.pop_back();
      if (!compile) continue;
      lock.unlock();
      std::exchange(compile->work_, {})(cancelled_);
      compile->has_ended_ = true;
      compile.reset();
      lock.lock();
      progress_.notify_all();
    }
    --workers_;
    progress_.notify_all();
  }

  /// A parent's queue may be locked, so a child cannot free it. It stays linked, and so is no leak.
  static inline CompileQueue* newest = nullptr;
  [[maybe_unused]] CompileQueue* const inherited_ = newest;

  const int most_workers_ = std::clamp(usable_processors() / 2, 2, 8);
  std::mutex mutex_;
  std::condition_variable progress_;
  std::vector<std::weak_ptr<BackgroundCompile>> waiting_;
  int workers_ = 0;
  std::atomic<bool> cancelled_ = false;
};

std::shared_ptr<BackgroundCompile> BackgroundCompile::start(Work work) {
  auto compile = std::make_shared<BackgroundCompile>();
  compile->work_ = std::move(work);
  CompileQueue::get().add(compile);
  return compile;
}

bool BackgroundCompile::is_lost_to_fork() const { return !has_ended_ && queue_ != CompileQueue::current; }

void BackgroundCompile::wait_for(std::chrono::duration<double> time) const { queue_->wait_for(*this, time); }

void finish_background_compiles() {
  if (CompileQueue* queue = CompileQueue::current) queue->finish();
}

}  // namespace offhand::runtime
