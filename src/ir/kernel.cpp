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
