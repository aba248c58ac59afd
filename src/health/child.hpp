// A sick driver can hang or kill whoever calls it, so only child processes do. They report in shared memory,
// which keeps whatever they had found by then.
#pragma once

#include <sys/types.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace offhand::diagnose {

/// Text that can live in shared memory. What does not fit is cut off.
template <std::size_t capacity>
class FixedText {
 public:
  FixedText& operator=(std::string_view text) {
    letters_[text.copy(letters_, capacity - 1)] = '\0';
    return *this;
  }
  std::string str() const { return letters_; }
  bool empty() const { return letters_[0] == '\0'; }

 private:
  char letters_[capacity] = {};
};

void* map_shared(std::size_t bytes);
void unmap_shared(void* memory, std::size_t bytes);

/// A `State` that the children made after it can see.
template <class State>
class Shared {
  static_assert(std::is_trivially_destructible_v<State>);

 public:
  Shared() : state_(new (map_shared(sizeof(State))) State()) {}
  Shared(const Shared&) = delete;
  ~Shared() { unmap_shared(state_, sizeof(State)); }

  State& operator*() const { return *state_; }
  State* operator->() const { return state_; }

 private:
  State* state_;
};

/// Runs a function in a forked process, which dies with this object or this process.
class Child {
 public:
  explicit Child(const std::function<void()>& work);
  Child(const Child&) = delete;
  ~Child() { kill(); }

  /// Waits until it ends or `is_enough()`, and is false if the time ran out first. Time that this process
  /// spends stopped does not count.
  bool wait(double seconds, const std::function<bool()>& is_enough = {});
  bool has_ended();
  /// "was killed by signal 11 (Segmentation fault)"; empty if it runs, or its function returned.
  std::string crash() const;
  /// Gives up after a moment on one that is stuck in the kernel.
  void kill();

 private:
  pid_t process_;
  std::optional<int> status_;
};

/// Runs `work` in a child, and says how it hung or crashed; empty if it did neither.
std::string run_isolated(double seconds, const std::function<void()>& work);

/// For a status from `waitpid`: "exited with status 1".
std::string describe_ending(int status);

}  // namespace offhand::diagnose
