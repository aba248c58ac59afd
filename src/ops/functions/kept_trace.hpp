#pragma once

#include "offhand/detail/function/reuse.hpp"
#include "trace/tracer.hpp"

namespace offhand::ops {

/// A function, and for `for_each` the arguments that it writes.
struct Traced {
  trace::Trace trace;
  std::vector<int> assigned;
};

/// The kept trace over this call's arrays, if it fits them. Else what `trace_body` gives, which is then kept.
Traced trace_or_reuse(Operands arguments, detail::Reuse* reuse, detail::Callback<Traced()> trace_body);

}  // namespace offhand::ops
