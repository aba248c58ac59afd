// The distinct elements are the starts of the runs in a sorted copy.
#include "offhand/selecting.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/functions/tracing.hpp"
#include "ops/indexing/compaction.hpp"
#include "ops/sorting/sorting.hpp"

namespace offhand::detail {
namespace {

using ops::compute;
using ops::SortGives;

constexpr const char* unique_name = "unique";
constexpr DType index = DType::int64;

AnyValue element_of(const AnyArray& table, const Operand& position) {
  return ops::load(table, {&position, 1}, trace::Bounds::trusted, unique_name);
}

/// Complex numbers go by their real parts, and then by their imaginary ones.
ops::Sorted sorted_copy(const AnyArray& flat, bool with_positions) {
  const DType dtype = flat.dtype();
  if (!is_complex(dtype))
    return ops::sort_rows(flat, with_positions ? SortGives::both : SortGives::elements, false, unique_name);

  const auto order_by = [&](Op part, const AnyArray& numbers) {
    return ops::sort_rows(ops::apply(part, dtype, {numbers}, unique_name), SortGives::positions, false,
                          unique_name)
        .positions;
  };
  const AnyArray first = order_by(Op::imag, flat);
  const AnyArray order =
      ops::rows_at(first, order_by(Op::real, ops::rows_at(flat, first, unique_name)), unique_name);
  return {ops::rows_at(flat, order, unique_name), order};
}

AnyArray starts_a_run(const AnyArray& sorted) {
  const AnyArray positions = make_index(sorted.shape(), index, {});
  const Operand arguments[] = {sorted, positions};
  const auto differs = [&](AnyValues element) {
    const AnyValue is_first = compute(Op::equal, index, {element[1], scalar_of(0)});
    const AnyValue earlier = compute(Op::subtract, index, {element[1], scalar_of(1)});
    const AnyValue before = element_of(sorted, compute(Op::maximum, index, {earlier, scalar_of(0)}));
    return std::vector{compute(Op::logical_or, DType::boolean,
                               {is_first, compute(Op::not_equal, sorted.dtype(), {element[0], before})})};
  };
  return std::move(ops::map(arguments, differs, unique_name)[0]);
}

/// The last run ends at `size`.
AnyArray run_lengths(const AnyArray& starts, std::int64_t size) {
  const AnyArray runs = make_index(starts.shape(), index, {});
  const Operand arguments[] = {starts, runs};
  const auto length = [&](AnyValues run) {
    const AnyValue next = compute(Op::add, index, {run[1], scalar_of(1)});
    const AnyValue end = new_variable(scalar_of(size), index);
    trace_when(compute(Op::less, index, {next, scalar_of(starts.size())}),
               [&] { assign_variable(end, element_of(starts, next)); });
    return std::vector{compute(Op::subtract, index, {end, run[0]})};
  };
  return std::move(ops::map(arguments, length, unique_name)[0]);
}

/// Takes each element's run back to where the element came from.
AnyArray runs_of_elements(const AnyArray& order, const AnyArray& running_counts) {
  AnyArray runs = make_empty(order.shape(), index, order.device());
  const Operand arguments[] = {order, running_counts};
  const auto place = [&](AnyValues element) {
    store_at(element_of(runs, element[0]), compute(Op::subtract, index, {element[1], scalar_of(1)}));
  };
  ops::for_each(arguments, place, unique_name);
  return runs;
}

}  // namespace

UniqueParts find_unique(const AnyArray& array, UniqueWanted wanted) {
  const std::int64_t size = ops::view_of(array, unique_name).layout.size();
  const ops::Sorted sorted =
      sorted_copy(view_reshaped(array, {size}), wanted.indices || wanted.inverse_indices);
  const ops::Compaction runs(starts_a_run(sorted.elements), unique_name);
  const AnyArray starts = runs.positions();

  UniqueParts parts{ops::rows_at(sorted.elements, starts, unique_name)};
  // The sort is stable, so a run starts with its value's first occurrence.
  if (wanted.indices) parts.indices = ops::rows_at(sorted.positions, starts, unique_name);
  if (wanted.counts) parts.counts = run_lengths(starts, size);
  if (wanted.inverse_indices)
    parts.inverse_indices =
        view_reshaped(runs_of_elements(sorted.positions, runs.running_counts()), array.shape());
  return parts;
}

}  // namespace offhand::detail
