#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "offhand/any_array.hpp"
#include "offhand/detail/elementwise.hpp"
#include "offhand/detail/selection.hpp"
#include "offhand/device_view.hpp"
#include "offhand/value.hpp"

namespace offhand {

/// An array's elements in host memory, in row-major order, for as long as this object lives.
template <class T>
class HostView {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using iterator = T*;
  using const_iterator = T*;

  HostView(HostView&& other) noexcept
      : elements_(std::move(other.elements_)), size_(std::exchange(other.size_, 0)) {}

  T* data() const { return static_cast<T*>(elements_.get()); }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  T& operator[](std::size_t position) const { return data()[position]; }

 private:
  template <class>
  friend class Array;
  explicit HostView(const AnyArray& array)
      : elements_(detail::open_on_host(array, detail::dtype_of<value_type>, !std::is_const_v<T>)),
        size_(static_cast<std::size_t>(array.size())) {}

  std::shared_ptr<void> elements_;
  std::size_t size_;
};

namespace detail {

template <class T>
class View;

}  // namespace detail

/// A handle on an array of `T` that lives on a device. Copies and views share the elements, so a `const`
/// handle can still write them.
template <class T>
class Array : public AnyArray {
  static_assert(detail::Element<T>,
                "offhand: an Array holds bools, integers, floats or std::complex numbers");

 public:
  using value_type = T;

  Array() = default;
  Array(const Array&) = default;
  Array(Array&&) noexcept = default;
  /// These throw unless the elements are of type `T`; `cast` converts.
  explicit Array(const AnyArray& array) : AnyArray(array) {
    detail::expect_dtype(*this, detail::dtype_of<T>);
  }
  explicit Array(AnyArray&& array) : AnyArray(std::move(array)) {
    detail::expect_dtype(*this, detail::dtype_of<T>);
  }

  /// Rebinds the handle, and writes nothing.
  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & noexcept = default;
  template <detail::IsOperand X>
  requires(!std::is_convertible_v<X, Array>) void operator=(X&&) & {
    static_assert(detail::never<X>,
                  "offhand: `=` rebinds a named handle to another Array of its type; write a.assign(x) to "
                  "store into it, or a = cast<T>(x) to convert");
  }
  template <detail::IsOperand X>
  void operator=(X&&) && {
    static_assert(detail::never<X>,
                  "offhand: `=` on a temporary that is not a view would be lost; name the array, or write "
                  "a.assign(x)");
  }

  /// Writes `source`, an array or a number, into these elements. It broadcasts, and may overlap them.
  template <detail::IsOperand X>
  void assign(X&& source) const& {
    static_assert(!detail::IsValue<X>, "offhand: inside a user function write array.at(i) = x");
    detail::expect_storable<T, X>();
    detail::assign(*this, detail::operand_of(static_cast<X&&>(source)));
  }
  /// A write to a temporary throws, unless that is a view of an array which lasts.
  template <detail::IsOperand X>
  void assign(X&& source) const&& {
    detail::expect_lasting(*this, "assign");
    assign(static_cast<X&&>(source));
  }

#define OFFHAND_COMPOUND(symbol, name)                  \
  template <detail::IsOperand X>                        \
  const Array& operator symbol(X&& source) const& {     \
    update<detail::Op::name>(static_cast<X&&>(source)); \
    return *this;                                       \
  }                                                     \
  template <detail::IsOperand X>                        \
  const Array& operator symbol(X&& source) const&& {    \
    detail::expect_lasting(*this, #symbol);             \
    return *this symbol static_cast<X&&>(source);       \
  }
  OFFHAND_COMPOUND_OPERATORS(OFFHAND_COMPOUND)
#undef OFFHAND_COMPOUND

  /// A view. Each subscript is a position, which drops its axis, or a `Slice`; later axes stay whole.
  template <detail::IsSubscript... Subscripts>
  detail::View<T> operator()(const Subscripts&... subscripts) const& {
    return view(*this, {detail::subscript_of(subscripts)...});
  }
  template <detail::IsSubscript... Subscripts>
  detail::View<T> operator()(const Subscripts&... subscripts) && {
    return view(std::move(*this), {detail::subscript_of(subscripts)...});
  }
  /// With arrays of indices among the subscripts, which broadcast together as in NumPy, it is a copy that
  /// refuses writes. But `a(indices) = x` and `a(indices) += x` write to `a`.
  template <detail::IsPick... Rest>
  detail::Selection<T> operator()(const detail::PlacedPick& first, const Rest&... rest) const& {
    return {*this, {first.pick, detail::PlacedPick::pick_of(rest)...}, first.position};
  }
  template <detail::IsPick... Rest>
  detail::Selection<T> operator()(const detail::PlacedPick& first, const Rest&... rest) && {
    return {std::move(*this), {first.pick, detail::PlacedPick::pick_of(rest)...}, first.position};
  }
  template <class... Xs>
  requires(detail::IsValue<Xs> || ...) Value<T>
  operator()(const Xs&...) const& {
    static_assert(detail::never<Xs...>, "offhand: inside a user function write array.at(i), not array(i)");
    return {};
  }

  /// Inside a user function, loads one element; every index is checked. Assigning to the `at` itself stores.
  template <detail::IsScalar... Rest>
  Value<T>&& at(const detail::Index& first, const Rest&... rest) const {
    const detail::Operand indices[] = {first.operand, detail::Index::checked(rest)...};
    return Value<T>::place(detail::load_at(*this, indices, first.position));
  }
  /// The same for one axis. Of an array with more, it is a row: `a[i][j]`, or `Vec<T, 3> row = a[i]`.
  Value<T>&& operator[](const detail::Index& index) const {
    return Value<T>::place(detail::subscript_table(*this, index.operand, index.position));
  }
  /// The element of a 0-d array.
  Value<T>&& at() const { return Value<T>::place(detail::load_at(*this, {}, {})); }

  Array copy() const { return Array(AnyArray::copy()); }
  Array to(Device device) const { return Array(AnyArray::to(device)); }
  Array to(const Placement& placement) const { return Array(AnyArray::to(placement)); }

  /// The only element. Like the other ways to read, it waits, and raises the faults that it depends on.
  T item() const {
    T element{};
    detail::read_item(*this, detail::dtype_of<T>, &element);
    return element;
  }
  /// Every element, in row-major order.
  std::vector<T> to_vector() const {
    if constexpr (std::is_same_v<T, bool>) {
      std::vector<unsigned char> bytes(static_cast<std::size_t>(size()));
      detail::read_elements(*this, DType::boolean, bytes.data());
      return std::vector<bool>(bytes.begin(), bytes.end());
    } else {
      std::vector<T> elements(static_cast<std::size_t>(size()));
      detail::read_elements(*this, detail::dtype_of<T>, elements.data());
      return elements;
    }
  }
  /// While the view lives, device work that writes these elements is refused.
  HostView<const T> read() const { return HostView<const T>(*this); }
  /// While the view lives, all device work on these elements is refused. It starts with their values.
  HostView<T> write() const { return HostView<T>(*this); }
  /// The same two for your own device code. Elements that lie in row-major order are not copied.
  [[nodiscard]] DeviceView<const T> read_on_device() const { return DeviceView<const T>(*this); }
  [[nodiscard]] DeviceView<T> write_on_device() const { return DeviceView<T>(*this); }

  explicit operator bool() const {
    static_assert(detail::never<T>,
                  "offhand: `if` cannot test an Array; write a.item(), any(a).item() or all(a).item()");
    return false;
  }

 private:
  static detail::View<T> view(const detail::Operand& array, std::initializer_list<detail::Subscript> picks) {
    return detail::View<T>(detail::view_subscripted(array, {picks.begin(), picks.size()}));
  }

  template <detail::Op wanted, class X>
  void update(X&& source) const {
    static_assert(!detail::IsValue<X>, "offhand: inside a user function write array.at(i) += x");
    constexpr detail::Resolved resolved = detail::resolve<wanted, Array, X>();
    detail::expect_storable<T, Array<detail::Type<resolved.result, T, detail::ElementOf<X>>>>();
    detail::update(*this, resolved.op, resolved.working, detail::operand_of(static_cast<X&&>(source)));
  }
};

namespace detail {

/// An `Array` in every way, but that `=` on a temporary writes in place.
template <class T>
class View : public Array<T> {
 public:
  View() = default;
  View(const View&) = default;
  View(View&&) noexcept = default;
  View(Array<T> array) : Array<T>(std::move(array)) {}
  explicit View(AnyArray&& array) : Array<T>(std::move(array)) {}

  View& operator=(const View&) & = default;
  View& operator=(View&&) & noexcept = default;
  template <IsOperand X>
  View& operator=(X&& source) & {
    Array<T>::operator=(static_cast<X&&>(source));
    return *this;
  }
  template <IsOperand X>
  void operator=(X&& source) && {
    std::move(*this).assign(static_cast<X&&>(source));
  }
};

}  // namespace detail
}  // namespace offhand
