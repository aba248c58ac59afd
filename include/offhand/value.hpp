#pragma once

#include <cstdint>
#include <limits>
#include <new>
#include <type_traits>

#include "offhand/detail/elementwise.hpp"
#include "offhand/detail/tracing.hpp"

namespace offhand {

/// One number inside a user function. It acts as a C++ variable of the kernel.
///
/// Assigning to an `at`, or through a reference to one, is a store: `table.at(i) = x`. Assigning to any other
/// temporary throws.
template <class T>
class Value : public detail::ValueBase {
  static_assert(detail::Element<T>, "offhand: a Value holds a bool, an integer, a float or a std::complex");

 public:
  using value_type = T;

  /// Zero.
  Value() : Value(false) {}
  Value(const Value& other) : ValueBase(detail::new_variable(other.variable_, detail::dtype_of<T>)) {}
  template <detail::IsScalar X>
  Value(const X& source) : ValueBase(detail::new_variable(storable(source), detail::dtype_of<T>)) {}
  explicit Value(detail::AnyValue variable) : ValueBase(variable) {}

  Value& operator=(const Value& source) & { return operator=<Value>(source); }
  template <detail::IsScalar X>
  Value& operator=(const X& source) & {
    if (is_place_) detail::store_at(variable_, storable(source));
    detail::assign_variable(variable_, storable(source));
    return *this;
  }
  template <detail::IsScalar X>
  void operator=(const X& source) && {
    detail::store_at(variable_, storable(source));
  }

#define OFFHAND_COMPOUND(symbol, name)                                                      \
  template <detail::IsOperand X>                                                            \
  Value& operator symbol(const X& source)& {                                                \
    return *this = detail::elementwise<detail::Op::name>(present(), source);                \
  }                                                                                         \
  template <detail::IsOperand X>                                                            \
  void operator symbol(const X& source)&& {                                                 \
    static_cast<Value&&>(*this) = detail::elementwise<detail::Op::name>(present(), source); \
  }
  OFFHAND_COMPOUND_OPERATORS(OFFHAND_COMPOUND)
#undef OFFHAND_COMPOUND

  Value& operator++() & { return *this += 1; }
  Value& operator--() & { return *this -= 1; }
  Value operator++() && { return store_step(detail::elementwise<detail::Op::add>(present(), 1)); }
  Value operator--() && { return store_step(detail::elementwise<detail::Op::subtract>(present(), 1)); }
  Value operator++(int) & { return step_after<detail::Op::add>(*this); }
  Value operator--(int) & { return step_after<detail::Op::subtract>(*this); }
  Value operator++(int) && { return step_after<detail::Op::add>(static_cast<Value&&>(*this)); }
  Value operator--(int) && { return step_after<detail::Op::subtract>(static_cast<Value&&>(*this)); }

  explicit operator bool() const {
    static_assert(
        detail::never<T>,
        "offhand: a Value is not known on the host, so `if`, `while` and `?:` cannot test it; write "
        "when(condition, [&] { ... }), where(condition, x, y) or loop_while(condition, body)");
    return false;
  }

 private:
  template <class>
  friend class Array;
  template <class, std::int64_t>
  friend class Local;

  template <class X>
  static detail::Operand storable(const X& source) {
    detail::expect_storable<T, X>();
    return detail::operand_of(source);
  }

  /// The result of an `at` lives in the trace, so that `auto&&` binds to the place and `auto` copies from it.
  static Value&& place(detail::AnyValue loaded) {
    static_assert(sizeof(Value) <= detail::place_bytes);
    Value& value = *new (detail::room_for_place()) Value(loaded);
    value.is_place_ = true;
    return static_cast<Value&&>(value);
  }
  /// The same variable; or for a place, what that holds by now.
  Value present() const { return Value(is_place_ ? detail::reload_at(variable_) : variable_); }

  template <detail::Op op, class Self>
  static Value step_after(Self&& self) {
    const Value now = self.present();
    const Value old = now;
    static_cast<Self&&>(self) = detail::elementwise<op>(old, 1);
    return old;
  }
  Value store_step(const Value& next) {
    detail::store_at(variable_, next.variable_);
    return next;
  }

  bool is_place_ = false;
};

template <detail::IsPlain X>
Value(X) -> Value<detail::ElementOf<X>>;

/// A small array that is private to one element of a user function. It starts as zeros.
template <class T, std::int64_t N>
class Local {
  static_assert(N > 0, "offhand: a Local has at least one element");

 public:
  Local() : local_(detail::new_local(detail::dtype_of<T>, N)) {}
  Local(const Local& other) : Local() { *this = other; }
  Local& operator=(const Local& other) & {
    detail::copy_local(local_, other.local_);
    return *this;
  }

  static constexpr std::int64_t size() { return N; }

  /// Loads element `index`, which is checked. Assigning to the `at` itself stores.
  Value<T>&& at(const detail::Index& index) {
    return Value<T>::place(detail::load_at(local_, index.operand, index.position));
  }
  // Const, so that a store to a copy that a lambda captured does not compile.
  const Value<T> at(const detail::Index& index) const {  // NOLINT(readability-const-return-type)
    return Value<T>(detail::load_at(local_, index.operand, index.position));
  }

 private:
  detail::AnyLocal local_;
};

/// Adds `amount` to `table.at(i)` in one indivisible step, and returns the old value.
template <detail::IsValue Place, detail::IsScalar X>
auto atomic_add(Place&& place, const X& amount) {
  static_assert(!std::is_reference_v<Place> && !std::is_const_v<Place>,
                "offhand: a named Value is a local copy; write atomic_add(table.at(i), x)");
  using T = detail::ElementOf<Place>;
  detail::expect_storable<T, X>();
  return Value<T>(detail::atomic_at(detail::Op::add, variable_of(place), detail::operand_of(amount)));
}

}  // namespace offhand

/// Those of `T`, so that a template written for plain numbers can take a `Value`.
template <class T>
class std::numeric_limits<offhand::Value<T>> : public numeric_limits<T> {
 public:
#define OFFHAND_LIMIT(name) \
  static offhand::Value<T> name() { return numeric_limits<T>::name(); }
  OFFHAND_LIMIT(min)
  OFFHAND_LIMIT(max)
  OFFHAND_LIMIT(lowest)
  OFFHAND_LIMIT(epsilon)
  OFFHAND_LIMIT(round_error)
  OFFHAND_LIMIT(infinity)
  OFFHAND_LIMIT(quiet_NaN)
  OFFHAND_LIMIT(signaling_NaN)
  OFFHAND_LIMIT(denorm_min)
#undef OFFHAND_LIMIT
};
