#include "ir/kernel.hpp"

#include <fmt/format.h>

#include <type_traits>

namespace offhand::ir {
namespace {

struct MathsInfo {
  const char* name;
  int arity;
};

constexpr MathsInfo maths_table[] = {
#define OFFHAND_MATHS(name, arity) {#name, arity},
    OFFHAND_IR_MATHS(OFFHAND_MATHS)
#undef OFFHAND_MATHS
};

}  // namespace

Id identical_operand(const Kernel& kernel, const Instruction& it) {
  if (!is_integer(it.type)) return none;
  const auto is = [&](Id id, std::uint64_t bits) {
    return kernel[id].code == Code::literal && kernel[id].immediate == bits;
  };
  switch (it.code) {
    case Code::add:
    case Code::bit_or:
    case Code::bit_xor: return is(it.a, 0) ? it.b : is(it.b, 0) ? it.a : none;
    case Code::subtract:
    case Code::shift_left:
    case Code::shift_right: return is(it.b, 0) ? it.a : none;
    case Code::multiply: return is(it.a, 1) || is(it.b, 0) ? it.b : is(it.b, 1) || is(it.a, 0) ? it.a : none;
    case Code::divide: return is(it.b, 1) ? it.a : none;
    default: return none;
  }
}

const char* name_of(Maths function) { return maths_table[static_cast<int>(function)].name; }
int arity_of(Maths function) { return maths_table[static_cast<int>(function)].arity; }

std::string identity_of(const Kernel& kernel) {
  static_assert(std::has_unique_object_representations_v<Instruction>);
  std::string identity =
      fmt::format("{} {} {} {} ", kernel.name, kernel.threads, kernel.resident_blocks, kernel.slots);
  return identity.append(reinterpret_cast<const char*>(kernel.code.data()),
                         kernel.code.size() * sizeof(Instruction));
}

}  // namespace offhand::ir
