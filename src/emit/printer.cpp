// Statements, control flow and memory. Values are in expressions.cpp.
#include "emit/printer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace offhand::emit {
namespace {

using ir::Code;

// Bounded, so that the text stays linear in the kernel however deep it nests.
constexpr std::size_t deepest_indent = 16;

}  // namespace

std::string Printer::print() {
  const auto count = static_cast<ir::Id>(kernel_.code.size());
  for (const bool hoisted : {true, false}) {
    for (ir::Id id = 0; id < count; ++id) {
      if (is_visible_everywhere(kernel_[id].code) == hoisted) statement(id);
    }
  }
  if (!open_.empty()) internal_error(fmt::format("kernel {} lacks an end", kernel_.name));
  const Text heading = signature();
  return fmt::format("{}{} {{\n{}}}\n", definitions_, heading, body_);
}

void Printer::statement(ir::Id id) {
  const ir::Instruction& it = kernel_[id];
  switch (it.code) {
    case Code::literal: return;
    case Code::set: return line(fmt::format("{} = {};", name(it.a), name(it.b)));
    case Code::global:
    case Code::shared:
    case Code::local: return line(declare_memory(id) + ";");
    case Code::store: {
      const Text value = it.type == DType::boolean ? cast(DType::uint8, name(it.c)) : name(it.c);
      return line(write(it.a, name(it.b), value) + ";");
    }
    case Code::when: return open(id, fmt::format("if ({}) {{", name(it.a)));
    case Code::otherwise: {
      const ir::Id when = open_.back();
      open_.pop_back();
      return open(when, "} else {");
    }
    case Code::loop:
    case Code::lanes: return open_loop(id);
    case Code::repeat: return open(id, "for (;;) {");
    case Code::region: return open(id, "{");
    case Code::leave: is_left_[it.a] = true; return line(fmt::format("goto after{};", it.a));
    case Code::end: return close();
    default: return declare_value(id);
  }
}

void Printer::declare_value(ir::Id id) {
  const ir::Instruction& it = kernel_[id];
  const Text value = expression(it);
  line(fmt::format("{} {} = {};", type(it.type), name(id), value));
}

void Printer::open(ir::Id id, std::string_view heading) {
  line(heading);
  open_.push_back(id);
}

void Printer::open_loop(ir::Id id) {
  const ir::Instruction& it = kernel_[id];
  if (const Text hint = loop_hint(it); !hint.empty()) line(hint);
  const Text step = it.code == Code::lanes ? literal(it.type, 1) : name(it.c);
  open(id, fmt::format("for ({0} {1} = {2}; {1} < {3}; {1} += {4}) {{", type(it.type), name(id), name(it.a),
                       name(it.b), step));
}

void Printer::close() {
  const ir::Id construct = open_.back();
  open_.pop_back();
  line(is_left_[construct] ? fmt::format("}} after{}:;", construct) : "}");
}

Printer::Text Printer::declare_memory(ir::Id memory) {
  const ir::Instruction& it = kernel_[memory];
  const Text element = type(stored_type(it.type));
  if (it.code != Code::global) {
    return fmt::format("{} {}[{}] __attribute__((aligned(16)))", element, name(memory),
                       std::max<std::uint64_t>(it.immediate, 1));
  }
  const bool read_only = it.flags & ir::read_only;
  const Text pointer = fmt::format("{}{}*", read_only ? "const " : "", element);
  return fmt::format("{0}{1} {2} = ({0}){3}", pointer, read_only ? " __restrict__" : "", name(memory),
                     slot(it.immediate));
}

Printer::Text Printer::read(ir::Id memory, const Text& index) {
  return fmt::format("{}[{}]", name(memory), index);
}

Printer::Text Printer::write(ir::Id memory, const Text& index, const Text& value) {
  return fmt::format("{}[{}] = {}", name(memory), index, value);
}

Printer::Text Printer::name(ir::Id id) {
  const ir::Instruction& it = kernel_[id];
  return it.code == Code::literal ? literal(it.type, it.immediate) : fmt::format("v{}", id);
}

void Printer::line(std::string_view text) {
  body_.append(2 * std::min(open_.size() + 1, deepest_indent), ' ').append(text).push_back('\n');
}

void Printer::define(const Text& text) {
  if (defined_.insert(text).second) definitions_.append(text).push_back('\n');
}

}  // namespace offhand::emit
