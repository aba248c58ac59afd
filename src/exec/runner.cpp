#include "exec/runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "exec/flights.hpp"
#include "exec/internal.hpp"
#include "exec/library_calls.hpp"
#include "exec/paged_step.hpp"
#include "lower/arithmetic/number.hpp"
#include "runtime/counters.hpp"
#include "runtime/interrupts.hpp"
#include "runtime/scheduler.hpp"
#include "support/log.hpp"

namespace offhand::exec {
namespace {

const Scalar& constant_of(const graph::Snapshot& snapshot, const lower::ConstantId& id) {
  const graph::Recipe& recipe = *snapshot.operations[id.operation].recipe;
  if (id.list == lower::ConstantId::List::value) return recipe.value;
  return (id.list == lower::ConstantId::List::function ? recipe.function->constants
                                                       : recipe.combiner.identities)[id.index];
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
  tickets_.assign(snapshot.operations.size(), nullptr);
  for (const Step& step : plan.steps) {
    try {
      allocate_results(step);
      if (step.label) record_flight(*device_.backend().flight_log(), step, snapshot);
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
    regions_[value] = buffers_.emplace_back(make_storage(node, {node.recipe->name, reads_paged_})).region();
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
  if (step.printing >= 0) first_format_ = prints_.expect(*snapshot_->operations[step.printing].recipe);
  issue_tickets(step);
}

void Runner::launch_whole(const Step& step) {
  if (step.program.copy) return call_copy(device_, *step.program.copy, regions_);
  if (!step.program.product) return launch_all(step.program, step.executables);
  set_footprint(step.library_touches);
  device_.scheduler().announce(reads_, writes_);
  call_library(device_, *step.program.product, regions_);
}

void Runner::launch_all(const lower::Program& program,
                        std::span<const std::shared_ptr<runtime::Executable>> executables) {
  for (const int value : program.zeroed) device_.queue().zero(regions_[value]);
  for (std::size_t at = 0; at < executables.size(); ++at) launch(program.launches[at], *executables[at]);
}

void Runner::issue_tickets(const Step& step) {
  const graph::Snapshot& snapshot = *snapshot_;
  const bool may_be_stopped = runtime::interrupt_check != nullptr &&
                              std::ranges::any_of(step.program.launches, is_unbounded) &&
                              device_.backend().abilities().stops_launches;
  faults_.reserve(static_cast<int>(step.faulting.size()) + (may_be_stopped ? 1 : 0));
  stop_ticket_ = may_be_stopped ? faults_.issue_for_stop() : nullptr;
  for (const int operation : step.operations) {
    const graph::Snapshot::Operation& source = snapshot.operations[operation];
    const graph::Recipe& recipe = *source.recipe;
    TicketPtr ticket = stop_ticket_;
    const auto depend_on = [&](const TicketPtr& other) {
      if (other) ticket = faults_.join(std::move(ticket), other);
    };
    // A pending node holds the faults of the writes that came before it was recorded.
    for (int result = 0; result < source.value_count; ++result) {
      if (graph::Node* node = snapshot.values[source.first_value + result].node) {
        depend_on(node->made_by);
        node->computed_before = true;
      }
    }
    const bool is_write = snapshot.writes && operation + 1 == std::ssize(snapshot.operations);
    for (std::size_t operand = 0; operand < recipe.inputs.size() + recipe.tables.size(); ++operand) {
      const graph::Snapshot::Value& value = snapshot.values[snapshot.input(operation, operand)];
      const TicketPtr& made_by = value.node->recipe ? tickets_[value.operation] : value.node->made_by;
      if (made_by) depend_on(is_write ? faults_.renew(made_by) : made_by);
      if (is_write) depend_on(value.node->written_by);
    }
    // Written arrays that had already gone wrong make this function's own faults mere consequences.
    const bool can_fault = std::ranges::find(step.faulting, operation) != step.faulting.end();
    for (std::size_t target = 0; is_write && can_fault && target < snapshot.targets.size(); ++target) {
      depend_on(snapshot.values[snapshot.targets[target].value].node->written_by);
    }
    tickets_[operation] = can_fault ? faults_.issue(recipe, std::move(ticket)) : std::move(ticket);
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
    case Source::fault_record: return faults_.record_of(*tickets_[binding.constant.operation]).address;
    case Source::print_buffer: return prints_.region().address;
    case Source::first_format: return first_format_;
  }
  internal_error("an argument has no source");
}

void Runner::set_footprint(std::span<const lower::Touch> touches) {
  reads_.clear();
  writes_.clear();
  for (const lower::Touch& touch : touches)
    (touch.writes ? writes_ : reads_).push_back(regions_[touch.value].part(touch.offset, touch.bytes));
}

void Runner::launch(const lower::Launch& launch, runtime::Executable& executable) {
  using Source = lower::Binding::Source;
  set_footprint(launch.touches);
  words_.clear();
  for (const lower::Binding& binding : launch.bindings) {
    words_.push_back(word_for(binding));
    if (binding.source == Source::fault_record)
      writes_.push_back(faults_.record_of(*tickets_[binding.constant.operation]));
    if (binding.source == Source::print_buffer) writes_.push_back(prints_.region());
  }
  if (logs(LogTopic::kernel)) {
    log(LogTopic::kernel,
        fmt::format("{} on {}, {} blocks", launch.kernel.name, device_.name(), launch.blocks));
  }
  const std::uint64_t stop_record = stop_ticket_ ? faults_.record_of(*stop_ticket_).address : 0;
  device_.queue().launch(executable, {0, launch.blocks, words_, reads_, writes_, launch.work, stop_record});
  ++runtime::counters.kernels_launched;
}

void Runner::commit(const Step& step) {
  const graph::Snapshot& snapshot = *snapshot_;
  const int last = step.operations.back();
  const graph::Recipe& recipe = *snapshot.operations[last].recipe;
  if (const TicketPtr& ticket = tickets_[last]) {
    const auto mark = [&](int value) {
      TicketPtr& written_by = snapshot.values[value].node->written_by;
      written_by = faults_.join(std::move(written_by), ticket);
    };
    if (snapshot.writes && last + 1 == std::ssize(snapshot.operations)) {
      for (const graph::Snapshot::Target& target : snapshot.targets) mark(target.value);
    }
    for (int table = 0; table < std::ssize(recipe.tables); ++table) {
      if (recipe.writes_table(table)) mark(snapshot.table(last, table));
    }
  }

  for (std::size_t at = 0; at < step.results.size(); ++at) {
    const graph::Snapshot::Value& value = snapshot.values[step.results[at]];
    graph::Node& node = *value.node;
    node.buffer = std::move(buffers_[at]);
    node.made_by = tickets_[value.operation];
    node.stored = true;
    spent_.push_back(std::move(node.recipe));
  }
  buffers_.clear();
  // This frees whatever no later step needs, the nodes of the snapshot among them.
  spent_.clear();
}

}  // namespace offhand::exec
