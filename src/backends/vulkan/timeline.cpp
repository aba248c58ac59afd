#include "backends/vulkan/timeline.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "offhand/errors.hpp"

extern "C" void* __dso_handle;

namespace offhand::backends::vulkan {
namespace {

constexpr VkPipelineStageFlags device_stages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags device_writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags device_reads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

}  // namespace

Timeline::Timeline(ContextPtr context) : context_(std::move(context)), vk_(context_->vk) {
  const std::uint32_t family = context_->adapter.queue_family;
  vk_.vkGetDeviceQueue(context_->device, family, 0, &queue_);
  const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                       .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  semaphore_ = context_->make(vk_.vkCreateSemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type},
                              vk_.vkDestroySemaphore);
  pool_ = context_->make(vk_.vkCreateCommandPool,
                         {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                          .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                          .queueFamilyIndex = family},
                         vk_.vkDestroyCommandPool);
}

Timeline::~Timeline() { settle(); }

/// Buffers go round a ring of one size, so the host's memory does not follow how far the device is behind.
VkCommandBuffer Timeline::idle_buffer() {
  VkCommandBuffer buffer = VK_NULL_HANDLE;
  if (used_.size() == most_batches) {
    wait(submitted_ + 1 - most_batches);
    buffer = used_.front();
    used_.pop_front();
    return buffer;
  }
  const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandPool = pool_.get(),
                                         .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                         .commandBufferCount = 1};
  vk_.vkAllocateCommandBuffers(context_->device, &info, &buffer);
  return buffer;
}

VkCommandBuffer Timeline::next_command() {
  throw_any_failure();
  if (open_ == VK_NULL_HANDLE) {
    try {
      open_ = idle_buffer();
      const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                          .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
      vk_.vkBeginCommandBuffer(open_, &info);
    } catch (const DeviceError& error) {
      fail(error.what());
    }
  }
  barrier(device_stages, device_reads | device_writes);
  return open_;
}

void Timeline::barrier(VkPipelineStageFlags stages, VkAccessFlags accesses) const {
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, device_writes, accesses};
  vk_.vkCmdPipelineBarrier(open_, device_stages, stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

void Timeline::submit_open_batch() {
  barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  VkCommandBuffer buffer = std::exchange(open_, VK_NULL_HANDLE);
  VkSemaphore semaphore = semaphore_.get();
  const std::uint64_t batch = submitted_ + 1;
  const VkTimelineSemaphoreSubmitInfo values{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                             .signalSemaphoreValueCount = 1,
                                             .pSignalSemaphoreValues = &batch};
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &values,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &buffer,
                          .signalSemaphoreCount = 1,
                          .pSignalSemaphores = &semaphore};
  try {
    vk_.vkEndCommandBuffer(buffer);
    vk_.vkQueueSubmit(queue_, 1, &info, VK_NULL_HANDLE);
  } catch (const DeviceError& error) {
    fail(error.what());  // The batch's earlier commands are lost, and their callers have gone on.
  }
  used_.push_back(buffer);
  submitted_ = batch;
  commands_ = 0;
  work_ = 0;
}

std::uint64_t Timeline::submit() {
  const std::lock_guard lock(mutex_);
  throw_any_failure();
  if (open_ != VK_NULL_HANDLE) submit_open_batch();
  return submitted_;
}

void Timeline::poll(std::uint64_t batch, std::uint64_t nanoseconds) const {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::nanoseconds(std::min(nanoseconds, longest_poll));
  std::uint64_t finished = 0;
  const auto is_running = [&] {
    return vk_.vkGetSemaphoreCounterValue.unchecked(context_->device, semaphore_.get(), &finished) ==
               VK_SUCCESS &&
           finished < batch;
  };
  while (is_running() && Clock::now() < deadline) continue;
}

bool Timeline::wait(std::uint64_t batch, std::uint64_t nanoseconds) {
  if (!context_->adapter.is_software()) poll(batch, nanoseconds);
  VkSemaphore semaphore = semaphore_.get();
  const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                 .semaphoreCount = 1,
                                 .pSemaphores = &semaphore,
                                 .pValues = &batch};
  const VkResult result = vk_.vkWaitSemaphores.unchecked(context_->device, &info, nanoseconds);
  try {
    check(result, vk_.vkWaitSemaphores.name);
  } catch (const DeviceError& error) {
    fail(error.what());
  }
  return result != VK_TIMEOUT;
}

bool Timeline::bind(const VkSparseBufferMemoryBindInfo& change) {
  const Owned<VkFence> owned =
      context_->make(vk_.vkCreateFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, vk_.vkDestroyFence);
  VkFence fence = owned.get();
  const VkBindSparseInfo info{
      .sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO, .bufferBindCount = 1, .pBufferBinds = &change};
  const std::lock_guard lock(mutex_);
  throw_any_failure();
  const VkResult result = vk_.vkQueueBindSparse.unchecked(queue_, 1, &info, fence);
  if (is_shortage(result)) return false;
  check(result, vk_.vkQueueBindSparse.name);
  vk_.vkWaitForFences(context_->device, 1, &fence, VK_TRUE, forever);
  return true;
}

void Timeline::settle() noexcept {
  if (context_->is_inherited()) return;
  try {
    std::unique_lock lock(mutex_);
    const std::uint64_t last = failure_.empty() ? submit() : submitted_;
    lock.unlock();
    wait(last);
  } catch (const DeviceError&) {  // The next call reports it.
  }
}

void Timeline::fail(const std::string& message) {
  const std::lock_guard lock(mutex_);
  if (failure_.empty()) failure_ = message;
  throw DeviceError(failure_);
}

void Timeline::throw_any_failure() const {
  if (!failure_.empty()) throw DeviceError(failure_);
}

void settle_at_exit(const std::shared_ptr<Timeline>& timeline) {
  using Watcher = std::weak_ptr<Timeline>;
  const auto settle = [](void* argument) {
    const std::unique_ptr<Watcher> watcher(static_cast<Watcher*>(argument));
    if (const auto alive = watcher->lock()) alive->settle();
  };
  // Given no library, ThreadSanitizer drops the argument.
  abi::__cxa_atexit(settle, new Watcher(timeline), &__dso_handle);
}

}  // namespace offhand::backends::vulkan
