#include "exec/replay/loop.hpp"

#include <algorithm>
#include <chrono>

#include "exec/faults/nan_trap.hpp"
#include "exec/internal.hpp"
#include "exec/replay/commands.hpp"
#include "exec/replay/round_check.hpp"
#include "runtime/device/interrupts.hpp"

namespace offhand::exec {
namespace {

using graph::Handle;
using graph::Node;
using graph::Operation;
using graph::View;
using graph::Views;
using Clock = std::chrono::steady_clock;

/// Between two looks at Ctrl-C, and at whether the loop has ended.
constexpr std::chrono::milliseconds batch_time{4};

void check_interrupt() {
  if (runtime::interrupt_check != nullptr) runtime::interrupt_check();
  RoundCheck::run();
}

Handle constant(std::int64_t value, runtime::Device& device) {
  const Scalar number{DType::int64, static_cast<std::uint64_t>(value)};
  return graph::generate({.name = "number", .attributes = graph::Constant{number}}, DType::int64, device,
                         false);
}

Operation scalar_operation(Op op, std::initializer_list<const Handle*> operands) {
  Operation operation{.name = "iterate", .attributes = graph::Elementwise{op}};
  for (const Handle* operand : operands) operation.inputs.push_back({operand->view().node, {}});
  return operation;
}

Views views_of(std::span<const Handle> arrays) {
  Views views;
  for (const Handle& array : arrays) views.push_back(array.view());
  return views;
}

bool is_true(const Handle& flag) {
  bool value = false;
  download({flag.view().node, {}}, &value);
  return value;
}

/// Printed lines, pages and the trap of NaNs need the host in each round, and so does a loop within the loop.
bool needs_host(const Loop& loop, std::span<const View> state, std::span<const View> captures) {
  const auto is_paged = [](const View& view) { return view.node->memory == Memory::paged; };
  const auto is_for_host = [](const Tape::Entry& entry) {
    return entry.loop || (entry.operation.function() != nullptr && entry.operation.function()->prints());
  };
  return traps_nan() || std::ranges::any_of(state, is_paged) || std::ranges::any_of(captures, is_paged) ||
         std::ranges::any_of(loop.step.entries, is_for_host);
}

LoopResult run_on_host(const Loop& loop, std::vector<Handle> state, std::span<const View> captures,
                       runtime::Device& device) {
  std::int64_t round = 0;
  for (; loop.rounds ? round < *loop.rounds : is_true(state.back()); ++round) {
    state.insert(state.begin(), constant(round, device));
    state = replay(loop.step, std::move(state), captures);
    evaluate(views_of(state));
    check_interrupt();
  }
  return {std::move(state), round};
}

/// Holds the captured arrays in place, and gives the step nodes of its own for their memory.
class Captured {
 public:
  Captured(DeviceLock& lock, std::span<const View> views) : views_(views), device_(lock->device) {
    for (const View& view : views) graph::check_open_views("iterate", view, false);
    for (const View& view : views) lock->store(*view.node);
    for (const View& view : views) {
      Node& node = *view.node;
      node.open_views.push_back({&view.layout, false, true});
      is_shared = is_shared || node.sharers > 0;
      if (node.written_by && node.written_by->has_unraised())
        faults = lock->faults.join(faults, node.written_by);
      faults = lock->faults.join(faults, node.made_by);
      aliases.push_back(alias_of(node.dtype, regions.emplace_back(node.buffer.region()), device_));
    }
  }
  Captured(const Captured&) = delete;

  ~Captured() {
    const DeviceLock lock(device_);
    for (const View& view : views_)
      std::erase_if(view.node->open_views,
                    [&](const graph::OpenView& open) { return open.layout == &view.layout; });
  }

  static Handle alias_of(DType dtype, const runtime::Region& region, runtime::Device& device) {
    return stored_in({region, nullptr}, dtype, device);
  }

  static Handle stored_in(runtime::Buffer memory, DType dtype, runtime::Device& device) {
    Handle array = graph::declare(dtype, {memory.region().bytes / size_of(dtype)}, device);
    array.view().node->buffer = std::move(memory);
    array.view().node->stored = true;
    return array;
  }

  std::vector<Handle> aliases;
  std::vector<runtime::Region> regions;
  FaultTokenPtr faults;
  bool is_shared = false;

 private:
  std::span<const View> views_;
  runtime::Device& device_;
};

/// Replays one round into the list. The state starts with the round's number, if that is counted.
void capture(const Loop& loop, CommandList& commands, std::vector<Handle> state, const Captured& captured,
             bool counts, runtime::Device& device) {
  std::vector<Handle> arguments;
  if (!counts) arguments.push_back(constant(0, device));
  for (const Handle& array : state) {
    Node& node = *array.view().node;
    arguments.push_back(Captured::stored_in(commands.add_state(std::move(node.buffer)), node.dtype, device));
  }
  const Handle round(arguments[0].view());
  std::vector<Handle> outputs = replay(loop.step, std::move(arguments), views_of(captured.aliases));
  if (counts) {
    const Handle one = constant(1, device);
    outputs.insert(outputs.begin(), record(scalar_operation(Op::add, {&round, &one}), DType::int64));
  }
  evaluate(views_of(outputs));
  DeviceLock(device)->start_writes();

  std::vector<runtime::Region> regions;
  for (Handle& output : outputs) {
    if (!commands.can_hold_state(output.view().node->buffer.region())) {
      DeviceLock lock(device);
      output = packed_copy(lock, output.view());
    }
    regions.push_back(output.view().node->buffer.region());
  }
  if (!loop.rounds) {
    // The last launch of a round makes the count of rounds negative, if the loop is to end.
    const Handle control = Captured::alias_of(DType::int64, commands.control(), device);
    control.view().node->memory = Memory::pinned;  // So that the write starts at once, and in place.
    const Handle ended = record(scalar_operation(Op::negative, {outputs.data()}), DType::int64);
    const View target{control.view().node, {}};
    write(scalar_operation(Op::where, {&outputs.back(), outputs.data(), &ended}), {&target, 1});
  }
  commands.close(regions, captured.regions);
}

/// Starts rounds in batches, and is never more than two ahead of the device. Gives those that had their
/// effect.
std::int64_t run_batches(const Loop& loop, CommandList& commands, runtime::Device& device,
                         FaultTokenPtr& faults) {
  // The host's own memory says at once whether to go on.
  const bool polls_each_round = !loop.rounds && device.backend().shares_host_memory();
  const double brief_work = device.backend().shares_host_memory() ? 1 << 22 : 0x1p33;
  const double most_rounds = loop.rounds ? 1024.0 / static_cast<double>(commands.size() + 1) : 4;
  auto batch = static_cast<std::int64_t>(
      std::clamp(std::min(brief_work / (commands.work() + 1), most_rounds), 1.0, 1024.0));
  std::unique_ptr<runtime::Event> earlier;
  Clock::time_point checked = Clock::now();
  for (std::int64_t started = 0; !loop.rounds || started < *loop.rounds;) {
    const Clock::time_point start = Clock::now();
    {
      DeviceLock lock(device);
      const std::int64_t count = polls_each_round ? 1
                                 : loop.rounds    ? std::min(batch, *loop.rounds - started)
                                                  : batch;
      commands.run(count, loop.rounds.value_or(4 * started));
      started += count;
      if (commands.has_reports()) {
        lock.wait();
        const CommandList::Progress progress = commands.read_progress(lock->faults);
        faults = lock->faults.join(faults, progress.faults);
        if (progress.faults || progress.control < 0)
          return loop.rounds ? started : std::abs(progress.control);
      } else if (started < *loop.rounds) {
        if (const std::unique_ptr<runtime::Event> event = std::exchange(earlier, device.queue().mark()))
          lock.wait(*event);
      }
    }
    const Clock::time_point end = Clock::now();
    // The rounds after a loop's end do nothing, but still take a launch each.
    if (end - start < batch_time && (loop.rounds || batch * 4 <= started || batch < 16)) batch *= 2;
    if (end - checked > batch_time) {
      checked = end;
      check_interrupt();
    }
  }
  return *loop.rounds;
}

LoopResult run_on_device(const Loop& loop, std::vector<Handle> state, std::span<const View> captures,
                         runtime::Device& device) {
  if (!loop.rounds && !is_true(state.back())) return {std::move(state), 0};
  const bool counts = !loop.rounds || loop.step.uses_round();
  if (counts) state.insert(state.begin(), constant(0, device));
  evaluate(views_of(state));
  std::vector<DType> dtypes;
  FaultTokenPtr faults;
  std::optional<Captured> captured;
  std::optional<CommandList> commands;
  {
    DeviceLock lock(device);
    faults = captured.emplace(lock, captures).faults;
    for (const Handle& array : state) {
      dtypes.push_back(array.view().node->dtype);
      faults = lock->faults.join(faults, array.view().node->made_by);
    }
    if (captured->is_shared) device.queue().follow(runtime::default_stream);
    const bool is_guarded = !loop.rounds && !device.backend().shares_host_memory();
    commands.emplace(device, is_guarded, !loop.rounds);
  }
  {
    const Capturing capturing(device, *commands);
    capture(loop, *commands, std::move(state), *captured, counts, device);
  }

  LoopResult result{.rounds = run_batches(loop, *commands, device, faults)};
  DeviceLock lock(device);
  if (captured->is_shared) lock.wait(false);
  commands->discount_after(result.rounds);
  std::vector<runtime::Buffer> memory = commands->take_state(result.rounds);
  for (std::size_t at = counts ? 1 : 0; at < memory.size(); ++at)
    result.state.emplace_back(Captured::stored_in(std::move(memory[at]), dtypes[at], device))
        .view()
        .node->made_by = faults;
  commands.reset();
  return result;
}

}  // namespace

Views captures_of(const Tape& step) {
  Views views;
  for (const int slot : step.captures)
    views.push_back({step.slots[slot].node, graph::row_major({step.slots[slot].size})});
  return views;
}

LoopResult run_loop(const std::shared_ptr<const Loop>& shared, std::span<const View> state,
                    std::span<const View> captures) {
  constexpr std::int64_t endless = std::int64_t{1} << 32;
  const Loop& loop = *shared;
  Operation operands{.name = "iterate",
                     .inputs = {state.begin(), state.end()},
                     .indexed = {captures.begin(), captures.end()}};
  if (Interceptor* layer = Interceptor::of(operands)) return layer->repeat(shared, state, captures);
  if (TapeRecorder* outer = TapeRecorder::current())
    return {outer->add_loop(shared, state, captures), loop.rounds.value_or(endless)};
  if (loop.deferred) return {loop.deferred(state), 1};
  runtime::Device& device = settle_device(operands);
  const std::vector<Handle> held(operands.indexed.begin(), operands.indexed.end());
  std::vector<Handle> copies;
  for (const View& view : operands.inputs) {
    Node& copy =
        *copies.emplace_back(record(graph::copy_operation("copy", view), view.node->dtype)).view().node;
    copy.unplaced = false;
  }
  report_at_exit(device);

  const bool is_brief = loop.rounds && *loop.rounds < 2;
  LoopResult result = is_brief || needs_host(loop, views_of(copies), operands.indexed)
                          ? run_on_host(loop, std::move(copies), operands.indexed, device)
                          : run_on_device(loop, std::move(copies), operands.indexed, device);
  for (std::size_t at = 0; at < state.size(); ++at)
    result.state[at] = Handle(result.state[at].view().node, graph::row_major(state[at].layout.shape));
  return result;
}

}  // namespace offhand::exec
