#include "backends/cpu/compiled/strips.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "backends/cpu/compiled/strip_plan.hpp"
#include "ir/rewriter.hpp"

namespace offhand::backends::cpu {
namespace {

using ir::Code;
using ir::Id;
using ir::Memory;
using ir::Value;

constexpr std::int64_t most_lanes = 128;
constexpr std::int64_t fewest_lanes = 32;
constexpr int fewest_active_lanes = 5;
constexpr std::int64_t array_budget = 24 << 10;
constexpr std::int64_t lane_local_budget = 256 << 10;
constexpr int line_bytes = 64;
/// In a shorter loop, alignment gains less than a second start and finish cost.
constexpr int shortest_aligned_bytes = 1536;

/// What a first cut learns for the second.
struct Needs {
  std::vector<bool> kept;  ///< the values that a later pass over the strip reads
  std::int64_t width = most_lanes;
};

class StripMiner final : public ir::Rewriter {
 public:
  StripMiner(const ir::Kernel& kernel, const Divergence& divergence, const StripPlan& plan,
             const Needs& needs)
      : Rewriter(kernel),
        divergence_(divergence),
        plan_(plan),
        needs_(needs),
        copies_(kernel.code.size()),
        reread_(kernel.code.size()) {
    for (Id id = 0; id < std::ssize(copies_); ++id) {
      if (!plan_[id].lifted && plan_[id].aligned_store == ir::none) {
        copy_for_lane(id);
        continue;
      }
      plan_[id].lifted ? cut(id) : align(id);
      id = divergence_[id].end;
    }
  }

  Needs needs() const {
    std::int64_t array_bytes = 1, local_bytes = 1;
    for (Id id = 0; id < std::ssize(copies_); ++id) {
      const ir::Instruction& it = source[id];
      if (reread_[id]) array_bytes += size_of(it.type);
      if (it.code == Code::local && copies_[id].array.declaration)
        local_bytes += size_of(it.type) * it.immediate;
    }
    const std::int64_t width =
        std::min(std::clamp(array_budget / array_bytes, fewest_lanes,
                            std::ranges::any_of(plan_.facts, &StripPlan::Facts::thins_out) ? fewest_lanes
                                                                                           : most_lanes),
                 std::max<std::int64_t>(lane_local_budget / local_bytes, 1));
    return {reread_, static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(width)))};
  }

 private:
  struct Copy {
    int pass = 0;   ///< the one in which its value is visible, or 0 for all
    Memory array;   ///< holds a value, a variable or a local for each lane of the strip
    int level = 0;  ///< of a lifted divergent construct; as in the interpreter's `Frame::parked`
  };

  /// Bools are kept as wide as the values that they choose between, which vectorises best.
  Memory make_array(DType type) { return local(type == DType::boolean ? DType::int32 : type, needs_.width); }
  void keep(Memory array, Value value) { array.store(lane_, value.to(array.type())); }
  Value active() { return parked_.load(lane_) == 0; }

  Value latest(Id id) { return Rewriter::value_of(id); }

  /// A value of an earlier pass over the strip is computed again, or loaded from its array.
  Value value_of(Id id) override {
    if (id == ir::none) return {};
    const Copy& copy = copies_[id];
    if (source[id].code <= Code::parameter && !latest(id)) return append(source[id]);
    if (id == lanes_) return first_ + lane_;
    if (lanes_ != ir::none && plan_[id].is_cheap) return append(renamed(id));
    if (copy.pass == 0 || copy.pass == pass_) return latest(id);
    reread_[id] = true;
    return copy.array.load(lane_).to(source[id].type);
  }

  void define(Id id, Value value) {
    replace(id, value);
    const bool everywhere = source[id].code <= Code::parameter || source[id].code == Code::global;
    copies_[id].pass = everywhere ? 0 : pass_;
  }

  /// Copies one instruction, turning its use of a lifted variable or local into one of the array.
  void copy_for_lane(Id id) {
    const ir::Instruction& it = source[id];
    const Code used = it.a == ir::none ? Code::end : source[it.a].code;
    const Memory array = used == Code::variable || used == Code::local ? copies_[it.a].array : Memory{};
    if (!array.declaration) return define(id, append(renamed(id)));
    if (it.code == Code::get) return define(id, array.load(lane_).to(it.type));
    if (it.code == Code::set) return keep(array, value_of(it.b));
    ir::Instruction access = renamed(id);
    access.b = (Value{this, access.b}.to(DType::int64) * needs_.width + lane_).id;
    define(id, append(access));
  }

  /// The same, with no effect and no trap in a parked lane.
  void copy_masked(Id id) {
    const ir::Instruction& it = source[id];
    if (it.code == Code::set && divergence_.diverges_between(it.a, id)) {
      const Memory array = copies_[it.a].array;
      keep(array, select(active(), value_of(it.b).to(array.type()), array.load(lane_)));
    } else if (it.code == Code::store) {
      when(active(), [&] { copy_for_lane(id); });
    } else if (it.code == Code::load || is_atomic(it.code) ||
               ((it.code == Code::divide || it.code == Code::remainder) && is_integer(it.type))) {
      const ir::Variable result = variable(literal_bits(it.type, 0));
      when(active(), [&] {
        copy_for_lane(id);
        result.set(latest(id));
      });
      define(id, result.get());
    } else {
      copy_for_lane(id);
    }
  }

  /// Copies a whole construct, for one lane. A loop may be given another first round.
  void copy_construct(Id opening, Value begin = {}) {
    region([&](Value whole) {
      for (Id id = opening; id <= divergence_[opening].end; ++id) {
        if (id == opening && begin) {
          ir::Instruction rest = renamed(id);
          rest.a = begin.id;
          define(id, append(rest));
        } else if (source[id].code == Code::leave && source[id].a < opening) {
          parked_.store(lane_, copies_[source[id].a].level);
          leave(whole);
        } else {
          copy_for_lane(id);
        }
      }
    });
  }

  /// If-conversion: both sides run, and each `set` selects. GCC does not vectorise nested conditional stores.
  void copy_flat(Id opening, Value entering) {
    std::vector<Value> masks = {entering};
    for (Id id = opening; id <= divergence_[opening].end; ++id) {
      const ir::Instruction& it = source[id];
      if (it.code == Code::when) {
        masks.push_back(masks.back() & value_of(it.a));
      } else if (it.code == Code::otherwise) {
        masks.back() = masks.end()[-2] & ~masks.back();
      } else if (it.code == Code::end) {
        masks.pop_back();
      } else if (it.code != Code::set) {
        copy_for_lane(id);
      } else if (const Memory array = copies_[it.a].array; array.declaration) {
        keep(array, select(masks.back(), value_of(it.b).to(array.type()), array.load(lane_)));
      } else {
        const Value old = append({.code = Code::get, .type = source[it.a].type, .a = value_of(it.a).id});
        ir::Instruction set = renamed(id);
        set.b = select(masks.back(), value_of(it.b), old).id;
        append(set);
      }
    }
  }

  bool masked() const { return !resumes_.empty(); }

  /// Prints the waiting work as one pass over the strip.
  void flush() {
    if (waiting_.empty()) return;
    pass_ = ++passes_;
    lanes(0, count_, [&](Value lane) {
      lane_ = lane;
      for (const auto& work : waiting_) work();
    });
    waiting_.clear();
    pass_ = 0;
  }

  void repark(std::function<Value(Value)> change) {
    waiting_.push_back([=, this] { parked_.store(lane_, change(parked_.load(lane_))); });
  }

  /// Uniform code may count on a lane being active: if none is, goes on to where some wake.
  void resume_if_idle(const std::function<void()>& before_testing = [] {}) {
    const ir::Variable any = variable(literal(DType::int32, 0));
    waiting_.push_back([=, this] { any.set(any.get() | active().to(DType::int32)); });
    flush();
    before_testing();
    when(any.get() == 0, [&] { leave(resumes_.back()); });
  }

  void open_masked_part() { resumes_.push_back(append({.code = Code::region})); }

  void close_masked_part() {
    flush();
    statement(Code::end);
    resumes_.pop_back();
  }

  void open(Id id) {
    if (!divergence_[id].divergent) {
      flush();
      return copy_for_lane(id);
    }
    if (!masked()) waiting_.push_back([this] { parked_.store(lane_, 0); });
    const int level = copies_[id].level = 2 * static_cast<int>(resumes_.size()) + 1;
    if (source[id].code == Code::region) {
      flush();
      open_masked_part();
      return define(id, resumes_.back());
    }
    repark(
        [=, this](Value parked) { return select((parked == 0) & ~value_of(source[id].a), level, parked); });
    resume_if_idle([this] { open_masked_part(); });
  }

  /// As `copy_construct`, with a scalar for each outer variable that it sets.
  void copy_in_registers(Id loop, Value begin) {
    std::vector<std::pair<Id, Memory>> carried;
    for (Id id = loop; id < divergence_[loop].end; ++id) {
      const Id target = source[id].a;
      if (source[id].code != Code::set || !copies_[target].array.declaration) continue;
      const Memory array = carried.emplace_back(target, std::exchange(copies_[target].array, {})).second;
      define(target, append({.code = Code::variable,
                             .type = source[target].type,
                             .a = array.load(lane_).to(source[target].type).id}));
    }
    copy_construct(loop, begin);
    for (const auto& [target, array] : carried) {
      keep(array, append({.code = Code::get, .type = source[target].type, .a = latest(target).id}));
      copies_[target] = {.array = array};
    }
  }

  /// At the end of a round. With few lanes left, a round for the whole strip costs more than one for each.
  void finish_singly_if_few(Id loop) {
    const ir::Variable count = variable(literal(DType::int32, 0));
    waiting_.push_back([=, this] { count.set(count.get() + active().to(DType::int32)); });
    flush();
    when(count.get() <= fewest_active_lanes, [&] {
      const Value next =
          source[loop].code == Code::loop ? value_of(loop) + value_of(source[loop].c) : Value{};
      std::fill(&copies_[loop], &copies_[divergence_[loop].end], Copy{});
      waiting_.push_back([=, this] { when(active(), [&] { copy_in_registers(loop, next); }); });
      flush();
      leave(resumes_.back());
    });
  }

  /// For `otherwise` and `end`.
  void close(Id id) {
    const Id construct = divergence_[id].parent;
    if (plan_[construct].thins_out) finish_singly_if_few(construct);
    if (!divergence_[construct].divergent) {
      flush();
      return copy_for_lane(id);
    }
    close_masked_part();
    const int level = copies_[construct].level;
    if (source[id].code == Code::otherwise) {
      repark(
          [=](Value parked) { return select(parked == level, 0, select(parked == 0, level + 1, parked)); });
      resume_if_idle([this] { open_masked_part(); });
    } else if (masked()) {
      repark([=](Value parked) { return select(parked >= level, 0, parked); });
      if (plan_[construct].is_left) resume_if_idle();
    }
  }

  void leave_masked(Id id) {
    const Id target = source[id].a;
    const bool parks = divergence_.diverges_between(target, id);
    if (parks) repark([=, this](Value parked) { return select(parked == 0, copies_[target].level, parked); });
    flush();
    leave(parks ? resumes_.back() : latest(target));
  }

  /// An array that holds a float for each lane, once the waiting work is done.
  Value array_of(Id id) {
    if (!divergence_.is_uniform(id)) {
      reread_[id] = true;
      return copies_[id].array.declaration;
    }
    const Memory array = make_array(source[id].type);
    waiting_.push_back([=, this] { keep(array, value_of(id)); });
    return array.declaration;
  }

  void call_maths(Id id) {
    ir::Instruction call = source[id];
    call.a = array_of(call.a).id;
    call.b = call.b == ir::none ? call.a : array_of(call.b).id;
    flush();
    copies_[id] = {.pass = ++passes_, .array = make_array(call.type)};
    call.c = copies_[id].array.declaration.id;
    call.d = count_.id;
    append(call);
  }

  Value first_index_of(Id store) {
    lane_ = literal(DType::int64, 0);
    return value_of(source[store].b);
  }

  /// How many elements into a cache line a store's first lane writes.
  Value place_in_line(Id store) {
    const int size = size_of(source[store].type);
    const Value address = parameter(DType::int64, static_cast<int>(source[source[store].a].immediate));
    return (address / size + first_index_of(store)) & (line_bytes / size - 1);
  }

  void stream(Id id) {
    const ir::Instruction& it = source[id];
    const Memory array = make_array(it.type);
    waiting_.push_back([=, this] { keep(array, value_of(source[id].c)); });
    streams_.push_back({.code = Code::store_vector,
                        .type = it.type,
                        .a = value_of(it.a).id,
                        .b = first_index_of(id).id,
                        .c = array.declaration.id,
                        .d = count_.id});
  }

  /// An instruction that differs between lanes, outside any construct that runs lane by lane.
  void spread(Id id) {
    const ir::Instruction& it = source[id];
    if (it.code == Code::maths) return call_maths(id);
    if (plan_[id].streams) return stream(id);
    if (it.code == Code::local) {
      const Memory array = local(it.type, static_cast<std::int64_t>(it.immediate) * needs_.width);
      replace(id, array.declaration);
      copies_[id] = {.array = array};
    } else if (it.code == Code::variable) {
      copies_[id].array = make_array(it.type);
      reread_[id] = true;
      waiting_.push_back([=, this] { keep(copies_[id].array, value_of(source[id].a)); });
    } else if (!plan_[id].is_cheap) {
      const bool kept = needs_.kept[id] && it.code != Code::set && it.code != Code::store;
      if (kept) copies_[id].array = make_array(it.type);
      waiting_.push_back([=, this, is_masked = masked()] {
        is_masked ? copy_masked(id) : copy_for_lane(id);
        if (kept) keep(copies_[id].array, latest(id));
      });
    }
  }

  void cut_body() {
    for (Id id = lanes_ + 1; id < divergence_[lanes_].end; ++id) {
      const ir::Instruction& it = source[id];
      if (it.code == Code::when && divergence_[id].divergent && source[id + 1].code == Code::leave &&
          divergence_[id].end == id + 2) {
        const int level = copies_[source[id + 1].a].level;
        repark([=, this](Value parked) {
          return select((parked == 0) & value_of(source[id].a), level, parked);
        });
        flush();  // GCC misses the reduction that follows if it shares a loop with a `break`'s flags.
        resume_if_idle();
        id += 2;
      } else if (plan_[id].lifted) {
        open(id);
      } else if (plan_[id].is_flat) {
        waiting_.push_back([=, this, is_masked = masked()] {
          copy_flat(id, is_masked ? active() : literal(DType::boolean, 1));
        });
        id = divergence_[id].end;
      } else if (opens_construct(it.code)) {
        waiting_.push_back([=, this, is_masked = masked()] {
          is_masked ? when(active(), [&] { copy_construct(id); }) : copy_construct(id);
        });
        if (plan_[id].is_left) resume_if_idle();
        id = divergence_[id].end;
      } else if (it.code == Code::otherwise || it.code == Code::end) {
        close(id);
      } else if (it.code == Code::leave) {
        leave_masked(id);
      } else if (!divergence_.is_uniform(id)) {
        spread(id);
      } else {
        // Anything else that is uniform can go ahead of the waiting work.
        const bool sees_stores = it.code == Code::load && !(source[it.a].flags & ir::read_only);
        if (sees_stores || it.code == Code::store || it.code == Code::set) flush();
        copy_for_lane(id);
      }
    }
    flush();
    for (const ir::Instruction& store : streams_) append(store);
    streams_.clear();
  }

  /// A strip ends where a cache line of the first streamed store does, so that whole lines are written.
  Value strip_width() {
    for (Id id = lanes_; id < divergence_[lanes_].end; ++id) {
      if (!plan_[id].streams) continue;
      if (needs_.width * size_of(source[id].type) < line_bytes) break;
      return needs_.width - place_in_line(id);
    }
    return literal(DType::int64, needs_.width);
  }

  void cut(Id lanes) {
    const ir::Variable next = variable(value_of(source[lanes].a));
    const Value end = value_of(source[lanes].b);
    lanes_ = lanes;
    repeat([&](Value strips) {
      first_ = next.get();
      when(first_ >= end, [&] { leave(strips); });
      count_ = minimum(end - first_, strip_width());
      next.set(first_ + count_);
      parked_ = make_array(DType::int32);
      cut_body();
    });
    lanes_ = ir::none;
  }

  /// Runs the lanes before a cache line's start on their own, so that no later vector is stored across two.
  void align(Id lanes) {
    const Id store = plan_[lanes].aligned_store;
    const int size = size_of(source[store].type);
    const Value end = value_of(source[lanes].b);
    first_ = value_of(source[lanes].a);
    lanes_ = lanes;
    const Value head = (0 - place_in_line(store)) & (line_bytes / size - 1);
    lanes_ = ir::none;
    const Value middle = select(end - first_ >= shortest_aligned_bytes / size, first_ + head, first_);
    loop((middle == first_).to(DType::int64), end.like(2), 1, [&](Value part) {
      ir::Instruction opening = source[lanes];
      opening.a = select(part == 0, first_, middle).id;
      opening.b = select(part == 0, middle, end).id;
      define(lanes, append(opening));
      for (Id id = lanes + 1; id <= divergence_[lanes].end; ++id) copy_for_lane(id);
    });
  }

  const Divergence& divergence_;
  const StripPlan& plan_;
  const Needs& needs_;
  std::vector<Copy> copies_;
  std::vector<bool> reread_;

  Id lanes_ = ir::none;
  Value first_, count_, lane_;
  Memory parked_;
  int pass_ = 0;
  int passes_ = 0;
  std::vector<std::function<void()>> waiting_;
  std::vector<ir::Instruction> streams_;
  /// For each lifted divergent construct that is open, the region to leave when no lane is active.
  std::vector<Value> resumes_;
};

}  // namespace

bool flattens_branches(const ir::Kernel& kernel) {
  return std::ranges::any_of(StripPlan(kernel, Divergence(kernel)).facts, &StripPlan::Facts::is_flat);
}

ir::Kernel cut_into_strips(const ir::Kernel& kernel) {
  const Divergence divergence(kernel);
  const StripPlan plan(kernel, divergence);
  const Needs everything{std::vector<bool>(kernel.code.size(), true)};
  const Needs needs = StripMiner(kernel, divergence, plan, everything).needs();
  return StripMiner(kernel, divergence, plan, needs).finish();
}

}  // namespace offhand::backends::cpu
