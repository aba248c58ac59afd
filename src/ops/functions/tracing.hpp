// Traced functions, for the operations that are composed from them. The rest of what a body can do is in
// offhand/detail/tracing.hpp.
#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "ops/handles/arrays.hpp"
#include "trace/tracer.hpp"

namespace offhand::ops {

using detail::AnyValue;
using detail::AnyValues;
using detail::Callback;
using Body = Callback<std::vector<AnyValue>(AnyValues)>;

/// Throws if there is none.
trace::Tracer& open_trace(const char* operation);
DType dtype_of(const Operand& operand);
/// The operand's own variable, if it has that type already.
AnyValue value_as(const Operand& operand, DType dtype, const char* operation);
AnyValue truth_of(const Operand& operand, const char* operation);
/// Refuses what is no integer.
AnyValue index_of(const Operand& operand, const char* operation);
trace::Site site_at(detail::SourcePosition position, std::string_view text);

/// Ends a trace whose body gave `results`. Where it was left early, they are what it gave there.
trace::Trace finish_with_results(trace::Tracer& tracer, AnyValues results);

/// Traces `body` on its own, as for the combiner of a reduction.
trace::Trace trace_function(std::span<const DType> parameters, Body body, const char* operation);

/// `detail::map_arrays` and `detail::for_each_element`, under another name.
std::vector<AnyArray> map(Operands arguments, Body body, const char* operation);
void for_each(Operands arguments, Callback<void(AnyValues)> body, const char* operation);

/// As `detail::apply_to_values`.
AnyValue compute(Op op, DType type, std::initializer_list<Operand> operands);

/// As `detail::load_at`, so the result serves `store_at` and `atomic_at`. A fault names `operation`.
AnyValue load(const AnyArray& table, Operands indices, trace::Bounds bounds, const char* operation,
              detail::SourcePosition position = {});

}  // namespace offhand::ops
