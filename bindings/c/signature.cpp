#include "signature.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace offhand::c {

Signature::Signature(std::string written) : text(std::move(written)), name(text.substr(0, text.find('('))) {
  std::istringstream list(text.substr(name.size() + 1));
  for (std::string word; list >> word;) {
    word.pop_back();  // the comma or the bracket
    const bool optional = word.find('=') != std::string::npos;
    const bool variadic = word.starts_with('*');
    parameters.push_back({word.substr(0, word.find('=')).substr(variadic ? 1 : 0), optional, variadic});
  }
}

Call::Call(const Signature& signature, std::span<const offhand_argument> arguments, std::size_t result_count,
           detail::SourcePosition position)
    : result_count(result_count), position(position), signature_(signature) {
  const auto keywords = std::ranges::find_if(arguments, &offhand_argument::keyword);
  bind_positional({arguments.begin(), keywords});
  for (const offhand_argument& argument : std::span(keywords, arguments.end())) bind_keyword(argument);
  for (std::size_t which = 0; which < signature.parameters.size(); ++which) {
    const Signature::Parameter& parameter = signature.parameters[which];
    if (bound_.at(which) == nullptr && !parameter.optional && !parameter.variadic)
      refuse(fmt::format("`{}` is missing", parameter.name));
  }
}

void Call::bind_positional(std::span<const offhand_argument> arguments) {
  const std::vector<Signature::Parameter>& parameters = signature_.parameters;
  const std::size_t count = arguments.size();
  for (std::size_t which = 0; which < parameters.size() && !arguments.empty(); ++which) {
    std::size_t taken = 1;
    if (parameters[which].variadic) {
      const auto later = std::ranges::count(std::span(parameters).subspan(which + 1), false,
                                            &Signature::Parameter::optional);
      taken = arguments.size() - std::min<std::size_t>(later, arguments.size());
      rest_ = arguments.first(taken);
      rest_name_ = parameters[which].name.c_str();
    } else {
      bound_.at(which) = arguments.data();
    }
    arguments = arguments.subspan(taken);
  }
  if (!arguments.empty()) refuse(fmt::format("{} arguments are too many", count));
}

void Call::bind_keyword(const offhand_argument& argument) {
  if (argument.keyword == nullptr) refuse("an argument with no keyword follows one that has one");
  const std::vector<Signature::Parameter>& parameters = signature_.parameters;
  const auto found = std::ranges::find(parameters, argument.keyword, &Signature::Parameter::name);
  if (found == parameters.end() || found->variadic)
    refuse(fmt::format("there is no keyword `{}`", argument.keyword));
  const offhand_argument*& bound = bound_.at(found - parameters.begin());
  if (bound != nullptr) refuse(fmt::format("`{}` is given twice", argument.keyword));
  bound = &argument;
}

void Call::refuse(const std::string& problem) const {
  throw Error(fmt::format("{}: {}; it is called as {}", signature_.name, problem, signature_.text));
}

Argument Call::at(std::size_t parameter) const {
  return {bound_[parameter], name(), signature_.parameters[parameter].name.c_str()};
}

Argument Call::operator[](std::string_view parameter) const {
  for (std::size_t which = 0; which < signature_.parameters.size(); ++which) {
    if (signature_.parameters[which].name == parameter) return at(which);
  }
  return {nullptr, name(), ""};
}

}  // namespace offhand::c
