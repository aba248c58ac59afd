#include "ir/passes/passes.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "ir/text.hpp"
#include "ir/verifier.hpp"
#include "support/log.hpp"

namespace offhand::ir {
namespace {

void inspect(const Kernel& kernel, const char* after, bool is_verifiable) {
  if (logs(LogTopic::ir)) log(LogTopic::ir, fmt::format("after {}: {}", after, to_text(kernel)));
  const char* setting = std::getenv("OFFHAND_VERIFY_IR");
  if (!is_verifiable || setting == nullptr || std::string_view(setting) != "1") return;
  if (const std::optional<std::string> problem = verify(kernel))
    internal_error(fmt::format("{} left kernel {} broken at {}", after, kernel.name, *problem));
}

}  // namespace

Kernel run_passes(const Kernel& kernel, std::initializer_list<Pass> passes) {
  Kernel result = kernel;
  for (const Pass& pass : passes) {
    result = pass.run(result);
    inspect(result, pass.name, pass.is_verifiable);
  }
  return result;
}

Kernel optimize(const Kernel& kernel) {
  inspect(kernel, "lowering", true);
  return run_passes(kernel, {{"fold", fold_constants},
                             {"cse", eliminate_common_subexpressions},
                             {"unnest", unnest_deep_branches},
                             {"dce", eliminate_dead_code}});
}

}  // namespace offhand::ir
