#include "ops/indexing/histogram.hpp"

#include "exec/exec.hpp"
#include "ops/elementwise/elementwise.hpp"

namespace offhand::ops {

AnyArray histogram(const AnyArray& bins, const AnyArray* weights, std::int64_t length, DType result,
                   const char* operation) {
  const DType working = is_float(result) ? DType::float64 : DType::int64;
  graph::Operation recorded{.name = operation,
                            .domain = bins.shape(),
                            .inputs = {view_of(bins, operation)},
                            .attributes = graph::Histogram{length}};
  if (weights != nullptr) {
    const AnyArray wide = detail::view_broadcast(in_type(*weights, working, operation), recorded.domain);
    recorded.inputs.push_back(view_of(wide, operation));
  }
  return in_type(wrap(exec::record(std::move(recorded), working)), result, operation);
}

}  // namespace offhand::ops
