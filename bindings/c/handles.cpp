#include "handles.hpp"

#include <fmt/format.h>

#include <atomic>

namespace offhand::c {
namespace {

/// A list that only grows, and so needs no lock that a `fork` could catch.
constinit std::atomic<const offhand_device*> device_handles = nullptr;

}  // namespace

void refuse_handle(const char* operation, const char* parameter, const char* type_name) {
  throw Error(
      fmt::format("{}: `{}` must be an {}, but points to something else", operation, parameter, type_name));
}

const offhand_device* handle_of(Device device) {
  const offhand_device* first = device_handles.load();
  while (true) {
    for (const offhand_device* known = first; known != nullptr; known = known->next) {
      if (known->device == device) return known;
    }
    auto made = std::make_unique<offhand_device>(offhand_device{.device = device, .next = first});
    if (device_handles.compare_exchange_strong(first, made.get())) return made.release();
  }
}

Placement placement_of(const offhand_device* device, const char* operation) {
  return device == nullptr ? Placement{} : checked(device, operation, "device").device;
}

DType dtype_of(offhand_dtype code, const char* operation) {
  if (code >= OFFHAND_BOOL && code <= OFFHAND_COMPLEX128) return static_cast<DType>(code - OFFHAND_BOOL);
  throw Error(
      fmt::format("{}: a dtype is one of OFFHAND_BOOL to OFFHAND_COMPLEX128, but got {}", operation, code));
}

offhand_dtype code_of(DType dtype) { return static_cast<offhand_dtype>(dtype) + OFFHAND_BOOL; }

Shape shape_of(const std::int64_t* extents, std::size_t count, const char* operation, const char* parameter) {
  constexpr std::size_t most_axes = 64;
  if (count > most_axes) {
    throw ShapeError(fmt::format("{}: `{}` holds at most {} integers, but got {}", operation, parameter,
                                 most_axes, count));
  }
  if (count > 0 && extents == nullptr) refuse_null(operation, parameter);
  return std::span(extents, count);
}

}  // namespace offhand::c
