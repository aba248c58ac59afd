#include "ops/functions/kept_trace.hpp"

#include <algorithm>

#include "ops/functions/tracing.hpp"

namespace offhand::detail {

struct KeptTrace {
  std::vector<int> signature;
  std::shared_ptr<trace::Function> function;
  std::vector<int> tables;  ///< as positions among the captured arrays
  std::vector<int> assigned;
};

}  // namespace offhand::detail

namespace offhand::ops {
namespace {

int position_among(std::span<const AnyArray> captured, const graph::View& view) {
  const auto found = std::ranges::find_if(captured, [&](const AnyArray& array) {
    const graph::View& other = impl_of(array, "at").handle.view();
    return other.node == view.node && other.layout == view.layout;
  });
  return found == captured.end() ? -1 : static_cast<int>(found - captured.begin());
}

/// What the tracer sees of the arrays, and the body cannot: which are the same, and which take no write.
std::vector<int> signature_of(Operands arguments, std::span<const AnyArray> captured) {
  std::vector<int> signature;
  signature.reserve(arguments.size() + captured.size());
  for (const Operand& argument : arguments) {
    const bool is_picked =
        argument.is_discarded && impl_of(*argument.array, "for_each").handle.view().node->picked;
    signature.push_back(4 * static_cast<int>(dtype_of(argument)) + int{argument.is_discarded} +
                        int{is_picked});
  }
  for (const AnyArray& array : captured) {
    const detail::ArrayImpl& impl = impl_of(array, "at");
    signature.push_back(2 * position_among(captured, impl.handle.view()) + int{impl.read_only != nullptr});
  }
  return signature;
}

/// Each call makes the updates atomic in its own way, and so needs its own copy.
std::shared_ptr<trace::Function> for_one_call(const std::shared_ptr<trace::Function>& function) {
  return std::ranges::any_of(function->body, trace::writes_indexed)
             ? std::make_shared<trace::Function>(*function)
             : function;
}

}  // namespace

Traced trace_or_reuse(Operands arguments, detail::Reuse* reuse, detail::Callback<Traced()> trace_body) {
  if (reuse == nullptr) return trace_body();
  std::vector<int> signature = signature_of(arguments, reuse->captured);
  if (const detail::KeptTrace* kept = reuse->trace.get(); kept != nullptr && kept->signature == signature) {
    Traced traced{{for_one_call(kept->function)}, kept->assigned};
    traced.trace.indexed.reserve(kept->tables.size());
    for (const int table : kept->tables) {
      detail::Access::mark_used(reuse->captured[table]);
      traced.trace.indexed.emplace_back(impl_of(reuse->captured[table], "at").handle.view());
    }
    return traced;
  }
  reuse->trace = nullptr;
  Traced traced = trace_body();
  std::vector<int> tables;
  for (const graph::Handle& table : traced.trace.indexed)
    tables.push_back(position_among(reuse->captured, table.view()));
  if (std::ranges::count(tables, -1) == 0) {
    reuse->trace = std::make_shared<detail::KeptTrace>(detail::KeptTrace{
        std::move(signature), for_one_call(traced.trace.function), std::move(tables), traced.assigned});
  }
  return traced;
}

}  // namespace offhand::ops
