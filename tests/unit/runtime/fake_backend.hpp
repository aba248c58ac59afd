// A back end that only keeps accounts, so that tests can use gigabytes.
#pragma once

#include <atomic>
#include <map>

#include "runtime/device/backend.hpp"

namespace offhand::runtime {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;
inline constexpr std::size_t gibibyte = std::size_t{1} << 30;

class FakeQueue : public Queue {
 public:
  void launch(Executable&, const Launch&) override {}
  void upload(Region, const void*) override {}
  void download(void*, Region) override {}
  void zero(Region) override {}
  std::unique_ptr<Event> mark() override { return nullptr; }
  void wait() override { ++waits; }

  int waits = 0;
};

class FakeBackend : public Backend {
 public:
  ir::Target target() const override { return {}; }
  bool shares_host_memory() const override { return is_host; }
  std::size_t total_bytes() const override { return total; }

  std::optional<Region> allocate(std::size_t bytes) override {
    if (held + bytes > total - taken_by_others) return std::nullopt;
    held += bytes;
    most_held = std::max(most_held, held);
    blocks[++allocations] = bytes;
    return Region{nullptr, allocations, bytes};
  }
  void release(Region region) noexcept override {
    if (blocks[region.address] != region.bytes) std::terminate();
    blocks.erase(region.address);
    held -= region.bytes;
  }
  std::unique_ptr<Executable> compile(const ir::Kernel& kernel) override {
    if (kernel.name == "broken") throw DeviceError("the compiler failed");
    ++compiles;
    return std::make_unique<Executable>();
  }
  std::unique_ptr<Queue> make_queue() override {
    auto queue = std::make_unique<FakeQueue>();
    last_queue = queue.get();
    return queue;
  }

  bool is_host = false;
  std::size_t total = 16 * gibibyte;
  std::size_t taken_by_others = 0;

  std::map<std::uint64_t, std::size_t> blocks;
  std::size_t held = 0;
  std::size_t most_held = 0;
  std::size_t allocations = 0;
  std::atomic<std::size_t> compiles = 0;
  FakeQueue* last_queue = nullptr;
};

}  // namespace offhand::runtime
