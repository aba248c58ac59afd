#include "exec/runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "exec/faults/launch_labels.hpp"
#include "exec/internal.hpp"
#include "exec/paging/paged_step.hpp"
#include "lower/arithmetic/number.hpp"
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

bool is_unbounded(const lower::Launch& launch) { return launch.work >= runtime::unbounded_work; }

}  // namespace

void Runner::run(const Plan& plan, const graph::Snapshot& snapshot) {
  snapshot_ = &snapshot;
  regions_.clear();
  reads_paged_ = makes_paged_ = false;
  const std::uint64_t now = graph::copy_clock.load(std::memory_order_relaxed);
  for (const graph::Snapshot::Value& value : snapshot.values) {
    if (value.node != nullptr) value.node->last_used = now;
    regions_.push_back(value.operation < 0 ? value.node->buffer.region() : runtime::Region{});
    if (value.node != nullptr && value.node->memory == Memory::paged)
      (value.operation < 0 ? reads_paged_ : makes_paged_) = true;
  }
  tokens_.assign(snapshot.operations.size(), nullptr);
  for (const Step& step : plan.steps) {
    try {
      allocate_results(step);
      if (step.label) log_launch(*device_.backend().launch_log(), step, snapshot);
      reads_paged_ || makes_paged_ ? run_paged(step) : run_plain(step);
    } catch (...) {
      buffers_.clear();
      for (const int value : step.results) snapshot.values[value].node->pages.reset();
      throw;
    }
    commit(step);
  }
}

void Runner::allocate_results(const Step& step) {
  regions_.resize(snapshot_->values.size());
  for (const int value : step.results) {
    graph::Node& node = *snapshot_->values[value].node;
    regions_[value] = buffers_.emplace_back(make_storage(node, {node.producer->name, reads_paged_})).region();
  }
}

void Runner::run_plain(const Step& step) {
  for (const std::int64_t bytes : step.program.scratch_bytes)
    regions_.push_back(buffers_.emplace_back(device_.allocate(bytes)).region());
  prepare_reports(step);
  launch_whole(step);
}

void Runner::run_paged(const Step& step) {
  PagedStep paged(device_, *snapshot_, step, regions_);
  paged.prepare();
  prepare_reports(step);
  if (paged.pieces() == nullptr) {
    launch_whole(step);
    return paged.finish();
  }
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
                    step.group.name, error.what()));
  }
}

void Runner::prepare_reports(const Step& step) {
  if (step.printing >= 0) first_format_ = prints_.expect(snapshot_->operation(step.printing));
  issue_tokens(step);
}

void Runner::launch_whole(const Step& step) {
  if (step.external) return step.external->run(device_, regions_, step.group.name);
  launch_all(step.program, step.executables);
}

void Runner::launch_all(const lower::Program& program,
                        std::span<const std::shared_ptr<runtime::Executable>> executables) {
  for (const int value : program.zeroed) device_.queue().zero(regions_[value]);
  for (std::size_t at = 0; at < executables.size(); ++at) launch(program.launches[at], *executables[at]);
}

void Runner::issue_tokens(const Step& step) {
  const graph::Snapshot& snapshot = *snapshot_;
  const bool may_be_stopped = runtime::interrupt_check != nullptr &&
                              std::ranges::any_of(step.program.launches, is_unbounded) &&
                              device_.backend().abilities().stops_launches;
  faults_.reserve(static_cast<int>(step.faulting.size()) + (may_be_stopped ? 1 : 0));
  stop_token_ = may_be_stopped ? faults_.issue_for_stop() : nullptr;
  for (const int operation : step.operations) {
    const graph::Snapshot::Entry& source = snapshot.operations[operation];
    const graph::Operation& recorded = *source.operation;
    FaultTokenPtr token = stop_token_;
    const auto depend_on = [&](const FaultTokenPtr& other) {
      if (other) token = faults_.join(std::move(token), other);
    };
    // A pending node holds the faults of the writes that came before it was recorded.
    for (int result = 0; result < source.value_count; ++result) {
      if (graph::Node* node = snapshot.values[source.first_value + result].node) {
        depend_on(node->made_by);
        node->computed_before = true;
      }
    }
    const bool is_write = snapshot.writes && operation + 1 == std::ssize(snapshot.operations);
    for (std::size_t operand = 0; operand < recorded.inputs.size() + recorded.indexed.size(); ++operand) {
      const graph::Snapshot::Value& value = snapshot.values[snapshot.input(operation, operand)];
      const FaultTokenPtr& made_by = value.node->producer ? tokens_[value.operation] : value.node->made_by;
      if (made_by) depend_on(is_write ? faults_.renew(made_by) : made_by);
      if (is_write) depend_on(value.node->written_by);
    }
    // Written arrays that had already gone wrong make this function's own faults mere consequences.
    const bool can_fault = std::ranges::find(step.faulting, operation) != step.faulting.end();
    for (std::size_t target = 0; is_write && can_fault && target < snapshot.targets.size(); ++target) {
      depend_on(snapshot.values[snapshot.targets[target].value].node->written_by);
    }
    tokens_[operation] = can_fault ? faults_.issue(recorded, std::move(token)) : std::move(token);
  }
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
    case Source::fault_record: return faults_.record_of(*tokens_[binding.constant.operation]).address;
    case Source::print_buffer: return prints_.region().address;
    case Source::first_format: return first_format_;
  }
  internal_error("an argument has no source");
}

void Runner::set_footprint(std::span<const lower::BufferAccess> accesses) {
  reads_.clear();
  writes_.clear();
  for (const lower::BufferAccess& access : accesses)
    (access.writes ? writes_ : reads_).push_back(regions_[access.value].part(access.offset, access.bytes));
}

void Runner::launch(const lower::Launch& launch, runtime::Executable& executable) {
  using Source = lower::Binding::Source;
  set_footprint(launch.accesses);
  words_.clear();
  for (const lower::Binding& binding : launch.bindings) {
    words_.push_back(word_for(binding));
    if (binding.source == Source::fault_record)
      writes_.push_back(faults_.record_of(*tokens_[binding.constant.operation]));
    if (binding.source == Source::print_buffer) writes_.push_back(prints_.region());
  }
  if (logs(LogTopic::kernel)) {
    log(LogTopic::kernel,
        fmt::format("{} on {}, {} blocks", launch.kernel.name, device_.name(), launch.blocks));
  }
  const std::uint64_t stop_record = stop_token_ ? faults_.record_of(*stop_token_).address : 0;
  device_.queue().launch(executable, {0, launch.blocks, words_, reads_, writes_, launch.work, stop_record});
  ++runtime::counters.kernels_launched;
}

void Runner::commit(const Step& step) {
  const graph::Snapshot& snapshot = *snapshot_;
  const int last = step.operations.back();
  const graph::Operation& operation = snapshot.operation(last);
  if (const FaultTokenPtr& token = tokens_[last]) {
    const auto mark = [&](int value) {
      FaultTokenPtr& written_by = snapshot.values[value].node->written_by;
      written_by = faults_.join(std::move(written_by), token);
    };
    if (snapshot.writes && last + 1 == std::ssize(snapshot.operations)) {
      for (const graph::Snapshot::Target& target : snapshot.targets) mark(target.value);
    }
    for (int table = 0; table < std::ssize(operation.indexed); ++table) {
      if (operation.writes_indexed(table)) mark(snapshot.indexed(last, table));
    }
  }

  for (std::size_t at = 0; at < step.results.size(); ++at) {
    const graph::Snapshot::Value& value = snapshot.values[step.results[at]];
    graph::Node& node = *value.node;
    node.buffer = std::move(buffers_[at]);
    node.made_by = tokens_[value.operation];
    node.stored = true;
    spent_.push_back(std::move(node.producer));
  }
  buffers_.clear();
  // This frees whatever no later step needs, the nodes of the snapshot among them.
  spent_.clear();
}

}  // namespace offhand::exec
