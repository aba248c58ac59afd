// Each rank scans its own rows, and then puts before them what the earlier ranks came to.
#include "combining.hpp"

namespace offhand::detail {
namespace {

using ScanLocally = Callback<Arrays(const Arrays&, const ScanOptions&)>;
/// Gets the left operands and then the right ones.
using CombineElements = Callback<Arrays(const Arrays&)>;

/// The first rank has the row that a scan starts with.
std::shared_ptr<const Split> with_initial_row(const Split& split) {
  std::vector<std::int64_t> offsets = split.offsets;
  for (std::size_t rank = 1; rank < offsets.size(); ++rank) ++offsets[rank];
  return std::make_shared<Split>(split.team, std::move(offsets));
}

/// Call it in `together`.
std::vector<Distributed> scan_in_two(const char* operation, Distributeds arrays, const ScanOptions& options,
                                     ScanLocally scan, CombineElements combine) {
  const std::int64_t axis = options.axis.value_or(0);
  std::string step = fmt::format("{} along axis {}{}", operation, axis,
                                 options.include_initial ? " with the initial value" : "");
  const Arrays locals = locals_of(arrays, operation, step);
  const Shape& shape = arrays[0]->shape;
  const bool crosses_ranks = axis == 0 || axis == -std::ssize(shape);
  std::shared_ptr<const Split> split = arrays[0]->split;
  if (crosses_ranks && options.include_initial) split = with_initial_row(*split);

  Arrays scanned =
      scan(locals, {options.axis, options.include_initial && (!crosses_ranks || split->team->rank() == 0)});
  evaluate(operands_of(scanned));
  if (crosses_ranks && split->total() > 0) {
    Arrays totals;
    for (const AnyArray& rows : with_a_row(scanned))
      totals.push_back(rows_of(rows, {rows.shape()[0] - 1, rows.shape()[0]}));
    Arrays operands = partials_before(
        *split, totals, [&](const Arrays& stacks) { return scan(stacks, {0}); }, step);
    if (!operands.empty()) {
      operands.insert(operands.end(), scanned.begin(), scanned.end());
      scanned = combine(operands);
    }
  } else {
    split->team->agree(step);
  }

  std::vector<Distributed> results;
  for (AnyArray& local : scanned)
    results.push_back({split, with_rows(local.shape(), split->total()), std::move(local)});
  return results;
}

std::vector<Distributed> scan_by(const char* operation, Combine combine, std::span<const Scalar> identities,
                                 Distributeds arrays, const ScanOptions& options) {
  const auto scan = [&](const Arrays& locals, const ScanOptions& how) {
    return scan_with(combine, identities, operands_of(locals), how);
  };
  const auto combine_elements = [&](const Arrays& operands) {
    return map_arrays(operands_of(operands), combine);
  };
  return scan_in_two(operation, arrays, options, scan, combine_elements);
}

}  // namespace

Distributed accumulate_distributed(Reduction reduction, const Distributed& array, DType result,
                                   const ScanOptions& options) {
  const bool multiplies = reduction == Reduction::prod;
  const char* name = multiplies ? "cumulative_prod" : "cumulative_sum";
  const DType type = working_type_of(result);
  const auto scan = [&](const Arrays& arrays, const ScanOptions& how) {
    return Arrays{accumulate_array(reduction, arrays[0], type, how)};
  };
  const auto combine = [&](const Arrays& pair) {
    return Arrays{compute(multiplies ? Op::multiply : Op::add, type, {pair[0], pair[1]})};
  };
  Distributed scanned;
  split_of(array, name).team->together(name, [&] {
    const Distributed converted{array.split, array.shape, as_type(local_of(array), result)};
    const Distributed* const arrays[] = {&converted};
    if (multiplies_floats(reduction, type)) {
      scanned.local = with_scaled(name, converted, type, [&](Combine multiply, Distributeds parts) {
        const std::vector<Distributed> results = scan_by(name, multiply, scaled_identities, parts, options);
        scanned = {results[0].split, results[0].shape};
        return Arrays{results[0].local, results[1].local};
      });
    } else {
      scanned = std::move(scan_in_two(name, arrays, options, scan, combine)[0]);
    }
    scanned.local = as_type(scanned.local, result);
  });
  return scanned;
}

std::vector<Distributed> scan_distributed_with(Combine combine, std::span<const Scalar> identities,
                                               Distributeds arrays, const ScanOptions& options) {
  std::vector<Distributed> results;
  split_of(*arrays[0], "scan").team->together("scan", [&] {
    results = scan_by("scan", combine, identities, arrays, options);
  });
  return results;
}

}  // namespace offhand::detail
