#include "lower/writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include "ir/passes/passes.hpp"

namespace offhand::lower {
namespace {

std::string kernel_name(const Group& group, std::string_view stage) {
  std::string name = fmt::format("offhand_{}{}", group.name, stage);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

}  // namespace

int Context::add_scratch(std::int64_t bytes) {
  program.scratch_bytes.push_back(bytes);
  return static_cast<int>(snapshot.values.size() + program.scratch_bytes.size()) - 1;
}

ir::Value Elements::part_index(ir::Value index, int part) const {
  return (index + skip) * part_count(dtype) + part;
}

Number Elements::load(ir::Value index) const {
  Number number{dtype};
  for (int part = 0; part < part_count(dtype); ++part)
    number.part(part) = memory.load(part_index(index, part));
  return number;
}

void Elements::store(ir::Value index, const Number& number) const {
  for (int part = 0; part < part_count(dtype); ++part)
    memory.store(part_index(index, part), number.part(part));
}

NumberVariable::NumberVariable(const Number& initial) : dtype(initial.dtype) {
  for (int part = 0; part < part_count(dtype); ++part) {
    parts[part] = initial.real.builder->variable(initial.part(part));
  }
}

Number NumberVariable::get() const {
  Number number{dtype};
  for (int part = 0; part < part_count(dtype); ++part) number.part(part) = parts[part].get();
  return number;
}

void NumberVariable::set(const Number& number) const {
  for (int part = 0; part < part_count(dtype); ++part) parts[part].set(number.part(part));
}

Writer::Writer(Context& context, const Group& group, std::string_view stage, int threads)
    : Builder(kernel_name(group, stage), context.target.model, threads), context(context), group(group) {}

int Writer::bind(const Binding& binding) {
  const ConstantId& id = binding.constant;
  if (id.operation >= 0) {
    const auto [known, added] = constant_slots_.try_emplace(
        {binding.source, id.operation, id.list, id.index, binding.word}, kernel().slots);
    if (!added) return known->second;
  }
  bindings_.push_back(binding);
  return add_slot();
}

ir::Value Writer::argument(DType type, std::int64_t value) { return parameter(type, bind({.word = value})); }

ir::Value Writer::argument(DType type, std::int64_t value, Dependent::On on, std::uint64_t which,
                           const graph::Layout* layout) {
  depend({on, type, kernel().slots, which}, layout);
  return argument(type, value);
}

void Writer::depend(Dependent dependent, const graph::Layout* layout) {
  if (!context.is_flexible) return;
  const auto is_it = [layout](const auto& holder) { return &holder.layout == layout; };
  const auto fused = std::ranges::find_if(group.fused_values, is_it);
  const auto output = std::ranges::find_if(group.outputs, is_it);
  // Any other layout is a scratch buffer's, which is the same throughout the class.
  if (layout != nullptr && fused == group.fused_values.end() && output == group.outputs.end()) return;
  dependent.layout =
      static_cast<int>(fused - group.fused_values.begin() +
                       (fused == group.fused_values.end() ? output - group.outputs.begin() : 0));
  flexibility_.dependents.push_back(dependent);
}

Number Writer::constant(const ConstantId& id, DType dtype) {
  Number number{dtype};
  for (int part = 0; part < part_count(dtype); ++part) {
    const int slot = bind({.source = Binding::Source::constant, .word = part, .constant = id});
    number.part(part) = parameter(part_type(dtype), slot);
  }
  return number;
}

int Writer::divisor(const ConstantId& id) {
  const int first = bind({.source = Binding::Source::divisor, .word = 0, .constant = id});
  bind({.source = Binding::Source::divisor, .word = 1, .constant = id});
  return first;
}

Number Writer::zero(DType dtype) {
  const ir::Value part = literal_bits(part_type(dtype), 0);
  return {dtype, part, is_complex(dtype) ? part : ir::Value{}};
}

void Writer::note_access(int value, DType dtype, const graph::Layout& layout, bool writes) {
  accesses_.push_back(access_of(value, dtype, layout, writes));
}

int Writer::address_of(int value, DType dtype, const graph::Layout& layout, bool writes) {
  depend({Dependent::On::address, dtype, kernel().slots, accesses_.size()}, &layout);
  note_access(value, dtype, layout, writes);
  return bind({.source = Binding::Source::address, .word = layout.offset * size_of(dtype), .value = value});
}

bool Writer::is_written(int value) const {
  if (std::ranges::find(group.outputs, value, &Output::value) != group.outputs.end()) return true;
  if (group.effects < 0) return false;
  const int operation = group.fused_values[group.effects].operation;
  const graph::Operation& recorded = context.operation(operation);
  for (int table = 0; table < std::ssize(recorded.indexed); ++table) {
    if (context.snapshot.indexed(operation, table) == value && recorded.writes_indexed(table)) return true;
  }
  return false;
}

Elements Writer::elements_of(int value, DType dtype, const graph::Layout& layout, bool writes, int flags) {
  if (!writes && !is_written(value)) flags |= ir::read_only;
  return {dtype, global(part_type(dtype), address_of(value, dtype, layout, writes), flags)};
}

Elements Writer::local_elements(DType dtype, std::int64_t count) {
  return {dtype, local(part_type(dtype), count * part_count(dtype))};
}

Elements Writer::shared_elements(DType dtype, std::int64_t count) {
  return {dtype, shared(part_type(dtype), count * part_count(dtype))};
}

bool Writer::is_aligned(int value, DType dtype, const graph::Layout& layout, int bytes) const {
  if (context.is_flexible) return false;
  const auto& values = context.snapshot.values;
  const bool exists = value < std::ssize(values) && values[value].operation < 0;
  const std::uint64_t base = exists ? values[value].node->buffer.region().address : 0;
  return (base + static_cast<std::uint64_t>(layout.offset * size_of(dtype))) % bytes == 0;
}

std::int64_t Writer::share_among_blocks(std::uint64_t axes, std::int64_t per_block) {
  flexibility_.shared_axes = axes;
  flexibility_.per_block = per_block;
  return ceil_divide(extent_along(group.domain, axes), per_block);
}

void Writer::launch(std::int64_t blocks, double work) {
  if (blocks > INT32_MAX) {
    throw ShapeError(fmt::format("{}: shape {} has too many elements for one kernel", group.name,
                                 to_string(group.domain)));
  }
  flexibility_.work_per_point = work / static_cast<double>(element_count(group.domain));
  context.program.launches.push_back({ir::eliminate_dead_code(finish()), blocks, work, std::move(bindings_),
                                      std::move(accesses_), std::move(flexibility_)});
}

}  // namespace offhand::lower
