#include "exec/runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "exec/faults/launch_labels.hpp"
#include "exec/internal.hpp"
#include "exec/paging/paged_step.hpp"
#include "exec/plans/pacing.hpp"
#include "exec/profiling/calls.hpp"
#include "exec/replay/commands.hpp"
#include "graph/versions.hpp"
#include "lower/arithmetic/number.hpp"
#include "lower/merging.hpp"
#include "runtime/device/counters.hpp"
#include "runtime/device/interrupts.hpp"
#include "runtime/streams/stream_tracker.hpp"
#include "support/log.hpp"

namespace offhand::exec {
namespace {

const Scalar& constant_of(const graph::Snapshot& snapshot, const lower::ConstantId& id) {
  const graph::Operation& operation = snapshot.operation(id.operation);
  if (id.list == lower::ConstantId::List::value) return operation.as<graph::Constant>().value;
  return (id.list == lower::ConstantId::List::function ? operation.function()->constants
                                                       : operation.combiner()->identities)[id.index];
}

}  // namespace

void Runner::run(const Plan& plan, const graph::Snapshot& snapshot, std::span<const std::int64_t> origins,
                 bool may_hold_back) {
  plan_ = &plan;
  snapshot_ = &snapshot;
  try {
    begin(origins, may_hold_back);
    for (std::size_t first = 0, end = 0; first < plan.steps.size(); first = end) {
      while (!plan.steps[end++].ends_transaction) {
      }
      run_transaction(first, end);
    }
  } catch (...) {
    for (const auto& unfinished : fresh_) snapshot.values[unfinished.first].node->pages.reset();
    end();
    throw;
  }
  end();
}

void Runner::flush() {
  if (!batcher_.is_holding()) return;
  const std::string cause = batcher_.flush();
  const graph::Links nodes = std::move(held_back_);
  if (cause.empty()) return;
  const std::string message =
      "the device failed part of the way through some kernels, so what they write is incomplete: " + cause;
  const FaultTokenPtr failure = faults_.fail(message);
  failure->faults[0]->raised = true;
  for (const std::weak_ptr<graph::Node>& link : nodes) {
    if (const std::shared_ptr<graph::Node> node = link.lock()) node->made_by = failure;
  }
  throw DeviceError(message);
}

void Runner::begin(std::span<const std::int64_t> origins, bool may_hold_back) {
  const Plan& plan = *plan_;
  regions_.assign(snapshot_->values.size(), {});
  reads_paged_ = false;
  loop_ = {};
  bool has_tokens = plan.reports;
  const std::uint64_t now = graph::copy_clock.load(std::memory_order_relaxed);
  for (std::size_t at = 0; at < regions_.size(); ++at) {
    const graph::Snapshot::Value& value = snapshot_->values[at];
    if (value.node == nullptr) continue;
    graph::Node& node = *value.node;
    node.last_used = now;
    has_tokens = has_tokens || node.made_by || node.written_by;
    may_hold_back = may_hold_back && node.memory == Memory::device && node.sharers == 0;
    if (loop_.phase == 0) loop_ = node.loop;
    if (value.operation >= 0) continue;
    regions_[at] = node.buffer.region();
    if (!plan.origins.empty())
      regions_[at].address += (origins[at] - plan.origins[at]) * size_of(value.dtype);
    reads_paged_ = reads_paged_ || node.memory == Memory::paged;
  }
  is_profiled_ = profiling::is_on();
  // A graph has no time for each of its kernels.
  holds_back_ = may_hold_back && !is_profiled_ && plan.can_hold_back && !has_tokens && commands_ == nullptr &&
                runtime::current_stream == 0;
  if (!holds_back_) flush();
  for (const auto& pin : plan.pins) pins_.push_back(owner_of(*snapshot_->values[pin.first].node));

  const bool may_be_stopped = std::ranges::any_of(plan.steps, &Step::is_unbounded) &&
                              runtime::interrupt_check != nullptr &&
                              device_.backend().abilities().stops_launches;
  if (commands_ == nullptr && (has_tokens || may_be_stopped)) flow_.begin(plan, *snapshot_, may_be_stopped);
}

void Runner::end() {
  fresh_.clear();
  scratch_.clear();
  pins_.clear();
  flow_.end();
}

void Runner::run_transaction(std::size_t first, std::size_t end) {
  const auto steps = std::span(plan_->steps).subspan(first, end - first);
  for (const Step& step : steps) allocate(step);
  for (const int value : plan_->aliases) regions_[value] = regions_[plan_->buffer_of[value]];

  next_scratch_ = 0;
  has_launched_ = false;
  std::exception_ptr error;
  FaultTokenPtr failure;
  try {
    for (std::size_t at = first; at < end; ++at) {
      stop_record_ = flow_.stop_record_of(at);
      run_step(plan_->steps[at]);
    }
  } catch (const std::exception& cause) {
    const auto is_in_place = [](const Step::Completion& completion) { return completion.holder >= 0; };
    const auto overwrites = [&](const Step& step) {
      return std::ranges::any_of(step.completions, is_in_place);
    };
    if (!has_launched_ || std::ranges::none_of(steps, overwrites)) throw;
    // Trying again would repeat the writes that are done.
    const std::string message =
        fmt::format("{}: the device failed part of the way through, so what it writes is incomplete: {}",
                    steps[0].group().name, cause.what());
    failure = faults_.fail(message);
    failure->faults[0]->raised = true;
    error = std::make_exception_ptr(DeviceError(message));
  }

  for (const Step& step : steps) commit(step, failure);
  scratch_.clear();
  // This frees whatever no later step needs, the nodes of the snapshot among them.
  spent_.clear();
  for (std::size_t at = 0; at < pins_.size(); ++at) {
    if (plan_->pins[at].second < static_cast<int>(end)) pins_[at].reset();
  }
  if (error) std::rethrow_exception(error);
}

void Runner::allocate(const Step& step) {
  for (const int value : step.results) {
    graph::Node& node = *snapshot_->values[value].node;
    runtime::Buffer buffer =
        commands_ != nullptr ? commands_->allocate(node.bytes(), {node.producer->name, node.dtype},
                                                   step.external != nullptr || !step.program.zeroed.empty())
                             : make_storage(node, {node.producer->name, reads_paged_});
    regions_[value] = fresh_.emplace_back(value, std::move(buffer)).second.region();
  }
  if (snapshot_->is_paged) return;
  for (const std::int64_t bytes : step.program.scratch_bytes)
    scratch_.push_back(commands_ != nullptr ? commands_->allocate(bytes, {}, true) : device_.allocate(bytes));
}

void Runner::run_step(const Step& step) {
  step_ = &step;
  regions_.resize(snapshot_->values.size());
  if (step.label)
    commands_ != nullptr ? commands_->add_label(step.label)
                         : log_launch(*device_.backend().launch_log(), step, *snapshot_);
  if (snapshot_->is_paged) return run_paged(step);
  for (std::size_t at = 0; at < step.program.scratch_bytes.size(); ++at)
    regions_.push_back(scratch_[next_scratch_++].region());
  launch_whole(step);
}

void Runner::run_paged(const Step& step) {
  PagedStep paged(device_, *snapshot_, step, regions_);
  paged.prepare();
  if (paged.pieces() == nullptr) {
    launch_whole(step);
    return paged.finish();
  }
  if (step.printing >= 0) first_format_ = prints_.expect(snapshot_->operation(step.printing));
  try {
    for (const Piece& piece : paged.pieces()->all) {
      paged.load(piece);
      launch_all(piece.program, piece.executables);
      paged.store(piece);
    }
    paged.finish();
  } catch (const OutOfMemory& error) {
    // Trying again would repeat the pieces that are done.
    throw DeviceError(
        fmt::format("{}: the driver failed between two pieces, so what it writes is incomplete: {}",
                    step.group().name, error.what()));
  }
}

void Runner::launch_whole(const Step& step) {
  if (step.printing >= 0) first_format_ = prints_.expect(snapshot_->operation(step.printing));
  if (!step.external) return launch_all(step.program, step.executables);
  const ProfiledCall profiled = is_profiled_ ? describe_call(device_, *snapshot_, *plan_, step) : nullptr;
  if (commands_ != nullptr) return commands_->add_call(step.external, regions_, step.group().name, profiled);
  step.external->run(device_, regions_, step.group().name, profiled);
  has_launched_ = true;
}

void Runner::launch_all(const lower::Program& program,
                        std::span<const std::shared_ptr<runtime::Executable>> executables) {
  for (const int value : program.zeroed)
    commands_ != nullptr ? commands_->add_zero(regions_[value]) : device_.queue().zero(regions_[value]);
  for (std::size_t at = 0; at < executables.size(); ++at) launch(program.launches[at], executables[at], at);
}

std::uint64_t Runner::word_for(const lower::Binding& binding) const {
  using Source = lower::Binding::Source;
  const auto word = static_cast<std::uint64_t>(binding.word);
  switch (binding.source) {
    case Source::word: return word;
    case Source::address: return regions_[binding.value].address + word;
    case Source::constant: {
      const Scalar& constant = constant_of(*snapshot_, binding.constant);
      return word == 0 ? constant.real : constant.imag;
    }
    case Source::divisor: return lower::prepare_divisor(constant_of(*snapshot_, binding.constant))[word];
    case Source::fault_record:
      if (commands_ != nullptr)
        return commands_->record_for(snapshot_->operation(binding.constant.operation)).address;
      return flow_.record_of(binding.constant.operation).address;
    case Source::control: return commands_->control().address;
    case Source::print_buffer: return prints_.region().address;
    case Source::first_format: return first_format_;
  }
  internal_error("an argument has no source");
}

void Runner::launch(const lower::Launch& launch, const std::shared_ptr<runtime::Executable>& executable,
                    std::size_t number) {
  using Source = lower::Binding::Source;
  words_.resize(launch.bindings.size());
  std::ranges::transform(launch.bindings, words_.begin(), [&](const lower::Binding& binding) {
    return binding.source == Source::word ? static_cast<std::uint64_t>(binding.word) : word_for(binding);
  });
  const auto profiled = [&] { return describe_launch(device_, *snapshot_, *plan_, *step_, launch); };
  if (commands_ != nullptr)
    return commands_->add_launch(launch, executable, words_, is_profiled_ ? profiled() : nullptr);

  reads_.clear();
  writes_.clear();
  for (const lower::BufferAccess& access : launch.accesses)
    (access.writes ? writes_ : reads_).push_back(regions_[access.value].part(access.offset, access.bytes));
  for (std::size_t at = 0; plan_->reports && at < launch.bindings.size(); ++at) {
    const lower::Binding& binding = launch.bindings[at];
    if (binding.source == Source::fault_record)
      writes_.push_back(flow_.record_of(binding.constant.operation));
    if (binding.source == Source::print_buffer) writes_.push_back(prints_.region());
  }
  if (logs(LogTopic::kernel)) {
    log(LogTopic::kernel,
        fmt::format("{} on {}, {} blocks", launch.kernel.name, device_.name(), launch.blocks));
  }
  const runtime::Launch whole{0, launch.blocks, words_, reads_, writes_, launch.work, stop_record_};
  if (holds_back_) {
    if (batcher_.is_full()) flush();
    const bool chains = lower::is_tiny(launch, device_.backend().target());
    batcher_.add({executable, chains ? step_->chainable[number] : nullptr}, whole);
  } else {
    is_profiled_ ? launch_profiled(device_, profiled(), *executable, whole)
                 : device_.queue().launch(*executable, whole);
    ++runtime::counters.kernels_launched;
  }
  has_launched_ = true;
}

void Runner::commit(const Step& step, const FaultTokenPtr& failure) {
  const graph::Snapshot& snapshot = *snapshot_;
  for (const int operation : step.operations) {
    const graph::Snapshot::Entry& entry = snapshot.operations[operation];
    for (const graph::Snapshot::Value& value :
         std::span(snapshot.values).subspan(entry.first_value, entry.value_count)) {
      if (value.node != nullptr) value.node->computed_before = true;
    }
  }
  for (const auto [value, holder] : step.completions) {
    graph::Node& node = *snapshot.values[value].node;
    if (holder >= 0) {
      graph::move_storage(node, *snapshot.values[holder].node);
    } else {
      const auto own = std::ranges::find(fresh_, value, &std::pair<int, runtime::Buffer>::first);
      node.buffer = std::move(own->second);
      fresh_.erase(own);
    }
    if (holds_back_ && (node.handles > 0 || node.superseded) && node.producer->operand_count() > 0)
      held_back_.emplace_back(owner_of(node));
    flow_.mark(value, node);
    if (failure) node.made_by = failure;
    node.loop = loop_;
    node.stored.store(true, std::memory_order_release);
    spent_.push_back(std::move(node.producer));
  }
}

}  // namespace offhand::exec
