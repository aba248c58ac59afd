// Linear algebra in registers. Every loop here runs on the host, so each step becomes straight-line code.
#include "offhand/detail/function/small.hpp"

#include <fmt/format.h>

#include <cmath>

#include "ops/functions/tracing.hpp"
#include "ops/registry/expression.hpp"

namespace offhand::ops {
namespace {

using Rows = std::vector<std::vector<Expr>>;

constexpr Context in_registers{.name = "linalg"};

std::size_t order_of(AnyValues matrix) {
  return static_cast<std::size_t>(std::lround(std::sqrt(matrix.size())));
}

Expr expression(AnyValue value) { return {in_registers, Input(value)}; }
AnyValue value_of(const Expr& x) { return x.input().operand.value; }

/// The matrix, with the rows of `right` beside its own.
Rows augmented(AnyValues matrix, AnyValues right) {
  Rows rows(order_of(matrix));
  for (const AnyValues part : {matrix, right}) {
    for (std::size_t at = 0; at < part.size(); ++at)
      rows[at / (part.size() / rows.size())].push_back(expression(part[at]));
  }
  return rows;
}

/// As LAPACK weighs a pivot.
Expr weight_of(const Expr& x) { return is_complex(x.dtype()) ? abs(real(x)) + abs(imag(x)) : abs(x); }

/// Gaussian elimination with partial pivoting, whose swaps are selections. Gives whether they were odd in
/// number.
Expr eliminate(Rows& rows) {
  Expr is_odd = expression(detail::new_literal(DType::boolean, 0));
  for (std::size_t step = 0; step + 1 < rows.size(); ++step) {
    std::vector<Expr>& top = rows[step];
    for (std::vector<Expr>& row : std::span(rows).subspan(step + 1)) {
      const Expr swaps = weight_of(row[step]) > weight_of(top[step]);
      is_odd = logical_xor(is_odd, swaps);
      for (std::size_t column = step; column < row.size(); ++column) {
        const Expr upper = where(swaps, row[column], top[column]);
        row[column] = where(swaps, top[column], row[column]);
        top[column] = upper;
      }
    }
    // A column of zeros needs no clearing.
    const Expr pivot = where(top[step] == 0, 1, top[step]);
    for (std::vector<Expr>& row : std::span(rows).subspan(step + 1)) {
      const Expr factor = row[step] / pivot;
      for (std::size_t column = step + 1; column < row.size(); ++column)
        row[column] = row[column] - factor * top[column];
    }
  }
  return is_odd;
}

std::vector<AnyValue> solve_in_registers(AnyValues matrix, AnyValues right, const char* operation,
                                         detail::SourcePosition position) {
  Rows rows = augmented(matrix, right);
  const std::size_t order = rows.size();
  eliminate(rows);
  Expr is_regular = not_equal(rows[0][0], 0);
  for (std::size_t step = 1; step < order; ++step) is_regular = is_regular & not_equal(rows[step][step], 0);
  detail::trace_require(value_of(is_regular), detail::Requirement::regular_matrix,
                        fmt::format("{}: the matrix is singular", operation), position);

  std::vector<AnyValue> solution(right.size());
  const std::size_t columns = right.size() / order;
  for (std::size_t step = order; step-- > 0;) {
    for (std::size_t column = 0; column < columns; ++column) {
      Expr rest = rows[step][order + column];
      for (std::size_t known = step + 1; known < order; ++known)
        rest = rest - rows[step][known] * expression(solution[known * columns + column]);
      solution[step * columns + column] = value_of(rest / rows[step][step]);
    }
  }
  return solution;
}

}  // namespace
}  // namespace offhand::ops

namespace offhand::detail {

AnyValue small_determinant(AnyValues matrix) {
  ops::Rows rows = ops::augmented(matrix, {});
  const auto minor = [&](std::size_t first, std::size_t second) {
    return rows.end()[-2][first] * rows.back()[second] - rows.end()[-2][second] * rows.back()[first];
  };
  if (rows.size() == 2) return ops::value_of(minor(0, 1));
  if (rows.size() == 3)
    return ops::value_of(rows[0][0] * minor(1, 2) - rows[0][1] * minor(0, 2) + rows[0][2] * minor(0, 1));
  const ops::Expr is_odd = ops::eliminate(rows);
  ops::Expr product = rows[0][0];
  for (std::size_t step = 1; step < rows.size(); ++step) product = product * rows[step][step];
  return ops::value_of(where(is_odd, -product, product));
}

std::vector<AnyValue> small_inverse(AnyValues matrix, SourcePosition position) {
  const std::size_t order = ops::order_of(matrix);
  std::vector<AnyValue> identity(matrix.size(), new_literal(matrix[0].dtype, 0));
  const AnyValue one = new_variable(new_literal(DType::int32, 1), matrix[0].dtype);
  for (std::size_t step = 0; step < order; ++step) identity[step * (order + 1)] = one;
  return ops::solve_in_registers(matrix, identity, "inv", position);
}

std::vector<AnyValue> small_solution(AnyValues matrix, AnyValues right, SourcePosition position) {
  return ops::solve_in_registers(matrix, right, "solve", position);
}

}  // namespace offhand::detail
