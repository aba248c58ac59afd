// Factorisations as routines of a library, which wants its matrices packed by columns.
#include <fmt/format.h>

#include <cmath>

#include "exec/exec.hpp"
#include "offhand/detail/function/constructs.hpp"
#include "ops/handles/routines.hpp"
#include "ops/linalg/algorithms.hpp"
#include "ops/rearranging/coordinates.hpp"
#include "runtime/device/device.hpp"
#include "runtime/device/matrix_batch.hpp"

namespace offhand::ops::linalg::library {
namespace {

using runtime::LinearAlgebra;
using Job = LinearAlgebra::Job;

bool is_packed(const Expr& x) {
  return graph::is_row_major(view_of(x.input().operand, in_linalg.name).layout);
}

/// Each result's shape is that for one matrix.
std::vector<Expr> run(const LinearAlgebra& routine, const std::vector<Expr>& operands,
                      const std::vector<ArrayType>& results, const char* name) {
  const Shape batch = batch_of(operands[0]);
  const std::int64_t count = element_count(batch);
  std::vector<AnyArray> arrays;
  for (const Expr& operand : operands) {
    if (std::max(rows_of(operand), columns_of(operand)) > INT32_MAX)
      throw ShapeError(fmt::format("{}: a matrix has at most {} rows and columns, but the shape is {}", name,
                                   INT32_MAX, to_string(shape_of(operand))));
    const Expr columns = transposed(operand);
    arrays.push_back(reshaped(is_packed(columns) ? columns : copied(columns),
                              {count, columns_of(operand), rows_of(operand)})
                         .array());
  }
  const auto by_columns = [](Shape leading, const Shape& own) {
    for (std::size_t axis = own.size(); axis-- > 0;) leading.push_back(own[axis]);
    return leading;
  };
  std::vector<ArrayType> types;
  for (const auto& [dtype, shape] : results) types.push_back({dtype, by_columns({count}, shape)});

  std::vector<Expr> found;
  for (const AnyArray& array : call_routine(routine, arrays, types, name)) {
    const Shape& own = results[found.size()].shape;
    const Expr batched = reshaped(lift(array), by_columns(batch, own));
    found.push_back(own.size() == 2 ? transposed(batched) : batched);
  }
  return found;
}

ArrayType type_of(const Expr& x) { return {x.dtype(), {rows_of(x), columns_of(x)}}; }
ArrayType status_type() { return {DType::int32, {}}; }

/// cuSOLVER's elimination can lose a NaN, and give a finite result.
Attempt keeping_nan(const Expr& a, const Expr& result, const Expr& failed) {
  if (device_of(a).backend().shares_host_memory()) return {result, failed};
  const Expr has_nan = reduced(Reduction::any, isnan(a), {-2, -1});
  return {nan_where(has_nan, result), failed & ~has_nan};
}

/// Follows each row back through the swaps.
Expr rows_after(const Expr& swaps, std::int64_t rows) {
  const Shape shape = shape_of(swaps);
  const std::int64_t steps = shape.back();
  const Shape flat = {element_count(shape) / steps, rows};
  const AnyArray table = reshaped(swaps, {flat[0], steps}).array();
  const auto body = [&](AnyValues at) {
    const AnyValue row = detail::new_variable(at[1], DType::int32);
    detail::trace_loop(scalar_of(0), scalar_of(steps), DType::int32, [&](AnyValue round) {
      const Expr step = steps - 1 - lift(round);
      const Expr other = lift(load_trusted(table, std::array{at[0], step.input().operand.value})) - 1;
      detail::assign_variable(
          row, where(lift(row) == step, other, where(lift(row) == other, step, lift(row))).input().operand);
    });
    return std::vector{row};
  };
  const std::vector<AnyArray> places = coordinates(flat, DType::int64, device_of(swaps));
  return reshaped(lift(map(operands_of(places), body, in_linalg.name)[0]),
                  with_axes(std::span(shape.begin(), shape.end() - 1), {rows, 1}));
}

bool uses_cusolver(const Expr& a) { return !device_of(a).backend().shares_host_memory() && takes(a); }

/// A Newton-Schulz step, which squares the error of nearly orthonormal columns.
Expr orthonormal(const Expr& q) {
  const Expr gram = times(adjoint(q), q);
  return q - times(q, (gram - identity_like(gram, columns_of(q))) * 0.5);
}

/// The rounding of cuSOLVER's many Jacobi rotations adds up. The vectors are made orthonormal again, and
/// Rayleigh quotients then give the values.
Svd refined(const Expr& a, const Expr& rough_u, const Expr& rough_v) {
  const Expr u = orthonormal(rough_u);
  const Expr v = orthonormal(rough_v);
  const Expr values = abs(
      reduced(Reduction::sum, real(conjugate(column_range(u, 0, columns_of(a))) * times(a, v)), -2, true));
  // Rounding must not make one rise.
  const Expr is_before = row_numbers(v) <= column_numbers(v);
  return {u, reduced(Reduction::min, where(is_before, transposed(values), HUGE_VAL), -2), adjoint(v)};
}

/// A step of iterative refinement on R. Where columns are alike, the rounding of cuSOLVER's reflections adds
/// up.
Expr refined_triangle(const Expr& a, const Expr& packed, const Expr& whole_q) {
  const Expr q = column_range(whole_q, 0, order_of(a));
  const Expr r = row_range(packed, 0, order_of(a));
  const Expr is_upper = row_numbers(r) <= column_numbers(r);
  const Expr step = times(adjoint(q), a - times(q, where(is_upper, r, 0)));
  const Expr top = where(is_upper & isfinite(step),
                         r + where(row_numbers(r) == column_numbers(r), real(step).to(a.dtype()), step), r);
  return rows_of(a) == order_of(a) ? top : joined({top, row_range(packed, order_of(a), rows_of(a))}, -2);
}

std::pair<Eigen, Expr> find_eigen(Job job, const Expr& a, DType values, DType vectors, bool wants_vectors,
                                  const char* name) {
  std::vector<ArrayType> types = {status_type(), {values, {rows_of(a)}}};
  if (wants_vectors) types.push_back({vectors, type_of(a).shape});
  const std::vector<Expr> found = run({job}, {a}, types, name);
  return {{found[1], wants_vectors ? std::optional(found[2]) : std::nullopt}, not_equal(found[0], 0)};
}

}  // namespace

bool takes(const Expr& a) { return exec::has_library(device_of(a), LinearAlgebra{}, a.dtype()); }

bool may_stop_at_zero(const Expr& a) {
  return count_of(a) > 1 && rows_of(a) == columns_of(a) && rows_of(a) <= runtime::longest_batched &&
         uses_cusolver(a);
}

Lu lu(const Expr& a, const char* name) {
  const std::vector<Expr> found = run({Job::lu}, {a}, {type_of(a), {DType::int32, {order_of(a)}}}, name);
  const Expr steps = lift(coordinate({order_of(a)}, 0, DType::int32, device_of(a)));
  const Expr swaps = reduced(Reduction::sum, not_equal(found[1] - 1, steps).to(DType::int32), -1);
  const Expr is_odd = (swaps & 1) == 1;
  return {keeping_nan(a, found[0], is_odd).result, rows_after(found[1], rows_of(a)), is_odd};
}

Attempt solve(const Expr& a, const Expr& b, const char* name) {
  const std::vector<Expr> found = run({Job::solve}, {a, b}, {type_of(b), status_type()}, name);
  return keeping_nan(a, found[0], not_equal(found[1], 0));
}

Attempt cholesky(const Expr& a, const char* name) {
  const std::vector<Expr> found = run({Job::cholesky}, {a}, {type_of(a), status_type()}, name);
  return {found[0], not_equal(found[1], 0)};
}

Expr solve_triangular(const Expr& a, const Expr& b, Triangle triangle, const char* name) {
  // Copying the triangle would cost more than solving for one vector.
  const bool by_rows = is_packed(a);
  return run({Job::triangular, triangle.is_lower != by_rows, by_rows, triangle.has_unit_diagonal},
             {by_rows ? transposed(a) : a, b}, {type_of(b)}, name)[0];
}

Qr qr(const Expr& a, std::int64_t q_columns, const char* name) {
  std::vector<ArrayType> types = {type_of(a), {a.dtype(), {order_of(a)}}};
  if (q_columns > 0) types.push_back({a.dtype(), {rows_of(a), q_columns}});
  const std::vector<Expr> found = run({Job::qr}, {a}, types, name);
  if (q_columns == 0) return {found[0], found[1]};
  // Up to this order, two products cost little beside the factorisation.
  constexpr std::int64_t longest_refined = 1024;
  const bool is_refined = columns_of(a) <= longest_refined && uses_cusolver(a);
  return {is_refined ? refined_triangle(a, found[0], found[2]) : found[0], found[1], found[2]};
}

std::pair<Eigen, Expr> eigh(const Expr& a, bool wants_vectors, const char* name) {
  auto [eigen, failed] = find_eigen(Job::eigh, a, real_type(a.dtype()), a.dtype(), wants_vectors, name);
  // cuSOLVER's vectors for a much repeated value, as in a matrix of ones, can be 1e-5 from orthogonal.
  if (eigen.vectors && uses_cusolver(a)) eigen.vectors.emplace(orthonormal(orthonormal(*eigen.vectors)));
  return {eigen, failed};
}

std::pair<Eigen, Expr> eig(const Expr& a, bool wants_vectors, const char* name) {
  const DType complex = detail::complex_type(real_type(a.dtype()));
  return find_eigen(Job::eig, a, complex, complex, wants_vectors, name);
}

std::pair<Svd, Expr> svd(const Expr& a, SingularVectors vectors, const char* name) {
  const std::int64_t rows = rows_of(a);
  const std::int64_t columns = columns_of(a);
  const std::int64_t wanted = vectors == SingularVectors::full ? rows : columns;
  std::vector<ArrayType> types = {status_type(), {real_type(a.dtype()), {columns}}};
  if (vectors != SingularVectors::none) {
    types.push_back({a.dtype(), {rows, rows <= runtime::longest_for_batched_jacobi ? rows : wanted}});
    types.push_back({a.dtype(), {columns, columns}});
  }
  const std::vector<Expr> found = run({Job::svd}, {a}, types, name);
  const Expr failed = not_equal(found[0], 0);
  if (vectors == SingularVectors::none) return {{.values = found[1]}, failed};
  const Expr u = column_range(found[2], 0, wanted);
  const bool is_by_jacobi =
      rows <= runtime::longest_for_batched_jacobi && count_of(a) > 1 && uses_cusolver(a);
  return {is_by_jacobi ? refined(a, u, found[3]) : Svd{u, found[1], adjoint(found[3])}, failed};
}

}  // namespace offhand::ops::linalg::library
