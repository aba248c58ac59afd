#include "exec/faults.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/allocator.hpp"

namespace offhand::exec {
namespace {

constexpr int record_count = 4096;
constexpr std::size_t most_pending = 2 * std::size_t{record_count};
/// For one ticket, so that a loop which fails in every step still takes linear time.
constexpr std::size_t most_faults = 16;

std::string describe_element(std::int64_t position, const Shape& domain) {
  if (domain.size() <= 1) return std::to_string(position);
  Shape coordinates = domain;
  std::int64_t rest = position;
  for (std::size_t axis = domain.size(); axis-- > 0; rest /= domain[axis])
    coordinates[axis] = rest % domain[axis];
  return fmt::format("{} (at {} of {})", position, to_string(coordinates), to_string(domain));
}

std::shared_ptr<Fault> read_record(const lower::FaultRecord& record, const Ticket& ticket) {
  if (!ticket.function) {
    return std::make_shared<Fault>(
        Fault{.message = "this array is incomplete: a kernel that it depends on was stopped by an interrupt",
              .is_index = false,
              .spoken_for = true,
              .owner = ticket.owner});
  }
  const graph::Function& function = *ticket.function;
  const graph::Statement& statement = function.body[static_cast<std::uint32_t>(record.place) - 1];
  const graph::Site& site = function.sites[statement.site];
  const std::string where =
      fmt::format("element {}{}", describe_element(static_cast<std::int64_t>(record.element), ticket.domain),
                  site.file.empty() ? "" : fmt::format(", at {}:{}", site.file, site.line));
  auto fault = std::make_shared<Fault>(Fault{
      .is_index = statement.action != graph::Action::check, .process = getpid(), .owner = ticket.owner});
  if (!fault->is_index) {
    fault->message = fmt::format("check failed: {}; for {}", site.text, where);
    return fault;
  }
  const std::uint64_t axis = record.place >> 32;
  const bool is_unsigned_index = is_unsigned(function.variables[statement.operands[axis]]);
  const std::string index = is_unsigned_index ? std::to_string(record.index)
                                              : std::to_string(static_cast<std::int64_t>(record.index));
  fault->message = fmt::format("{}: index {} is out of bounds for axis {} with extent {}; asked for by {}",
                               site.text, index, axis, record.extent, where);
  return fault;
}

bool is_clean(const TicketPtr& ticket) { return !ticket || (!ticket->pending && ticket->faults.empty()); }

bool is_raised(const std::shared_ptr<Fault>& fault) {
  return fault->raised || (!fault->told.empty() && fault->owner.expired());
}

bool is_this_thread(const ThreadToken& thread) { return thread.lock() == this_thread().lock(); }

void add_fault(std::vector<std::shared_ptr<Fault>>& faults, const std::shared_ptr<Fault>& fault) {
  if (fault->raised ? !faults.empty() : std::ranges::count(faults, fault) > 0) return;
  if (faults.size() < most_faults) return faults.push_back(fault);
  fault->spoken_for = true;
}

}  // namespace

runtime::Region allocate_records(runtime::Device& device, std::size_t bytes) {
  const std::optional<runtime::Region> region = device.allocator().allocate_apart(bytes);
  if (!region) {
    throw OutOfMemory(
        fmt::format("{} has no room for the {} bytes that kernels report into", device.name(), bytes));
  }
  device.queue().zero(*region);
  return *region;
}

ThreadToken this_thread() {
  // Trivially destructible, so that a thread's other destructors and the exit handlers can still ask.
  static constinit thread_local bool has_ended = false;
  struct Token {
    ~Token() { has_ended = true; }
    std::shared_ptr<const char> life = std::make_shared<char>();
  };
  static thread_local const Token token;
  return has_ended ? ThreadToken() : token.life;
}

bool Fault::is_news_to_this_thread() const {
  if (raised || told.empty()) return !raised;
  return !owner.expired() && std::ranges::none_of(told, is_this_thread);
}

bool Fault::is_due_at_sync() const { return !raised && (told.empty() || is_this_thread(owner)); }

void Fault::mark_raised() {
  if (owner.expired() || is_this_thread(owner)) {
    raised = true;
  } else if (is_news_to_this_thread()) {
    told.push_back(this_thread());
  }
}

void Fault::raise() {
  mark_raised();
  if (is_index) throw IndexError(message);
  throw Error(message);
}

bool Ticket::has_unraised() const { return pending || !std::ranges::all_of(faults, is_raised); }

void FaultLedger::reserve(int count) {
  if (count > 0 && records_.bytes == 0)
    records_ = allocate_records(device_, record_count * sizeof(lower::FaultRecord));
  if (records_used_ + count > record_count || pending_.size() > most_pending) resolve();
}

TicketPtr FaultLedger::add_pending(std::vector<TicketPtr> parents) {
  return pending_.emplace_back(
      std::make_shared<Ticket>(Ticket{.pending = true, .parents = std::move(parents)}));
}

TicketPtr FaultLedger::issue(const graph::Recipe& recipe, TicketPtr parent) {
  TicketPtr ticket =
      add_pending(is_clean(parent) ? std::vector<TicketPtr>{} : std::vector{std::move(parent)});
  ticket->record = records_used_++;
  ticket->function = recipe.function;
  ticket->domain = recipe.domain;
  ticket->owner = this_thread();
  return ticket;
}

TicketPtr FaultLedger::issue_for_stop() {
  TicketPtr ticket = add_pending({});
  ticket->record = records_used_++;
  ticket->owner = this_thread();
  return ticket;
}

runtime::Region FaultLedger::record_of(const Ticket& ticket) const {
  return records_.part(ticket.record * sizeof(lower::FaultRecord), sizeof(lower::FaultRecord));
}

TicketPtr FaultLedger::join(TicketPtr first, TicketPtr second) {
  if (is_clean(first)) return is_clean(second) ? nullptr : second;
  if (is_clean(second) || first == second) return first;
  return add_pending({std::move(first), std::move(second)});
}

TicketPtr FaultLedger::renew(const TicketPtr& ticket) {
  if (is_clean(ticket) || ticket->has_unraised()) return ticket;
  return fail(ticket->faults[0]->message, ticket->faults[0]->is_index);
}

TicketPtr FaultLedger::fail(std::string message, bool is_index) {
  unraised_.push_back(std::make_shared<Fault>(
      Fault{.message = std::move(message), .is_index = is_index, .process = getpid()}));
  return std::make_shared<Ticket>(Ticket{.faults = {unraised_.back()}});
}

void FaultLedger::add_missed_write(graph::Node& node, std::string message) {
  const auto fault = std::make_shared<Fault>(
      Fault{.message = std::move(message), .is_index = false, .is_missed_write = true, .owner = {}});
  node.written_by = join(node.written_by, std::make_shared<Ticket>(Ticket{.faults = {fault}}));
  node.missed_write = true;
}

void FaultLedger::forget_missed_writes(graph::Node& node) {
  node.missed_write = false;
  if (!node.written_by) return;
  if (node.written_by->pending) resolve();
  node.written_by = std::make_shared<Ticket>(*node.written_by);
  std::erase_if(node.written_by->faults, [](const auto& fault) { return fault->is_missed_write; });
}

void FaultLedger::resolve() {
  std::vector<lower::FaultRecord> records(records_used_);
  const runtime::Region used = records_.part(0, records.size() * sizeof(lower::FaultRecord));
  if (!records.empty()) device_.queue().download(records.data(), used);
  if (std::ranges::any_of(records, &lower::FaultRecord::place)) device_.queue().zero(used);

  for (const TicketPtr& ticket : pending_) {
    std::vector<std::shared_ptr<Fault>>& faults = ticket->faults;
    for (const TicketPtr& parent : ticket->parents) {
      for (const std::shared_ptr<Fault>& fault : parent->faults) add_fault(faults, fault);
    }
    // A fault in work that had already gone wrong is a consequence, and the cause is what to report.
    if (ticket->record >= 0 && records[ticket->record].place != 0 && std::ranges::all_of(faults, is_raised)) {
      faults = {unraised_.emplace_back(read_record(records[ticket->record], *ticket))};
    }
    *ticket = {.faults = std::move(faults)};
  }
  pending_.clear();
  records_used_ = 0;
  std::erase_if(unraised_, [](const auto& fault) { return is_raised(fault) || fault->spoken_for; });
}

void FaultLedger::raise_for(graph::Node& node) {
  if (!node.made_by && !node.written_by) return;
  const TicketPtr all = join(node.made_by, node.written_by);
  if (all && all->pending) resolve();
  if (is_clean(node.made_by)) node.made_by.reset();
  if (is_clean(all)) return node.written_by.reset();

  const auto fresh = std::ranges::find_if(all->faults, &Fault::is_news_to_this_thread);
  if (fresh != all->faults.end()) std::ranges::for_each(all->faults, &Fault::mark_raised);
  // What one thread is told, the thread that made the write has still to learn.
  if (node.written_by && !node.written_by->has_unraised()) node.written_by.reset();
  if (fresh != all->faults.end()) (*fresh)->raise();
  if (node.made_by) node.made_by->faults[0]->raise();
}

const std::vector<std::shared_ptr<Fault>>& FaultLedger::unraised() {
  resolve();
  return unraised_;
}

}  // namespace offhand::exec
