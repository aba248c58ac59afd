#pragma once

#include <cstdint>
#include <limits>
#include <new>
#include <type_traits>

#include "offhand/detail/elementwise.hpp"
#include "offhand/detail/function/small.hpp"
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

  /// Stores a row of a captured array: `table[i] = vector`.
  template <detail::IsSmall X>
  void operator=(const X& source) && {
    X::template With<T>::row(variable_) = source;
  }
  /// On a row of a captured array, as in `table[i][j]`.
  Value&& operator[](const detail::Index& index) const {
    return place(detail::subscript_row(variable_, index.operand, index.position));
  }

#define OFFHAND_COMPOUND(symbol, name)                                                      \
  template <detail::IsOperand X>                                                            \
  Value& operator symbol(const X& source)& {                                                \
    return *this = detail::elementwise<detail::Op::name>(present(), source);                \
  }                                                                                         \
  template <detail::IsOperand X>                                                            \
  void operator symbol(const X& source)&& {                                                 \
    static_cast<Value&&>(*this) = detail::elementwise<detail::Op::name>(present(), source); \
  }                                                                                         \
  template <detail::IsSmall X>                                                              \
  void operator symbol(const X& source)&& {                                                 \
    X::template With<T>::row(variable_) symbol source;                                      \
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
  /// Lets `std::sqrt(x)` find one overload, so that its error is this one. No other conversion matches it.
  template <class Wide>
  requires std::is_same_v<Wide, long double>
  operator Wide() const {
    static_assert(detail::never<Wide>,
                  "offhand: the functions of <cmath> take no Value; write offhand::sqrt(x), or in a template "
                  "`using std::sqrt; sqrt(x)`");
    return 0;
  }

 private:
  template <class>
  friend class Array;

  template <class X>
  static detail::Operand storable(const X& source) {
    detail::expect_storable<T, X>();
    return detail::operand_of(source);
  }

  /// The result of an `at` lives in the trace, so that `auto&&` binds to the place and `auto` copies from it.
  static Value&& place(detail::AnyValue loaded) {
    Value& value = *new (detail::room_for_place(sizeof(Value))) Value(loaded);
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
};

template <detail::IsPlain X>
Value(X) -> Value<detail::ElementOf<X>>;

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
