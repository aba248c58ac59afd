#include "trace/atomic_updates.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include "offhand/detail/promotion.hpp"
#include "trace/function/editor.hpp"
#include "trace/places.hpp"

namespace offhand::trace {
namespace {

constexpr const char* collision =
    "two elements updated one place at once, in a way that cannot be made atomic; write the update as "
    "table.at(k) += x, or with minimum or maximum, or compute the new value from that one place's old value "
    "alone";

/// A load, and the stores that may put what comes of it back in its place.
struct Update {
  int load;
  std::vector<int> slice;
  std::vector<int> same;   ///< the stores that surely do
  std::vector<int> maybe;  ///< those and the others
};

/// One analysis of the function, and one round of edits.
class Rewriter {
 public:
  Rewriter(Function& function, std::span<const View> inputs, std::span<const View> indexed)
      : function_(function),
        body_(function.body),
        flow_(function),
        places_(function, flow_, inputs, indexed) {
    std::vector<bool> collides(indexed.size());
    for (int table = 0; table < std::ssize(indexed); ++table) {
      is_written_.push_back(function.writes_indexed(table));
      collides[table] = is_written_[table] && !places_.is_private(table);
    }
    for (int at = 0; at < std::ssize(body_); ++at) {
      if (body_[at].action == Action::load && collides[body_[at].index]) find_update(at);
    }
  }

  bool has_updates() const { return !updates_.empty(); }
  /// Returns whether it made any change.
  bool rewrite(void (Rewriter::*each)(const Update&)) {
    for (const Update& update : updates_) (this->*each)(update);
    for (const auto& [store, guards] : guards_) store_guarded(store, guards);
    return editor_.finish();
  }

  void share_earlier_load(const Update& update);
  void use_one_atomic(const Update& update);
  void use_swap_loop(const Update& update);
  void use_checked_swap(const Update& update);

 private:
  /// What an element believes a loaded place to hold, now that its own writes are counted.
  struct Guard {
    int is_loaded;
    std::vector<int> indices;
    int expected;
    bool is_updated = false;  ///< by the write that it guards
  };

  void find_update(int load) {
    Update update{load, flow_.slice_from(load)};
    for (const int at : update.slice) {
      if (body_[at].action != Action::store || !may_meet(load, at)) continue;
      update.maybe.push_back(at);
      if (!places_.are_same(load, at)) continue;
      update.same.push_back(at);
      ++loads_behind_[at];
    }
    if (!update.maybe.empty()) updates_.push_back(std::move(update));
  }

  bool may_meet(int access, int other) const {
    return body_[other].index == body_[access].index && !places_.are_apart(access, other);
  }
  DType type_of(int variable) const { return function_.variables[variable]; }
  std::size_t rank_of(const Update& update) const { return body_[update.load].operands.size(); }

  /// The statement of the load's own block that is or holds `at`, or -1 if it is outside that block.
  int beside(int load, int at) const {
    for (int between = load + 1; between <= at; between = flow_.end_of(between) + 1) {
      const Action action = body_[between].action;
      if (action == Action::otherwise || action == Action::end || action == Action::leave_unless) break;
      if (flow_.end_of(between) >= at) return between;
    }
    return -1;
  }

  std::optional<Statement> find_operation(const Update& update, int store) const;
  bool can_compute_again(const Update& update, int last) const;
  bool is_at_place(const Update& update, int at) const {
    const Statement& statement = body_[at];
    return (statement.action == Action::load || statement.action == Action::store) &&
           statement.index == body_[update.load].index && places_.are_same(update.load, at);
  }
  int compute_again(const Update& update, int last, int old);
  int have_same_bits(int left, int right);
  int compare_and_swap(Statement access, std::size_t rank, int expected, int desired);
  void store_guarded(int store, const std::vector<Guard>& guards);

  Function& function_;
  const std::vector<Statement>& body_;
  const Dataflow flow_;
  const Places places_;
  FunctionEditor editor_{function_};
  std::vector<bool> is_written_;
  std::vector<Update> updates_;
  std::map<int, int> loads_behind_;  ///< by store, the loads of its own place that it depends on
  std::set<int> moved_;
  std::map<int, std::vector<Guard>> guards_;  ///< by write
};

/// In `slot = t.at(k); t.at(k) += 1`, the first load becomes the update's own, so that each element gets a
/// slot to itself.
void Rewriter::share_earlier_load(const Update& update) {
  constexpr int farthest = 256;
  if (update.same.empty() || is_complex(type_of(body_[update.load].result))) return;
  std::set<int> assigned;
  int earliest = -1;
  for (int at = update.load - 1; at >= std::max(update.load - farthest, flow_.parent_of(update.load) + 1);
       --at) {
    const Statement& statement = body_[at];
    if (writes_indexed(statement) && may_meet(update.load, at)) break;
    if (statement.action == Action::assign) assigned.insert(statement.operands[0]);
    if (statement.action == Action::load && is_at_place(update, at) && !assigned.contains(statement.result) &&
        beside(at, update.load) == update.load)
      earliest = at;
  }
  // One that steers the update is left, as a single atomic may serve it better.
  if (earliest < 0 || std::ranges::binary_search(flow_.slice_from(earliest), update.same[0])) return;
  editor_.replace(update.load);
  editor_.define(body_[update.load].result, body_[earliest].result);
}

/// The statement `old op amount` whose result the store takes, with the amount as its only operand. What
/// depends on the load up to there must be plain arithmetic, and free to move behind the store.
std::optional<Statement> Rewriter::find_operation(const Update& update, int store) const {
  const int loaded = body_[update.load].result;
  const DType dtype = type_of(loaded);
  struct Dependent {
    bool is_old = false;
    std::optional<Statement> operation;
  };
  std::unordered_map<int, Dependent> dependents = {{loaded, {.is_old = true}}};
  std::set<int> touched;
  for (int at = update.load + 1; at < store; ++at) {
    const Statement& statement = body_[at];
    const int written = written_variable(statement);
    if (!std::ranges::binary_search(update.slice, at)) {
      if (touched.contains(written) || written == loaded ||
          (writes_indexed(statement) && may_meet(store, at)))
        return std::nullopt;
      continue;
    }
    if ((statement.action != Action::apply && statement.action != Action::assign) || moved_.contains(at) ||
        flow_.parent_of(at) != flow_.parent_of(store))
      return std::nullopt;
    touched.insert(statement.operands.begin(), statement.operands.end());
    touched.insert(written);

    const std::span<const int> reads = read_variables(statement);
    const bool keeps_value = detail::kind_of(type_of(written)) == detail::kind_of(dtype) &&
                             size_of(type_of(written)) >= size_of(dtype);
    const auto is_old = [&](int variable) {
      return dependents.contains(variable) && dependents[variable].is_old;
    };
    const Op op = statement.op;
    Dependent result;
    if (keeps_value && (op == Op::positive || op == Op::cast)) {
      result = dependents[reads[0]];
    } else if (op == Op::add || op == Op::subtract || op == Op::minimum || op == Op::maximum) {
      const int amount = reads[is_old(reads[0]) ? 1 : 0];
      // Wrapping commutes with sums alone, and an amount that is rounded to 16 bits is too far off.
      const bool narrows_well = is_integer(dtype) ? op == Op::add || op == Op::subtract : !is_half(dtype);
      if ((is_old(reads[0]) || (is_old(reads[1]) && op != Op::subtract)) && !dependents.contains(amount) &&
          (type_of(amount) == dtype || narrows_well))
        result.operation = {.op = op, .operands = {amount}};
    }
    dependents[written] = std::move(result);
  }
  const std::vector<int>& operands = body_[store].operands;
  if (std::any_of(operands.begin(), operands.end() - 1,
                  [&](int index) { return dependents.contains(index); }))
    return std::nullopt;
  return dependents[operands.back()].operation;
}

void Rewriter::use_one_atomic(const Update& update) {
  const int store = update.same.size() == 1 ? update.same[0] : -1;
  if (store < 0 || loads_behind_[store] > 1 || beside(update.load, store) != store) return;
  const std::optional<Statement> operation = find_operation(update, store);
  if (!operation) return;

  Statement load = body_[update.load];
  const int loaded = load.result;
  const DType dtype = type_of(loaded);
  editor_.replace(update.load);
  // A bad index must still stop the element before anything else does, or happens.
  if (std::any_of(&body_[update.load + 1], &body_[store],
                  [](const Statement& between) { return between.action >= Action::load; })) {
    load.result = editor_.declare(dtype);
    editor_.add(std::move(load));
  }

  const std::span<const int> moving(update.slice.begin(), std::ranges::lower_bound(update.slice, store));
  for (const int at : moving) editor_.replace(at);
  moved_.insert(moving.begin(), moving.end());
  editor_.replace(store);
  Statement atomic = body_[store];
  atomic.action = Action::atomic;
  atomic.op = operation->op == Op::subtract ? Op::add : operation->op;
  atomic.result = loaded;
  atomic.operands.back() = editor_.cast(operation->operands[0], dtype);
  if (operation->op == Op::subtract)
    atomic.operands.back() = editor_.apply(Op::negative, dtype, {atomic.operands.back()});
  editor_.add(std::move(atomic));
  for (const int at : moving) editor_.add(body_[at]);
}

/// Whether the statements after the load, up to `last`, give the same values without their other effects.
bool Rewriter::can_compute_again(const Update& update, int last) const {
  for (int at = update.load + 1; at <= last; ++at) {
    const Statement& statement = body_[at];
    if (is_at_place(update, at)) continue;
    switch (statement.action) {
      case Action::load:
        if (is_written_[statement.index]) return false;
        break;
      case Action::store:
        if (may_meet(update.load, at)) return false;
        break;
      case Action::atomic:
      case Action::declare_local:
      case Action::store_local: return false;
      default: break;
    }
  }
  return true;
}

/// Adds a copy of those statements that changes no variable or table, and returns what it leaves in the
/// place.
int Rewriter::compute_again(const Update& update, int last, int old) {
  const int place = editor_.copy(old);
  std::unordered_map<int, int> renamed = {{body_[update.load].result, editor_.copy(old)}};
  for (int at = update.load + 1; at <= last; ++at) {
    const int assigned = body_[at].action == Action::assign ? body_[at].operands[0] : -1;
    if (assigned >= 0 && flow_.definition_of(assigned) < update.load && !renamed.contains(assigned))
      renamed[assigned] = editor_.copy(assigned);
  }
  for (int at = update.load + 1; at <= last; ++at) {
    Statement statement = body_[at];
    for (int& operand : statement.operands) operand = renamed.contains(operand) ? renamed[operand] : operand;
    if (statement.result >= 0)
      statement.result = renamed[statement.result] = editor_.declare(type_of(statement.result));
    if (is_at_place(update, at)) {
      statement.result >= 0 ? editor_.define(statement.result, place)
                            : editor_.assign(place, statement.operands.back());
    } else if (statement.action != Action::store && statement.action != Action::print) {
      editor_.add(std::move(statement));
    }
  }
  return place;
}

int Rewriter::have_same_bits(int left, int right) {
  const DType dtype = type_of(left);
  const auto each = [&](Op op, DType result) {
    const int first = editor_.apply(op, result, {left});
    return have_same_bits(first, editor_.apply(op, result, {right}));
  };
  if (is_float(dtype)) return each(Op::bitcast, detail::integer_type(false, size_of(dtype)));
  if (!is_complex(dtype)) return editor_.apply(Op::equal, DType::boolean, {left, right});
  const int real = each(Op::real, real_type(dtype));
  return editor_.apply(Op::logical_and, DType::boolean, {real, each(Op::imag, real_type(dtype))});
}

/// Returns what it found in the place that `access` names.
int Rewriter::compare_and_swap(Statement access, std::size_t rank, int expected, int desired) {
  const int found = editor_.declare(type_of(desired));
  access.action = Action::atomic;
  access.op = Op::equal;
  access.result = found;
  access.operands.resize(rank);
  access.operands.insert(access.operands.end(), {expected, desired});
  editor_.add(std::move(access));
  return found;
}

/// Commits the new value first. The statements then run for their other effects, on the old value that won.
void Rewriter::use_swap_loop(const Update& update) {
  Statement load = body_[update.load];
  const int loaded = load.result;
  const int top =
      update.same.empty() || moved_.contains(update.load) ? -1 : beside(update.load, update.same.back());
  // The two parts of a complex number cannot be swapped as one.
  if (top < 0 || is_complex(type_of(loaded)) || !can_compute_again(update, flow_.end_of(top))) return;
  const int last = flow_.end_of(top);

  editor_.replace(update.load);
  const int old = load.result = editor_.declare(type_of(loaded));
  editor_.add(load);
  editor_.add({.action = Action::repeat});
  const int desired = compute_again(update, last, old);
  const auto differ = [&](int left, int right) {
    return editor_.apply(Op::logical_not, DType::boolean, {have_same_bits(left, right)});
  };
  editor_.add({.action = Action::leave_unless, .operands = {differ(desired, old)}});
  load.bounds = Bounds::trusted;
  const int found = compare_and_swap(load, rank_of(update), old, desired);
  editor_.add({.action = Action::leave_unless, .operands = {differ(found, old)}});
  editor_.assign(old, found);
  editor_.add({.action = Action::end});

  editor_.define(loaded, old);
  const int place = editor_.copy(old);
  for (int at = update.load + 1; at <= last; ++at) {
    if (!is_at_place(update, at)) continue;
    moved_.insert(at);
    editor_.replace(at);
    body_[at].result >= 0 ? editor_.define(body_[at].result, place)
                          : editor_.assign(place, body_[at].operands.back());
  }
}

void Rewriter::use_checked_swap(const Update& update) {
  const Statement& load = body_[update.load];
  editor_.append_to(-1);
  Guard guard{.is_loaded = editor_.constant({DType::boolean}),
              .expected = editor_.constant({type_of(load.result)})};
  for (std::size_t axis = 0; axis < rank_of(update); ++axis)
    guard.indices.push_back(editor_.constant({DType::int64}));

  editor_.append_to(update.load);
  editor_.assign(guard.is_loaded, editor_.constant({DType::boolean, 1}));
  editor_.assign(guard.expected, load.result);
  for (std::size_t axis = 0; axis < rank_of(update); ++axis)
    editor_.assign(guard.indices[axis], editor_.cast(load.operands[axis], DType::int64));

  // Later writes of a loop around the last store come before it in the next round.
  int last = update.maybe.back();
  while (flow_.parent_of(last) > update.load) last = flow_.parent_of(last);
  for (int at = update.load + 1; at <= flow_.end_of(last); ++at) {
    if (!writes_indexed(body_[at]) || !may_meet(update.load, at)) continue;
    guard.is_updated = std::ranges::binary_search(update.maybe, at);
    guards_[at].push_back(guard);
  }
}

void Rewriter::store_guarded(int at, const std::vector<Guard>& guards) {
  const Statement& write = body_[at];
  const std::size_t rank = guards[0].indices.size();
  const int value = write.operands.back();
  const DType dtype = type_of(value);
  editor_.replace(at);

  std::vector<int> hits;
  int updates = -1, expected = -1;
  for (const Guard& guard : guards) {
    int hit = guard.is_loaded;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const int index = editor_.cast(write.operands[axis], DType::int64);
      hit = editor_.apply(Op::logical_and, DType::boolean,
                          {hit, editor_.apply(Op::equal, DType::boolean, {index, guard.indices[axis]})});
    }
    hits.push_back(hit);
    if (!guard.is_updated) continue;
    // The earliest load has had the longest to go stale.
    expected =
        updates < 0 ? guard.expected : editor_.apply(Op::where, dtype, {updates, expected, guard.expected});
    updates = updates < 0 ? hit : editor_.apply(Op::logical_or, DType::boolean, {updates, hit});
  }

  if (updates >= 0) {
    editor_.add({.action = Action::when, .operands = {updates}});
    const int held = have_same_bits(compare_and_swap(write, rank, expected, value), expected);
    Site site = function_.sites[write.site];
    site.text = collision;
    function_.sites.push_back(std::move(site));
    editor_.add(
        {.action = Action::check, .site = static_cast<int>(function_.sites.size()) - 1, .operands = {held}});
    editor_.add({.action = Action::otherwise});
  }
  editor_.add(write);
  if (updates >= 0) editor_.add({.action = Action::end});

  for (std::size_t which = 0; which < guards.size(); ++which) {
    const int before = guards[which].expected;
    int after = value;
    if (write.action == Action::atomic && write.op == Op::equal) {
      after = editor_.apply(Op::where, dtype, {have_same_bits(before, write.operands[rank]), value, before});
    } else if (write.action == Action::atomic && write.op != Op::positive) {
      after = editor_.apply(write.op, dtype, {before, value});
    }
    editor_.assign(before, editor_.apply(Op::where, dtype, {hits[which], after, before}));
  }
}

bool loads_where_it_stores(const Function& function, std::size_t indexed) {
  std::vector<bool> is_loaded(indexed);
  return std::ranges::any_of(function.body, [&](const Statement& statement) {
    if (statement.action == Action::load) is_loaded[statement.index] = true;
    return statement.action == Action::store && is_loaded[statement.index];
  });
}

}  // namespace

void make_updates_atomic(Function& function, std::span<const View> inputs, std::span<const View> indexed) {
  std::optional<Rewriter> rewriter;
  for (const auto each : {&Rewriter::share_earlier_load, &Rewriter::use_one_atomic, &Rewriter::use_swap_loop,
                          &Rewriter::use_checked_swap}) {
    if (!rewriter && !loads_where_it_stores(function, indexed.size())) return;
    if (!rewriter) rewriter.emplace(function, inputs, indexed);
    if (!rewriter->has_updates()) return;
    if (rewriter->rewrite(each)) rewriter.reset();
  }
}

}  // namespace offhand::trace
