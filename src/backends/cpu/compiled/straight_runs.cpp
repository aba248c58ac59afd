#include "backends/cpu/compiled/straight_runs.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "backends/cpu/divergence.hpp"
#include "ir/rewriter.hpp"

namespace offhand::backends::cpu {
namespace {

using ir::Code;
using ir::Id;
using ir::Value;

constexpr std::int64_t steepest = 256;
constexpr std::int64_t shortest_run = 8;

/// What a value gains from each lane of a run to the next, if that is known.
using Slope = std::optional<std::int64_t>;

/// The slopes in one `lanes` loop. Of two choices, the steeper is taken to hold; a run checks that it does.
class Slopes {
 public:
  Slopes(const ir::Kernel& kernel, const Divergence& divergence, Id lanes)
      : kernel_(kernel), divergence_(divergence), lanes_(lanes), slopes_{1} {
    for (Id id = lanes + 1; id < divergence[lanes].end; ++id) {
      const Slope slope = find(id);
      slopes_.push_back(slope && std::abs(*slope) <= steepest ? slope : std::nullopt);
    }
  }

  Slope operator[](Id id) const { return id < lanes_ ? 0 : slopes_[id - lanes_]; }

  /// The index or the condition of an instruction, if a run can put something simpler in its place.
  Id replaceable_in(Id id) const {
    const ir::Instruction& it = kernel_[id];
    const bool moves =
        (it.code == Code::load || it.code == Code::store) && kernel_[it.a].code == Code::global;
    const Id operand = moves ? it.b : it.code == Code::when ? it.a : ir::none;
    const bool gains =
        operand != ir::none && divergence_[operand].spread == Spread::varying && (*this)[operand];
    return gains ? operand : ir::none;
  }

  bool is_worth_splitting() const {
    for (Id id = lanes_ + 1; id < divergence_[lanes_].end; ++id) {
      const Id index = kernel_[id].code == Code::load ? replaceable_in(id) : ir::none;
      if (index != ir::none && (*this)[index] != 0) return true;
    }
    return false;
  }

 private:
  Slope find(Id id) const {
    const ir::Instruction& it = kernel_[id];
    if (is_visible_everywhere(it.code)) return 0;
    // A run's first lane is worked out ahead of it, so only what is always safe to compute can have a slope.
    if (it.code == Code::load) {
      const bool safe = divergence_[id].parent == lanes_ && (kernel_[it.a].flags & ir::read_only) != 0;
      return safe && (*this)[it.b] == 0 ? Slope(0) : std::nullopt;
    }
    if (it.code > Code::bitcast || it.code == Code::divide || it.code == Code::remainder) return std::nullopt;
    if (is_float(it.type) || !(*this)[it.a] || !(*this)[it.b] || !(*this)[it.c]) return std::nullopt;

    const std::int64_t a = (*this)[it.a].value(), b = (*this)[it.b].value(), c = (*this)[it.c].value();
    if (a == 0 && b == 0 && c == 0) return 0;
    switch (it.code) {
      case Code::add: return a + b;
      case Code::subtract: return a - b;
      case Code::negate: return -a;
      case Code::multiply: return b == 0 ? scaled(a, it.b) : scaled(b, it.a);
      case Code::minimum:
      case Code::maximum: return std::max(a, b);
      case Code::select: return std::max(b, c);
      case Code::less:
      case Code::less_equal: return 0;
      case Code::convert:
      case Code::bitcast: return is_integer(it.type) ? Slope(a) : std::nullopt;
      default: return std::nullopt;
    }
  }

  Slope scaled(std::int64_t slope, Id factor) const {
    const ir::Instruction& it = kernel_[factor];
    if (it.code != Code::literal || it.immediate > steepest) return std::nullopt;
    return slope * static_cast<std::int64_t>(it.immediate);
  }

  const ir::Kernel& kernel_;
  const Divergence& divergence_;
  Id lanes_;
  std::vector<Slope> slopes_;
};

/// How far past its first lane a run can go. Each `Line` is a value at that lane.
class Run {
 public:
  struct Line {
    Value start;
    std::int64_t slope;
  };

  explicit Run(Value lanes_left) : steps_(wide(lanes_left - 1)) {}

  Value length() const { return steps_.to(DType::int64) + 1; }
  void require(Value condition) { steps_ = select(condition, steps_, 0); }

  /// Ends the run before the value wraps round.
  void keep_exact(Line line) {
    if (line.slope == 0) return;
    const DType type = line.start.type();
    const std::uint64_t highest = UINT64_MAX >> (64 - 8 * size_of(type) + (is_signed(type) ? 1 : 0));
    const std::uint64_t lowest = is_signed(type) ? ~highest : 0;
    const Value room = line.slope > 0 ? highest - wide(line.start) : wide(line.start) - lowest;
    steps_ = minimum(steps_, room / std::abs(line.slope));
  }

  /// Ends the run before `left < right` changes, and yields that.
  Value keep_order(Line left, Line right) {
    keep_exact(left);
    keep_exact(right);
    const Value less = left.start < right.start;
    const std::int64_t closing = left.slope - right.slope;
    const Value gap = wide(right.start) - wide(left.start);
    if (closing > 0) steps_ = select(less, minimum(steps_, (gap - 1) / closing), steps_);
    if (closing < 0) steps_ = select(less, steps_, minimum(steps_, (0 - gap) / -closing));
    return less;
  }

 private:
  static Value wide(Value value) { return value.to(DType::uint64); }

  Value steps_;
};

class Splitter {
 public:
  explicit Splitter(const ir::Kernel& kernel) : kernel_(kernel), divergence_(kernel), out_(kernel) {}

  ir::Kernel result() && {
    for (Id id = 0; id < out_.source_size(); ++id) {
      if (kernel_[id].code == Code::lanes) {
        if (const Slopes slopes(kernel_, divergence_, id); slopes.is_worth_splitting()) {
          split(id, slopes);
          id = divergence_[id].end;
          continue;
        }
      }
      out_.copy(id);
    }
    return out_.finish();
  }

 private:
  /// Whether it is a `when` that ends in a `leave`, as a failed check does. A run takes none of those.
  bool is_escape(Id id) const {
    return kernel_[id].code == Code::when && kernel_[divergence_[id].end - 1].code == Code::leave;
  }

  /// Limits the run so that an instruction keeps its slope.
  void constrain(Run& run, Id id, const Slopes& slopes) {
    const ir::Instruction& it = kernel_[id];
    const auto line = [&](Id operand) { return Run::Line{out_.value_of(operand), slopes[operand].value()}; };
    if (slopes[it.a] == 0 && slopes[it.b] == 0 && slopes[it.c] == 0) return;
    if (it.code == Code::less) {
      run.keep_order(line(it.a), line(it.b));
    } else if (it.code == Code::less_equal) {
      run.keep_order(line(it.b), line(it.a));
    } else if (it.code == Code::convert && size_of(it.type) > size_of(kernel_[it.a].type)) {
      run.keep_exact(line(it.a));
    } else if (it.code == Code::select && slopes[it.b] != slopes[it.c]) {
      run.require(slopes[it.b] == slopes[id] ? out_.value_of(it.a) : ~out_.value_of(it.a));
    } else if (it.code == Code::minimum || it.code == Code::maximum) {
      const Run::Line chosen = line(slopes[it.a] == slopes[id] ? it.a : it.b);
      const Run::Line other = line(slopes[it.a] == slopes[id] ? it.b : it.a);
      const Value beaten =
          it.code == Code::minimum ? run.keep_order(other, chosen) : run.keep_order(chosen, other);
      if (chosen.slope != other.slope) run.require(~beaten);
    }
  }

  /// Computes the first lane's indices and conditions.
  Run measure_run(Id lanes, const Slopes& slopes, Value first, Value end) {
    std::vector<bool> needed(kernel_.code.size());
    for (Id id = divergence_[lanes].end; --id > lanes;) {
      const ir::Instruction& it = kernel_[id];
      if (const Id operand = slopes.replaceable_in(id); operand != ir::none) needed[operand] = true;
      if (is_escape(id) && slopes[it.a]) needed[it.a] = true;
      for (const Id operand : {it.a, it.b, it.c}) {
        if (needed[id] && operand != ir::none) needed[operand] = true;
      }
    }

    Run run(end - first);
    out_.replace(lanes, first);
    for (Id id = lanes + 1; id < divergence_[lanes].end; ++id) {
      const ir::Instruction& it = kernel_[id];
      const Id operand = slopes.replaceable_in(id);
      if (operand != ir::none) run.keep_exact({out_.value_of(operand), slopes[operand].value()});
      if (is_escape(id) && slopes[it.a]) run.require(~out_.value_of(it.a));
      if (!needed[id] || is_visible_everywhere(it.code)) continue;
      out_.copy(id);
      constrain(run, id, slopes);
    }
    return run;
  }

  void write_straight(Id lanes, const Slopes& slopes, Value first, Value end) {
    // An index at lane 0, or a condition.
    std::vector<Value> fixed(kernel_.code.size());
    for (Id id = lanes + 1; id < divergence_[lanes].end; ++id) {
      const Id operand = slopes.replaceable_in(id);
      if (is_escape(id) && slopes[kernel_[id].a]) {
        fixed[id] = out_.literal(DType::boolean, 0);
      } else if (operand != ir::none) {
        const Value start = out_.value_of(operand);
        fixed[id] =
            kernel_[id].code == Code::when ? start : start.to(DType::int64) - first * slopes[operand].value();
      }
    }
    write_lanes(lanes, first, end, [&](Id id, ir::Instruction& it) {
      if (!fixed[id]) return;
      if (it.code == Code::when) {
        it.a = fixed[id].id;
      } else {
        it.b = (fixed[id] + out_.value_of(lanes) * slopes[kernel_[id].b].value()).id;
      }
    });
  }

  void write_lanes(Id lanes, Value first, Value end,
                   const std::function<void(Id, ir::Instruction&)>& change) {
    out_.lanes(first, end, [&](Value lane) {
      out_.replace(lanes, lane);
      for (Id id = lanes + 1; id < divergence_[lanes].end; ++id) {
        if (is_visible_everywhere(kernel_[id].code)) continue;
        ir::Instruction it = out_.renamed(id);
        if (change) change(id, it);
        out_.replace(id, out_.append(it));
      }
    });
  }

  void split(Id lanes, const Slopes& slopes) {
    for (Id id = lanes + 1; id < divergence_[lanes].end; ++id) {
      if (is_visible_everywhere(kernel_[id].code)) out_.copy(id);
    }
    const ir::Variable next = out_.variable(out_.value_of(kernel_[lanes].a));
    const Value end = out_.value_of(kernel_[lanes].b);
    // It doubles while no run is found, so that looking for one costs little where there are none.
    const ir::Variable detour = out_.variable(end.like(shortest_run));
    out_.repeat([&](Value runs) {
      const Value first = next.get();
      out_.when(first >= end, [&] { out_.leave(runs); });
      const Value length = measure_run(lanes, slopes, first, end).length();
      const auto straight = [&] {
        next.set(first + length);
        detour.set(shortest_run);
        write_straight(lanes, slopes, first, next.get());
      };
      const auto crooked = [&] {
        next.set(minimum(first + detour.get(), end));
        detour.set(detour.get() * 2);
        write_lanes(lanes, first, next.get(), {});
      };
      out_.when(length >= shortest_run, straight, crooked);
    });
  }

  const ir::Kernel& kernel_;
  Divergence divergence_;
  ir::Rewriter out_;
};

}  // namespace

ir::Kernel split_into_straight_runs(const ir::Kernel& kernel) { return Splitter(kernel).result(); }

}  // namespace offhand::backends::cpu
