// Arrays and the caller's memory.
#include <fmt/format.h>

#include <algorithm>

#include "handles.hpp"
#include "offhand/detail/foreign.hpp"
#include "offhand/device_view.hpp"

namespace offhand::c {
namespace {

/// Throws unless `data` is exactly the room that such an array takes. Returns the number of elements.
std::int64_t checked_count(const Shape& shape, DType dtype, const void* data, std::size_t bytes,
                           const char* operation) {
  std::int64_t wanted = std::ranges::find(shape, 0) == shape.end() ? detail::size_of(dtype) : 0;
  for (const std::int64_t extent : shape) {
    if (extent < 0)
      throw ShapeError(fmt::format("{}: extents cannot be negative, but one is {}", operation, extent));
    if (__builtin_mul_overflow(wanted, extent, &wanted))
      throw ShapeError(
          fmt::format("{}: an array has fewer than 2^63 bytes, but this shape is too large", operation));
  }
  const std::int64_t count = wanted / detail::size_of(dtype);
  if (static_cast<std::size_t>(wanted) != bytes) {
    throw ShapeError(fmt::format("{}: {} elements of {} take {} bytes, but `bytes` is {}", operation, count,
                                 detail::name_of(dtype), wanted, bytes));
  }
  if (bytes > 0 && data == nullptr) refuse_null(operation, "data");
  return count;
}

const AnyArray& typed_array(const offhand_array* handle, offhand_dtype code, const char* operation) {
  const AnyArray& array = checked(handle, operation, "array").array;
  const DType dtype = dtype_of(code, operation);
  if (array.dtype() == dtype) return array;
  throw Error(fmt::format("{}: `dtype` is {}, but the elements are {}; the operation \"cast\" converts",
                          operation, detail::name_of(dtype), detail::name_of(array.dtype())));
}

}  // namespace
}  // namespace offhand::c

using namespace offhand;
using namespace offhand::c;

offhand_status offhand_upload(offhand_dtype dtype, const int64_t* shape, size_t rank, const void* data,
                              size_t bytes, const offhand_device* device, offhand_array** array) {
  return guarded([&, operation = __func__] {
    auto& made = required(array, operation, "array");
    const DType type = dtype_of(dtype, operation);
    const Shape extents = shape_of(shape, rank, operation, "shape");
    const std::int64_t count = checked_count(extents, type, data, bytes, operation);
    made = new offhand_array{
        .array = detail::make_from_host(data, count, extents, type, placement_of(device, operation))};
  });
}

offhand_status offhand_wrap(offhand_dtype dtype, const int64_t* shape, size_t rank, void* data, size_t bytes,
                            const offhand_device* device, offhand_array** array) {
  return guarded([&, operation = __func__] {
    auto& made = required(array, operation, "array");
    const DType type = dtype_of(dtype, operation);
    const Shape extents = shape_of(shape, rank, operation, "shape");
    checked_count(extents, type, data, bytes, operation);
    const Device owner = checked(device, operation, "device").device;
    made = new offhand_array{.array = detail::wrap_memory({data, type, extents, {}, owner}, nullptr)};
  });
}

offhand_status offhand_describe(const offhand_array* array, offhand_array_info* info) {
  return guarded([&, operation = __func__] {
    const AnyArray& described = checked(array, operation, "array").array;
    required(info, operation, "info") = {described.shape().begin(), described.shape().size(),
                                         described.size(), handle_of(described.device()),
                                         code_of(described.dtype())};
  });
}

offhand_status offhand_read(const offhand_array* array, offhand_dtype dtype, void* data, size_t bytes) {
  return guarded([&, operation = __func__] {
    const AnyArray& source = typed_array(array, dtype, operation);
    checked_count(source.shape(), source.dtype(), data, bytes, operation);
    detail::read_elements(source, source.dtype(), data);
  });
}

offhand_status offhand_write(const offhand_array* array, offhand_dtype dtype, const void* data,
                             size_t bytes) {
  return guarded([&, operation = __func__] {
    const AnyArray& target = typed_array(array, dtype, operation);
    const std::int64_t count = checked_count(target.shape(), target.dtype(), data, bytes, operation);
    detail::assign(target,
                   detail::make_from_host(data, count, target.shape(), target.dtype(), target.device()));
  });
}

offhand_status offhand_release(offhand_array* array) {
  return guarded([&, operation = __func__] {
    if (array != nullptr) delete &checked(array, operation, "array");
  });
}

offhand_status offhand_open(const offhand_array* array, offhand_dtype dtype, offhand_access access,
                            offhand_window** window, void** data, void** stream) {
  return guarded([&, operation = __func__] {
    const AnyArray& opened = typed_array(array, dtype, operation);
    required(window, operation, "window");
    required(data, operation, "data");
    auto made = std::make_unique<offhand_window>();
    void* ordered_stream = nullptr;
    if (access == OFFHAND_READ_ON_HOST || access == OFFHAND_WRITE_ON_HOST) {
      const auto elements = detail::open_on_host(opened, opened.dtype(), access == OFFHAND_WRITE_ON_HOST);
      made->elements = elements;
      *data = elements.get();
    } else if (access == OFFHAND_READ_ON_DEVICE || access == OFFHAND_WRITE_ON_DEVICE) {
      const auto elements = detail::open_on_device(opened, access == OFFHAND_WRITE_ON_DEVICE);
      made->elements = elements;
      *data = elements->data;
      ordered_stream = elements->stream;
    } else {
      throw Error(
          fmt::format("{}: `access` is one of OFFHAND_READ_ON_HOST to OFFHAND_WRITE_ON_DEVICE, but got {}",
                      operation, access));
    }
    if (stream != nullptr) *stream = ordered_stream;
    *window = made.release();
  });
}

offhand_status offhand_close(offhand_window* window) {
  return guarded([&, operation = __func__] {
    if (window != nullptr) delete &checked(window, operation, "window");
  });
}
