// User functions with run-time types. But for `map_arrays` and `for_each_element`, which open a trace on
// this thread, all of these add to the open trace and throw if there is none.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "offhand/detail/erased.hpp"

namespace offhand::detail {

/// A reference to a callable that outlives it.
template <class Signature>
class Callback;

template <class Result, class... Parameters>
class Callback<Result(Parameters...)> {
 public:
  template <class Callable>
  requires(!std::is_same_v<Callable, Callback>) Callback(const Callable& callable)
      : callable_(&callable), call_([](const void* erased, Parameters... arguments) -> Result {
          return (*static_cast<const Callable*>(erased))(arguments...);
        }) {}

  Result operator()(Parameters... arguments) const { return call_(callable_, arguments...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Parameters...);
};

struct SourcePosition {
  const char* file = "";
  int line = 0;
};

using AnyValues = std::span<const AnyValue>;

/// `body` gets one variable for each argument, array or number, and returns one for each result.
OFFHAND_API std::vector<AnyArray> map_arrays(Operands arguments,
                                             Callback<std::vector<AnyValue>(AnyValues)> body);
/// Each argument whose variable `body` assigns is written.
OFFHAND_API void for_each_element(Operands arguments, Callback<void(AnyValues)> body);

OFFHAND_API bool is_tracing();
/// Whether it belongs to the open trace, and to a body that has not ended.
OFFHAND_API bool is_usable(AnyValue value);

/// A new variable that starts as `source`, converted.
OFFHAND_API AnyValue new_variable(const Operand& source, DType dtype);
/// One that outlives the branch or loop that makes it, and is 0 where that was never entered.
OFFHAND_API AnyValue new_outermost_variable(AnyValue source);
OFFHAND_API void assign_variable(AnyValue target, const Operand& source);
/// The call of the user function throws `complaint`, unless something that is assigned to the variable is
/// used.
OFFHAND_API void expect_use(AnyValue variable, std::string_view complaint);
/// As `apply_to_arrays`. The result is a new variable.
OFFHAND_API AnyValue apply_to_values(Op op, DType type, Operands operands);

/// Calls the body of a branch or a loop, whose callable object is `closure`. Throws if it changed a variable
/// on the host's stack, and added no more to the trace than `copies` of its arguments.
OFFHAND_API void trace_body(std::span<const std::byte> closure, std::size_t copies, Callback<void()> body);
OFFHAND_API void trace_when(const Operand& condition, Callback<void()> then);
OFFHAND_API void trace_when(const Operand& condition, Callback<void()> then, Callback<void()> otherwise);
/// `type` is the integer type of the counter.
OFFHAND_API void trace_loop(const Operand& begin, const Operand& end, DType type,
                            Callback<void(AnyValue)> body);
OFFHAND_API void trace_loop(const Operand& begin, const Operand& end, const Operand& step, DType type,
                            Callback<void(AnyValue)> body, SourcePosition position);
OFFHAND_API void trace_loop_while(Callback<AnyValue()> condition, Callback<void()> body);
/// A loop of the host, whose rounds the device may leave. If its condition `is_constant`, they then become a
/// loop of the kernel.
OFFHAND_API void run_host_loop(Callback<bool()> condition, Callback<void()> body, bool is_constant);

enum class Exit : std::uint8_t { round, loop, function };
/// Leaves the innermost of these where the condition holds. A function gives `results` there.
OFFHAND_API void trace_exit(Exit exit, const Operand& condition, Operands results = {});
/// Traces `branch` once for each of [0, count). Any other `which` is an index fault.
OFFHAND_API void trace_dispatch(const Operand& which, std::int64_t count, Callback<void(std::int64_t)> branch,
                                SourcePosition position);

/// A small array that is private to one element of the function.
struct AnyLocal {
  std::uint64_t trace = 0;
  int index = -1;
};
OFFHAND_API AnyLocal new_local(DType dtype, std::int64_t size);
OFFHAND_API void copy_local(AnyLocal to, AnyLocal from);

/// These load, and their result also stands for the place that it came from.
OFFHAND_API AnyValue load_at(const AnyArray& table, Operands indices, SourcePosition position);
OFFHAND_API AnyValue load_at(AnyLocal local, const Operand& index, SourcePosition position);
/// `place` is a result of `load_at`. The load is dropped if nothing reads it.
OFFHAND_API void store_at(AnyValue place, const Operand& source);
/// What the place holds now.
OFFHAND_API AnyValue reload_at(AnyValue place);
/// Memory that lasts as long as the trace, for the object that stands for a place.
OFFHAND_API void* room_for_place(std::size_t bytes);
/// `op` is add, minimum or maximum, or `positive` for an exchange. These return the old value.
OFFHAND_API AnyValue atomic_at(Op op, AnyValue place, const Operand& source);
OFFHAND_API AnyValue compare_exchange_at(AnyValue place, const Operand& expected, const Operand& desired);

OFFHAND_API void trace_check(const Operand& condition, std::string_view message, SourcePosition position);
OFFHAND_API void trace_print(std::string_view format, Operands arguments, SourcePosition position);

}  // namespace offhand::detail
