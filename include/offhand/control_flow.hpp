// Branches, loops, checks and printing inside a user function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "offhand/detail/function/structures.hpp"
#include "offhand/detail/invoke.hpp"
#include "offhand/errors.hpp"
#include "offhand/value.hpp"

namespace offhand {

namespace detail {

/// A format string and the place where the user wrote it.
struct Format {
  template <class Text>
  requires std::is_convertible_v<const Text&, std::string_view> Format(const Text& text,
                                                                       const char* file = __builtin_FILE(),
                                                                       int line = __builtin_LINE())
      : text(text), position{file, line} {}

  std::string_view text;
  SourcePosition position;
};

template <class Body>
std::span<const std::byte> bytes_of_closure(const Body& body) {
  if constexpr (std::is_class_v<Body>) {
    return {reinterpret_cast<const std::byte*>(__builtin_addressof(body)), sizeof body};
  } else {
    return {};
  }
}

/// Calls `trace` with a function that runs one branch, and that takes the user's callable too. Returns the
/// result of the branch that is taken, if the branches, whose result types are `Results`, have any.
template <class... Results, class Trace>
auto merge_branches(const Trace& trace) {
  if constexpr ((std::is_void_v<Results> && ...)) {
    trace([](auto&& branch, std::span<const std::byte> closure) {
      closure.empty() ? branch() : trace_body(closure, 0, [&] { branch(); });
    });
  } else if constexpr ((IsScalar<Results> && ...)) {
    Value<CommonElement<Results...>> chosen;
    trace([&](auto&& branch, std::span<const std::byte>) { chosen = branch(); });
    return chosen;
  } else if constexpr ((IsStructure<Results> && ...)) {
    using First = std::tuple_element_t<0, std::tuple<Results...>>;
    First chosen{};
    trace([&](auto&& branch, std::span<const std::byte>) {
      const First result = branch();
      const std::vector<Operand> leaves = operands_in(result);
      auto leaf = leaves.begin();
      each_value(chosen, [&](auto& value) { assign_variable(variable_of(value), *leaf++); });
    });
    return chosen;
  } else {
    static_assert(never<Trace>,
                  "offhand: either every branch returns a Value, a number or one type of struct, or none "
                  "returns anything");
  }
}

template <class Body, class... Arguments>
void run_body(Body& body, Arguments&... arguments) {
  static_assert(std::is_void_v<decltype(body(arguments...))>,
                "offhand: `return` leaves only this lambda, and its result would be lost; write "
                "return_if(condition, result), or assign to a Value "
                "that is declared outside it");
  body(arguments...);
}

/// The same, where the device decides whether or how often it runs.
template <class Body, class... Arguments>
void run_traced_body(Body& body, Arguments&... arguments) {
  trace_body(bytes_of_closure(body), sizeof...(arguments), [&] { run_body(body, arguments...); });
}

template <class Begin, class End>
constexpr DType counter_type() {
  if constexpr (IsPlain<Begin> && IsPlain<End>) {
    constexpr DType common = promote(typed<Begin>.dtype, typed<End>.dtype);
    return common == DType::uint64 ? DType::int64 : common;  // A size_t counter could meet no signed Value.
  } else {
    return common_dtype<Begin, End>();
  }
}

template <class Functions, std::size_t... positions, class... Xs>
auto dispatch_tuple(const Index& which, Functions& functions, std::index_sequence<positions...>,
                    Xs&... arguments) {
  using std::get;
  return merge_branches<decltype(call_user(get<positions>(functions), arguments...))...>(
      [&](const auto& run) {
        const auto branch = [&](std::int64_t wanted) {
          const auto offer = [&](std::int64_t position, auto& function) {
            if (position == wanted)
              run([&] { return call_user(function, arguments...); }, bytes_of_closure(function));
          };
          (offer(positions, get<positions>(functions)), ...);
        };
        trace_dispatch(which.operand, sizeof...(positions), branch, which.position);
      });
}

template <class Functions, class... Xs>
auto dispatch_range(const Index& which, Functions& functions, Xs&... arguments) {
  return merge_branches<decltype(call_user(*std::begin(functions), arguments...))>([&](const auto& run) {
    auto next = std::begin(functions);
    const auto branch = [&](std::int64_t) {
      auto&& function = *next;
      run([&] { return call_user(function, arguments...); }, bytes_of_closure(function));
      ++next;
    };
    trace_dispatch(which.operand, std::distance(next, std::end(functions)), branch, which.position);
  });
}

}  // namespace detail

/// Runs `then` for the elements where the condition holds. With a plain condition, it is a host `if`.
template <detail::IsScalar Condition, class Then>
void when(const Condition& condition, Then&& then) {
  if constexpr (detail::IsPlain<Condition>) {
    if (condition) detail::run_body(then);
  } else {
    detail::trace_when(variable_of(condition), [&] { detail::run_traced_body(then); });
  }
}

/// If both branches return a `Value`, a number or a struct of `Value`s, so does this.
template <detail::IsScalar Condition, class Then, class Otherwise>
auto when(const Condition& condition, Then&& then, Otherwise&& otherwise) {
  using First = decltype(then());
  using Second = decltype(otherwise());
  if constexpr (detail::IsPlain<Condition> && !detail::IsValue<First> && !detail::IsValue<Second>) {
    return condition ? then() : otherwise();
  } else {
    return detail::merge_branches<First, Second>([&](const auto& run) {
      if constexpr (detail::IsPlain<Condition>) {
        condition ? run(then, {}) : run(otherwise, {});
      } else {
        detail::trace_when(
            variable_of(condition), [&] { run(then, detail::bytes_of_closure(then)); },
            [&] { run(otherwise, detail::bytes_of_closure(otherwise)); });
      }
    });
  }
}

/// `x` where the condition holds, else `y`, for a tuple or a struct of `Value`s.
template <detail::IsScalar Condition, detail::IsStructure X>
requires(!detail::IsSmall<X>) X where(const Condition& condition, const X& x, const X& y) {
  const std::vector<detail::Operand> leaves = detail::operands_in(x);
  auto leaf = leaves.begin();
  X chosen = y;
  detail::each_value(chosen, [&](auto& value) {
    const detail::Operand operands[] = {detail::operand_of(condition), *leaf++, variable_of(value)};
    rebind(value, detail::apply_to_values(detail::Op::where, variable_of(value).dtype, operands), false);
  });
  return chosen;
}

/// A loop of the kernel over `begin`, `begin + step`... before `end`, which are read once. The step may be
/// negative. `body` may take the counter.
template <detail::IsScalar Begin, detail::IsScalar End, detail::IsScalar Step, class Body>
void loop(const Begin& begin, const End& end, const Step& step, Body&& body,
          const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  constexpr DType type = detail::counter_type<Begin, End>();
  static_assert(detail::is_integer(type) && detail::is_integer(detail::typed<Step>.dtype),
                "offhand: a loop's bounds are integers; write cast<std::int64_t>(x)");
  detail::trace_loop(
      detail::operand_of(begin), detail::operand_of(end), detail::operand_of(step), type,
      [&](detail::AnyValue variable) {
        Value<detail::Type<type>> counter(variable);
        if constexpr (std::is_invocable_v<Body&, decltype((counter))>) {
          detail::run_traced_body(body, counter);
        } else {
          static_assert(
              std::is_invocable_v<Body&>,
              "offhand: the counter of a loop is a Value; write [&](auto i) { ... } or [&] { ... }");
          detail::run_traced_body(body);
        }
      },
      {file, line});
}

template <detail::IsScalar Begin, detail::IsScalar End, class Body>
void loop(const Begin& begin, const End& end, Body&& body) {
  offhand::loop(begin, end, 1, body);
}

template <detail::IsScalar End, class Body>
void loop(const End& end, Body&& body) {
  offhand::loop(false, end, body);
}

/// Runs `body` for as long as the lambda `condition` gives true. If that is a plain bool, it is a host loop.
template <class Condition, class Body>
void loop_while(Condition&& condition, Body&& body) {
  static_assert(
      std::is_invocable_v<Condition&>,
      "offhand: the condition is computed again each round; write loop_while([&] { return x < y; }, body)");
  if constexpr (detail::IsValue<decltype(condition())>) {
    detail::trace_loop_while([&] { return variable_of(condition()); },
                             [&] { detail::run_traced_body(body); });
  } else {
    detail::run_host_loop([&] { return static_cast<bool>(condition()); }, [&] { detail::run_body(body); },
                          std::is_empty_v<std::remove_cvref_t<Condition>>);
  }
}

/// Where the condition holds, leaves the innermost `loop` or `loop_while`.
template <detail::IsScalar Condition>
void break_if(const Condition& condition) {
  detail::trace_exit(detail::Exit::loop, detail::operand_of(condition));
}

/// Where the condition holds, goes on with that loop's next round.
template <detail::IsScalar Condition>
void continue_if(const Condition& condition) {
  detail::trace_exit(detail::Exit::round, detail::operand_of(condition));
}

/// Where the condition holds, leaves the function that was given to `for_each`, whichever helper calls this.
template <detail::IsScalar Condition>
void return_if(const Condition& condition) {
  detail::trace_exit(detail::Exit::function, detail::operand_of(condition));
}

/// The same for `map`, `reduce` and `scan`. The result is converted to the type that the function returns.
template <detail::IsScalar Condition, class Result>
void return_if(const Condition& condition, const Result& result) {
  detail::trace_exit(detail::Exit::function, detail::operand_of(condition), detail::operands_in(result));
}

/// Calls `functions[which](arguments...)`, chosen for each element, and returns its result. `functions` is a
/// range or a tuple, and a `which` outside it raises `IndexError`.
template <class Functions, class... Xs>
auto dispatch(const detail::Index& which, Functions&& functions, Xs&&... arguments) {
  if constexpr (requires { std::begin(functions); }) {
    return detail::dispatch_range(which, functions, arguments...);
  } else {
    constexpr std::size_t count = std::tuple_size_v<std::remove_cvref_t<Functions>>;
    return detail::dispatch_tuple(which, functions, std::make_index_sequence<count>(), arguments...);
  }
}

/// Stops this element unless the condition holds, and raises `Error` with the message where it is read.
/// With a plain condition outside a user function, it throws at once.
template <detail::IsScalar Condition>
void check(const Condition& condition, std::string_view message, const char* file = __builtin_FILE(),
           int line = __builtin_LINE()) {
  if constexpr (detail::IsPlain<Condition>) {
    if (condition && !detail::is_tracing()) return;
  }
  detail::trace_check(detail::operand_of(condition), message, {file, line});
}

/// Prints one line for this element, with `{}` formats as in fmt. It appears by the next `sync()`.
template <detail::IsScalar... Xs>
void print(const detail::Format& format, const Xs&... arguments) {
  const std::initializer_list<detail::Operand> operands = {detail::operand_of(arguments)...};
  detail::trace_print(format.text, {operands.begin(), operands.size()}, format.position);
}

}  // namespace offhand
