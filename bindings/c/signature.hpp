// Operations by name, and the matching of a call's arguments to their parameters.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "argument.hpp"
#include "offhand/detail/registry.hpp"

namespace offhand::c {

/// Read from text such as "concat(*arrays, axis=0)". A parameter with `=` may be left out. One with `*` takes
/// the positional arguments that the required ones leave, so optional ones then go by keyword only.
struct Signature {
  struct Parameter {
    std::string name;
    bool optional;
    bool variadic;
  };

  explicit Signature(std::string written);

  std::string text;
  std::string name;
  std::vector<Parameter> parameters;
};

/// A call's arguments, by the names of their parameters.
class Call {
 public:
  Call(const Signature& signature, std::span<const offhand_argument> arguments, std::size_t result_count,
       detail::SourcePosition position);

  const char* name() const { return signature_.name.c_str(); }
  Argument operator[](std::string_view parameter) const;
  Argument at(std::size_t parameter) const;

  /// Those of the variadic parameter, each converted by a member of `Argument`.
  template <class Result>
  auto rest(Result (Argument::*convert)() const) const {
    std::vector<std::remove_cvref_t<Result>> converted;
    converted.reserve(rest_.size());
    for (const offhand_argument& given : rest_)
      converted.push_back((Argument(&given, name(), rest_name_).*convert)());
    return converted;
  }

  const std::size_t result_count;
  const detail::SourcePosition position;

 private:
  static constexpr std::size_t most_parameters = detail::Entry::most_parameters + 1;  ///< with `out`

  void bind_positional(std::span<const offhand_argument> arguments);
  void bind_keyword(const offhand_argument& argument);
  [[noreturn]] void refuse(const std::string& problem) const;

  const Signature& signature_;
  std::array<const offhand_argument*, most_parameters> bound_{};
  std::span<const offhand_argument> rest_;
  const char* rest_name_ = "";
};

}  // namespace offhand::c
