#include "lower/external.hpp"

#include <algorithm>

namespace offhand::lower {
namespace {

void add_array(BoundCall& bound, int value, DType dtype, const graph::Layout& layout, bool writes) {
  bound.call.arrays.push_back({dtype, layout.shape, layout.strides});
  bound.accesses.push_back(access_of(value, dtype, layout, writes));
}

BoundCall bind_routine(const graph::Snapshot& snapshot, const planning::Group& group) {
  const int number = group.fused_values[group.outputs[0].fused].operation;
  const graph::Snapshot::Entry& entry = snapshot.operations[number];
  const graph::Operation& operation = *entry.operation;
  BoundCall bound{{operation.as<graph::External>().routine}};
  for (std::size_t which = 0; which < operation.indexed.size(); ++which) {
    const graph::View& operand = operation.indexed[which];
    add_array(bound, snapshot.indexed(number, which), operand.node->dtype, operand.layout, false);
  }
  for (int result = 0; result < entry.value_count; ++result) {
    int value = entry.first_value + result;
    const DType dtype = snapshot.values[value].dtype;
    const graph::Layout layout = graph::row_major(operation.result_shape(result));
    if (snapshot.values[value].node == nullptr) {
      value = static_cast<int>(snapshot.values.size() + bound.scratch_bytes.size());
      bound.scratch_bytes.push_back(layout.size() * size_of(dtype));
    }
    add_array(bound, value, dtype, layout, true);
  }
  return bound;
}

/// Bools are left to a kernel, which stores any true byte as 1.
bool is_plain_copy(const graph::Snapshot& snapshot, const planning::Group& group) {
  if (group.kind != graph::Kind::elementwise || group.outputs.size() != 1) return false;
  const planning::FusedValue& source = group.fused_values.front();
  const planning::Output& output = group.outputs.front();
  const auto passes_on = [&](const planning::FusedValue& fused) {
    if (fused.operation < 0 || fused.dtype != source.dtype) return false;
    const graph::Operation& operation = snapshot.operation(fused.operation);
    return operation.kind() == graph::Kind::update || operation.is_elementwise(Op::positive) ||
           operation.is_elementwise(Op::cast);
  };
  const auto is_plain = [&](int value, const graph::Layout& layout) {
    return snapshot.values[value].node->memory == Memory::device && graph::is_row_major(layout);
  };
  return source.operation < 0 && source.dtype != DType::boolean && source.value != output.value &&
         std::all_of(group.fused_values.begin() + 1, group.fused_values.end(), passes_on) &&
         is_plain(source.value, source.layout) && is_plain(output.value, output.layout);
}

}  // namespace

std::optional<BoundCall> as_external_call(const graph::Snapshot& snapshot, const planning::Group& group) {
  if (group.kind == graph::Kind::external) return bind_routine(snapshot, group);
  if (!is_plain_copy(snapshot, group)) return std::nullopt;
  const planning::FusedValue& source = group.fused_values.front();
  BoundCall bound{{runtime::Copy{}}};
  add_array(bound, source.value, source.dtype, source.layout, false);
  add_array(bound, group.outputs[0].value, source.dtype, group.outputs[0].layout, true);
  return bound;
}

}  // namespace offhand::lower
