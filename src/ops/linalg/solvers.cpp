// Chooses how each factorisation and solve runs, and turns a failure into a fault.
#include <fmt/format.h>

#include <cmath>

#include "offhand/detail/rearranging.hpp"
#include "ops/linalg/derivatives/derivatives.hpp"
#include "runtime/device/device.hpp"

namespace offhand::ops::linalg {
namespace {

Attempt attempt_solve(const Context& call, const Expr& a, const Expr& b) {
  return library::takes(a) ? library::solve(a, b, call.name) : composed::solve(a, b);
}

/// Checks the right side, broadcasts both, and calls `solver` with matrices that are not empty.
template <class Solver>
Expr solve_with(const Context& call, const Expr& a, const Expr& b, std::optional<Triangle> triangle,
                const Solver& solver) {
  const Shape given = shape_of(b);
  const auto refuse = [&](const char* rule) {
    throw ShapeError(fmt::format("{}: {}, but the shapes are {} and {}", call.name, rule,
                                 to_string(shape_of(a)), to_string(given)));
  };
  if (given.empty() || given[std::max<std::size_t>(given.size(), 2) - 2] != rows_of(a))
    refuse(given.size() > 1 && given.back() == rows_of(a)
               ? "the right side needs a row for each of the matrix's (a batch of vectors needs a last axis "
                 "of extent 1)"
               : "the right side needs a row for each of the matrix's");
  const Expr columns = given.size() == 1 ? with_unit_axis(b, -1) : b;
  Shape batch = batch_of(a);
  try {
    broadcast_together(batch, batch_of(columns), call.name);
  } catch (const ShapeError&) {
    refuse("the axes before the last two must broadcast");
  }
  const std::int64_t order = rows_of(a);
  const Shape shape = with_axes(batch, {order, columns_of(columns)});
  const Shape result = given.size() == 1 ? with_axes(batch, {order}) : shape;
  if (element_count(shape) == 0) return filled(a, result, a.dtype(), 0);

  const Expr each = broadcast(a, with_axes(batch, {order, order}));
  const Expr right = broadcast(columns, shape);
  if (count_of(a) > 1 || element_count(batch) == 1 || tiny::takes(each, shape.back()))
    return reshaped(with_solve_rule(call, each, right, triangle, solver), result);
  // One matrix is factored once, for the columns of the whole batch.
  const Expr rows = lift(detail::view_moved(right.array(), -2, 0));
  const Expr solution =
      with_solve_rule(call, reshaped(a, {order, order}), reshaped(rows, {order, -1}), triangle, solver);
  return reshaped(copied(lift(detail::view_moved(reshaped(solution, shape_of(rows)).array(), 0, -2))),
                  result);
}

Lu pivots_of(const Context& call, const Expr& a) {
  return !is_empty(a) && library::takes(a) ? library::lu(a, call.name) : plain::lu(call, a);
}

Determinant logarithmic_product(const Lu& factors) {
  const Expr pivots = diagonal(factors.packed);
  const Expr unit = reduced(Reduction::prod, sign(pivots), -1);
  return {where(unit == 0, 0, where(factors.is_odd, -unit, unit)),
          reduced(Reduction::sum, log(abs(pivots)), -1)};
}

}  // namespace

Expr solve(const Context& call, const Expr& a, const Expr& b) {
  return solve_with(call, a, b, std::nullopt, [&](const Expr& matrices, const Expr& right) {
    if (tiny::takes(matrices, columns_of(right))) return tiny::solve(call, matrices, right);
    const auto [solution, failed] = attempt_solve(call, matrices, right);
    return nan_where(raising(call, failed, singular), solution);
  });
}

Expr solve_triangular(const Context& call, const Expr& a, const Expr& b, Triangle triangle) {
  return solve_with(call, a, b, triangle, [&](const Expr& matrices, const Expr& right) {
    const bool is_unit = triangle.has_unit_diagonal;
    if (tiny::takes(matrices, columns_of(right))) {
      if (!triangle.is_lower) return tiny::solve_upper(call, matrices, right, is_unit);
      return copied(
          flipped(tiny::solve_upper(call, flipped(matrices, {-2, -1}), flipped(right, -2), is_unit), -2));
    }
    const Expr solution = library::takes(matrices)
                              ? library::solve_triangular(matrices, right, triangle, call.name)
                              : composed::solve_triangular(matrices, right, triangle);
    if (is_unit) return copied(solution);
    return nan_where(raising(call, reduced(Reduction::any, diagonal(matrices) == 0, -1), singular), solution);
  });
}

Expr plain::inv(const Context& call, const Expr& a) {
  return !is_empty(a) && tiny::takes(a) ? tiny::solve(call, a, std::nullopt)
                                        : solve(call, a, identity_like(a, rows_of(a)));
}

Expr plain::inverse_or_nan(const Context& call, const Expr& a) {
  if (is_empty(a)) return copied(a);
  const auto [inverse, failed] = attempt_solve(call, a, identity_like(a, rows_of(a)));
  return nan_where(failed, inverse);
}

Expr plain::cholesky(const Context& call, const Expr& a, bool upper) {
  if (is_empty(a)) return copied(a);
  // The transpose of a Hermitian matrix is its conjugate, whose factor is the transposed upper one.
  if (upper) return copied(transposed(cholesky(call, transposed(a), false)));
  if (tiny::takes(a)) return tiny::cholesky(call, a);
  const auto [factor, failed] = library::takes(a) ? library::cholesky(a, call.name) : composed::cholesky(a);
  // As in NumPy, a NaN spreads and is no error. Libraries differ in that.
  const Expr has_nan = reduced(Reduction::any, isnan(a) & (row_numbers(a) >= column_numbers(a)), {-2, -1});
  return lower_triangle(nan_where(raising(call, failed & ~has_nan, indefinite) | failed, factor));
}

Lu plain::lu(const Context& call, const Expr& a) {
  if (!is_empty(a))
    return library::takes(a) && !library::may_stop_at_zero(a) ? library::lu(a, call.name) : composed::lu(a);
  return {a, broadcast(row_numbers(a), with_axes(batch_of(a), {rows_of(a), 1})),
          filled(a, batch_of(a), DType::boolean, 0)};
}

Expr plain::det(const Context& call, const Expr& a) {
  if (!is_empty(a) && tiny::takes(a)) return tiny::det(call, a);
  const Lu factors = pivots_of(call, a);
  const Expr product = reduced(Reduction::prod, diagonal(factors.packed), -1);
  // Only a partial product may have left the range.
  const auto [unit, logarithm] = logarithmic_product(factors);
  return where(isfinite(product) & not_equal(product, 0), where(factors.is_odd, -product, product),
               unit * exp(logarithm)) +
         0;  // Never -0.
}

Determinant plain::slogdet(const Context& call, const Expr& a) {
  return !is_empty(a) && tiny::takes(a) ? tiny::slogdet(call, a) : logarithmic_product(pivots_of(call, a));
}

Qr qr(const Context& call, const Expr& a, std::optional<std::int64_t> q_columns) {
  if (is_empty(a)) {
    return {a, filled(a, with_axes(batch_of(a), {order_of(a)}), a.dtype(), 0),
            q_columns ? std::optional(identity_like(a, *q_columns)) : std::nullopt};
  }
  // cuSOLVER takes one matrix at a time, and the composition all at once.
  constexpr std::int64_t many = 16;
  const bool is_batch_on_gpu = count_of(a) >= many && !device_of(a).backend().shares_host_memory();
  return !is_batch_on_gpu && library::takes(a) ? library::qr(a, q_columns.value_or(0), call.name)
                                               : composed::qr(a, q_columns.value_or(0));
}

}  // namespace offhand::ops::linalg
