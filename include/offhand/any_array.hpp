#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>

#include "offhand/detail/export.hpp"
#include "offhand/device.hpp"
#include "offhand/dtype.hpp"
#include "offhand/errors.hpp"
#include "offhand/shape.hpp"

namespace offhand {

namespace detail {
struct ArrayImpl;
struct Rebound;
}  // namespace detail

/// A handle on an array whose element type is known at run time. Copies share the elements.
class OFFHAND_API AnyArray {
 public:
  /// Holds nothing, like a handle that was moved from: using it throws.
  AnyArray() noexcept;
  AnyArray(const AnyArray& other) noexcept;
  AnyArray(AnyArray&& other) noexcept;
  /// Rebinds the handle, and writes nothing. If it is a copy or a view, and is dropped with none of its
  /// values used, the first read of the array that it came from throws.
  AnyArray& operator=(const AnyArray& other) & noexcept;
  AnyArray& operator=(AnyArray&& other) & noexcept;
  ~AnyArray();

  const Shape& shape() const&;
  Shape shape() const&& { return shape(); }
  std::int64_t size() const;
  DType dtype() const;
  Device device() const;
  Memory memory() const;

  /// A distinct row-major array with the same elements.
  AnyArray copy() const;
  /// The same, on `device`.
  AnyArray to(Device device) const;
  /// The same, in a kind of memory. With no device, it stays on its own.
  AnyArray to(const Placement& placement) const;

 private:
  friend struct detail::Access;

  enum class Origin : std::uint8_t { own, copy, view };

  void rebind(std::shared_ptr<const detail::ArrayImpl> impl, bool moves_view) noexcept;

  std::shared_ptr<const detail::ArrayImpl> impl_;

  // What it takes to find a rebinding that was meant as a write.
  Origin origin_ = Origin::own;
  mutable bool used_ = false;  ///< as an operand, since it was bound
  std::uint32_t sharing_ = 0;  ///< the copies of the handle when this one was made, itself among them
  std::uint64_t bound_at_ = 0;
  std::unique_ptr<detail::Rebound> rebound_;
};

OFFHAND_API std::ostream& operator<<(std::ostream& out, const AnyArray& array);

}  // namespace offhand
