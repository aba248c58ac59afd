// Arithmetic on `Vec` and `Mat`: the elementwise functions, reductions, products and small linear algebra.
#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "offhand/reductions.hpp"
#include "offhand/small.hpp"

namespace offhand {

namespace detail {

template <class... Xs>
concept AreSmall = (IsSmall<Xs> || ...) && ((IsSmall<Xs> || IsScalar<Xs>)&&...);

template <class X>
constexpr int rank_of() {
  if constexpr (IsSmall<X>) return X::rank;
  return 0;
}

/// The first of those with the most axes.
template <class First, class... Rest>
struct Widest : std::conditional_t<((rank_of<First>() >= rank_of<Rest>()) && ...), std::type_identity<First>,
                                   Widest<Rest..., First>> {};

/// What gives an operand's value at each position of a `Model`. A vector goes with each row of a matrix.
template <class Model, class X>
auto reader_of(const X& x) {
  if constexpr (IsPlain<X>) {
    return [x](std::int64_t) { return x; };
  } else if constexpr (IsValue<X>) {
    return [own = variable_of(x), row = load_row(variable_of(x), Model::shape())](std::int64_t leaf) {
      return Value<ElementOf<X>>(row.empty() ? own : row[leaf]);
    };
  } else {
    static_assert(
        X::rank == Model::rank ? X::extent == Model::extent && X::size() == Model::size()
                               : X::size() * Model::extent == Model::size(),
        "offhand: these small arrays differ in shape; for a product of matrices write matmul(a, b)");
    return [leaves = operands_in(x)](std::int64_t leaf) {
      return Value<ElementOf<X>>(leaves[leaf % X::size()].value);
    };
  }
}

template <class Result, class Source>
Result tabulated(const Source& source) {
  return Result(Unbound{}, [&](std::int64_t leaf) { return variable_of(source(leaf)); });
}

template <class Function, class... Xs>
auto spread(const Function& function, const Xs&... operands) {
  using Model = typename Widest<Xs...>::type;
  return [&](const auto&... readers) {
    using Result = typename Model::template With<ElementOf<decltype(function(readers(0)...))>>;
    return tabulated<Result>([&](std::int64_t leaf) { return function(readers(leaf)...); });
  }(reader_of<Model>(operands)...);
}

/// Combines the values from the first to the last, in type `T`.
template <class T, class X, class Function>
Value<T> folded(const X& small, const Function& function) {
  const auto read = reader_of<X>(small);
  Value<T> total = cast<T>(read(0));
  for (std::int64_t leaf = 1; leaf < X::size(); ++leaf)
    rebind(total, variable_of(function(total, cast<T>(read(leaf)))), false);
  return total;
}

/// The first NaN, or else the first value that no other is `before`.
template <class X, class Before>
Value<std::int64_t> position_of_first(const X& small, const Before& before) {
  const auto read = reader_of<X>(small);
  Value<ElementOf<X>> best = cast<ElementOf<X>>(read(0));
  Value<std::int64_t> position;
  for (std::int64_t leaf = 1; leaf < X::size(); ++leaf) {
    const auto wins = (before(read(leaf), best) || isnan(read(leaf))) && !isnan(best);
    position = where(wins, leaf, position);
    best = where(wins, read(leaf), best);
  }
  return position;
}

template <class X>
using Summed = Type<reduced_type(Reduction::sum, typed<X>.dtype), ElementOf<X>>;

/// What linear algebra works in.
template <class... Xs>
using Inexact = Type<kind_of(common_dtype<Xs...>()) <= 1 ? DType::float64
                     : is_half(common_dtype<Xs...>())    ? DType::float32
                                                         : common_dtype<Xs...>(),
                     ElementOf<Xs>...>;

template <class T, class X>
std::vector<AnyValue> variables_as(const X& small) {
  std::vector<AnyValue> variables;
  each_leaf(small,
            [&](const auto& leaf) { variables.push_back(new_variable(variable_of(leaf), dtype_of<T>)); });
  return variables;
}

template <class Result>
Result small_of(const std::vector<AnyValue>& variables) {
  return tabulated<Result>([&](std::int64_t leaf) { return Value<ElementOf<Result>>(variables[leaf]); });
}

}  // namespace detail

#define OFFHAND_FUNCTION(name, ...)                                                        \
  template <class... Xs>                                                                   \
  requires detail::AreSmall<Xs...>                                                         \
  auto name(const Xs&... operands) {                                                       \
    return detail::spread([](const auto&... each) { return name(each...); }, operands...); \
  }
OFFHAND_PUBLIC_OPS(OFFHAND_FUNCTION)
OFFHAND_FUNCTION(where)
OFFHAND_FUNCTION(clip)
#undef OFFHAND_FUNCTION

template <detail::Element T, detail::IsSmall X>
auto cast(const X& small) {
  return detail::spread([](const auto& each) { return cast<T>(each); }, small);
}

#define OFFHAND_UNARY(symbol)                                               \
  template <detail::IsSmall X>                                              \
  auto operator symbol(const X& x) {                                        \
    return detail::spread([](const auto& each) { return symbol each; }, x); \
  }
OFFHAND_UNARY(+)
OFFHAND_UNARY(-)
OFFHAND_UNARY(~)
OFFHAND_UNARY(!)
#undef OFFHAND_UNARY

#define OFFHAND_BINARY(symbol)                                                                          \
  template <class X, class Y>                                                                           \
  requires detail::AreSmall<X, Y>                                                                       \
  auto operator symbol(const X& x, const Y& y) {                                                        \
    return detail::spread([](const auto& left, const auto& right) { return left symbol right; }, x, y); \
  }
OFFHAND_BINARY(+)
OFFHAND_BINARY(-)
OFFHAND_BINARY(*)
OFFHAND_BINARY(/)
OFFHAND_BINARY(%)
OFFHAND_BINARY(&)
OFFHAND_BINARY(|)
OFFHAND_BINARY(^)
OFFHAND_BINARY(<<)
OFFHAND_BINARY(>>)
OFFHAND_BINARY(&&)
OFFHAND_BINARY(||)
OFFHAND_BINARY(==)
OFFHAND_BINARY(!=)
OFFHAND_BINARY(<)
OFFHAND_BINARY(<=)
OFFHAND_BINARY(>)
OFFHAND_BINARY(>=)
#undef OFFHAND_BINARY

/// The reductions have the types that they have on arrays, and combine every value.
template <detail::IsSmall X>
auto sum(const X& small) {
  return detail::folded<detail::Summed<X>>(small, [](const auto& a, const auto& b) { return a + b; });
}
template <detail::IsSmall X>
auto prod(const X& small) {
  return detail::folded<detail::Summed<X>>(small, [](const auto& a, const auto& b) { return a * b; });
}
template <detail::IsSmall X>
auto mean(const X& small) {
  return sum(cast<detail::Inexact<X>>(small)) / X::size();
}
template <detail::IsSmall X>
auto min(const X& small) {
  return detail::folded<detail::ElementOf<X>>(small,
                                              [](const auto& a, const auto& b) { return minimum(a, b); });
}
template <detail::IsSmall X>
auto max(const X& small) {
  return detail::folded<detail::ElementOf<X>>(small,
                                              [](const auto& a, const auto& b) { return maximum(a, b); });
}
template <detail::IsSmall X>
Value<bool> any(const X& small) {
  return max(cast<bool>(small));
}
template <detail::IsSmall X>
Value<bool> all(const X& small) {
  return min(cast<bool>(small));
}
template <detail::IsSmall X>
Value<std::int64_t> argmin(const X& small) {
  return detail::position_of_first(small, [](const auto& a, const auto& b) { return a < b; });
}
template <detail::IsSmall X>
Value<std::int64_t> argmax(const X& small) {
  return detail::position_of_first(small, [](const auto& a, const auto& b) { return a > b; });
}

template <class T, class U, std::int64_t N>
auto dot(const Vec<T, N>& left, const Vec<U, N>& right) {
  return detail::folded<detail::CommonElement<Vec<T, N>, Vec<U, N>>>(
      left * right, [](const auto& a, const auto& b) { return a + b; });
}

template <class T, class U>
auto cross(const Vec<T, 3>& left, const Vec<U, 3>& right) {
  const auto part = [&](int first, int second) {
    return left[first] * right[second] - left[second] * right[first];
  };
  return detail::tabulated<decltype(left * right)>(
      [&](std::int64_t axis) { return part((axis + 1) % 3, (axis + 2) % 3); });
}

template <class T, std::int64_t R, class U, std::int64_t C>
auto outer(const Vec<T, R>& left, const Vec<U, C>& right) {
  using Result = Mat<detail::CommonElement<Vec<T, R>, Vec<U, C>>, R, C>;
  return detail::tabulated<Result>([&](std::int64_t leaf) { return left[leaf / C] * right[leaf % C]; });
}

template <class T, std::int64_t R, std::int64_t C>
Mat<T, C, R> transpose(const Mat<T, R, C>& matrix) {
  return detail::tabulated<Mat<T, C, R>>([&](std::int64_t leaf) { return matrix[leaf % R][leaf / R]; });
}

template <class T, std::int64_t R, std::int64_t C, class U>
auto matmul(const Mat<T, R, C>& left, const Vec<U, C>& right) {
  using Result = Vec<detail::CommonElement<Vec<T, C>, Vec<U, C>>, R>;
  return detail::tabulated<Result>([&](std::int64_t row) { return dot(left[row], right); });
}
template <class T, std::int64_t R, class U, std::int64_t C>
auto matmul(const Vec<T, R>& left, const Mat<U, R, C>& right) {
  return matmul(transpose(right), left);
}
template <class T, std::int64_t R, std::int64_t K, class U, std::int64_t C>
auto matmul(const Mat<T, R, K>& left, const Mat<U, K, C>& right) {
  const auto columns = transpose(right);
  using Result = Mat<detail::CommonElement<Vec<T, K>, Vec<U, K>>, R, C>;
  return detail::tabulated<Result>([&](std::int64_t leaf) { return dot(left[leaf / C], columns[leaf % C]); });
}

namespace linalg {

template <class T, std::int64_t N>
auto trace(const Mat<T, N, N>& matrix) {
  return sum(detail::tabulated<Vec<T, N>>([&](std::int64_t step) { return matrix[step][step]; }));
}

/// The Euclidean norm of a vector, and the Frobenius norm of a matrix.
template <detail::IsSmall X>
auto norm(const X& small) {
  const auto inexact = cast<detail::Inexact<X>>(small);
  if constexpr (detail::Complex<detail::ElementOf<X>>) {
    return sqrt(sum(square(real(inexact)) + square(imag(inexact))));
  } else {
    return sqrt(sum(square(inexact)));
  }
}

template <class T, std::int64_t N>
auto det(const Mat<T, N, N>& matrix) {
  using Result = detail::Inexact<Vec<T, N>>;
  return Value<Result>(detail::small_determinant(detail::variables_as<Result>(matrix)));
}

/// For a singular matrix, the first read that depends on it raises `LinAlgError`.
template <class T, std::int64_t N>
auto inv(const Mat<T, N, N>& matrix, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  using Result = detail::Inexact<Vec<T, N>>;
  return detail::small_of<Mat<Result, N, N>>(
      detail::small_inverse(detail::variables_as<Result>(matrix), {file, line}));
}

/// The vector or matrix `x` for which `matmul(matrix, x)` is `right`. It raises as `inv` does.
template <class T, std::int64_t N, detail::IsSmall X>
auto solve(const Mat<T, N, N>& matrix, const X& right, const char* file = __builtin_FILE(),
           int line = __builtin_LINE()) {
  static_assert(X::extent == N, "offhand: the right side of solve has a row for each of the matrix's");
  using Result = detail::Inexact<Vec<T, N>, X>;
  return detail::small_of<typename X::template With<Result>>(detail::small_solution(
      detail::variables_as<Result>(matrix), detail::variables_as<Result>(right), {file, line}));
}

}  // namespace linalg

}  // namespace offhand
