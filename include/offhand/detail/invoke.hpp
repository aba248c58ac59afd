// Calls a user's function, giving each parameter its Value by reference or by pointer as it asks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "offhand/detail/traits.hpp"
#include "offhand/errors.hpp"

namespace offhand::detail {

template <class... Types>
struct List {};

/// The parameters of a function that is neither generic nor overloaded, else `void`.
template <class F>
struct Signature {
  using type = void;
};
template <class R, class... Ps, bool quiet>
struct Signature<R (*)(Ps...) noexcept(quiet)> {
  using type = List<Ps...>;
};
template <class R, class Class, class... Ps, bool quiet>
struct Signature<R (Class::*)(Ps...) noexcept(quiet)> : Signature<R (*)(Ps...)> {};
template <class R, class Class, class... Ps, bool quiet>
struct Signature<R (Class::*)(Ps...) const noexcept(quiet)> : Signature<R (*)(Ps...)> {};
template <class F>
requires requires { &F::operator(); }
struct Signature<F> : Signature<decltype(&F::operator())> {};

template <class F>
using ParametersOf = typename Signature<std::decay_t<F>>::type;

/// What a parameter refers or points to.
template <class P>
using Referent = std::remove_cv_t<std::remove_pointer_t<std::remove_cvref_t<P>>>;

/// A bit for each argument that is passed by pointer.
__extension__ using PointerMask = unsigned __int128;
inline constexpr PointerMask all_pointers = ~PointerMask{0};

template <PointerMask mask, std::size_t position, class X>
decltype(auto) pass(X& argument) {
  if constexpr ((IsValue<X> || IsSmall<X>)&&(mask >> position % 128 & 1U) != 0) {
    return __builtin_addressof(argument);
  } else {
    return argument;
  }
}

template <class F, class Positions, class... Xs>
struct Caller;

template <class F, std::size_t... positions, class... Xs>
struct Caller<F, std::index_sequence<positions...>, Xs...> {
  template <PointerMask mask>
  static constexpr bool takes =
      std::is_invocable_v<F&, decltype(pass<mask, positions>(std::declval<Xs&>()))...>;

  template <class... Ps>
  static constexpr PointerMask declared(List<Ps...>*) {
    PointerMask mask = 0;
    [[maybe_unused]] std::size_t position = 0;
    ((mask |= PointerMask{std::is_pointer_v<std::remove_cvref_t<Ps>>} << position++ % 128), ...);
    return mask;
  }

  // A generic function has to be asked. The fewest pointers come first, so `auto` never gets one.
  template <PointerMask mask = 0>
  static constexpr PointerMask searched() {
    constexpr std::size_t most_searched = 6;
    if constexpr (takes<mask>) {
      return mask;
    } else if constexpr (sizeof...(Xs) > most_searched || (mask + 1) >> sizeof...(Xs) % 128 != 0) {
      return all_pointers;
    } else {
      return searched<mask + 1>();
    }
  }

  static constexpr PointerMask choose() {
    if constexpr (std::is_void_v<ParametersOf<F>>) {
      return searched();
    } else {
      return declared(static_cast<ParametersOf<F>*>(nullptr));
    }
  }

  static auto call(F& function, Xs&... arguments) {
    constexpr PointerMask mask = choose();
    static_assert(
        takes<mask>,
        "offhand: the function cannot take these arguments; give it one parameter for each, written "
        "auto, auto&, Value<T>, Value<T>& or Value<T>*, where T is the argument's element type");
    if constexpr (std::is_pointer_v<F>) {
      if (function == nullptr) throw Error("a user function cannot be a null pointer");
    }
    if constexpr (takes<mask>) return function(pass<mask, positions>(arguments)...);
  }
};

template <class F, class... Xs>
auto call_user(F& function, Xs&... arguments) {
  return Caller<F, std::index_sequence_for<Xs...>, Xs...>::call(function, arguments...);
}

}  // namespace offhand::detail
