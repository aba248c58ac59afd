#include "lower/patterns/sorting.hpp"

namespace offhand::lower {
namespace {

/// Leaves room for the padding of a last tile.
constexpr std::int64_t most_narrow_elements = (1 << 30) - (1 << 16);

DType unsigned_of_size(int bytes) {
  return bytes == 1 ? DType::uint8 : bytes == 2 ? DType::uint16 : bytes == 4 ? DType::uint32 : DType::uint64;
}

std::uint64_t all_ones(int bits) { return ~std::uint64_t{0} >> (64 - bits); }

ir::Memory open(Writer& writer, const Lodging& lodging, std::int64_t count, bool writes, int flags) {
  if (!lodging) return {};
  const int slot = writer.address_of(lodging.value, lodging.type, {{count}, {1}, lodging.offset}, writes);
  return writer.global(lodging.type, slot, flags);
}

ir::Value is_nan(ir::Value bits, DType dtype) {
  if (is_half(dtype)) return (bits & 0x7fff) > (dtype == DType::float16 ? 0x7c00 : 0x7f80);
  const ir::Value number = bits.bits_as(dtype);
  return number != number;  // NOLINT(misc-redundant-expression)
}

}  // namespace

Sorting::Sorting(Context& context, const Group& group)
    : context(context), group(group), length(group.domain.back()) {
  const int operation = group.fused_values[0].operation;
  const graph::Operation& recorded = context.operation(operation);
  const int table = context.snapshot.indexed(operation, 0);
  rows = element_count(group.domain) / length;
  dtype = context.snapshot.values[table].dtype;
  bits_type = unsigned_of_size(size_of(dtype));
  key_type = size_of(dtype) == 8 ? DType::uint64 : DType::uint32;
  index_type = size() <= most_narrow_elements ? DType::uint32 : DType::uint64;
  descending = recorded.as<graph::Sort>().descending;
  source = {table, bits_type, recorded.indexed[0].layout.offset};

  const int first_result = context.snapshot.operations[operation].first_value;
  for (const Output& output : group.outputs) {
    if (output.value == first_result && !recorded.as<graph::Sort>().only_positions) {
      results.elements = {output.value, bits_type};
    } else {
      results.positions = {output.value, DType::int64};
    }
  }
}

std::vector<SortPass> Sorting::plan_passes(int digit_bits) const {
  // Counting back from the last pass, the even ones can borrow the results' buffers.
  Holding turns[2] = {{results.elements, {results.positions.value, index_type}}, {}};
  const auto provide = [&](Lodging& lodging, DType type) {
    if (!lodging) lodging = {context.add_scratch(size() * size_of(type)), type};
  };

  std::vector<SortPass> passes;
  Holding from{source, {}};
  for (int left = pass_count(digit_bits); left-- > 0;) {
    Holding& turn = turns[left % 2];
    if (left > 0) provide(turn.elements, bits_type);
    if (left > 0 && results.positions) provide(turn.positions, index_type);
    passes.push_back({static_cast<int>(passes.size()) * digit_bits, from, left > 0 ? turn : results});
    from = turn;
  }
  return passes;
}

ir::Value Sorting::key_of(ir::Value bits) const {
  const ir::Value wide = bits.to(key_type);
  if (dtype == DType::boolean) return (descending ? wide == 0 : wide != 0).to(key_type);

  const std::uint64_t ones = all_ones(key_bits());
  const std::uint64_t sign = ones / 2 + 1;
  if (is_integer(dtype)) return wide ^ ((is_signed(dtype) ? sign : 0) ^ (descending ? ones : 0));

  // The magnitude is laid off above or below the middle of the range, where both zeros meet.
  const ir::Value negative = wide >= sign;
  const ir::Value key =
      descending ? select(negative, wide, sign - wide) : select(negative, (ones + 1) - wide, wide + sign);
  return select(is_nan(wide, dtype), ones, key);
}

ir::Value Sorting::last_element(Writer& writer) const {
  const std::uint64_t ones = all_ones(key_bits());
  if (is_float(dtype)) return writer.literal_bits(bits_type, ones);
  const std::uint64_t highest = is_signed(dtype) ? ones / 2 : ones;
  return writer.literal_bits(bits_type, descending ? highest ^ ones : highest);
}

ir::Memory Sorting::reader(Writer& writer, const Lodging& lodging) const {
  return open(writer, lodging, size(), false, ir::read_only);
}

ir::Memory Sorting::writer_of(Writer& writer, const Lodging& lodging) const {
  return open(writer, lodging, size(), true, 0);
}

Counters::Counters(Context& context, DType type, std::int64_t count)
    : value(context.add_scratch(count * size_of(type))), type(type), count(count) {}

ir::Memory Counters::reader(Writer& writer) const {
  return open(writer, {value, type}, count, false, ir::read_only);
}

ir::Memory Counters::writer_of(Writer& writer, int flags) const {
  return open(writer, {value, type}, count, true, flags);
}

void store_if_kept(ir::Memory memory, ir::Value index, ir::Value value) {
  if (memory.declaration) memory.store(index, value.to(memory.type()));
}

}  // namespace offhand::lower
