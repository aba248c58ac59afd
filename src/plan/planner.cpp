// The planner visits operations from the last to the first, so it knows every reader of each. It either
// recomputes an operation wherever it is read, or assigns it to one group, which stores it if others need it.
#include <algorithm>

#include "plan/group_builder.hpp"
#include "plan/plan.hpp"

namespace offhand::planning {
namespace {

using graph::Kind;
using graph::Layout;
using graph::Operation;
using graph::Snapshot;

/// What storing a value and loading it again is worth.
constexpr int round_trip_cost = 40;
/// Up to this, a value is recomputed however often it is read.
constexpr int trivial_cost = 6;
/// The most work to leave for a reduction to do once a row, since each point does it if that cannot join.
constexpr int row_work_cost = 100;
/// A reduction's threads take many points each, so a user's loop joins one only if there are this many.
constexpr std::int64_t points_to_share_loops = 1 << 24;
constexpr std::size_t most_outputs = 16;
constexpr std::size_t most_fused = 1024;
/// How far back to look for a group to share, so that planning stays linear.
constexpr int most_neighbours = 32;

bool has_effects(const Operation& operation) {
  return operation.kind() == Kind::map && operation.function()->has_effects();
}

/// Whether it only works out where to load from, as `pad` does. Like a view, that is not worth a copy.
bool only_moves(const Operation& operation) {
  if (operation.kind() != Kind::map || operation.indexed.empty()) return false;
  const trace::Function& function = *operation.function();
  const auto computes_floats = [&](const trace::Statement& statement) {
    if (statement.action != trace::Action::apply) return false;
    const DType dtype = function.variables[statement.operands.back()];
    return is_float(dtype) || is_complex(dtype);
  };
  return !function.can_fault() && !function.loops() && std::ranges::none_of(function.body, computes_floats);
}

class Planner {
 public:
  Planner(const Snapshot& snapshot, const CostModel& model)
      : snapshot_(snapshot), model_(model), readers_(snapshot.operations.size()) {}

  std::vector<Group> run() {
    estimate_costs();
    for (int operation = static_cast<int>(snapshot_.operations.size()); operation-- > 0;) {
      if (snapshot_.writes && builders_.empty()) {
        place_write(operation);
      } else if (must_store(operation) || !recompute_for_readers(operation)) {
        place(operation);
      }
    }
    return in_running_order();
  }

 private:
  /// A fused value that reads an operation's result; or, with no fused value, a function that indexes it.
  struct Reader {
    int builder;
    int fused;

    bool operator==(const Reader&) const = default;
  };

  /// Where each element of an operation is computed just once.
  struct Assignment {
    int builder;
    Layout layout;
    bool per_row;
  };

  const Operation& operation_at(int operation) const { return snapshot_.operation(operation); }

  int source_of_input(int operation, std::size_t input) const {
    return snapshot_.values[snapshot_.input(operation, input)].operation;
  }

  /// The cost of each operation together with all the unstored work that feeds it.
  void estimate_costs() {
    for (int operation = 0; operation < std::ssize(snapshot_.operations); ++operation) {
      int cost = only_moves(operation_at(operation)) ? 1 : model_.cost_of(operation_at(operation));
      int reduction = operation_at(operation).kind() == Kind::reduce ? operation : -1;
      for (std::size_t input = 0; input < operation_at(operation).inputs.size(); ++input) {
        const int source = source_of_input(operation, input);
        const bool loaded = source < 0 || !is_pointwise(operation_at(source).kind()) || must_store(source);
        cost = std::min(cost + (loaded ? load_cost : costs_[source]), loop_cost);
        if (source >= 0 && reduction < 0 && is_pointwise(operation_at(operation).kind())) {
          const int earlier = reduction_behind_[source];
          const bool same_size =
              earlier >= 0 && element_count(operation_at(operation).domain) ==
                                  extent_along(operation_at(earlier).domain, ~operation_at(earlier).axes());
          if (same_size && !must_store(source)) reduction = earlier;
        }
      }
      costs_.push_back(cost);
      reduction_behind_.push_back(reduction);
    }
  }

  bool must_store(int operation) const {
    const Snapshot::Entry& source = snapshot_.operations[operation];
    const auto results = std::span(snapshot_.values).subspan(source.first_value, source.value_count);
    return std::ranges::any_of(results, [&](const Snapshot::Value& value) {
      if (value.wanted || (value.reused && costs_[operation] > load_cost)) return true;
      return value.outlives &&
             (!is_pointwise(source.operation->kind()) || model_.cost_of(*source.operation) >= loop_cost);
    });
  }

  void note_reader(int value, Reader reader) {
    const int source = snapshot_.values[value].operation;
    if (source < 0 || std::ranges::find(readers_[source], reader) != readers_[source].end()) return;
    readers_[source].push_back(reader);
  }

  /// Returns the fused value of each result.
  std::vector<int> expand(int builder, int operation, const Layout& layout, bool per_point) {
    const Operation& source = operation_at(operation);
    std::vector<int> fused_values = builders_[builder].expand(operation, layout, per_point);
    for (std::size_t input = source.inputs.size(); input-- > 0; fused_values.pop_back()) {
      note_reader(snapshot_.input(operation, input), {builder, fused_values.back()});
    }
    for (std::size_t table = 0; table < source.indexed.size(); ++table) {
      note_reader(snapshot_.indexed(operation, table), {builder, -1});
    }
    return fused_values;
  }

  int add_group(int operation) {
    const Operation& source = operation_at(operation);
    GroupBuilder& builder = builders_.emplace_back(snapshot_, source.name, source.domain);
    if (!is_pointwise(source.kind())) {
      builder.group.kind = source.kind();
      builder.group.axes = source.axes();
    }
    builder.sealed = runs_alone(source.kind()) || has_effects(source);
    return static_cast<int>(builders_.size()) - 1;
  }

  void place_write(int operation) {
    const int builder = add_group(operation);
    const std::vector<int> fused_values =
        expand(builder, operation, builders_[builder].point_numbers(), true);
    for (std::size_t result = 0; result < snapshot_.targets.size(); ++result) {
      const Snapshot::Target& target = snapshot_.targets[result];
      builders_[builder].group.outputs.push_back({fused_values[result], target.value, *target.layout});
    }
  }

  bool may_loop_in(const GroupBuilder& builder, int operation) const {
    const bool loops =
        operation_at(operation).kind() == Kind::map && operation_at(operation).function()->loops();
    return !loops || !builder.has_rows() || element_count(builder.group.domain) >= points_to_share_loops;
  }

  /// Whether the group reads the operation once for each row: of its own, or of a reduction about to join it.
  bool reads_by_rows(const GroupBuilder& reader, int operation, const Layout& layout) const {
    if (reader.has_rows()) return layout == reader.row_numbers();
    if (reader.sealed || reader.loops || reduction_behind_[operation] < 0) return false;
    const Operation& reduction = operation_at(reduction_behind_[operation]);
    return costs_[operation] <= row_work_cost && layout == row_numbers(reduction.domain, reduction.axes()) &&
           model_.can_revisit_rows(reduction.domain, reduction.axes());
  }

  bool recompute_for_readers(int operation) {
    const Operation& source = operation_at(operation);
    // A function that can fail runs over all its elements, as it would have if run at once.
    if (!is_pointwise(source.kind()) || (source.function() && source.function()->can_fault())) return false;

    double computed = 0;
    for (const auto [builder, fused] : readers_[operation]) {
      if (fused < 0) return false;
      const GroupBuilder& reader = builders_[builder];
      const Layout& layout = reader.fused(fused).layout;
      if (!may_loop_in(reader, operation) || !reader.input_layouts(operation, layout)) return false;
      if (!source.inputs.empty() && reader.group.fused_values.size() > most_fused) return false;
      const std::uint64_t reduced = !reads_by_rows(reader, operation, layout) ? 0
                                    : reader.has_rows()                       ? reader.group.axes
                                                        : operation_at(reduction_behind_[operation]).axes();
      computed += static_cast<double>(extent_along(layout.shape, ~reduced));
    }
    // Several results of one call are computed together.
    const auto size =
        static_cast<double>(element_count(source.domain) * snapshot_.operations[operation].value_count);
    const int cost = costs_[operation];
    const bool cheap = cost <= trivial_cost || (size == 1 && cost <= round_trip_cost / 2);
    if (!cheap && cost * (computed / size - 1) > round_trip_cost) return false;

    for (const auto [builder, fused] : readers_[operation]) {
      const GroupBuilder& reader = builders_[builder];
      if (reader.fused(fused).operation < 0)
        expand(builder, operation, Layout(reader.fused(fused).layout), false);
    }
    return true;
  }

  /// Whether `builder` is `other` or must run after it.
  bool follows(int builder, int other) const {
    std::vector<bool> seen(builders_.size());
    for (std::vector<int> stack{builder}; !stack.empty();) {
      const int next = stack.back();
      stack.pop_back();
      if (next == other) return true;
      if (!seen[next]) stack.insert(stack.end(), builders_[next].needs.begin(), builders_[next].needs.end());
      seen[next] = true;
    }
    return false;
  }

  bool reads_rows_of(int operation, const Group& group) const {
    for (std::size_t input = 0; input < operation_at(operation).inputs.size(); ++input) {
      const int source = source_of_input(operation, input);
      if (source >= 0 && operation_at(source).domain == group.domain &&
          operation_at(source).axes() == group.axes)
        return true;
    }
    return false;
  }

  /// Whether the operation's elements match the group's points or its rows, and if so, which.
  std::optional<Assignment> match(int candidate, const GroupBuilder& builder, int operation,
                                  bool is_read_there) const {
    const Operation& source = operation_at(operation);
    const Group& group = builder.group;
    const std::int64_t size = element_count(source.domain);
    const bool reduces = group.kind == Kind::reduce;
    if (source.kind() == Kind::reduce) {
      if (!reduces || group.domain != source.domain || group.axes != source.axes()) return std::nullopt;
    } else if (size == element_count(group.domain)) {
      if (!is_read_there && source.domain != group.domain) return std::nullopt;
      return Assignment{candidate, builder.point_numbers(), false};
    } else if (!reduces || size != extent_along(group.domain, ~group.axes) ||
               !(is_read_there || reads_rows_of(operation, group))) {
      return std::nullopt;
    }
    return Assignment{candidate, builder.row_numbers(), true};
  }

  std::optional<Assignment> try_assign(int candidate, int operation) {
    const Operation& source = operation_at(operation);
    const GroupBuilder* builder = &builders_[candidate];
    if (builder->group.outputs.size() >= most_outputs || builder->group.fused_values.size() > most_fused)
      return std::nullopt;
    bool is_read_there = false;
    for (const auto [reader, fused] : readers_[operation]) {
      is_read_there = is_read_there || reader == candidate;
      if (reader == candidate ? fused < 0 : follows(candidate, reader)) return std::nullopt;
    }
    if (!is_read_there && builder->sealed) return std::nullopt;

    // Taking on a reduction's rows changes the group, so that is tried on a copy.
    std::optional<GroupBuilder> changed;
    if (source.kind() == Kind::reduce && !builder->has_rows()) {
      if (builder->sealed || (!is_read_there && builder->group.domain != source.domain)) return std::nullopt;
      if (builder->loops && element_count(builder->group.domain) < points_to_share_loops) return std::nullopt;
      builder = &changed.emplace(*builder);
      if (!changed->adopt_rows(source.domain, source.axes())) return std::nullopt;
    }

    std::optional<Assignment> assignment = match(candidate, *builder, operation, is_read_there);
    if (!assignment || !may_loop_in(*builder, operation) ||
        !builder->input_layouts(operation, assignment->layout))
      return std::nullopt;
    for (const auto [reader, fused] : readers_[operation]) {
      if (reader != candidate) continue;
      if (!(builder->fused(fused).layout == assignment->layout)) return std::nullopt;
      const bool revisits = source.kind() == Kind::reduce && builder->is_per_point(fused);
      if (revisits && !model_.can_revisit_rows(source.domain, source.axes())) return std::nullopt;
    }
    if (changed) builders_[candidate] = std::move(*changed);
    return assignment;
  }

  Assignment assign(int operation) {
    const Operation& source = operation_at(operation);
    if (!runs_alone(source.kind()) && !has_effects(source)) {
      std::vector<int> candidates;
      for (const Reader& reader : readers_[operation]) candidates.push_back(reader.builder);
      const int count = static_cast<int>(builders_.size());
      for (int builder = count; builder-- > std::max(count - most_neighbours, 0);)
        candidates.push_back(builder);
      for (const int candidate : candidates) {
        if (std::optional<Assignment> assignment = try_assign(candidate, operation))
          return std::move(*assignment);
      }
    }
    const int builder = add_group(operation);
    const bool per_row = source.kind() == Kind::reduce;
    return {builder, per_row ? builders_[builder].row_numbers() : builders_[builder].point_numbers(),
            per_row};
  }

  void place(int operation) {
    const Assignment assignment = assign(operation);
    bool stored = must_store(operation);
    for (const Reader& reader : readers_[operation]) {
      if (reader.builder == assignment.builder) continue;
      builders_[reader.builder].needs.push_back(assignment.builder);
      stored = true;
    }

    const std::vector<int> fused_values =
        expand(assignment.builder, operation, assignment.layout, stored && !assignment.per_row);
    const Snapshot::Entry& source = snapshot_.operations[operation];
    for (int result = 0; stored && result < source.value_count; ++result) {
      const int value = source.first_value + result;
      if (snapshot_.values[value].node == nullptr) continue;
      builders_[assignment.builder].group.outputs.push_back(
          {fused_values[result], value, assignment.layout, assignment.per_row});
    }
  }

  /// Depth first, so that a temporary is used, and freed, soon after it is made.
  std::vector<Group> in_running_order() {
    std::vector<Group> groups;
    std::vector<bool> done(builders_.size());
    for (int root = 0; root < std::ssize(builders_); ++root) {
      for (std::vector<int> stack{root}; !stack.empty();) {
        const int builder = stack.back();
        if (!done[builder] && !builders_[builder].needs.empty()) {
          stack.push_back(builders_[builder].needs.back());
          builders_[builder].needs.pop_back();
          continue;
        }
        if (!done[builder]) groups.push_back(std::move(builders_[builder]).finish());
        done[builder] = true;
        stack.pop_back();
      }
    }
    return groups;
  }

  const Snapshot& snapshot_;
  const CostModel& model_;
  std::vector<int> costs_;
  /// For each operation, the reduction whose results it only transforms, or -1.
  std::vector<int> reduction_behind_;
  std::vector<std::vector<Reader>> readers_;
  std::vector<GroupBuilder> builders_;
};

}  // namespace

std::vector<Group> make_groups(const Snapshot& snapshot, const CostModel& model) {
  return Planner(snapshot, model).run();
}

}  // namespace offhand::planning
