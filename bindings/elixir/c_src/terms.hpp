// Elixir's terms as Offhand's values, and back.
#pragma once

#include <erl_nif.h>

#include <cstdint>
#include <initializer_list>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "offhand/any_array.hpp"
#include "offhand/detail/function/recorded.hpp"

namespace offhand::beam {

/// Becomes an `ArgumentError`.
struct BadArgument : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Each reader throws `BadArgument` for a term of another kind.
class Term {
 public:
  Term(ErlNifEnv* env, ERL_NIF_TERM term) : env_(env), term_(term) {}

  bool is_atom() const;
  bool is_array() const;
  bool is_number() const;
  bool is_binary() const;
  /// `{:named, name, argument}`
  bool is_named() const;

  std::string atom() const;
  std::int64_t integer() const;
  double real() const;
  std::string_view bytes() const;
  /// Of a list or a tuple.
  std::vector<Term> items() const;
  std::vector<Term> items(std::size_t count) const;
  Shape integers() const;

  /// `{:s, 32}` or `:s32`; bool is `{:pred, 8}`.
  DType dtype() const;
  /// `{:number, type, bytes}`, or an integer, a float or a boolean.
  detail::Scalar number() const;
  /// A device's name, or nil.
  Placement placement() const;
  /// These take an `%Offhand.Array{}`.
  ERL_NIF_TERM resource() const;
  AnyArray array() const;
  std::vector<AnyArray> arrays() const;
  /// The resource that `make_function` made.
  detail::RecordedFunction function() const;

  /// The value that is listed with this atom.
  template <class Value>
  Value choice(std::initializer_list<std::pair<std::string_view, Value>> choices) const {
    const std::string given = atom();
    for (const auto& [name, value] : choices) {
      if (name == given) return value;
    }
    refuse("another atom");
  }

  [[noreturn]] void refuse(std::string_view expected) const;

 private:
  ErlNifEnv* env_;
  ERL_NIF_TERM term_;
};

using Arguments = std::span<const Term>;

ERL_NIF_TERM make_text(ErlNifEnv* env, std::string_view text);
ERL_NIF_TERM make_map(ErlNifEnv* env, std::initializer_list<std::pair<const char*, ERL_NIF_TERM>> fields);
/// An `%Offhand.Array{}`.
ERL_NIF_TERM make_array(ErlNifEnv* env, AnyArray array);

}  // namespace offhand::beam
