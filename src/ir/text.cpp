#include "ir/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <iterator>

namespace offhand::ir {
namespace {

constexpr const char* code_names[] = {"literal",
                                      "parameter",
                                      "add",
                                      "subtract",
                                      "multiply",
                                      "divide",
                                      "remainder",
                                      "multiply_high",
                                      "negate",
                                      "minimum",
                                      "maximum",
                                      "bit_and",
                                      "bit_or",
                                      "bit_xor",
                                      "bit_not",
                                      "shift_left",
                                      "shift_right",
                                      "count_bits",
                                      "equal",
                                      "not_equal",
                                      "less",
                                      "less_equal",
                                      "select",
                                      "convert",
                                      "bitcast",
                                      "half_to_float",
                                      "float_to_half",
                                      "float_to_bfloat",
                                      "absolute",
                                      "copysign",
                                      "floor",
                                      "ceil",
                                      "trunc",
                                      "round_even",
                                      "sqrt",
                                      "rsqrt",
                                      "fma",
                                      "maths",
                                      "variable",
                                      "get",
                                      "set",
                                      "global",
                                      "shared",
                                      "local",
                                      "load",
                                      "store",
                                      "load_vector",
                                      "store_vector",
                                      "atomic_add",
                                      "atomic_minimum",
                                      "atomic_maximum",
                                      "atomic_swap_if",
                                      "when",
                                      "otherwise",
                                      "loop",
                                      "repeat",
                                      "region",
                                      "leave",
                                      "lanes",
                                      "end",
                                      "block_index",
                                      "thread_index",
                                      "barrier",
                                      "fence",
                                      "subgroup_barrier",
                                      "shuffle",
                                      "ballot",
                                      "match"};
static_assert(std::size(code_names) == static_cast<std::size_t>(Code::match) + 1);

constexpr std::pair<Flags, const char*> flag_names[] = {{read_only, "read_only"}, {coherent, "coherent"},
                                                        {streaming, "streaming"}, {unrolled, "unrolled"},
                                                        {unbounded, "unbounded"}, {write_once, "write_once"}};

std::string literal_text(const Instruction& it) {
  if (it.type == DType::float64) return fmt::to_string(std::bit_cast<double>(it.immediate));
  if (it.type == DType::float32)
    return fmt::to_string(std::bit_cast<float>(static_cast<std::uint32_t>(it.immediate)));
  return is_signed(it.type) ? fmt::to_string(signed_value(it)) : fmt::to_string(it.immediate);
}

std::string immediate_text(const Instruction& it) {
  switch (it.code) {
    case Code::literal: return " " + literal_text(it);
    case Code::parameter:
    case Code::global: return fmt::format(" slot {}", it.immediate);
    case Code::maths: return "";
    default: return it.immediate != 0 ? fmt::format(" [{}]", it.immediate) : "";
  }
}

std::string line_of(const Instruction& it, Id id) {
  const char* name = it.code == Code::maths ? name_of(static_cast<Maths>(it.immediate))
                                            : code_names[static_cast<int>(it.code)];
  const bool is_label = it.code == Code::repeat || it.code == Code::region;
  std::string line = has_result(it.code) ? fmt::format("%{} = {} {}", id, name, offhand::name_of(it.type))
                     : is_label          ? fmt::format("%{} = {}", id, name)
                                         : name;
  const char* separator = " ";
  for (const Id operand : {it.a, it.b, it.c, it.d}) {
    if (operand != none) line += fmt::format("{}%{}", std::exchange(separator, ", "), operand);
  }
  line += immediate_text(it);
  for (const auto& [flag, flag_name] : flag_names) {
    if ((it.flags & flag) != 0) line += fmt::format(" {}", flag_name);
  }
  return line;
}

}  // namespace

std::string to_text(const Kernel& kernel) {
  std::string text =
      kernel.model == Model::grid
          ? fmt::format("kernel {}: grid of {} threads, {} slots", kernel.name, kernel.threads, kernel.slots)
          : fmt::format("kernel {}: tasks, {} slots", kernel.name, kernel.slots);
  int depth = 1;
  for (Id id = 0; id < std::ssize(kernel.code); ++id) {
    const Code code = kernel[id].code;
    if (code == Code::end || code == Code::otherwise) depth = std::max(depth - 1, 0);
    text += fmt::format("\n{:{}}{}", "", 2 * depth, line_of(kernel[id], id));
    if (opens_construct(code) || code == Code::otherwise) ++depth;
  }
  return text;
}

}  // namespace offhand::ir
