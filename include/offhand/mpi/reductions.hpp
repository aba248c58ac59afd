// Reductions and scans of distributed arrays, all collective. A reduction gives every rank the same ordinary
// array, bit for bit. A scan gives a distributed one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "offhand/mpi/elementwise.hpp"
#include "offhand/scans.hpp"
#include "offhand/statistics.hpp"

namespace offhand::detail {

template <Reduction reduction, class T>
auto reduced_across(const mpi::Array<T>& array, const ReduceOptions& options) {
  using Result = decltype(reduced<reduction>(array.local(), options));
  return Result(reduce_distributed(reduction, erased(array), typed<Result>.dtype, options));
}

template <Reduction reduction, class T>
auto located_across(const mpi::Array<T>& array, const ReduceOptions& options) {
  static_assert(!Complex<T>, "offhand: complex numbers have no order; reduce abs(a) or real(a)");
  return Array<std::int64_t>(locate_distributed(reduction, erased(array), options));
}

template <Dispersion dispersion, class T>
auto measured_across(const mpi::Array<T>& array, const VarianceOptions& options) {
  using Result = decltype(measured<dispersion>(array.local(), options));
  return Result(variance_distributed(dispersion, erased(array), typed<Result>.dtype, options));
}

template <Reduction reduction, class Wanted, class T>
auto accumulated_across(const mpi::Array<T>& array, const ScanOptions& options) {
  using Result = ElementOf<decltype(accumulated<reduction, Wanted>(array.local(), options))>;
  return mpi::Array<Result>(accumulate_distributed(reduction, erased(array), dtype_of<Result>, options));
}

/// Traces `function` as `combine` does for ordinary arrays like `typed_as`, but hands `arrays` to `run`,
/// which is `reduce_distributed_with` or `scan_distributed_with`.
template <class Run, class F, class Identity, class TypedAs, class Options>
auto combine_across(Run run, F& function, const Identity& identity, TypedAs typed_as, Distributeds arrays,
                    const Options& options) {
  decltype(run(std::declval<Combine>(), {}, arrays, options)) results;
  const auto run_instead = [&](Combine trace, std::span<const Scalar> identities, Operands, const Options&) {
    results = run(trace, identities, arrays, options);
    std::vector<AnyArray> locals;
    for (const auto& result : results) {
      if constexpr (std::is_same_v<decltype(result), const Distributed&>) {
        locals.push_back(result.local);
      } else {
        locals.push_back(result);
      }
    }
    return locals;
  };
  combine(run_instead, function, identity, typed_as, options);
  return results;
}

template <template <class> class Result, class Run, class F, class Identity, class T, class Options>
Result<T> combined_across(Run run, F& function, const Identity& identity, const mpi::Array<T>& array,
                          const Options& options) {
  const Distributed* const arrays[] = {&erased(array)};
  return Result<T>(std::move(combine_across(run, function, identity, Array<T>(), arrays, options)[0]));
}

template <template <class> class Result, class Run, class F, class Identity, class... As, class Options>
auto combined_across(Run run, F& function, const Identity& identity, const std::tuple<As...>& tuple,
                     const Options& options) {
  return [&]<std::size_t... at>(std::index_sequence<at...>) {
    const Distributed* const arrays[] = {&erased(std::get<at>(tuple))...};
    auto results =
        combine_across(run, function, identity, std::tuple<Array<ElementOf<As>>...>(), arrays, options);
    return std::tuple(Result<ElementOf<As>>(std::move(results[at]))...);
  }
  (std::index_sequence_for<As...>());
}

}  // namespace offhand::detail

namespace offhand {

#define OFFHAND_COLLECTIVE(name, Options, ...)                    \
  namespace mpi {                                                 \
  template <class T>                                              \
  auto name(const Array<T>& array, const Options& options = {}) { \
    return detail::__VA_ARGS__(array, options);                   \
  }                                                               \
  }                                                               \
  using mpi::name;
OFFHAND_COLLECTIVE(sum, ReduceOptions, reduced_across<detail::Reduction::sum>)
OFFHAND_COLLECTIVE(prod, ReduceOptions, reduced_across<detail::Reduction::prod>)
OFFHAND_COLLECTIVE(min, ReduceOptions, reduced_across<detail::Reduction::min>)
OFFHAND_COLLECTIVE(max, ReduceOptions, reduced_across<detail::Reduction::max>)
OFFHAND_COLLECTIVE(mean, ReduceOptions, reduced_across<detail::Reduction::mean>)
OFFHAND_COLLECTIVE(any, ReduceOptions, reduced_across<detail::Reduction::any>)
OFFHAND_COLLECTIVE(all, ReduceOptions, reduced_across<detail::Reduction::all>)
OFFHAND_COLLECTIVE(argmin, ReduceOptions, located_across<detail::Reduction::min>)
OFFHAND_COLLECTIVE(argmax, ReduceOptions, located_across<detail::Reduction::max>)
OFFHAND_COLLECTIVE(var, VarianceOptions, measured_across<detail::Dispersion::var>)
OFFHAND_COLLECTIVE(stddev, VarianceOptions, measured_across<detail::Dispersion::stddev>)
#undef OFFHAND_COLLECTIVE

namespace mpi {

template <class T>
offhand::Array<std::int64_t> count_nonzero(const Array<T>& array, const ReduceOptions& options = {}) {
  return mpi::sum(mpi::cast<bool>(array), options);
}

template <class Wanted = void, class T>
auto cumulative_sum(const Array<T>& array, const ScanOptions& options = {}) {
  return detail::accumulated_across<detail::Reduction::sum, Wanted>(array, options);
}

template <class Wanted = void, class T>
auto cumulative_prod(const Array<T>& array, const ScanOptions& options = {}) {
  return detail::accumulated_across<detail::Reduction::prod, Wanted>(array, options);
}

/// As for ordinary arrays, `function` need not be commutative.
template <class F, class Identity, class T>
auto reduce(F&& function, const Identity& identity, const Array<T>& array,
            const ReduceOptions& options = {}) {
  return detail::combined_across<offhand::Array>(detail::reduce_distributed_with, function, identity, array,
                                                 options);
}

template <class F, class Identity, detail::IsDistributed... As>
auto reduce(F&& function, const Identity& identity, std::tuple<As...> arrays,
            const ReduceOptions& options = {}) {
  return detail::combined_across<offhand::Array>(detail::reduce_distributed_with, function, identity, arrays,
                                                 options);
}

template <class F, class Identity, class T>
auto scan(F&& function, const Identity& identity, const Array<T>& array, const ScanOptions& options = {}) {
  return detail::combined_across<Array>(detail::scan_distributed_with, function, identity, array, options);
}

template <class F, class Identity, detail::IsDistributed... As>
auto scan(F&& function, const Identity& identity, std::tuple<As...> arrays, const ScanOptions& options = {}) {
  return detail::combined_across<Array>(detail::scan_distributed_with, function, identity, arrays, options);
}

}  // namespace mpi

using mpi::count_nonzero;
using mpi::cumulative_prod;
using mpi::cumulative_sum;
using mpi::reduce;
using mpi::scan;

}  // namespace offhand
