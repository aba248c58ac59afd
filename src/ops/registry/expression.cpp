#include "ops/registry/expression.hpp"

#include <vector>

#include "ops/elementwise/elementwise.hpp"

namespace offhand::ops {

Expr::Expr(const Context& context, const Input& input)
    : context_(&context), type_(input), held_(input.operand.number) {
  if (input.operand.is == Operand::Is::array) held_ = *input.operand.array;
  if (input.operand.is == Operand::Is::value) held_ = input.operand.value;
}

Input Expr::input() const {
  return std::visit([&](const auto& held) { return Input(held, type_); }, held_);
}

AnyArray Expr::array() const {
  if (const auto* held = std::get_if<AnyArray>(&held_)) return *held;
  return converted(input().operand, dtype(), context_->name);
}

detail::Result Expr::result() const {
  if (!detail::is_tracing()) return array();
  return detail::new_variable(input().operand, dtype());
}

Expr Expr::to(DType dtype) const {
  const Operand operand = input().operand;
  if (is_number()) {
    Expr typed = *this;  // It may have no context yet.
    typed.type_ = {dtype, false};
    typed.held_ = cast_number(operand.number, dtype);
    return typed;
  }
  if (dtype == type_.dtype) return {*context_, Input(operand, {dtype, false})};
  if (operand.is == Operand::Is::value) return of(*context_, detail::new_variable(operand, dtype));
  return {*context_, converted(operand, dtype, context_->name)};
}

Expr Expr::bits_as(DType dtype) const {
  const Operand own = is_number() ? cast_number(std::get<Scalar>(held_), type_.dtype) : input().operand;
  if (detail::is_tracing()) return of(*context_, detail::apply_to_values(Op::bitcast, dtype, {&own, 1}));
  return {*context_, ops::apply(Op::bitcast, dtype, {own}, context_->name)};
}

Expr Expr::apply(Op op, std::initializer_list<Ref> operands) {
  const Context* context = nullptr;
  std::vector<Input> inputs;
  inputs.reserve(operands.size());
  for (const Ref operand : operands) {
    if (context == nullptr) context = operand.expr.context_;
    inputs.push_back(operand.expr.input());
  }
  return of(*context, detail::apply_promoted(context->promotion, op, inputs, context->name));
}

Expr Expr::of(const Context& context, const detail::Result& result) {
  if (const auto* array = std::get_if<AnyArray>(&result)) return {context, *array};
  return {context, Input(std::get<detail::AnyValue>(result))};
}

}  // namespace offhand::ops
