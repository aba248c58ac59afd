#include "ops/indexing/last_writer.hpp"

#include <algorithm>
#include <bit>

namespace offhand::ops {
namespace {

using detail::assign_variable;
using detail::new_variable;

/// A slot for each key is faster, and is used up to this many keys, or this many for each index.
constexpr std::int64_t few_keys = 1 << 22;
constexpr std::int64_t keys_for_each_index = 16;

}  // namespace

LastWriterTable::LastWriterTable(const Picked& picked, const char* operation)
    : picked_(picked), operation_(operation) {
  for (const Picked::Indices& some : picked.indices) keys_ *= picked.table.shape()[some.axis];
  const std::int64_t count = element_count(picked.index_shape);
  runtime::Device& device = *view_of(picked.table, operation).node->device;
  numbers = detail::view_reshaped(coordinate(count, 0, coordinate_type(count), device), picked.index_shape);

  number_bits_ = std::bit_width(static_cast<std::uint64_t>(count - 1));
  const bool sparse = keys_ > few_keys && keys_ / keys_for_each_index > count;
  if (sparse && keys_ <= INT64_MAX >> number_bits_) {
    claim_by_hashing();
  } else {
    claim_directly();
  }
}

LastWriterTable::Key LastWriterTable::key_of(AnyValues indices) const {
  const bool narrow =
      keys_ <= INT32_MAX && std::ranges::all_of(indices, [](AnyValue at) { return size_of(at.dtype) <= 4; });
  const DType type = narrow ? DType::int32 : DType::int64;
  Key key;
  for (std::size_t which = 0; which < indices.size(); ++which) {
    const std::int64_t extent = picked_.table.shape()[picked_.indices[which].axis];
    AnyValue index = new_variable(indices[which], type);
    if (is_signed(indices[which].dtype)) index = from_end(index, extent);
    // As unsigned numbers, negative indices are too large.
    const AnyValue inside =
        compute(Op::less, narrow ? DType::uint32 : DType::uint64, {index, scalar_of(extent)});
    key = which == 0 ? Key{index, inside}
                     : Key{compute(Op::add, compute(Op::multiply, key.value, extent), index),
                           compute(Op::logical_and, key.is_valid, inside)};
  }
  return key;
}

void LastWriterTable::each(Callback<void(AnyValue, AnyValue)> body) const {
  std::vector<Operand> arguments = {numbers};
  for (const Picked::Indices& some : picked_.indices) arguments.emplace_back(some.array);
  const auto guarded = [&](AnyValues values) {
    const Key key = key_of(values.subspan(1));
    detail::trace_when(key.is_valid, [&] { body(key.value, values[0]); });
  };
  for_each(arguments, guarded, operation_);
}

// Plain stores leave one claim in each slot that matters, so no slot is cleared and only duplicates contend.
void LastWriterTable::claim_directly() {
  slots_ = detail::make_empty(keys_, numbers.dtype(), {picked_.table.device()});
  each([&](AnyValue key, AnyValue number) { detail::store_at(load_trusted(slots_, {&key, 1}), number); });
  each([&](AnyValue key, AnyValue number) {
    const AnyValue slot = load_trusted(slots_, {&key, 1});
    detail::trace_when(compute(Op::less, slot, number),
                       [&] { detail::atomic_at(Op::maximum, slot, number); });
  });
}

AnyValue LastWriterTable::first_slot(AnyValue key) const {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  const AnyValue mixed = compute(Op::multiply, DType::uint64, {key, scalar_of(golden_ratio)});
  return compute(Op::bitwise_right_shift, mixed, 64 - slot_bits_);
}

void LastWriterTable::advance(AnyValue slot) const {
  assign_variable(slot, compute(Op::bitwise_and, compute(Op::add, slot, 1), slots_.size() - 1));
}

// A table with linear probing, at most half full. A claim is its key above its number. Of two claims that
// meet the higher keeps the slot, and the lower moves on unless the keys are equal: one atomic maximum does
// it all.
void LastWriterTable::claim_by_hashing() {
  slot_bits_ = number_bits_ + 1;
  slots_ =
      detail::make_full(std::int64_t{1} << slot_bits_, scalar_of(-1), DType::int64, {picked_.table.device()});
  each([&](AnyValue key, AnyValue number) {
    const AnyValue raised = compute(Op::bitwise_left_shift, new_variable(key, DType::int64), number_bits_);
    const AnyValue claim = compute(Op::bitwise_or, raised, number);
    const AnyValue slot = first_slot(key);
    const auto must_move = [&] {
      const AnyValue met = detail::atomic_at(Op::maximum, load_trusted(slots_, {&slot, 1}), claim);
      // An empty slot is negative, and so is this then.
      const AnyValue difference =
          compute(Op::bitwise_right_shift, compute(Op::bitwise_xor, met, claim), number_bits_);
      assign_variable(claim, compute(Op::minimum, claim, met));
      return compute(Op::greater, difference, 0);
    };
    detail::trace_loop_while(must_move, [&] { advance(slot); });
  });
}

AnyValue LastWriterTable::winner(AnyValue key) const {
  if (slot_bits_ == 0) return load_trusted(slots_, {&key, 1});
  const AnyValue slot = first_slot(key);
  const AnyValue claim = new_variable(scalar_of(0), DType::int64);
  const auto is_another = [&] {
    assign_variable(claim, load_trusted(slots_, {&slot, 1}));
    return compute(Op::greater, compute(Op::bitwise_right_shift, claim, number_bits_), key);
  };
  detail::trace_loop_while(is_another, [&] { advance(slot); });
  return compute(Op::bitwise_and, claim, (std::int64_t{1} << number_bits_) - 1);
}

AnyValue LastWriterTable::stands(AnyValues indices, AnyValue number) const {
  const Key key = key_of(indices);
  const AnyValue result = new_variable(scalar_of(true), DType::boolean);
  detail::trace_when(key.is_valid,
                     [&] { assign_variable(result, compute(Op::equal, winner(key.value), number)); });
  return result;
}

}  // namespace offhand::ops
