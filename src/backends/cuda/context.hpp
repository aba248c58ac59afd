#pragma once

#include <sys/types.h>

#include "backends/cuda/driver.hpp"
#include "offhand/errors.hpp"
#include "runtime/device/launch_log.hpp"

namespace offhand::backends::cuda {

/// A share in a device's primary context, which the CUDA runtime and other libraries use too.
class Context {
 public:
  /// Makes the context current for a scope, and then puts back whatever the thread had.
  class Current {
   public:
    explicit Current(const Context& context);
    Current(const Current&) = delete;
    ~Current();

   private:
    const Context* outer_;
    bool pushed_ = false;
  };

  explicit Context(int device);
  Context(const Context&) = delete;
  ~Context();

  /// After `cudaDeviceReset`, the handle may be valid again, but no address, stream or module of ours is.
  bool was_reset() const;

  /// The one that this thread's innermost `Current` is for, or null.
  static const Context* in_use();
  int device() const { return device_; }

  runtime::LaunchLog launches;

  /// For destructors. A failure means that the driver has shut down at exit or that the context is lost,
  /// and either way what `action` would free is gone.
  template <class Action>
  void clean_up(Action action) const noexcept {
    if (is_inherited()) return;
    try {
      const Current current(*this);
      action();
    } catch (const DeviceError&) {
    }
  }

 private:
  /// Whether this is a forked child, in which the driver must not be called.
  bool is_inherited() const;

  int device_;
  pid_t process_;
  ContextHandle handle_ = nullptr;
  unsigned long long id_ = 0;
};

}  // namespace offhand::backends::cuda
