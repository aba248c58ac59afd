#include "ops/gradients/functions/rehearsal.hpp"

#include <algorithm>

#include "ops/gradients/functions/activity.hpp"
#include "ops/numbers.hpp"
#include "trace/function/liveness.hpp"
#include "trace/places.hpp"

namespace offhand::ops {
namespace {

bool checks_an_atomic(const trace::Function& function) {
  if (!function.has_effects()) return false;
  trace::Liveness needed(function, function.body);
  for (int at = 0; at < std::ssize(function.body); ++at) {
    if (function.body[at].action >= Action::check) needed.keep(at);
  }
  return std::ranges::any_of(function.body, [&](const Statement& statement) {
    return statement.action == Action::atomic && needed.has_variable(statement.result);
  });
}

}  // namespace

std::vector<bool> find_rereads(const MapCall& call) {
  const trace::Function& function = *call.function;
  const std::vector<Statement>& body = function.body;
  std::vector<bool> rereads(function.variables.size());
  std::vector<int> writes;
  for (int at = 0; at < std::ssize(body); ++at) {
    if (writes_indexed(body[at])) writes.push_back(at);
  }
  if (writes.empty()) return rereads;

  std::vector<graph::View> inputs, tables;
  for (const AnyArray& input : call.inputs) inputs.push_back(view_of(input, call.name));
  for (const AnyArray& table : call.tables) tables.push_back(view_of(table, call.name));
  const trace::Dataflow flow(function);
  std::optional<trace::Places> places;
  int loop_begin = -1, loop_end = -1;  // of the outermost
  const auto may_see = [&](int load, int write) {
    const bool share_loop = load < loop_end && write > loop_begin && write < loop_end;
    const graph::View &read = tables[body[load].index], &written = tables[body[write].index];
    if ((write > load && !share_loop) || read.node != written.node ||
        !graph::overlap(read.layout, written.layout))
      return false;
    if (share_loop || &read != &written || body[load].bounds == trace::Bounds::from_end ||
        body[write].bounds == trace::Bounds::from_end)
      return true;
    if (!places) places.emplace(function, flow, inputs, tables);
    return !places->are_apart(load, write);
  };
  for (int at = 0; at < std::ssize(body); ++at) {
    const Action action = body[at].action;
    if (at > loop_end && (action == Action::loop || action == Action::repeat))
      loop_end = flow.end_of(loop_begin = at);
    if (action == Action::load)
      rereads[body[at].result] = std::ranges::any_of(writes, [&](int write) { return may_see(at, write); });
  }
  return rereads;
}

void drop_reports(Mapping& mapping) {
  trace::Function& function = mapping.function;
  const bool can_fault = function.can_fault();
  const bool repeats = std::ranges::count(function.body, Action::repeat, &Statement::action) > 0;
  std::erase_if(function.body, [&](const Statement& statement) {
    return statement.action == Action::print || (statement.action == Action::check && !repeats);
  });
  if (checks_an_atomic(function))
    std::erase_if(function.body,
                  [](const Statement& statement) { return statement.action >= Action::check; });
  if (!can_fault) return;
  for (Statement& statement : function.body) {
    if (statement.action < Action::load || statement.bounds != trace::Bounds::trusted) continue;
    statement.bounds = trace::Bounds::checked;
    statement.site = mapping.place({}).site;
  }
}

Rehearsal::Rehearsal(const MapCall& call) : mapping(call), rereads_(find_rereads(call)) {
  drop_reports(mapping);
  body_ = std::exchange(mapping.function.body, {});
  mapping.function.results.clear();
  const std::vector<int> groups = alias_groups(call);
  Tangents wholes(groups.size());
  for (int table = 0; table < std::ssize(groups); ++table) {
    std::optional<AnyArray>& whole = wholes[groups[table]];
    if (whole || !call.function->writes_indexed(table)) continue;
    const std::shared_ptr<graph::Node>& node = view_of(call.tables[table], call.name).node;
    whole.emplace(copy_of(array_of({node, graph::row_major(node->size)})));
  }
  for (int table = 0; table < std::ssize(groups); ++table) {
    const std::optional<AnyArray>& whole = wholes[groups[table]];
    copies_.push_back(table);
    if (!whole) continue;
    copies_.back() = mapping.add_table(wrap(graph::Handle(
        graph::View{view_of(*whole, call.name).node, view_of(call.tables[table], call.name).layout})));
    mapping.scratch.back() = groups[table];
  }
}

void Rehearsal::write(Visit visit) {
  for (const Statement& original : body_) {
    Statement rehearsed = original;
    if (writes_indexed(original) || (original.action == Action::load && rereads_[original.result]))
      rehearsed.index = copies_[original.index];
    mapping.add(std::move(rehearsed));
    visit(original);
  }
}

Arrays Rehearsal::run() {
  mapping.simplify();
  return mapping.run();
}

AnyArray filled_like(const AnyArray& array, const Shape& shape, std::int64_t number, DType dtype) {
  return detail::make_full(shape, scalar_of(number), dtype, {array.device()});
}

runtime::Device& device_of(const AnyArray& array) { return detail::Access::device(array.device()); }

}  // namespace offhand::ops
