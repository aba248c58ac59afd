// What every operation of the front end needs: the graph behind a handle, and the checks of its arguments.
// `operation` is always a literal: the name that the user knows.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "graph/node.hpp"
#include "offhand/detail/erased.hpp"

namespace offhand::detail {

struct ArrayImpl {
  template <class... Parts>
  explicit ArrayImpl(const char* read_only, Parts&&... parts)
      : handle(std::forward<Parts>(parts)...), read_only(read_only) {}

  graph::Handle handle;
  const char* read_only;  ///< null, or what it is that a write would be lost in
};

struct Access {
  static const std::shared_ptr<const ArrayImpl>& impl(const AnyArray& array) { return array.impl_; }
  static std::shared_ptr<const ArrayImpl>& impl(AnyArray& array) { return array.impl_; }
  static void mark_view(AnyArray& array);
  /// Several threads may use one handle at once.
  static void mark_used(const AnyArray& array) {
    std::atomic_ref(array.used_).store(true, std::memory_order_relaxed);
  }
  static Device device(runtime::Device& device);
  static runtime::Device& device(Device device);
};

}  // namespace offhand::detail

namespace offhand::ops {

using detail::Operand;
using detail::Operands;

void refuse_while_tracing(const char* operation);

/// Throws if the handle holds nothing.
const detail::ArrayImpl& impl_of(const AnyArray& array, const char* operation);
/// These also throw while this thread traces, and if the operand is not an array.
const graph::View& view_of(const AnyArray& array, const char* operation);
const graph::View& view_of(const Operand& operand, const char* operation);
/// And this, if a write to it would be lost.
const graph::View& writable_view_of(const AnyArray& array, const char* operation);

/// Whether nothing but this handle can see its elements.
bool is_only_handle(const AnyArray& array);
/// Marks a new array as a copy of some of another's elements.
AnyArray as_picked(AnyArray array);

AnyArray wrap(graph::Handle handle, const char* read_only = nullptr);
/// Another look at the same storage, which inherits `array`'s refusal of writes unless it has its own.
AnyArray wrap_view(const Operand& array, graph::Layout&& layout, const char* read_only = nullptr);

/// Empties the handles of those that are temporaries.
void release(Operands operands);
/// The same, but hands them over, for `exec::write`.
void take_temporary(const Operand& operand, std::vector<std::shared_ptr<const void>>& temporaries);

/// Also refuses to make an array while tracing.
runtime::Device& device_for(const Placement& placement, const char* operation);
/// Puts a maker's new array, which is on the right device, in the right kind of memory.
AnyArray placed(AnyArray array, const Placement& placement);

/// Refuses negative extents, and more bytes than an `int64_t` can count.
void check_shape(const Shape& shape, DType dtype, const char* operation);
/// Widens `shape` to the one that both broadcast to.
void broadcast_together(Shape& shape, const Shape& other, const char* operation);
/// Throws unless `from` broadcasts to `to`.
void check_broadcast(const Shape& from, const Shape& to, const char* operation);

/// Refuses complex numbers.
void expect_ordered(DType dtype, const char* operation);

/// A position among `count` axes; negative ones count from the end.
std::size_t normalize_axis(std::int64_t axis, std::size_t count, const char* operation);
/// A bit for each of the axes, which must differ.
std::uint64_t axis_mask(const Axes& axes, std::size_t count, const char* operation);

}  // namespace offhand::ops
