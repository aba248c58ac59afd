// What inline_function.cpp, which writes statements, shares with inline_loops.cpp, which writes loops.
#pragma once

#include <optional>

#include "lower/functions/inline_function.hpp"
#include "lower/functions/loop_shapes.hpp"

namespace offhand::lower {

/// An array that the function indexes: a table or a local array.
struct Indexed {
  Elements elements;
  std::vector<ir::Value> extents;
  std::vector<ir::Value> strides;
};

class Inliner {
 public:
  Inliner(Writer& writer, int operation, FusedTables fused_tables)
      : writer_(writer),
        fused_tables_(fused_tables),
        operation_(operation),
        recorded_(writer.context.operation(operation)),
        function_(*recorded_.function()),
        variables_(function_.variables.size()),
        tables_(recorded_.indexed.size()),
        locals_(function_.locals.size()) {}

  std::vector<Number> run(std::span<const Argument> arguments, ir::Value element);

 private:
  using Statement = trace::Statement;

  /// A variable that is never assigned to is just its value.
  struct Variable {
    bool changes = false;
    Argument fixed;
    std::optional<NumberVariable> cell;
  };

  /// An index that is known to be inside an axis, until its construct ends or its variable is assigned.
  struct Checked {
    int variable;  ///< -1 if it never changes, and so is known by `given`
    ir::Id given;
    ir::Id extent;
    ir::Value index;
    std::size_t depth;
  };

  void define(int variable, const Argument& value);
  Argument read(int variable) const;
  ir::Value read_real(int variable) const;
  void write_guarded_body(ir::Value element);
  void report();
  void fail_when(ir::Value bad, std::size_t axis, ir::Value index, ir::Value extent);
  const Indexed& table(int which);
  ir::Value checked_index(const Statement& statement, std::size_t axis, ir::Value extent);
  void forget_checks(bool is_loop);
  ir::Value locate(const Indexed& array, const Statement& statement);
  void compute_element(const Group& table, const Statement& load);
  void declare_local(int which);
  void access(const Indexed& array, const Statement& statement);
  void apply(const Statement& statement);
  Number literal(int variable, int number);
  ir::Value open(const ir::Instruction& construct);
  bool is_leavable_loop() const;
  void print(const Statement& statement);
  void write(const Statement& statement);
  void write_body();

  void write_round(std::size_t first, std::size_t last, ir::Value counter);
  std::span<const Statement> statements_until(std::size_t last) const;
  static ir::Value odd_rounds(ir::Value begin, ir::Value end);
  ir::Value run_ahead(std::size_t loop_end, ir::Value begin, ir::Value end);
  ir::Value steady_index(int variable, const Origin& origin);
  ir::Value stays_inside(std::size_t last, const std::vector<Origin>& origins, bool steady_too);
  ir::Value offset_in_round(const Statement& load, const std::vector<Origin>& origins, ir::Value counter);
  void write_group(std::size_t loop, std::size_t last, ir::Value first);
  Elements load_group(const Statement& load, const std::vector<Origin>& origins, ir::Value first);
  void write_sweep(std::size_t last, const std::vector<Origin>& origins, ir::Value inside);
  int claim_tile(std::size_t last);
  ir::Value write_tiles(std::size_t last, const std::vector<Origin>& origins, ir::Value inside,
                        int tile_rounds);
  void open_loop(const Statement& loop, ir::Value begin);
  void write_loop_on_grid(const Statement& loop);
  void write_checked_once(const Statement& loop);

  Writer& writer_;
  FusedTables fused_tables_;
  int operation_;
  const graph::Operation& recorded_;
  const trace::Function& function_;
  std::vector<Variable> variables_;
  std::vector<std::optional<Indexed>> tables_;
  std::vector<Indexed> locals_;
  std::vector<ir::Value> open_;
  std::vector<Checked> checked_;
  std::size_t position_ = 0;
  int prints_ = 0;
  ir::Value safe_counter_;                  ///< known to be inside each axis of a table that it indexes
  std::map<std::size_t, Elements> groups_;  ///< in a sweep: what each load gives in each round of a group
  ir::Value round_;

  ir::Value guard_;                      ///< the region that a failed element leaves
  std::optional<ir::Variable> suspect_;  ///< while running ahead: whether a check has failed
  ir::Variable fault_place_;
  ir::Variable fault_index_;
  ir::Variable fault_extent_;
  ir::Value element_;
  bool reports_at_check_ = false;
};

}  // namespace offhand::lower
