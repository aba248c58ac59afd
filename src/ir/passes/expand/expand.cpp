#include "ir/passes/expand/expand.hpp"

#include "ir/passes/expand/functions.hpp"
#include "ir/rewriter.hpp"

namespace offhand::ir::expand {
namespace {

using ir::Code;

Value maths(const Floats& floats, ir::Maths function, Value a, Value b) {
  switch (function) {
#define OFFHAND_ARGUMENTS_1 a
#define OFFHAND_ARGUMENTS_2 a, b
#define OFFHAND_MATHS(name, arity) \
  case ir::Maths::name: return name(floats, OFFHAND_ARGUMENTS_##arity);
    OFFHAND_IR_MATHS(OFFHAND_MATHS)
#undef OFFHAND_MATHS
  }
  internal_error("a maths function has no expansion");
}

/// Nothing for an instruction that stays as it is.
Value expansion(ir::Builder& builder, const ir::Instruction& it, const Hardware& hardware) {
  const Value a{&builder, it.a};
  const Value b{&builder, it.b};
  if (it.code == Code::half_to_float) return half_to_float(a);
  if (it.code == Code::float_to_half) return float_to_half(a);
  if (it.code == Code::multiply_high && size_of(it.type) == 8) return multiply_high(a, b);
  if (!is_float(it.type)) return {};

  const Floats floats(it.type, it.type == DType::float32 ? hardware.float32 : hardware.float64);
  switch (it.code) {
    case Code::divide: return floats.quotient(a, b);
    case Code::sqrt: return floats.root(a);
    case Code::rsqrt: return floats.quotient(1, floats.root(a));
    case Code::copysign: return with_sign(a, b);
    case Code::fma: return floats.unit.fuses ? Value{} : fused_multiply_add(floats, a, b, {&builder, it.c});
    case Code::maths: return maths(floats, static_cast<ir::Maths>(it.immediate), a, b);
    default: return {};
  }
}

}  // namespace

ir::Kernel expanded(const ir::Kernel& kernel, const Hardware& hardware) {
  return rewrite(kernel,
                 [&](Builder& builder, const Instruction& it) { return expansion(builder, it, hardware); });
}

}  // namespace offhand::ir::expand
