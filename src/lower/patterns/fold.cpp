#include "lower/patterns/fold.hpp"

#include <algorithm>

namespace offhand::lower {
namespace {

template <class Source, class Make>
auto map_each(const std::vector<Source>& sources, Make make) {
  std::vector<decltype(make(sources[0]))> results;
  results.reserve(sources.size());
  for (const Source& source : sources) results.push_back(make(source));
  return results;
}

bool is_same_along_row(const Group& group, const FusedValue& fused) {
  return std::ranges::all_of(axes_in(group.domain, group.axes), [&](int axis) {
    return group.domain[axis] == 1 || fused.layout.strides[axis] == 0;
  });
}

}  // namespace

TupleVariable::TupleVariable(const Tuple& initial) : members(initial.begin(), initial.end()) {}

Tuple TupleVariable::get() const {
  return map_each(members, [](const NumberVariable& member) { return member.get(); });
}

void TupleVariable::set(const Tuple& tuple) const {
  for (std::size_t at = 0; at < members.size(); ++at) members[at].set(tuple[at]);
}

Tuple TupleMemory::load(ir::Value index) const {
  return map_each(members, [&](const Elements& member) { return member.load(index); });
}

void TupleMemory::store(ir::Value index, const Tuple& tuple) const {
  for (std::size_t at = 0; at < members.size(); ++at) members[at].store(index, tuple[at]);
}

void Fold::add(int leader) {
  const std::vector<FusedValue>& fused_values = writer_->group.fused_values;
  operations_.push_back(fused_values[leader].operation);
  inputs_.insert(inputs_.end(), fused_values[leader].inputs.begin(), fused_values[leader].inputs.end());
  for (int fused = leader; fused < std::ssize(fused_values); ++fused) {
    if (fused == leader || fused_values[fused].leader == leader) results_.push_back(fused);
  }
}

bool Fold::commutative() const {
  return std::ranges::all_of(operations_, [&](int operation) {
    return writer_->context.operation(operation).combiner()->commutative;
  });
}

Tuple Fold::identity() const {
  Tuple identity;
  for (const int operation : operations_) {
    for (int member = 0; member < std::ssize(writer_->context.operation(operation).inputs); ++member) {
      const DType dtype = writer_->group.fused_values[inputs_[identity.size()]].dtype;
      identity.push_back(writer_->constant({operation, ConstantId::List::identities, member}, dtype));
    }
  }
  return identity;
}

Tuple Fold::combine(const Tuple& left, const Tuple& right) const {
  Tuple combined;
  for (const int operation : operations_) {
    const graph::Operation& recorded = writer_->context.operation(operation);
    std::vector<Argument> arguments;
    for (const Tuple* side : {&left, &right}) {
      for (std::size_t member = 0; member < recorded.inputs.size(); ++member) {
        arguments.push_back({(*side)[combined.size() + member]});
      }
    }
    const Tuple results = apply_combiner(*writer_, operation, arguments);
    combined.insert(combined.end(), results.begin(), results.end());
  }
  return combined;
}

Tuple Fold::take_inputs(const Known& known) const {
  return map_each(inputs_, [&](int fused) { return known[fused]; });
}

void Fold::give_results(Known& known, const Tuple& results) const {
  for (std::size_t member = 0; member < results_.size(); ++member) known[results_[member]] = results[member];
}

TupleMemory Fold::local(std::int64_t count) const {
  return {map_each(inputs_, [&](int fused) {
    return writer_->local_elements(writer_->group.fused_values[fused].dtype, count);
  })};
}

TupleMemory Fold::shared(std::int64_t count) const {
  return {map_each(inputs_, [&](int fused) {
    return writer_->shared_elements(writer_->group.fused_values[fused].dtype, count);
  })};
}

TupleMemory Fold::global(std::span<const int> values, std::int64_t count, bool writes, int flags) const {
  TupleMemory memory;
  for (std::size_t member = 0; member < results_.size(); ++member) {
    memory.members.push_back(writer_->elements_of(values[member],
                                                  writer_->group.fused_values[inputs_[member]].dtype,
                                                  graph::row_major({count}), writes, flags));
  }
  return memory;
}

std::vector<Pass> passes_of(Writer& writer, const Body& body) {
  const Group& group = writer.group;
  std::vector<Pass> passes;
  const auto pass_at = [&](int stage) -> Pass& {
    while (std::ssize(passes) <= stage) passes.push_back({Fold(writer)});
    return passes[stage];
  };

  // A fused value's stage is the number of passes that must come before it.
  std::vector<int> stages(group.fused_values.size());
  for (int at = 0; at < std::ssize(group.fused_values); ++at) {
    const FusedValue& fused = group.fused_values[at];
    if (fused.leader >= 0) stages[at] = stages[fused.leader];
    for (const int input : fused.inputs) stages[at] = std::max(stages[at], stages[input]);
    if (fused.leader < 0 && body.combines(at)) pass_at(stages[at]++).fold.add(at);
  }

  // An output may overwrite an input, so all are stored in the last pass that goes over the points.
  int last_stage = static_cast<int>(passes.size()) - 1;
  for (const Output& output : group.outputs) {
    if (!output.per_row) last_stage = std::max(last_stage, stages[output.fused]);
  }
  for (int output = 0; output < std::ssize(group.outputs); ++output) {
    if (!group.outputs[output].per_row) pass_at(last_stage).outputs.push_back(output);
  }

  for (Pass& pass : passes) {
    pass.roots = body.fused_values_of(pass.outputs);
    pass.roots.insert(pass.roots.end(), pass.fold.inputs().begin(), pass.fold.inputs().end());
    for (const int fused : body.cone(pass.roots, body.nothing_known())) {
      if (is_same_along_row(group, group.fused_values[fused])) pass.hoisted.push_back(fused);
    }
  }
  return passes;
}

std::vector<int> row_outputs_of(const Group& group) {
  std::vector<int> outputs;
  for (int output = 0; output < std::ssize(group.outputs); ++output) {
    if (group.outputs[output].per_row) outputs.push_back(output);
  }
  return outputs;
}

}  // namespace offhand::lower
