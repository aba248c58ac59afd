// The three ways in which a factorisation runs. Operands have one type and one batch, and are not empty.
#pragma once

#include <optional>

#include "ops/linalg/matrices.hpp"

namespace offhand::ops::linalg {

struct Triangle {
  bool is_lower = false;
  bool has_unit_diagonal = false;
};

/// A result, and a bool for each matrix.
struct Attempt {
  Expr result;
  Expr failed;
};

struct Lu {
  Expr packed;  ///< L, but for its ones, under U
  Expr rows;    ///< in a column: the matrix's row that each of L's stands for
  Expr is_odd;  ///< the permutation, for each matrix
};

struct Qr {
  Expr packed;  ///< R, over the Householder vectors but for their leading ones
  Expr scales;  ///< of the reflectors
  std::optional<Expr> q;
};

struct Determinant {
  Expr sign;
  Expr logarithm;  ///< of the magnitude
};

struct Eigen {
  Expr values;
  std::optional<Expr> vectors;
};

struct Svd {
  std::optional<Expr> u;
  Expr values;
  std::optional<Expr> vh;
};

enum class SingularVectors : std::uint8_t { none, reduced, full };

/// Each matrix is one element of a traced function, which fuses with the work around it. Failures raise.
namespace tiny {

/// Whether the matrices, with so many columns beside each, fit in registers and are worth a kernel.
bool takes(const Expr& a, std::int64_t columns = 0);
/// The same for `eigh` and `svd`.
bool diagonalises(const Expr& a);

/// With no right side, the inverse.
Expr solve(const Context& call, const Expr& a, const std::optional<Expr>& b);
Expr solve_upper(const Context& call, const Expr& a, const Expr& b, bool has_unit_diagonal);
Expr cholesky(const Context& call, const Expr& a);
Expr det(const Context& call, const Expr& a);
Determinant slogdet(const Context& call, const Expr& a);
Eigen eigh(const Context& call, const Expr& a);
Svd svd(const Context& call, const Expr& a, bool is_full);

}  // namespace tiny

/// LAPACK or cuSOLVER. Results may be views by columns.
namespace library {

/// Whether the device has one for the factorisations. The last three functions work without.
bool takes(const Expr& a);
/// cuBLAS's batched LU stops eliminating at a pivot of 0. Its factors then serve only for a determinant.
bool may_stop_at_zero(const Expr& a);

Lu lu(const Expr& a, const char* name);
Attempt solve(const Expr& a, const Expr& b, const char* name);
/// What lies above the diagonal is undefined.
Attempt cholesky(const Expr& a, const char* name);
Expr solve_triangular(const Expr& a, const Expr& b, Triangle triangle, const char* name);
/// With 0 columns there is no Q.
Qr qr(const Expr& a, std::int64_t q_columns, const char* name);

// These take finite matrices, and also give whether the iteration failed.
std::pair<Eigen, Expr> eigh(const Expr& a, bool wants_vectors, const char* name);
std::pair<Eigen, Expr> eig(const Expr& a, bool wants_vectors, const char* name);
/// The matrices are no wider than tall.
std::pair<Svd, Expr> svd(const Expr& a, SingularVectors vectors, const char* name);

}  // namespace library

/// The same from array operations, on any device: recursive blocking over matrix products, down to panels
/// that take a column in each round of a loop.
namespace composed {

Lu lu(const Expr& a);
Attempt solve(const Expr& a, const Expr& b);
Attempt cholesky(const Expr& a);
Expr solve_triangular(const Expr& a, const Expr& b, Triangle triangle);
Qr qr(const Expr& a, std::int64_t q_columns);

}  // namespace composed

}  // namespace offhand::ops::linalg
