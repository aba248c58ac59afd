#pragma once

#include <fmt/format.h>

#include "runtime/device/backend.hpp"

namespace offhand::backends::cuda {

/// The driver copies adjacent bytes as fast as a kernel does, with nothing to compile.
class DriverCopies final : public runtime::Library {
 public:
  explicit DriverCopies(runtime::Queue& queue) : queue_(queue) {}

  const char* name() const override { return "the driver's copy"; }

  std::unique_ptr<runtime::Handler> prepare(const runtime::ExternalCall& copy) override {
    const runtime::ArrayDescriptor& result = copy.arrays.back();
    return std::make_unique<Memcpy>(queue_, element_count(result.shape) * size_of(result.dtype));
  }

 private:
  struct Memcpy final : runtime::Handler {
    Memcpy(runtime::Queue& queue, std::int64_t bytes) : queue(queue), bytes(bytes) {}

    std::string describe() const override { return fmt::format("{} bytes", bytes); }

    std::int64_t run(std::span<const runtime::Region> arrays, runtime::Region /*workspace*/) override {
      queue.copy(arrays[1], arrays[0]);
      return 1;
    }

    runtime::Queue& queue;
    std::int64_t bytes;
  };

  runtime::Queue& queue_;
};

}  // namespace offhand::backends::cuda
