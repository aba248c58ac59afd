#pragma once

#include <functional>
#include <utility>

#include "runtime/device/backend.hpp"

namespace offhand::runtime {

/// Owns a region, of the pool or of another library. Any thread may drop it.
class Buffer {
 public:
  using Deleter = std::function<void(const Region&)>;

  Buffer() = default;
  Buffer(Region region, Deleter deleter) : region_(region), deleter_(std::move(deleter)) {}
  Buffer(Buffer&& other) noexcept
      : region_(std::exchange(other.region_, {})), deleter_(std::exchange(other.deleter_, nullptr)) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(region_, other.region_);
    std::swap(deleter_, other.deleter_);
    return *this;
  }
  ~Buffer() {
    if (deleter_) deleter_(region_);
  }

  const Region& region() const { return region_; }

 private:
  Region region_;
  Deleter deleter_;
};

}  // namespace offhand::runtime
