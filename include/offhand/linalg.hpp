// Linear algebra on the matrices in an array's last two axes. Integers are worked in double, and 16-bit
// floats in float. Where the mathematics fails, the first read that depends on the result throws
// `LinAlgError`.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "offhand/array.hpp"
#include "offhand/detail/entries/calls.hpp"
#include "offhand/reductions.hpp"
#include "offhand/small_maths.hpp"
#include "offhand/special.hpp"

namespace offhand {
namespace detail {

/// The caller's file and line, as a default argument.
struct CallSite : SourcePosition {
  CallSite(const char* file = __builtin_FILE(), int line = __builtin_LINE()) : SourcePosition{file, line} {}
};

template <class... Xs>
using InexactReal = Type<real_type(dtype_of<Inexact<Xs...>>)>;
template <class X>
using InexactComplex = ComplexOf<InexactReal<X>>;
/// A norm of 16-bit floats keeps their type.
template <class X>
using NormOf = std::conditional_t<is_half(common_dtype<X>()), ElementOf<X>, InexactReal<X>>;

template <class T>
Array<T> call_linalg(CallSite caller, std::string_view name, std::initializer_list<Argument> arguments) {
  return Array<T>(std::move(call_entry_at(caller, name, arguments)[0]));
}

}  // namespace detail

namespace linalg {

enum class Norm : std::uint8_t {
  frobenius,
  nuclear,
  one,
  minus_one,
  infinity,
  minus_infinity,
  two,
  minus_two
};

/// Which triangle of a matrix is read.
enum class Triangle : std::uint8_t { lower, upper };

struct TriangularOptions {
  detail::Flag lower = false;
  detail::Flag unit_diagonal = false;  ///< the diagonal is not read, and counts as ones
};

struct NormOptions {
  double ord = 2;
  Axes axes = Axes::all();
  detail::Flag keepdims = false;
};

template <class T, class Real>
struct Lu {
  Array<Real> p;
  Array<T> l;
  Array<T> u;
};

template <class T>
struct Qr {
  Array<T> q;
  Array<T> r;
};

template <class T, class Real>
struct Slogdet {
  Array<T> sign;
  Array<Real> logabsdet;
};

template <class Eigenvalue, class T>
struct Eig {
  Array<Eigenvalue> eigenvalues;
  Array<T> eigenvectors;  ///< as columns
};

template <class T, class Real>
struct Svd {
  Array<T> u;
  Array<Real> s;
  Array<T> vh;
};

template <class T, class Real>
struct LeastSquares {
  Array<T> solution;
  Array<Real> residuals;  ///< squared, for each column
  Array<std::int64_t> rank;
  Array<Real> s;
};

/// The `x` of `matmul(a, x) = b`. A `b` with one axis is a vector.
template <detail::IsArray A, detail::IsArray B>
auto solve(const A& a, const B& b, detail::CallSite caller = {}) {
  return detail::call_linalg<detail::Inexact<A, B>>(caller, "solve", {detail::Input(a), detail::Input(b)});
}

template <detail::IsArray A, detail::IsArray B>
auto solve_triangular(const A& a, const B& b, const TriangularOptions& options = {},
                      detail::CallSite caller = {}) {
  return detail::call_linalg<detail::Inexact<A, B>>(
      caller, "solve_triangular",
      {detail::Input(a), detail::Input(b), options.lower.set, options.unit_diagonal.set});
}

template <detail::IsArray A>
auto inv(const A& a, detail::CallSite caller = {}) {
  return detail::call_linalg<detail::Inexact<A>>(caller, "inv", {detail::Input(a)});
}

template <detail::IsArray A>
auto det(const A& a) {
  return detail::call_linalg<detail::Inexact<A>>({}, "det", {detail::Input(a)});
}

template <detail::IsArray A>
auto slogdet(const A& a) {
  using T = detail::Inexact<A>;
  using Real = detail::InexactReal<A>;
  const auto results = detail::call_entry_for_several("slogdet", {detail::Input(a)});
  return Slogdet<T, Real>{Array<T>(results[0]), Array<Real>(results[1])};
}

template <detail::IsArray A>
auto cholesky(const A& a, Triangle triangle = Triangle::lower, detail::CallSite caller = {}) {
  return detail::call_linalg<detail::Inexact<A>>(caller, "cholesky",
                                                 {detail::Input(a), triangle == Triangle::upper});
}

/// `a` is the product of the three.
template <detail::IsArray A>
auto lu(const A& a) {
  using T = detail::Inexact<A>;
  using Real = detail::InexactReal<A>;
  const auto results = detail::call_entry_for_several("lu", {detail::Input(a)});
  return Lu<T, Real>{Array<Real>(results[0]), Array<T>(results[1]), Array<T>(results[2])};
}

/// Q is square if `complete`, and else no wider than `a`.
template <detail::IsArray A>
auto qr(const A& a, detail::Flag complete = false) {
  using T = detail::Inexact<A>;
  const auto results = detail::call_entry_for_several("qr", {detail::Input(a), std::int64_t{complete.set}});
  return Qr<T>{Array<T>(results[0]), Array<T>(results[1])};
}

/// Of Hermitian matrices. The values rise.
template <detail::IsArray A>
auto eigh(const A& a, Triangle triangle = Triangle::lower, detail::CallSite caller = {}) {
  using T = detail::Inexact<A>;
  using Real = detail::InexactReal<A>;
  const auto results = detail::call_entry_at(caller, "eigh", {detail::Input(a), triangle == Triangle::upper});
  return Eig<Real, T>{Array<Real>(results[0]), Array<T>(results[1])};
}

template <detail::IsArray A>
auto eigvalsh(const A& a, Triangle triangle = Triangle::lower, detail::CallSite caller = {}) {
  return detail::call_linalg<detail::InexactReal<A>>(caller, "eigvalsh",
                                                     {detail::Input(a), triangle == Triangle::upper});
}

template <detail::IsArray A>
auto eig(const A& a, detail::CallSite caller = {}) {
  using T = detail::InexactComplex<A>;
  const auto results = detail::call_entry_at(caller, "eig", {detail::Input(a)});
  return Eig<T, T>{Array<T>(results[0]), Array<T>(results[1])};
}

template <detail::IsArray A>
auto eigvals(const A& a, detail::CallSite caller = {}) {
  return detail::call_linalg<detail::InexactComplex<A>>(caller, "eigvals", {detail::Input(a)});
}

/// The values fall. With `full_matrices`, U and V are square.
template <detail::IsArray A>
auto svd(const A& a, detail::Flag full_matrices = true, detail::CallSite caller = {}) {
  using T = detail::Inexact<A>;
  using Real = detail::InexactReal<A>;
  const auto results = detail::call_entry_at(caller, "svd", {detail::Input(a), full_matrices.set});
  return Svd<T, Real>{Array<T>(results[0]), Array<Real>(results[1]), Array<T>(results[2])};
}

template <detail::IsArray A>
auto svdvals(const A& a, detail::CallSite caller = {}) {
  return detail::call_linalg<detail::InexactReal<A>>(caller, "svdvals", {detail::Input(a)});
}

/// In these three, singular values up to `rtol` times the greatest count as 0.
template <detail::IsArray A>
auto pinv(const A& a, std::optional<double> rtol = {}, detail::CallSite caller = {}) {
  return detail::call_linalg<detail::Inexact<A>>(caller, "pinv",
                                                 {detail::Input(a), detail::optional_argument(rtol)});
}

template <detail::IsArray A>
auto matrix_rank(const A& a, std::optional<double> rtol = {}, detail::CallSite caller = {}) {
  return detail::call_linalg<std::int64_t>(caller, "matrix_rank",
                                           {detail::Input(a), detail::optional_argument(rtol)});
}

template <detail::IsArray A, detail::IsArray B>
auto lstsq(const A& a, const B& b, std::optional<double> rtol = {}, detail::CallSite caller = {}) {
  using T = detail::Inexact<A, B>;
  using Real = detail::InexactReal<A, B>;
  const auto results = detail::call_entry_at(
      caller, "lstsq", {detail::Input(a), detail::Input(b), detail::optional_argument(rtol)});
  return LeastSquares<T, Real>{Array<T>(results[0]), Array<Real>(results[1]), Array<std::int64_t>(results[2]),
                               Array<Real>(results[3])};
}

template <detail::IsArray A>
auto vector_norm(const A& a, const NormOptions& options = {}) {
  return detail::call_linalg<detail::NormOf<A>>(
      {}, "vector_norm",
      {detail::Input(a), detail::axes_argument(options.axes), options.keepdims.set, options.ord});
}

/// The Euclidean norm of all the elements.
template <detail::IsArray A>
auto norm(const A& a) {
  return vector_norm(a);
}

template <detail::IsArray A>
auto matrix_norm(const A& a, Norm norm = Norm::frobenius, detail::CallSite caller = {}) {
  return detail::call_linalg<detail::NormOf<A>>(caller, "matrix_norm",
                                                {detail::Input(a), static_cast<std::int64_t>(norm)});
}

template <detail::IsArray A>
auto cond(const A& a, Norm norm = Norm::two, detail::CallSite caller = {}) {
  const std::int64_t choice =
      (static_cast<std::int64_t>(norm) + 2) % 8;  // The entry lists its default first.
  return detail::call_linalg<detail::InexactReal<A>>(caller, "cond", {detail::Input(a), choice});
}

/// A negative power is that of the inverse, which integers cannot hold.
template <detail::IsArray A>
auto matrix_power(const A& a, std::int64_t n, detail::CallSite caller = {}) {
  return detail::call_linalg<detail::ElementOf<A>>(caller, "matrix_power", {detail::Input(a), n});
}

/// The product of a chain, in the order that costs least. The ends may be vectors.
template <class T>
Array<T> multi_dot(const std::vector<Array<T>>& arrays) {
  std::vector<detail::Input> inputs;
  inputs.reserve(arrays.size());
  for (const AnyArray& array : arrays) inputs.emplace_back(array);
  return detail::call_linalg<T>({}, "multi_dot", {inputs});
}

template <class T>
Array<T> multi_dot(std::initializer_list<Array<T>> arrays) {
  return multi_dot(std::vector(arrays));
}

/// A read-only view.
template <detail::IsArray A>
auto diagonal(const A& a, std::int64_t offset = 0) {
  return detail::call_linalg<detail::ElementOf<A>>({}, "diagonal", {detail::Input(a), offset});
}

template <detail::IsArray A>
auto trace(const A& a, std::int64_t offset = 0) {
  return sum(diagonal(a, offset), {-1});
}

template <detail::IsArray A, detail::IsArray B>
auto cross(const A& a, const B& b, std::int64_t axis = -1) {
  return detail::call_linalg<detail::CommonElement<A, B>>({}, "cross",
                                                          {detail::Input(a), detail::Input(b), axis});
}

}  // namespace linalg
}  // namespace offhand
