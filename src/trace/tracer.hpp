#pragma once

#include <array>
#include <cstdint>
#include <forward_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/node.hpp"
#include "offhand/detail/tracing.hpp"
#include "trace/function/editor.hpp"

namespace offhand::trace {

using graph::Handle;
using graph::View;

using detail::AnyLocal;
using detail::AnyValue;
using detail::AnyValues;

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

  static Tracer* current() { return current_; }

  /// Parameters come before every other variable.
  AnyValue parameter(DType dtype);
  AnyValue constant(Scalar value);
  /// Declared before everything else, whatever branches are open.
  AnyValue outermost_zero(DType dtype);
  AnyValue apply(Op op, DType result, AnyValues operands);
  void assign(AnyValue target, AnyValue source);
  bool is_visible(AnyValue value) const {
    return value.trace == id_ && open_scopes_[variables_[value.variable].scope];
  }
  bool is_assigned(AnyValue value) const { return variables_[value.variable].assigned; }
  /// The variable that stands for `value` in a function that took it by value, if that is assigned.
  std::optional<AnyValue> assigned_copy_of(AnyValue value) const;
  /// `finish` throws the complaint unless something that is assigned to the variable is used.
  void expect_use(AnyValue variable, std::string complaint);
  bool has_effects() const { return function_.has_effects(); }
  /// The statements so far.
  std::size_t length() const { return function_.body.size(); }

  void when(AnyValue condition, detail::Callback<void()> then, const detail::Callback<void()>* otherwise);
  void loop(AnyValue begin, AnyValue end, detail::Callback<void(AnyValue)> body);
  void loop_while(detail::Callback<AnyValue()> condition, detail::Callback<void()> body);

  AnyLocal declare_local(LocalArray array);
  LocalArray local_array(AnyLocal local) const;

  /// `read_only` is null, or says why a store to the result must throw.
  AnyValue load(const View& table, const char* read_only, AnyValues indices, Bounds bounds, Site site);
  AnyValue load(AnyLocal local, AnyValue index, Bounds bounds, Site site);
  /// `place` is the result of a `load`, which is dropped unless something reads it.
  void store(AnyValue place, AnyValue value);
  AnyValue atomic(Op op, AnyValue place, AnyValue value);
  /// Loads from the same place again.
  AnyValue reload(AnyValue place);
  /// Memory for a front end's object that stands for a place. It lasts as long as the trace.
  void* room_for_place() { return &places_.emplace_front(); }

  void check(AnyValue condition, Site site);
  void print(AnyValues operands, Site site);

  Trace finish(AnyValues results);

 private:
  struct Variable {
    int scope = 0;
    int load = -1;  ///< the statement that loaded it
    const char* read_only = nullptr;
    int reads = 0;
    int copy = -1;     ///< the last that was made of it
    int indices = -1;  ///< the first of the copies that keep a load's indices as they were
    bool assigned = false;
    bool is_counter = false;
    bool stored_through = false;
  };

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
  /// Runs `body` in a scope of its own, and then adds `closing`.
  void enclose(detail::Callback<void()> body, Action closing);

  static constinit thread_local Tracer* current_;

  std::uint64_t id_;
  Function function_;
  FunctionEditor editor_{function_};
  std::vector<std::pair<int, std::string>> expected_uses_;
  std::forward_list<std::array<std::uint64_t, detail::place_bytes / 8>> places_;
  std::vector<Handle> tables_;
  std::vector<Variable> variables_;
  std::vector<int> local_scopes_;
  std::vector<bool> open_scopes_ = {true};
  int operations_ = 0;
  int scope_ = 0;
  int last_assignment_ = -1;
  bool interrupted_ = false;  ///< by an exception that left a branch or a loop
};

}  // namespace offhand::trace
