// Offhand's one arithmetic, written in kernel IR so that every back end has the same rules.
#pragma once

#include <array>
#include <span>

#include "ir/builder.hpp"

namespace offhand::lower {

/// An element of any type. Its parts have `part_type(dtype)`; only complex numbers have the second.
struct Number {
  DType dtype = DType::boolean;
  ir::Value real;
  ir::Value imag;

  ir::Value& part(int which) { return which == 0 ? real : imag; }
  const ir::Value& part(int which) const { return which == 0 ? real : imag; }
};

constexpr DType part_type(DType dtype) { return is_half(dtype) ? DType::uint16 : real_type(dtype); }
constexpr int part_count(DType dtype) { return is_complex(dtype) ? 2 : 1; }

/// Any operation of the op table, on operands that it accepts.
Number apply(Op op, DType result, std::span<const Number> operands);

/// Roughly the simple instructions that `apply` costs.
int cost_of(Op op, DType operands);

/// Whether `op` on this type has a faster form for a divisor that is the same for every element.
bool takes_divisor(Op op, DType dtype);
/// The host's half of that form: the argument words for a divisor of any value, 0 included.
using DivisorWords = std::array<std::uint64_t, 2>;
DivisorWords prepare_divisor(const Scalar& divisor);
/// The kernel's half. `first_slot` and the slot after it hold the words.
Number apply_with_divisor(Op op, Number dividend, Number divisor, int first_slot);

/// Atomically replaces element `index` of the array at `slot` by `op` (add, minimum or maximum) of it and
/// `value`, or for `positive` by `value`, and yields the old element. The parts of a complex number are added
/// one by one.
Number apply_atomically(Op op, int slot, ir::Value index, Number value);
/// The same, but it stores `desired` if the element has the bits of `expected`.
Number compare_and_swap(int slot, ir::Value index, Number expected, Number desired);

}  // namespace offhand::lower
