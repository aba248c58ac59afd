#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>

namespace offhand::runtime {

/// A compile on another thread. A few run at once, the newest first, since that is the kernel in use.
/// One that is dropped before its turn never runs.
class BackgroundCompile {
 public:
  /// It must not throw, and must end soon once `cancelled` is set.
  using Work = std::function<void(const std::atomic<bool>& cancelled)>;

  static std::shared_ptr<BackgroundCompile> start(Work work);

  bool has_ended() const { return has_ended_; }
  /// Whether it stayed behind in the parent process, and so will never end.
  bool is_lost_to_fork() const;
  void wait_for(std::chrono::duration<double> time) const;

 private:
  friend class CompileQueue;

  Work work_;
  class CompileQueue* queue_ = nullptr;
  std::atomic<bool> has_ended_ = false;
};

/// Gives the compiles a moment to reach the cache, and cancels the rest. It runs at exit.
void finish_background_compiles();

}  // namespace offhand::runtime
