// Memory that is shared with another library. It never moves, and an operation that reads or writes it has
// finished when it returns.
#pragma once

#include <cstdint>
#include <memory>

#include "offhand/any_array.hpp"

namespace offhand::detail {

/// Element (i, j, ...) is `i * strides[0] + j * strides[1] + ...` elements from `data`, on `device`.
struct Strided {
  void* data;
  DType dtype;
  Shape shape;
  Shape strides;
  Device device;
  bool read_only = false;
};

/// An array over another library's memory. Empty `strides` mean row-major. `owner`, which may be null, is
/// dropped with the last view of it, on any thread. Where strides may repeat an element, writes are refused.
OFFHAND_API AnyArray borrow(const Strided& memory, std::shared_ptr<void> owner);
/// The same for a bare pointer, which the device must first confirm as its own memory.
OFFHAND_API AnyArray wrap_memory(const Strided& memory, std::shared_ptr<void> owner);

/// Computes the array, finishes its pending readers, waits, and raises its faults. Its memory then stays
/// valid and in place for as long as the pointer or a copy of it lives.
///
/// On CUDA, work that the borrower queued on the default stream is awaited before the memory is used again.
/// If it may have used `other_streams`, the end of the loan waits for the whole device.
OFFHAND_API std::shared_ptr<const Strided> lend(const AnyArray& array, bool other_streams = false);

/// Makes the device's later work wait for what a `CUstream` holds now. It does nothing on other devices.
/// Operations on shared memory follow the default stream unasked.
OFFHAND_API void follow_stream(Device device, std::uintptr_t stream);

/// `what` is a literal, for the error of a write.
OFFHAND_API AnyArray view_read_only(const AnyArray& array, const char* what);

/// Where a view lies in its storage, which need not have been computed.
struct Geometry {
  const void* storage;  ///< the same for views of the same array
  std::int64_t offset;
  Shape strides;
  const char* read_only;  ///< null, or what it is that refuses writes
  bool is_only_handle;    ///< no other array or library sees the elements
  bool is_picked;         ///< a copy that indexing made
  std::uint64_t writes;   ///< grows whenever the storage may have changed
};
OFFHAND_API Geometry geometry_of(const AnyArray& array);

}  // namespace offhand::detail
