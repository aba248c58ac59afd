#include "exec/replay/tape.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "exec/exec.hpp"
#include "exec/internal.hpp"
#include "exec/replay/loop.hpp"
#include "graph/signature.hpp"

namespace offhand::exec {
namespace {

using graph::Handle;
using graph::Operation;
using graph::View;
using graph::Views;
using Is = Tape::Slot::Is;
using Does = Tape::Entry::Does;

const char* also_of_checkpoints() {
  return Interceptor::is_on_thread() ? ". Under a derivative, a checkpoint's function is such a step too"
                                     : "";
}

bool are_alike(const Operation& left, const Operation& right) {
  std::vector<std::int64_t> ours, theirs;
  graph::Signature::append_attributes(ours, left);
  graph::Signature::append_attributes(theirs, right);
  const auto same_layouts = [](const Views& some, const Views& others) {
    return std::ranges::equal(some, others, {}, &View::layout, &View::layout);
  };
  return ours == theirs && left.domain == right.domain && same_layouts(left.inputs, right.inputs) &&
         same_layouts(left.indexed, right.indexed) && graph::have_same_numbers(left, right);
}

bool are_alike(const Tape::Slot& left, const Tape::Slot& right, const TapeRecorder* outer) {
  if (left.node == right.node && !left.is_written) return true;
  if (left.is != right.is || left.dtype != right.dtype || left.size != right.size) return false;
  if (left.is == Is::generated) return are_alike(*left.generator, *right.generator);
  if (left.is != Is::captured) return true;
  return (left.content && left.content == right.content) ||
         (outer != nullptr && outer->is_counter(*left.node) && outer->is_counter(*right.node));
}

bool are_alike(const Tape& left, const Tape& right, bool is_nested, const TapeRecorder* outer,
               const char*& where) {
  for (std::size_t at = 0; at < std::min(left.entries.size(), right.entries.size()); ++at) {
    const Tape::Entry &ours = left.entries[at], &theirs = right.entries[at];
    where = ours.operation.name;
    if (ours.does != theirs.does || ours.operands != theirs.operands || ours.results != theirs.results ||
        ours.target_layouts != theirs.target_layouts || !are_alike(ours.operation, theirs.operation))
      return false;
    // What a nested loop captures is among its own entry's operands.
    const auto is_alike = [&](int slot) {
      return (is_nested && left.slots[slot].is == Is::captured && right.slots[slot].is == Is::captured) ||
             are_alike(left.slots[slot], right.slots[slot], outer);
    };
    if (!std::ranges::all_of(ours.operands, is_alike) || !std::ranges::all_of(ours.results, is_alike))
      return false;
    if (ours.loop && (ours.loop->rounds != theirs.loop->rounds ||
                      !are_alike(ours.loop->step, theirs.loop->step, true, outer, where)))
      return false;
  }
  where = "its end";
  return left.entries.size() == right.entries.size() && left.outputs == right.outputs &&
         left.slots.size() == right.slots.size();
}

}  // namespace

bool Tape::uses_round() const {
  return slots[0].last_use >= 0 || std::ranges::count(slots, Is::counter, &Slot::is) > 0;
}

std::optional<std::string> compare(Tape& first, const Tape& second, const TapeRecorder* outer) {
  const char* where = "";
  if (!are_alike(first, second, false, outer, where)) return where;
  for (std::size_t at = 0; at < first.slots.size(); ++at)
    first.slots[at].stride = second.slots[at].first - first.slots[at].first;
  return std::nullopt;
}

constinit thread_local TapeRecorder* TapeRecorder::current_ = nullptr;

TapeRecorder::TapeRecorder()
    : outer_(current()), outer_step_(std::exchange(graph::open_step, graph::fresh_visit())) {
  current_ = this;
}

TapeRecorder::~TapeRecorder() {
  current_ = outer_;
  graph::open_step = outer_step_;
}

void TapeRecorder::refuse(const char* operation) {
  if (current() == nullptr) return;
  throw Error(fmt::format(
      "{}: the step of iterate is recorded once and then runs on the device, so it cannot read "
      "an array on the host, move one, or make one whose shape depends on data. The round's number is "
      "an array too: use it only with Offhand's arrays and functions. Use x[i + arange(n)] for a slice, "
      "where for a choice and "
      "iterate_while to stop, and read or print the state afterwards{}",
      operation, also_of_checkpoints()));
}

int TapeRecorder::add_slot(Is is, const std::shared_ptr<graph::Node>& node) {
  tape_.slots.push_back({.is = is,
                         .dtype = node->dtype,
                         .size = node->size,
                         .node = node,
                         .is_own = node->step_of_birth == graph::open_step});
  node->is_placeholder = node->is_placeholder || (is != Is::captured && is != Is::generated);
  return numbers_[node.get()] = static_cast<int>(tape_.slots.size()) - 1;
}

int TapeRecorder::slot_of(const View& view, const char* operation) {
  const graph::Node& node = *view.node;
  if (const auto known = numbers_.find(&node); known != numbers_.end()) return known->second;
  if (node.is_placeholder) {
    const TapeRecorder* maker = outer_;
    while (maker != nullptr && !maker->numbers_.contains(&node)) maker = maker->outer_;
    if (maker == nullptr) graph::refuse_placeholder(operation);
  }
  // No other thread has a node that this step made.
  const bool is_generated = node.step_of_birth == graph::open_step && node.producer;
  const int slot = add_slot(is_generated ? Is::generated : Is::captured, view.node);
  if (is_generated) tape_.slots[slot].generator = node.producer;
  if (!is_generated) tape_.captures.push_back(slot);
  return slot;
}

void TapeRecorder::mark_written(int number, const char* operation) {
  Tape::Slot& slot = tape_.slots[number];
  if (!slot.is_own || number == 0) {
    throw Error(fmt::format(
        "{}: the step of iterate cannot write to {}{}", operation,
        number == 0 ? "the number of its round; write i + 1, not i += 1"
                    : "an array that it captures; make that array part of the state, and return it",
        also_of_checkpoints()));
  }
  slot.is_written = slot.node->is_placeholder = true;
  slot.node->step = 0;
  ++slot.node->writes;
}

Handle TapeRecorder::add_argument(const View& model) {
  Handle argument = graph::declare(model.node->dtype, model.layout.shape, *model.node->device);
  argument.view().node->unplaced = model.node->unplaced.load();
  add_slot(Is::argument, argument.view().node);
  return argument;
}

Handle TapeRecorder::add_declared(DType dtype, const Shape& shape, runtime::Device& device, bool has_zeros) {
  if (has_zeros)
    return graph::generate({.name = "empty", .domain = shape, .attributes = graph::Constant{Scalar{dtype}}},
                           dtype, device, false);
  Handle declared = graph::declare(dtype, shape, device);
  add_slot(Is::declared, declared.view().node);
  return declared;
}

void TapeRecorder::note_upload(const View& view, const void* data) {
  tape_.slots[slot_of(view, "array")].content =
      std::hash<std::string_view>()({static_cast<const char*>(data), view.node->bytes()});
}

std::vector<Handle> TapeRecorder::add_counters(std::uint64_t stream, runtime::Device& device) {
  std::vector<Handle> counters =
      outer_ != nullptr ? outer_->add_counters(stream, device) : std::vector<Handle>();
  const std::shared_ptr<graph::Node>& node =
      counters.emplace_back(graph::declare(DType::uint64, {}, device)).view().node;
  node->unplaced = true;
  Tape::Slot& slot = tape_.slots[add_slot(Is::counter, node)];
  slot.first = stream;
  slot.adds_first = outer_ == nullptr;
  return counters;
}

bool TapeRecorder::is_counter(const graph::Node& node) const {
  const auto known = numbers_.find(&node);
  return known != numbers_.end() ? tape_.slots[known->second].is == Is::counter
                                 : outer_ != nullptr && outer_->is_counter(node);
}

Tape::Entry& TapeRecorder::add_entry(Does does, Operation operation) {
  Tape::Entry entry{does, std::move(operation)};
  device_ = nullptr;
  unplaced_ = true;
  taints_.clear();
  for (std::size_t which = 0; which < entry.operation.operand_count(); ++which) {
    View& view = entry.operation.operand(which);
    const graph::Node& node = *view.node;
    const int slot = entry.operands.emplace_back(slot_of(view, entry.operation.name));
    if (which >= entry.operation.inputs.size() &&
        entry.operation.writes_indexed(static_cast<int>(which - entry.operation.inputs.size())))
      mark_written(slot, entry.operation.name);
    tape_.slots[slot].last_use = static_cast<int>(tape_.entries.size());
    if (!node.unplaced && !unplaced_) check_same_device(entry.operation.name, *device_, *node.device);
    if (device_ == nullptr || !node.unplaced) device_ = node.device;
    unplaced_ = unplaced_ && node.unplaced;
    for (const std::shared_ptr<graph::Taint>& taint : node.taints) graph::add_taint(taints_, taint);
    view.node.reset();
  }
  return tape_.entries.emplace_back(std::move(entry));
}

Handle TapeRecorder::add_result(DType dtype, const Shape& shape) {
  Handle result = graph::declare(dtype, shape, *device_);
  result.view().node->unplaced = unplaced_;
  result.view().node->taints = taints_;
  tape_.entries.back().results.push_back(add_slot(Is::result, result.view().node));
  return result;
}

std::vector<Handle> TapeRecorder::compute(Operation operation, std::span<const DType> dtypes) {
  if (operation.has_effects()) graph::observe_write(operation, {});
  const Tape::Entry& entry = add_entry(Does::compute, std::move(operation));
  std::vector<Handle> results;
  for (const DType dtype : dtypes)
    results.push_back(add_result(dtype, entry.operation.result_shape(static_cast<int>(results.size()))));
  return results;
}

void TapeRecorder::write(Operation operation, std::span<const View> targets, bool fills) {
  std::vector<int> slots;
  for (const View& target : targets)
    mark_written(slots.emplace_back(slot_of(target, operation.name)), operation.name);
  graph::observe_write(operation, targets);
  Tape::Entry& entry = add_entry(fills ? Does::fill : Does::write, std::move(operation));
  for (const View& target : targets) entry.target_layouts.push_back(target.layout);
  for (const int slot : slots) tape_.slots[slot].last_use = static_cast<int>(tape_.entries.size()) - 1;
  entry.results = std::move(slots);
}

std::vector<Handle> TapeRecorder::add_loop(std::shared_ptr<const Loop> loop, std::span<const View> state,
                                           std::span<const View> captures) {
  Operation operation{.name = "iterate",
                      .inputs = {state.begin(), state.end()},
                      .indexed = {captures.begin(), captures.end()}};
  add_entry(Does::loop, std::move(operation)).loop = std::move(loop);
  std::vector<Handle> results;
  for (const View& view : state) results.push_back(add_result(view.node->dtype, view.layout.shape));
  return results;
}

Tape TapeRecorder::finish(std::span<const View> outputs) {
  for (const View& output : outputs) {
    int slot = slot_of(output, "iterate");
    const Is is = tape_.slots[slot].is;
    const bool is_whole = output.layout.size() == output.node->size && graph::is_row_major(output.layout);
    if (!is_whole || slot == 0 || (is != Is::argument && is != Is::result && !tape_.slots[slot].is_written) ||
        std::ranges::count(tape_.outputs, slot) > 0)
      slot = slot_of(compute(graph::copy_operation("copy", output), std::array{output.node->dtype})[0].view(),
                     "iterate");
    graph::observe(*tape_.slots[slot].node);
    tape_.outputs.push_back(slot);
  }
  for (const int slot : tape_.outputs) tape_.slots[slot].last_use = static_cast<int>(tape_.entries.size());
  for (const Tape::Slot& slot : tape_.slots) {
    for (const View& output : outputs) refuse_lost_write(*slot.node, *output.node);
  }
  return std::move(tape_);
}

}  // namespace offhand::exec
