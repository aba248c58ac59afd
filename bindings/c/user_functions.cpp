// Operations that trace a callback.
#include <fmt/format.h>

#include "offhand/detail/combining.hpp"
#include "operations.hpp"

namespace offhand::c {
namespace {

using namespace detail;

/// `run` is `reduce_with` or `scan_with`. The arguments are the identities, and then as many arrays.
template <class Run, class Options>
std::vector<AnyArray> combine(const Call& call, Run run, const Options& options) {
  const Function function = call["function"].function();
  const std::vector<Operand> given = call.rest(&Argument::operand);
  const std::size_t count = given.size() / 2;
  const Operands arrays = std::span(given).subspan(count);
  std::vector<Scalar> identities;
  std::vector<DType> dtypes;
  for (std::size_t which = 0; which < count && given[which].is == Operand::Is::number; ++which) {
    identities.push_back(given[which].number);
    c::expect_storable(dtypes.emplace_back(Input(arrays[which]).dtype), given[which], call.name());
  }
  if (identities.size() != arrays.size()) {
    throw Error(
        fmt::format("{}: after the function come the identities, which are numbers, and then as many arrays",
                    call.name()));
  }
  const auto body = [&](AnyValues parameters) {
    std::vector<AnyValue> results = Trace(call.name()).run(function, parameters, count);
    for (std::size_t which = 0; which < count; ++which)
      c::expect_storable(dtypes[which], results[which], call.name());
    return results;
  };
  return run(body, identities, arrays, options);
}

}  // namespace

void add_user_functions(ArrayTable& table) {
  table.add("map(function, *arguments)", [](const Call& call) {
    constexpr std::size_t most_results = 1024;
    if (call.result_count < 1 || call.result_count > most_results) {
      throw Error(
          fmt::format("map: has from 1 to {} results, but the call has room for {}; \"for_each\" has none",
                      most_results, call.result_count));
    }
    const Function function = call["function"].function();
    return map_arrays(call.rest(&Argument::operand), [&](AnyValues parameters) {
      return Trace(call.name()).run(function, parameters, call.result_count);
    });
  });
  table.add("for_each(function, *arguments)", [](const Call& call) {
    const Function function = call["function"].function();
    for_each_element(call.rest(&Argument::operand),
                     [&](AnyValues parameters) { Trace(call.name()).run(function, parameters, 0); });
  });
  table.add("reduce(function, *identities_then_arrays, axes=, keepdims=)", [](const Call& call) {
    return combine(call, reduce_with, ReduceOptions{call["axes"].axes(), call["keepdims"].flag()});
  });
  table.add("scan(function, *identities_then_arrays, axis=, include_initial=)", [](const Call& call) {
    return combine(call, scan_with,
                   ScanOptions{call["axis"].optional_integer(), call["include_initial"].flag()});
  });
}

}  // namespace offhand::c
