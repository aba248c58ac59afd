#include <algorithm>

#include "combining.hpp"
#include "offhand/detail/picking.hpp"
#include "transfer.hpp"

namespace offhand::detail {
namespace {

/// In the order of `Reduction`.
constexpr const char* names[] = {"sum", "prod", "min", "max", "mean", "any", "all"};

/// Options whose axes have been checked by a local reduction, or else are about to be.
bool reduces(const ReduceOptions& options, const Shape& shape, std::size_t axis) {
  const auto is_it = [&](std::int64_t listed) {
    return listed == std::int64_t(axis) || listed + std::ssize(shape) == std::int64_t(axis);
  };
  return options.axes.is_all() || std::ranges::any_of(options.axes.listed(), is_it);
}

/// How many elements of one row meet in each result, if rows are reduced too.
std::int64_t reduced_in_row(const ReduceOptions& options, const Shape& shape) {
  std::int64_t count = 1;
  for (std::size_t axis = 1; axis < shape.size(); ++axis)
    count *= reduces(options, shape, axis) ? shape[axis] : 1;
  return count;
}

std::int64_t reduced_count(const ReduceOptions& options, const Shape& shape) {
  return reduced_in_row(options, shape) * (reduces(options, shape, 0) ? shape[0] : 1);
}

using ReduceLocally = Callback<Arrays(const Arrays&, const ReduceOptions&)>;

/// `first` reduces this rank's rows, and `then` the stack of every rank's results. Call it in `together`.
Arrays reduce_in_two(const char* operation, Distributeds arrays, const ReduceOptions& options,
                     ReduceLocally first, ReduceLocally then) {
  std::string step = fmt::format(
      "{} over {}", operation, options.axes.is_all() ? "all axes" : "axes " + text_of(options.axes.listed()));
  const Arrays locals = locals_of(arrays, operation, step);
  const Split& split = *arrays[0]->split;
  const Shape& shape = arrays[0]->shape;
  const ReduceOptions keeping{options.axes, true};

  Arrays results;
  if (shape[0] == 0) {
    results = first(locals, keeping);
    split.team->agree(step);
  } else if (reduces(options, shape, 0)) {
    const auto along_ranks = [&](const Arrays& stacks) { return then(stacks, {0, true}); };
    results = reduce_partials(split, first(with_a_row(locals), keeping), along_ranks, step);
  } else {
    for (const AnyArray& rows : first(locals, keeping))
      results.push_back(gather_everywhere(split, rows, step));
  }
  if (options.keepdims) return results;

  Shape kept;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!reduces(options, shape, axis)) kept.push_back(shape[axis]);
  }
  for (AnyArray& result : results) result = view_reshaped(result, kept);
  return results;
}

Arrays reduce_by(const char* operation, Combine combine, std::span<const Scalar> identities,
                 Distributeds arrays, const ReduceOptions& options) {
  const auto reduce = [&](const Arrays& locals, const ReduceOptions& how) {
    return reduce_with(combine, identities, operands_of(locals), how);
  };
  return reduce_in_two(operation, arrays, options, reduce, reduce);
}

AnyArray reduce_one(const char* operation, Reduction reduction, const Distributed& array, DType type,
                    const ReduceOptions& options) {
  if (multiplies_floats(reduction, type)) {
    return with_scaled(operation, array, type, [&](Combine multiply, Distributeds parts) {
      return reduce_by(operation, multiply, scaled_identities, parts, options);
    });
  }
  const bool is_mean = reduction == Reduction::mean;
  const auto reduce = [&](const Arrays& arrays, const ReduceOptions& how) {
    return Arrays{reduce_array(is_mean ? Reduction::sum : reduction, arrays[0], type, how)};
  };
  const Distributed* const arrays[] = {&array};
  AnyArray total = std::move(reduce_in_two(operation, arrays, options, reduce, reduce)[0]);
  if (!is_mean) return total;
  return compute(Op::divide, type,
                 {total, scalar_of(static_cast<double>(reduced_count(options, array.shape)))});
}

/// The sum of the squared distances from the mean, less the share that comes from the mean's rounding.
AnyArray squared_deviations(const char* operation, const Distributed& array, AnyArray values,
                            const ReduceOptions& options) {
  const DType type = values.dtype();
  const auto across = [&](Reduction reduction, AnyArray local, const ReduceOptions& how) {
    return reduce_one(operation, reduction, {array.split, array.shape, std::move(local)}, type, how);
  };
  const AnyArray mean =
      share_of(Frame(operation, array), across(Reduction::mean, values, {options.axes, true}));
  const auto deviations = [&] { return compute(Op::subtract, type, {values, mean}); };
  const AnyArray squares = across(Reduction::sum, compute(Op::square, type, {deviations()}), options);
  const AnyArray drift = across(Reduction::sum, deviations(), options);
  const Scalar count = scalar_of(static_cast<double>(reduced_count(options, array.shape)));
  const AnyArray excess = compute(Op::multiply, type, {drift, compute(Op::divide, type, {drift, count})});
  const AnyArray corrected =
      compute(Op::maximum, type, {compute(Op::subtract, type, {squares, excess}), scalar_of(0)});
  return compute(Op::where, type, {compute(Op::isinf, type, {squares}), squares, corrected});
}

/// Runs a reduction as a collective step. Its results are stored within it, so that they fail on no rank
/// alone.
Arrays collectively(const char* operation, const Distributed& array, Callback<Arrays()> reduce) {
  Arrays results;
  split_of(array, operation).team->together(operation, [&] {
    results = reduce();
    evaluate(operands_of(results));
  });
  return results;
}

}  // namespace

AnyArray reduce_distributed(Reduction reduction, const Distributed& array, DType result,
                            const ReduceOptions& options) {
  const char* name = names[static_cast<int>(reduction)];
  return std::move(collectively(name, array, [&] {
    return Arrays{as_type(reduce_one(name, reduction, array, working_type_of(result), options), result)};
  })[0]);
}

AnyArray locate_distributed(Reduction reduction, const Distributed& array, const ReduceOptions& options) {
  const char* name = reduction == Reduction::max ? "argmax" : "argmin";
  const auto in_own_rows = [&](const Arrays& locals, const ReduceOptions& how) {
    const std::int64_t before =
        reduces(how, array.shape, 0) ? array.split->own().first * reduced_in_row(how, array.shape) : 0;
    return Arrays{
        compute(Op::add, DType::int64, {locate_extreme(reduction, locals[0], how), scalar_of(before)}),
        reduce_array(reduction, locals[0], locals[0].dtype(), how)};
  };
  const auto in_first_best_rank = [&](const Arrays& stacks, const ReduceOptions& how) {
    return Arrays{take_along(stacks[0], locate_extreme(reduction, stacks[1], how), 0)};
  };
  const Distributed* const arrays[] = {&array};
  return std::move(collectively(
      name, array, [&] { return reduce_in_two(name, arrays, options, in_own_rows, in_first_best_rank); })[0]);
}

AnyArray variance_distributed(Dispersion dispersion, const Distributed& array, DType result,
                              const VarianceOptions& options) {
  const char* name = dispersion == Dispersion::var ? "var" : "stddev";
  const ReduceOptions reducing{options.axes, options.keepdims};
  const DType type = working_type_of(result);
  return std::move(collectively(name, array, [&] {
    const AnyArray& local = local_of(array);
    const auto squares_of = [&](const AnyArray& values) {
      return squared_deviations(name, array, as_type(values, type), reducing);
    };
    AnyArray total =
        squares_of(is_complex(local.dtype()) ? compute(Op::real, local.dtype(), {local}) : local);
    if (is_complex(local.dtype()))
      total = compute(Op::add, type, {total, squares_of(compute(Op::imag, local.dtype(), {local}))});
    const double divisor =
        std::max(static_cast<double>(reduced_count(reducing, array.shape)) - options.correction, 0.0);
    total = compute(Op::divide, type, {total, scalar_of(divisor)});
    return Arrays{as_type(dispersion == Dispersion::var ? total : compute(Op::sqrt, type, {total}), result)};
  })[0]);
}

Arrays reduce_distributed_with(Combine combine, std::span<const Scalar> identities, Distributeds arrays,
                               const ReduceOptions& options) {
  return collectively("reduce", *arrays[0],
                      [&] { return reduce_by("reduce", combine, identities, arrays, options); });
}

}  // namespace offhand::detail
