#pragma once

#include <deque>
#include <mutex>
#include <string>

#include "backends/vulkan/context.hpp"

namespace offhand::backends::vulkan {

/// The device's one queue. Commands run in the order in which they are recorded, and are submitted in
/// numbered batches. Any thread may call it. After one failure, every call throws that failure.
class Timeline {
 public:
  static constexpr std::uint64_t forever = UINT64_MAX;

  explicit Timeline(ContextPtr context);
  Timeline(const Timeline&) = delete;
  ~Timeline();

  /// `work` is as in `runtime::Launch`. A batch is submitted once it holds enough to be worth that.
  template <class Write>
  void record(double work, const Write& write) {
    const std::lock_guard lock(mutex_);
    write(next_command());
    work_ += work;
    if (++commands_ >= most_commands || work_ >= enough_work) submit_open_batch();
  }

  /// Starts all that has been recorded, and returns the number of its last batch.
  std::uint64_t submit();
  /// Whether the batch ended in time. If so, the host may read what it wrote.
  bool wait(std::uint64_t batch, std::uint64_t nanoseconds = forever);
  /// Changes what lies under a sparse buffer, and waits for that. False when memory has run out.
  bool bind(const VkSparseBufferMemoryBindInfo& change);
  /// For destructors: returns once nothing that was recorded can run any more.
  void settle() noexcept;
  [[noreturn]] void fail(const std::string& message);

 private:
  static constexpr int most_commands = 64;
  /// Some microseconds of a GPU's time, so that work left waiting for the next call is never much.
  static constexpr double enough_work = 2e7;
  static constexpr std::size_t most_batches = 64;
  /// In nanoseconds. After a longer wait, the time that it takes to be woken hardly shows.
  static constexpr std::uint64_t longest_poll = 20'000'000;

  VkCommandBuffer next_command();
  VkCommandBuffer idle_buffer();
  void barrier(VkPipelineStageFlags stages, VkAccessFlags accesses) const;
  void submit_open_batch();
  void poll(std::uint64_t batch, std::uint64_t nanoseconds) const;
  void throw_any_failure() const;

  ContextPtr context_;
  const Loader& vk_;
  VkQueue queue_ = VK_NULL_HANDLE;
  Owned<VkSemaphore> semaphore_;
  Owned<VkCommandPool> pool_;

  std::recursive_mutex mutex_;
  std::string failure_;
  std::uint64_t submitted_ = 0;
  std::deque<VkCommandBuffer> used_;  ///< those of the latest batches, oldest first
  VkCommandBuffer open_ = VK_NULL_HANDLE;
  int commands_ = 0;
  double work_ = 0;
};

/// Lets running work end before the driver's own exit handlers take its threads and tables away.
void settle_at_exit(const std::shared_ptr<Timeline>& timeline);

}  // namespace offhand::backends::vulkan
