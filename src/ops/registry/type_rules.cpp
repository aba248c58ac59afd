#include "offhand/detail/type_rules.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "ops/elementwise/call.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/functions/tracing.hpp"
#include "ops/numbers.hpp"
#include "ops/registry/expression.hpp"

namespace offhand::detail {
namespace {

DType type_of_operand(const Operand& operand) {
  if (operand.is == Operand::Is::array) return operand.array->dtype();
  return operand.is == Operand::Is::value ? operand.value.dtype : operand.number.dtype;
}

bool is_comparison(Op op) { return info(op).yields == Yields::boolean && info(op).arity == 2; }

bool needs_order(Op op) {
  return op == Op::less || op == Op::less_equal || op == Op::greater || op == Op::greater_equal ||
         op == Op::minimum || op == Op::maximum;
}

/// NumPy's lexicographic order, in which a NaN in either part compares false.
ops::Expr precedes(const ops::Expr& x, const ops::Expr& y, bool or_equals) {
  const ops::Expr by_imag = or_equals ? imag(x) <= imag(y) : imag(x) < imag(y);
  return where(real(x) == real(y), by_imag, (real(x) < real(y)) & ~(isnan(x) | isnan(y)));
}

/// An integer meets a float in a type that holds its values, and so does a signed integer a uint64.
DType promote_as_numpy(DType left, DType right) {
  if (left == right) return left;
  if (kind_of(left) < kind_of(right)) std::swap(left, right);
  if (is_integer(right) && kind_of(left) > 1) {
    if (size_of(right) == 1) return left;
    return promote(left, size_of(right) == 2 ? DType::float32 : DType::float64);
  }
  const bool has_uint64 = left == DType::uint64 || right == DType::uint64;
  return has_uint64 && (is_signed(left) || is_signed(right)) ? DType::float64 : promote(left, right);
}

DType common_as_numpy(Inputs inputs) {
  DType typed = DType::boolean;
  DType plain = DType::boolean;
  for (const Input& input : inputs) {
    DType& common = input.plain ? plain : typed;
    common = promote_as_numpy(common, input.dtype);
  }
  if (kind_of(plain) <= kind_of(typed)) return typed;
  return is_float(typed) ? complex_type(typed) : plain;
}

void expect_writable(const AnyArray& target, const char* operation) {
  if (const char* what = ops::impl_of(target, operation).read_only)
    throw ValueError(fmt::format("{}: the destination is read-only, being {}", operation, what));
}

/// An elementwise call whose working type is settled.
class PromotedCall {
 public:
  PromotedCall(Promotion promotion, Op op, Inputs inputs, const char* operation)
      : op_(op), name_(operation), inputs_(inputs) {
    if (std::ssize(inputs) != info(op).arity)
      throw TypeError(
          fmt::format("{}: takes {} operands, but got {}", name(), info(op).arity, inputs.size()));
    for (std::size_t which = 0; which < inputs.size(); ++which) operands_[which] = inputs[which].operand;
    if (info(op).accepts != Accepts::boolean)
      type_ = working_type(op, common_type(promotion, promoted(), name()));
    if (promotion == Promotion::numpy) settle_as_numpy();
  }

  Result run() const {
    if (compares_signs_) return compare_signs();
    if (orders_complex_) return order_complex();
    return floors_floats_ ? floor_floats() : record(op_, type_, {operands_.data(), inputs_.size()});
  }

  bool is_primitive() const { return !compares_signs_ && !floors_floats_ && !orders_complex_; }
  DType type() const { return type_; }
  const Operand& operand(std::size_t which) const { return operands_[which]; }
  const char* name() const { return name_ != nullptr ? name_ : info(op_).name; }

 private:
  Inputs promoted() const { return inputs_.subspan(op_ == Op::where ? 1 : 0); }

  void settle_as_numpy() {
    orders_complex_ = is_complex(type_) && needs_order(op_);
    if (!accepts(op_, type_) && !orders_complex_)
      throw TypeError(fmt::format("{}: is not defined for {}", name(), name_of(type_)));
    floors_floats_ = op_ == Op::floor_divide && is_float(type_);
    if (is_comparison(op_)) return settle_comparison();
    if (!is_integer(type_)) return;
    for (const Input& input : promoted()) expect_in_range(input, type_);
    if (op_ == Op::pow && inputs_[1].is_number() && ops::integer_of(operands_[1].number) < 0)
      throw ValueError("pow: integers to negative integer powers are not allowed");
  }

  /// NumPy compares integers exactly, whether or not a type holds both.
  void settle_comparison() {
    const Input& left = inputs_[0];
    const Input& right = inputs_[1];
    if (!is_integer(type_) && is_integer(left.dtype) && is_integer(right.dtype)) {
      type_ = left.is_number() ? right.dtype : left.dtype;
      compares_signs_ = !left.is_number() && !right.is_number();
    }
    if (!is_integer(type_)) return;
    for (std::size_t which = 0; which < 2; ++which) {
      if (!inputs_[which].is_past_64_bits()) continue;
      Scalar& number = operands_[which].number;
      number = scalar_of(std::copysign(HUGE_VAL, ops::real_of(number)));
      type_ = DType::float64;
    }
  }

  Result record(Op op, DType type, Operands operands) const {
    if (is_tracing()) return apply_to_values(op, type, operands);
    if (name_ == nullptr) return apply_to_arrays(op, type, operands);
    return ops::apply(op, type, operands, name_);
  }

  Result step(Op op, DType type, std::initializer_list<Operand> operands) const {
    return record(op, type, {operands.begin(), operands.size()});
  }

  static Operand held(const Result& result) {
    if (const auto* array = std::get_if<AnyArray>(&result)) return *array;
    return std::get<AnyValue>(result);
  }

  Result compare_signs() const {
    const bool left_is_signed = is_signed(inputs_[0].dtype);
    const bool holds_if_negative =
        op_ == Op::not_equal || (left_is_signed ? op_ == Op::less || op_ == Op::less_equal
                                                : op_ == Op::greater || op_ == Op::greater_equal);
    const Result negative = step(Op::less, DType::int64, {operands_[left_is_signed ? 0 : 1], scalar_of(0)});
    const Result as_unsigned = step(op_, DType::uint64, {operands_[0], operands_[1]});
    return step(Op::where, DType::boolean, {held(negative), scalar_of(holds_if_negative), held(as_unsigned)});
  }

  Result order_complex() const {
    const Context context{.promotion = Promotion::numpy, .name = name()};
    const ops::Expr x = ops::Expr(context, inputs_[0]).to(type_);
    const ops::Expr y = ops::Expr(context, inputs_[1]).to(type_);
    const bool is_rising = op_ == Op::less || op_ == Op::less_equal || op_ == Op::minimum;
    const bool or_equals = op_ != Op::less && op_ != Op::greater;
    const ops::Expr holds = is_rising ? precedes(x, y, or_equals) : precedes(y, x, or_equals);
    return (is_comparison(op_) ? holds : where(isnan(x) | holds, x, y)).result();
  }

  /// The Array API standard has `inf // 2` infinite, where the primitive gives Python's NaN.
  Result floor_floats() const {
    const Result floored = step(Op::floor_divide, type_, {operands_[0], operands_[1]});
    const Result exact = step(Op::divide, type_, {operands_[0], operands_[1]});
    const Result is_infinite = step(Op::isinf, type_, {held(exact)});
    return step(Op::where, type_, {held(is_infinite), held(exact), held(floored)});
  }

  Op op_;
  const char* name_;
  Inputs inputs_;
  std::array<Operand, ops::Call::most_inputs> operands_ = {Scalar{}, Scalar{}, Scalar{}};
  DType type_ = DType::boolean;
  bool compares_signs_ = false;
  bool floors_floats_ = false;
  bool orders_complex_ = false;
};

}  // namespace

Input::Input(const Operand& operand)
    : Input(operand, {type_of_operand(operand), operand.is == Operand::Is::number}) {}

DType common_type(Promotion promotion, Inputs inputs, const char* operation) {
  if (promotion == Promotion::numpy) return common_as_numpy(inputs);
  if (const Common common = common_of(inputs); common.exists()) return common.dtype;
  throw TypeError(fmt::format(
      "{}: no integer type holds both a signed integer and a uint64; \"cast\" converts one of them",
      operation));
}

Result apply_promoted(Promotion promotion, Op op, Inputs inputs, const char* operation) {
  return PromotedCall(promotion, op, inputs, operation).run();
}

void update_promoted(Promotion promotion, Op op, const AnyArray& target, const Input& source) {
  const Input inputs[] = {Input(target), source};
  const PromotedCall call(promotion, op, inputs, nullptr);
  const DType own = inputs[0].dtype;
  const DType made = result_type(op, call.type());
  if (promotion == Promotion::cpp) {
    storable(promotion, own, {target, {made, false}}, call.name());
  } else if (kind_of(made) > kind_of(own) || (is_signed(made) && is_unsigned(own))) {
    throw TypeError(
        fmt::format("{}: the result is {}, which cannot be stored in place in {}; convert with astype",
                    call.name(), name_of(made), name_of(own)));
  } else {
    expect_writable(target, call.name());
  }
  if (call.is_primitive()) return update(target, op, call.type(), call.operand(1));
  assign(target, std::get<AnyArray>(call.run()));
}

Operand storable(Promotion promotion, DType target, const Input& source, const char* operation) {
  const bool stands_for_bool = source.is_number() && target == DType::boolean;
  if (promotion == Promotion::cpp) {
    if (kind_of(source.dtype) <= (stands_for_bool ? 1 : kind_of(target))) return source.operand;
    throw TypeError(fmt::format("{}: cannot store {} in {}; \"cast\" converts", operation,
                                name_of(source.dtype), name_of(target)));
  }
  expect_in_range(source, target);
  if (is_complex(source.dtype) && !is_complex(target) && target != DType::boolean)
    throw TypeError(
        fmt::format("{}: {} would lose the imaginary part; take .real", operation, name_of(target)));
  return stands_for_bool ? ops::cast_number(source.operand.number, target) : source.operand;
}

Operand assignable(Promotion promotion, const AnyArray& target, const Input& source, const char* operation) {
  if (promotion == Promotion::numpy) expect_writable(target, operation);
  return storable(promotion, target.dtype(), source, operation);
}

void expect_in_range(const Input& source, DType target) {
  if (!source.is_number() || !is_integer(target)) return;
  const Scalar number = source.operand.number;
  if (source.is_past_64_bits())
    throw OverflowError(
        fmt::format("Python integer of more than 64 bits out of bounds for {}", name_of(target)));
  if (!ops::fits(number, target)) {
    throw OverflowError(
        fmt::format("Python integer {} out of bounds for {}", ops::integer_of(number), name_of(target)));
  }
  if (!is_float(source.dtype)) return;
  const double real = ops::real_of(number);
  if (std::isnan(real)) throw ValueError(fmt::format("cannot convert float NaN to {}", name_of(target)));
  const double limit = std::ldexp(1, 8 * size_of(target) - (is_signed(target) ? 1 : 0));
  if (real >= limit || std::trunc(real) < (is_signed(target) ? -limit : 0))
    throw OverflowError(fmt::format("float {:g} out of bounds for {}", real, name_of(target)));
}

void expect_lossless(const Input& source, DType target, const char* operation) {
  expect_in_range(source, target);
  if (target == DType::boolean || kind_of(source.dtype) <= kind_of(target)) return;
  if (source.is_number() && is_float(source.dtype) && std::fmod(ops::real_of(source.operand.number), 1) == 0)
    return;
  throw TypeError(
      fmt::format("{}: {} would lose the {} of {}; give the destination that type, as in Value(0.0), or "
                  "convert with astype",
                  operation, name_of(target), is_complex(source.dtype) ? "imaginary part" : "fraction",
                  name_of(source.dtype)));
}

}  // namespace offhand::detail
