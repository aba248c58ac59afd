#include "ir/rewriter.hpp"

namespace offhand::ir {

Rewriter::Rewriter(const Kernel& source)
    : Builder(source.name, source.model, source.threads), source(source), values_(source.code.size()) {
  kernel_.slots = source.slots;
  kernel_.resident_blocks = source.resident_blocks;
  kernel_.code.reserve(source.code.size());
}

Instruction Rewriter::renamed(Id id) {
  Instruction instruction = source[id];
  for (Id* operand : {&instruction.a, &instruction.b, &instruction.c, &instruction.d})
    *operand = value_of(*operand).id;
  return instruction;
}

}  // namespace offhand::ir
