#include "offhand/evaluation.hpp"

#include "exec/exec.hpp"
#include "ops/handles/arrays.hpp"
#include "runtime/device/counters.hpp"

namespace offhand {
namespace {

graph::Views views_of(detail::Operands arrays, const char* operation) {
  graph::Views views;
  views.reserve(arrays.size());
  for (const detail::Operand& array : arrays) views.push_back(ops::view_of(array, operation));
  return views;
}

}  // namespace

void detail::evaluate(Operands arrays) { exec::evaluate(views_of(arrays, "eval")); }

std::string detail::describe_plan(Operands arrays) { return exec::describe(views_of(arrays, "plan")); }

void sync() {
  ops::refuse_while_tracing("sync");
  exec::synchronize();
}

Stats stats() {
  exec::start_writes();
  const runtime::Counters& counters = runtime::counters;
  return {counters.kernels_launched, counters.kernels_compiled, counters.bytes_to_device,
          counters.bytes_to_host,    counters.bytes_in_use,     counters.peak_bytes};
}

}  // namespace offhand
