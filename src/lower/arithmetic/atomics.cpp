#include "lower/arithmetic/kinds.hpp"

namespace offhand::lower {
namespace {

using namespace arithmetic;

bool is_native(Op op, DType dtype) {
  return size_of(dtype) >= 4 && op != Op::positive && (op == Op::add || is_integer(dtype));
}

Code native_code(Op op) {
  if (op == Op::add) return Code::atomic_add;
  return op == Op::minimum ? Code::atomic_minimum : Code::atomic_maximum;
}

/// Between an element and its unsigned bits, either way.
Value reinterpret(Value value, DType type) {
  return type == DType::boolean || value.type() == DType::boolean ? value.to(type) : value.bits_as(type);
}

/// Compares bits, never values: a NaN would not equal itself and the loop would not end.
template <class Change>
Number update_by_swapping(int slot, Value index, DType dtype, Change change) {
  ir::Builder& builder = *index.builder;
  const auto element = [dtype](Value bits) { return Number{dtype, reinterpret(bits, part_type(dtype))}; };

  const ir::Memory memory = builder.global(unsigned_type(dtype), slot, ir::coherent);
  const ir::Variable seen = builder.variable(memory.load(index));
  builder.repeat([&](Value loop) {
    const Value expected = seen.get();
    const Value desired = reinterpret(change(element(expected)).real, memory.type());
    // Most minima and maxima change nothing, and need not contend.
    builder.when(desired == expected, [&] { builder.leave(loop); });
    const Value found = memory.atomic_swap_if(index, expected, desired);
    builder.when(found == expected, [&] { builder.leave(loop); });
    seen.set(found);
  });
  return element(seen.get());
}

}  // namespace

Number apply_atomically(Op op, int slot, ir::Value index, Number value) {
  const DType dtype = value.dtype;
  if (is_complex(dtype) && op != Op::add) unimplemented(op, dtype);
  if (!is_native(op, dtype))
    return update_by_swapping(slot, index, dtype, [&](Number old) {
      return op == Op::positive ? value : apply(op, dtype, std::array{old, value});
    });

  const ir::Memory memory = index.builder->global(part_type(dtype), slot);
  if (!is_complex(dtype)) return {dtype, memory.atomic(native_code(op), index, value.real)};
  const Value first = index.to(DType::int64) * 2;
  return {dtype, memory.atomic(Code::atomic_add, first, value.real),
          memory.atomic(Code::atomic_add, first + 1, value.imag)};
}

Number compare_and_swap(int slot, ir::Value index, Number expected, Number desired) {
  const DType dtype = desired.dtype;
  // Any byte but 0 is true, so a bool's bits cannot be foretold.
  if (dtype == DType::boolean) {
    return update_by_swapping(slot, index, dtype, [&](Number old) {
      return Number{dtype, select(old.real == expected.real, desired.real, old.real)};
    });
  }
  const ir::Memory memory = index.builder->global(unsigned_type(part_type(dtype)), slot, ir::coherent);
  Number found{dtype};
  for (int part = 0; part < part_count(dtype); ++part) {
    const Value at = is_complex(dtype) ? index.to(DType::int64) * 2 + part : index;
    found.part(part) = memory
                           .atomic_swap_if(at, expected.part(part).bits_as(memory.type()),
                                           desired.part(part).bits_as(memory.type()))
                           .bits_as(part_type(dtype));
  }
  return found;
}

}  // namespace offhand::lower
