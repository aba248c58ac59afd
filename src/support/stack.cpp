#include "support/stack.hpp"

#include <pthread.h>

#include <cstdint>

namespace offhand {
namespace {

struct Bounds {
  std::uintptr_t low = 0;
  std::uintptr_t high = 0;
};

Bounds find_bounds() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* low = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &low, &bytes);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(low), reinterpret_cast<std::uintptr_t>(low) + bytes};
}

}  // namespace

std::span<const std::byte> stack_from(const void* address) {
  static thread_local const Bounds bounds = find_bounds();
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  const auto there = reinterpret_cast<std::uintptr_t>(address);
  // A fiber runs on a stack whose top is unknown.
  if (here < bounds.low || there < here || there >= bounds.high) return {};
  return {static_cast<const std::byte*>(address), bounds.high - there};
}

}  // namespace offhand
