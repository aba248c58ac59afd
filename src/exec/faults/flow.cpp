#include "exec/faults/flow.hpp"

#include <algorithm>

namespace offhand::exec {

using graph::Snapshot;

void FaultFlow::begin(const Plan& plan, const Snapshot& snapshot, bool may_be_stopped) {
  snapshot_ = &snapshot;
  const std::size_t operations = snapshot.operations.size();
  int records = 0;
  for (const Step& step : plan.steps)
    records += static_cast<int>(step.faulting.size()) + (may_be_stopped && step.is_unbounded ? 1 : 0);
  faults_.reserve(records);

  std::vector<FaultTokenPtr> stops_of(operations);
  std::vector<bool> can_fault(operations);
  for (const Step& step : plan.steps) {
    const FaultTokenPtr& stop =
        stops_.emplace_back(may_be_stopped && step.is_unbounded ? faults_.issue_for_stop() : nullptr);
    for (std::size_t at = 0; stop && at < step.operations.size(); ++at)
      stops_of[step.operations[at]] = faults_.join(stops_of[step.operations[at]], stop);
    for (const int operation : step.faulting) can_fault[operation] = true;
  }

  first_write_.assign(operations, -1);
  for (auto at = static_cast<int>(operations); snapshot.updates > 0 && at-- > 0;) {
    if (snapshot.operation(at).kind() == graph::Kind::update) first_write_[at] = at;
    for (std::size_t which = 0; first_write_[at] >= 0 && which < snapshot.operation(at).operand_count();
         ++which) {
      if (const int source = snapshot.values[snapshot.input(at, which)].operation; source >= 0)
        first_write_[source] = first_write_[at];
    }
  }

  own_.resize(operations);
  for (const Snapshot::Value& value : snapshot.values) {
    made_.push_back(value.node != nullptr ? value.node->made_by : nullptr);
    written_.push_back(value.node != nullptr ? value.node->written_by : nullptr);
  }
  for (int at = 0; at < std::ssize(own_); ++at)
    snapshot.operation(at).kind() == graph::Kind::update ? follow_write(at, stops_of[at])
                                                         : follow(at, stops_of[at], can_fault[at]);
}

void FaultFlow::follow(int operation, const FaultTokenPtr& stop, bool can_fault) {
  const Snapshot& snapshot = *snapshot_;
  const Snapshot::Entry& entry = snapshot.operations[operation];
  FaultTokenPtr token = stop;
  const auto depend_on = [&](const FaultTokenPtr& other) {
    if (other) token = faults_.join(std::move(token), other);
  };
  const auto depend_on_writes = [&](int value) {
    if (written_[value] && written_[value]->has_unraised()) depend_on(written_[value]);
  };
  // A pending node holds the faults of the writes that had started before it was recorded.
  for (int result = 0; result < entry.value_count; ++result) depend_on(made_[entry.first_value + result]);
  for (std::size_t which = 0; which < entry.operation->operand_count(); ++which) {
    const int value = snapshot.input(operation, which);
    depend_on(entry.value_count == 0 ? faults_.renew(made_[value]) : made_[value]);
    if (entry.value_count == 0 || snapshot.values[value].operation >= 0) depend_on_writes(value);
  }

  if (can_fault) {
    const int write = first_write_[operation];
    const bool is_source = write >= 0 && snapshot.values[snapshot.input(write, 0)].operation == operation;
    // A written array that had already gone wrong makes this function's own faults mere consequences.
    if (is_source && snapshot.version_before(write) >= 0) depend_on_writes(snapshot.version_before(write));
    token = faults_.issue(*entry.operation, std::move(token));
    if (write >= 0) token->owner = snapshot.operation(write).as<graph::Update>().writer;
  }
  own_[operation] = token;
  std::fill_n(made_.begin() + entry.first_value, entry.value_count, token);
  for (int table = 0; token && table < std::ssize(entry.operation->indexed); ++table) {
    if (!entry.operation->writes_indexed(table)) continue;
    const int value = snapshot.indexed(operation, table);
    snapshot.values[value].node->written_by = written_[value] = faults_.join(written_[value], token);
  }
}

void FaultFlow::follow_write(int operation, const FaultTokenPtr& stop) {
  const auto& write = snapshot_->operation(operation).as<graph::Update>();
  const int version = snapshot_->operations[operation].first_value;
  if (const int before = snapshot_->version_before(operation); before >= 0) {
    // A failed array stays failed for as long as any of its values come from the failure.
    if (!write.replaces) made_[version] = faults_.join(made_[version], made_[before]);
    written_[version] = faults_.join(written_[version], written_[before]);
  }
  const FaultTokenPtr& source = made_[snapshot_->input(operation, 0)];
  FaultTokenPtr& token = write.makes ? made_[version] : written_[version];
  token = faults_.join(faults_.join(token, write.makes ? source : faults_.renew(source)), stop);
}

std::uint64_t FaultFlow::stop_record_of(std::size_t step) const {
  return step < stops_.size() && stops_[step] ? faults_.record_of(*stops_[step]).address : 0;
}

void FaultFlow::mark(int value, graph::Node& node) {
  if (made_.empty()) return;
  node.made_by = made_[value];
  node.written_by = written_[value];
  if (!node.written_by || !node.written_by->has_unraised()) return;
  // Those that were recorded while the write was pending could not inherit its faults then.
  for (const std::weak_ptr<graph::Node>& link : node.readers) {
    const std::shared_ptr<graph::Node> reader = link.lock();
    if (reader && reader->producer && !reader->is_update())
      reader->made_by = faults_.join(reader->made_by, node.written_by);
  }
}

void FaultFlow::end() {
  for (std::vector<FaultTokenPtr>* tokens : {&own_, &made_, &written_, &stops_}) tokens->clear();
}

}  // namespace offhand::exec
