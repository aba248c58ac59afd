#pragma once

#include <atomic>
#include <climits>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/node.hpp"
#include "offhand/detail/function/constructs.hpp"
#include "trace/function/editor.hpp"

namespace offhand::trace {

using graph::Handle;
using graph::View;

using detail::AnyLocal;
using detail::AnyValue;
using detail::AnyValues;
using detail::Mark;

struct Trace {
  std::shared_ptr<Function> function;
  std::vector<Handle> indexed;
};

/// Records a `Function`, and is this thread's open trace while it lives. Its callers have matched the
/// operands' types; it checks that each operand belongs to this trace and to a body that is still open.
class Tracer {
 public:
  Tracer();
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer();

  static Tracer* current() { return open_.load(std::memory_order_relaxed) > 0 ? current_ : nullptr; }

  /// Parameters come before every other variable.
  AnyValue parameter(DType dtype);
  AnyValue constant(Scalar value);
  AnyValue literal(DType dtype, int number);
  AnyValue apply(Op op, DType result, AnyValues operands);
  void assign(AnyValue target, AnyValue source);
  bool is_visible(AnyValue value) const { return is_visible_at(value, here()); }
  bool is_visible_at(AnyValue value, int position) const {
    return value.trace == id_ && value.variable >= 0 && variables_[value.variable].position <= position &&
           position <= scope_ends_[variables_[value.variable].scope];
  }
  bool is_assigned(AnyValue value) const { return variables_[value.variable].assigned; }
  /// The variable that stands for `value` in a function that took it by value, if that is assigned.
  std::optional<AnyValue> assigned_copy_of(AnyValue value) const;
  /// `finish` throws the complaint unless something that is assigned to the variable is used.
  void expect_use(AnyValue variable, std::string complaint);
  bool has_effects() const { return function_.has_effects(); }
  /// The statements so far.
  std::size_t length() const { return function_.body.size(); }

  // constructs.cpp
  Mark mark() const { return {here(), scope_}; }
  Mark start() const { return constructs_[0].start; }
  void insert_at(Mark mark, detail::Callback<void()> body);
  void take_back(Mark mark, int constructs);
  int count_constructs() const { return static_cast<int>(constructs_.size()); }

  void open_when(AnyValue condition);
  void open_otherwise();
  AnyValue open_loop(AnyValue begin, AnyValue end);
  /// Refuses assignments to it.
  void mark_counter(AnyValue counter) { variables_[counter.variable].is_counter = true; }
  /// After a loop's body: a copy of the counter that is assigned must be used.
  void expect_counter_kept(AnyValue counter);
  void open_repeat();
  void leave_unless(AnyValue condition);
  void open_block(bool is_host_round = false);
  /// Runs the body of the innermost construct. If it throws, so does `finish`.
  void enclose(detail::Callback<void()> body);
  /// Returns whether the construct was left.
  bool close();
  /// With no condition, every element that gets here leaves.
  void leave(int construct, bool ends, std::optional<AnyValue> condition = {});
  /// The innermost loop, or round of a host loop, or else 0.
  int innermost_loop() const;
  bool is_host_round(int construct) const { return constructs_[construct].is_host_round; }
  /// Whether it has been left, or some construct around it from within it.
  bool was_left(int construct) const { return constructs_[construct].left_to <= construct; }
  /// Whether every element that enters the construct has left it.
  bool has_ended(int construct) const { return constructs_[construct].has_ended; }

  /// What the function gives if it is left at a mark.
  struct EarlyResults {
    Mark mark;
    std::vector<detail::Operand> results;
  };
  std::vector<EarlyResults> early_results;

  /// A captured array with its leading indices, which a value with a negative variable names.
  struct Row {
    std::shared_ptr<const AnyArray> table;
    DType dtype;
    Shape shape;
    std::vector<AnyValue> indices;
    detail::SourcePosition position;
  };
  AnyValue add_row(Row row);
  /// Null for any other value.
  const Row* row_of(AnyValue value) const;

  AnyLocal declare_local(LocalArray array);
  LocalArray local_array(AnyLocal local) const;

  /// `read_only` is null, or says why a store to the result must throw.
  AnyValue load(const View& table, const char* read_only, AnyValues indices, Bounds bounds, Site site);
  AnyValue load(AnyLocal local, AnyValue index, Bounds bounds, Site site);
  /// `place` is the result of a `load`, which is dropped unless something reads it.
  void store(AnyValue place, AnyValue value);
  /// The operands are those of the statement, after the indices.
  AnyValue atomic(Op op, AnyValue place, AnyValues operands, const char* operation);
  bool is_local(AnyValue place);
  /// Loads from the same place again.
  AnyValue reload(AnyValue place);
  /// Memory for a front end's object that stands for a place. It lasts as long as the trace.
  void* room_for_place(std::size_t bytes) { return places_.allocate(bytes); }

  void check(AnyValue condition, Site site);
  void require(AnyValue condition, detail::Requirement requirement, Site site);
  void print(AnyValues operands, Site site);

  Trace finish(AnyValues results);

 private:
  struct Variable {
    int scope = 0;
    int position = 0;  ///< from which it may be used
    int born = 0;      ///< the same, but for a variable that was inserted: the length of the trace by then
    int load = -1;     ///< the statement that loaded it
    const char* read_only = nullptr;
    int reads = 0;
    int copy = -1;     ///< the last that was made of it
    int indices = -1;  ///< the first of the copies that keep a load's indices as they were
    bool assigned = false;
    bool is_counter = false;
    bool stored_through = false;
  };

  /// Leaving a construct sets its flags, and what follows stands in a guard: a `when` that tests them. So
  /// each construct keeps one exit, and the passes over a function need know of no other.
  struct Construct {
    enum class Kind : std::uint8_t { block, branch, loop };

    Kind kind = Kind::block;
    int outer_scope = 0;
    Mark start;                     ///< of its body
    std::size_t guards = 0;         ///< how many of those that are open outlast it
    std::optional<AnyValue> skips;  ///< the flag for the rest of its body
    std::optional<AnyValue> ends;   ///< and for a loop's further rounds
    int left_to = INT_MAX;          ///< the outermost construct that something in it leaves
    bool is_target = false;
    bool is_host_round = false;
    bool has_ended = false;
  };
  struct Guard {
    int outer_scope;
    int position;
  };

  int here() const { return insertion_ >= 0 ? insertion_ : static_cast<int>(length()); }
  /// Adds the statement that starts a scope, and returns the scope around it.
  int open_scope(Statement opening);
  void close_scope(int outer, Action closing);
  void open_construct(Construct::Kind kind, Statement opening);
  std::size_t first_guard_above(int construct) const;
  void set_flag(std::optional<AnyValue>& flag, Mark start, AnyValue value);
  void open_guard();
  void close_guards(std::size_t kept);

  /// Throws past the limit on a function's length.
  void count_operation();
  AnyValue declare(DType dtype);
  /// Throws unless the value may be used here.
  Variable& visible(AnyValue value);
  int read(AnyValue value);
  std::vector<int> read(AnyValues values);
  int add_site(Site site);
  AnyValue add_load(Statement statement, DType dtype, Site site);
  /// The load behind `place`, with no result.
  Statement access_to(AnyValue place, const char* operation);
  /// The same, with `value` as one more operand.
  Statement write_through(AnyValue place, AnyValue value, const char* operation);
  static constinit thread_local Tracer* current_;
  /// On all threads. In a shared library, it is quicker to test than a thread's own variable.
  static inline constinit std::atomic<int> open_ = 0;

  std::uint64_t id_;
  Function function_;
  FunctionEditor editor_{function_};
  std::vector<std::pair<int, std::string>> expected_uses_;
  std::pmr::monotonic_buffer_resource places_;
  std::vector<Row> rows_;
  std::vector<Handle> tables_;
  std::vector<Variable> variables_;
  std::vector<int> local_scopes_;
  std::vector<int> scope_ends_ = {INT_MAX};
  std::vector<Construct> constructs_{1};
  std::vector<Guard> guards_;
  int insertion_ = -1;  ///< where statements go, if not at the end
  int operations_ = 0;
  int scope_ = 0;
  int last_assignment_ = -1;
  bool interrupted_ = false;  ///< by an exception that left a branch or a loop
};

}  // namespace offhand::trace
