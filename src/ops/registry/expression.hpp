// Arithmetic for composite operations. It promotes as the caller's front end does, and works alike on arrays
// and on the values of a user function.
#pragma once

#include <initializer_list>
#include <type_traits>
#include <variant>

#include "offhand/detail/registry.hpp"
#include "ops/numbers.hpp"

namespace offhand::ops {

using detail::Context;
using detail::Input;

/// An array, a traced value or a number. It lasts no longer than the call whose context it has.
class Expr {
 public:
  Expr(const Context& context, const Input& input);
  Expr(const Context& context, const AnyArray& array) : Expr(context, Input(array)) {}
  /// A plain number, which takes its context from what it meets.
  Expr(Scalar number) : type_{number.dtype, true}, held_(number) {}
  template <class Number>
  requires std::is_arithmetic_v<Number> Expr(Number number) : Expr(scalar_of(number)) {}

  DType dtype() const { return type_.dtype; }
  bool is_number() const { return std::holds_alternative<Scalar>(held_); }
  Input input() const;
  /// A number becomes an array with no axes.
  AnyArray array() const;
  detail::Result result() const;

  /// Converted, unless it has that type.
  Expr to(DType dtype) const;
  /// Its bits, as another type of the same size.
  Expr bits_as(DType dtype) const;

#define OFFHAND_FUNCTION_1(name) \
  friend Expr name(const Expr& x) { return apply(Op::name, {x}); }
#define OFFHAND_FUNCTION_2(name) \
  friend Expr name(const Expr& x, const Expr& y) { return apply(Op::name, {x, y}); }
#define OFFHAND_FUNCTION_3(name) \
  friend Expr name(const Expr& x, const Expr& y, const Expr& z) { return apply(Op::name, {x, y, z}); }
#define OFFHAND_FUNCTION(name, arity, ...) OFFHAND_FUNCTION_##arity(name)
  OFFHAND_PUBLIC_OPS(OFFHAND_FUNCTION)
  OFFHAND_FUNCTION_3(where)
#undef OFFHAND_FUNCTION
#undef OFFHAND_FUNCTION_3
#undef OFFHAND_FUNCTION_2
#undef OFFHAND_FUNCTION_1

  friend Expr operator-(const Expr& x) { return apply(Op::negative, {x}); }
  friend Expr operator~(const Expr& x) { return apply(Op::bitwise_invert, {x}); }
#define OFFHAND_OPERATOR(symbol, name) \
  friend Expr operator symbol(const Expr& x, const Expr& y) { return apply(Op::name, {x, y}); }
  OFFHAND_OPERATOR(+, add)
  OFFHAND_OPERATOR(-, subtract)
  OFFHAND_OPERATOR(*, multiply)
  OFFHAND_OPERATOR(/, divide)
  OFFHAND_OPERATOR(&, bitwise_and)
  OFFHAND_OPERATOR(|, bitwise_or)
  OFFHAND_OPERATOR(>>, bitwise_right_shift)
  OFFHAND_OPERATOR(==, equal)
  OFFHAND_OPERATOR(<, less)
  OFFHAND_OPERATOR(<=, less_equal)
  OFFHAND_OPERATOR(>, greater)
  OFFHAND_OPERATOR(>=, greater_equal)
#undef OFFHAND_OPERATOR

  struct Ref {
    Ref(const Expr& expr) : expr(expr) {}
    const Expr& expr;
  };

  static Expr apply(Op op, std::initializer_list<Ref> operands);

 private:
  static Expr of(const Context& context, const detail::Result& result);

  const Context* context_ = nullptr;
  detail::Typed type_;
  std::variant<Scalar, AnyArray, detail::AnyValue> held_;
};

}  // namespace offhand::ops
