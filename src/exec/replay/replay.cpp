#include <algorithm>
#include "exec/evaluator.hpp"
#include "exec/exec.hpp"
#include "exec/replay/loop.hpp"

namespace offhand::exec {
namespace {

using graph::Handle;
using graph::Operation;
using graph::View;
using graph::Views;
using Is = Tape::Slot::Is;
using Does = Tape::Entry::Does;

class Replayer {
 public:
  Replayer(const Tape& tape, std::vector<Handle> arguments, std::span<const View> captures)
      : tape_(tape),
        device_(*arguments[0].view().node->device),
        round_(arguments[0].view()),
        arrays_(tape.slots.size()) {
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      if (tape.slots[at].last_use >= 0) arrays_[at] = std::move(arguments[at]);
    }
    for (std::size_t at = 0; at < captures.size(); ++at) {
      const int slot = tape.captures[at];
      const View& view = captures[at];
      arrays_[slot] = tape.slots[slot].is_written
                          ? record(graph::copy_operation("copy", view), view.node->dtype)
                          : Handle(view);
    }
  }

  std::vector<Handle> run() {
    for (int at = 0; at < std::ssize(tape_.entries); ++at) {
      const Tape::Entry& entry = tape_.entries[at];
      if (elide_copy(entry, at)) continue;
      const profiling::LineScope line(entry.operation.line);
      Operation operation = entry.operation;
      for (std::size_t which = 0; which < operation.operand_count(); ++which)
        operation.operand(which).node = node_of(entry.operands[which]);
      const bool writes = entry.does == Does::write || entry.does == Does::fill;
      writes ? replay_write(entry, std::move(operation), at) : replay_call(entry, std::move(operation));
      for (const std::vector<int>* slots : {&entry.operands, &entry.results}) {
        for (const int slot : *slots) {
          if (tape_.slots[slot].last_use <= at) arrays_[slot].reset();
        }
      }
    }
    std::vector<Handle> outputs;
    for (const int slot : tape_.outputs)
      outputs.emplace_back(View{node_of(slot), graph::row_major({tape_.slots[slot].size})});
    return outputs;
  }

 private:
  Handle number(std::uint64_t value) const {
    return graph::generate({.name = "number", .attributes = graph::Constant{{DType::uint64, value}}},
                           DType::uint64, device_, true);
  }

  static Handle apply(Op op, std::initializer_list<const Handle*> operands) {
    Operation operation{.name = "random", .attributes = graph::Elementwise{op}};
    for (const Handle* operand : operands) operation.inputs.push_back({operand->view().node, {}});
    return record(std::move(operation), DType::uint64);
  }

  Handle make(const Tape::Slot& slot) const {
    if (slot.is == Is::generated)
      return graph::generate(graph::Operation(*slot.generator), slot.dtype, device_, false);
    if (slot.is != Is::counter) return declare(slot.dtype, {slot.size}, device_);
    const Handle round = apply(Op::cast, {&round_}), stride = number(slot.stride),
                 first = number(slot.adds_first ? slot.first : 0);
    const Handle passed = apply(Op::multiply, {&round, &stride});
    return apply(Op::add, {&first, &passed});
  }

  const std::shared_ptr<graph::Node>& node_of(int slot) {
    if (!arrays_[slot]) arrays_[slot] = make(tape_.slots[slot]);
    return arrays_[slot]->view().node;
  }

  /// A copy of an array that nothing else will read takes its place, so that a write to the copy costs only
  /// its own elements. The host's rounds keep a copy that is not written: it makes a write's faults last.
  bool elide_copy(const Tape::Entry& entry, int at) {
    const Operation& copy = entry.operation;
    if (entry.does != Does::compute || !(copy.is_elementwise(Op::positive) || copy.is_elementwise(Op::cast)))
      return false;
    const Tape::Slot &from = tape_.slots[entry.operands[0]], &to = tape_.slots[entry.results[0]];
    std::optional<Handle>& source = arrays_[entry.operands[0]];
    if (!source || from.last_use > at || (from.is != Is::argument && from.is != Is::result) ||
        from.dtype != to.dtype || from.size != to.size || !graph::is_row_major(copy.inputs[0].layout))
      return false;
    const bool gains = to.is_written || (from.is_written && Capturing::current() != nullptr);
    const graph::Node& node = *source->view().node;
    if (!gains || node.handles > 1 || node.sharers > 0 || node.memory != Memory::device ||
        Interceptor::is_on_thread() || TapeRecorder::current() != nullptr)
      return false;
    arrays_[entry.results[0]] = std::exchange(source, std::nullopt);
    return true;
  }

  void replay_call(const Tape::Entry& entry, Operation operation) {
    std::vector<DType> dtypes;
    for (const int slot : entry.results) dtypes.push_back(tape_.slots[slot].dtype);
    std::vector<Handle> results = entry.loop ? run_loop(entry.loop, operation.inputs, operation.indexed).state
                                             : record(std::move(operation), dtypes);
    for (std::size_t at = 0; at < results.size(); ++at) arrays_[entry.results[at]] = std::move(results[at]);
  }

  void replay_write(const Tape::Entry& entry, Operation operation, int at) {
    Views targets;
    for (std::size_t which = 0; which < entry.results.size(); ++which)
      targets.push_back({node_of(entry.results[which]), entry.target_layouts[which]});
    if (entry.does == Does::fill) return fill(std::move(operation), targets[0]);
    std::vector<std::shared_ptr<const void>> temporaries;
    for (const int slot : std::span(entry.operands).first(operation.inputs.size())) {
      if (tape_.slots[slot].last_use > at || !arrays_[slot] || std::ranges::count(entry.results, slot) > 0)
        continue;
      temporaries.push_back(std::make_shared<Handle>(std::move(*arrays_[slot])));
      arrays_[slot].reset();
    }
    write(std::move(operation), targets, std::move(temporaries));
  }

  const Tape& tape_;
  runtime::Device& device_;
  Handle round_;
  std::vector<std::optional<Handle>> arrays_;
};

}  // namespace

std::vector<Handle> replay(const Tape& step, std::vector<Handle> arguments, std::span<const View> captures) {
  Replayer replayer(step, std::move(arguments), captures);
  return replayer.run();
}

}  // namespace offhand::exec
