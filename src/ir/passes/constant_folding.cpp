#include <optional>

#include "ir/passes/passes.hpp"
#include "ir/rewriter.hpp"

namespace offhand::ir {
namespace {

/// Extended to 64 bits as its type asks.
std::uint64_t extended(const Instruction& literal) {
  return is_signed(literal.type) ? static_cast<std::uint64_t>(signed_value(literal)) : literal.immediate;
}

/// The bits of the result, but for those above its width. `Integer` has the operands' sign.
template <class Integer>
std::optional<std::uint64_t> evaluate(const Instruction& it, std::uint64_t a, std::uint64_t b) {
  const auto left = static_cast<Integer>(a);
  const auto right = static_cast<Integer>(b);
  // Code that never runs may break the rules for these.
  const bool can_divide = right > 0;
  const bool can_shift = std::cmp_less(b, 8 * size_of(it.type));
  switch (it.code) {
    case Code::add: return a + b;
    case Code::subtract: return a - b;
    case Code::multiply: return a * b;
    case Code::divide: return can_divide ? std::optional<std::uint64_t>(left / right) : std::nullopt;
    case Code::remainder: return can_divide ? std::optional<std::uint64_t>(left % right) : std::nullopt;
    case Code::negate: return -a;
    case Code::minimum: return std::min(left, right);
    case Code::maximum: return std::max(left, right);
    case Code::bit_and: return a & b;
    case Code::bit_or: return a | b;
    case Code::bit_xor: return a ^ b;
    case Code::bit_not: return it.type == DType::boolean ? a ^ 1 : ~a;
    case Code::shift_left: return can_shift ? std::optional(a << b) : std::nullopt;
    case Code::shift_right: return can_shift ? std::optional<std::uint64_t>(left >> b) : std::nullopt;
    case Code::equal: return a == b;
    case Code::not_equal: return a != b;
    case Code::less: return left < right;
    case Code::less_equal: return left <= right;
    case Code::convert: return it.type == DType::boolean ? std::uint64_t{a != 0} : a;
    case Code::bitcast: return a;
    default: return std::nullopt;
  }
}

Value fold(Builder& out, const Instruction& it) {
  if (!is_arithmetic(it.code) || it.a == none) return {};
  const Kernel& kernel = out.kernel();
  if (const Id same = identical_operand(kernel, it); same != none) return {&out, same};
  const Instruction& a = kernel[it.a];
  if (it.code == Code::select) {
    if (a.code == Code::literal) return {&out, a.immediate != 0 ? it.b : it.c};
    return it.b == it.c ? Value{&out, it.b} : Value{};
  }

  const Instruction& b = it.b == none ? a : kernel[it.b];
  if (a.code != Code::literal || b.code != Code::literal || is_float(a.type) || is_float(it.type)) return {};
  const auto bits =
      (is_signed(a.type) ? evaluate<std::int64_t> : evaluate<std::uint64_t>)(it, extended(a), extended(b));
  return bits ? out.literal(it.type, *bits) : Value{};
}

}  // namespace

Kernel fold_constants(const Kernel& kernel) { return rewrite(kernel, fold); }

}  // namespace offhand::ir
