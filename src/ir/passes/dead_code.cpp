#include "ir/passes/passes.hpp"
#include "ir/rewriter.hpp"

namespace offhand::ir {

Kernel eliminate_dead_code(const Kernel& kernel) {
  Rewriter out(kernel);
  std::vector<bool> is_live(kernel.code.size());
  for (Id id = out.source_size(); id-- > 0;) {
    const Instruction& it = kernel[id];
    if (!is_live[id] && is_pure(it.code)) continue;
    is_live[id] = true;
    for (const Id operand : {it.a, it.b, it.c, it.d}) {
      if (operand != none) is_live[operand] = true;
    }
  }
  for (Id id = 0; id < out.source_size(); ++id) {
    if (is_live[id]) out.copy(id);
  }
  return out.finish();
}

}  // namespace offhand::ir
