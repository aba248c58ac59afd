// Complex algebra, and the switch over all complex operations.
#include "lower/arithmetic/complex.hpp"

#include <cmath>

namespace offhand::lower::arithmetic {
namespace {

Complex times_i(Complex z) { return {-z.imag, z.real}; }
Complex over_i(Complex z) { return {z.imag, -z.real}; }
Complex one_like(Complex z) { return {z.real.like(1), z.real.like(0)}; }
Value is_zero(Complex z) { return (z.real == 0) & (z.imag == 0); }

Complex multiply(Complex a, Complex b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

/// Smith's method, which never squares a part, on operands scaled away from the ends of the range.
Complex divide(Complex dividend, Complex divisor) {
  const Scaling top_scaling(dividend);
  const Scaling bottom_scaling(divisor);
  // Turning both by a quarter puts the divisor's larger part first.
  const Value turn = absolute(divisor.real) < absolute(divisor.imag);
  const Complex top = scaled(select(turn, over_i(dividend), dividend), top_scaling.factor());
  const Complex bottom = scaled(select(turn, over_i(divisor), divisor), bottom_scaling.factor());

  const Value ratio = bottom.imag / bottom.real;
  const Value by_zero = is_zero(divisor);
  const Complex numerator = select(by_zero, top, {top.real + top.imag * ratio, top.imag - top.real * ratio});
  const Value denominator = select(by_zero, 0, bottom.real + bottom.imag * ratio);
  const Value undo =
      bottom_scaling.factor() * top_scaling.of_factor([](double factor) { return 1 / factor; });
  return scaled({numerator.real / denominator, numerator.imag / denominator}, undo);
}

Complex complex_sign(Complex z) {
  const Complex safe = scaled(z, Scaling(z).factor());
  const Value length = modulus(safe);
  const auto unit = [&](Value part, Value other) {
    const Value share = select(is_zero(z), 0, part / length);
    return select(is_infinite(part) & is_finite(other), with_sign(1, part), share);
  };
  return {unit(safe.real, safe.imag), unit(safe.imag, safe.real)};
}

constexpr int small_exponent_bits = 7;

/// By squaring. It never multiplies by 1, which would turn an infinite part into NaN and lose a zero's sign.
Complex small_power(Complex base, Value exponent) {
  Complex product = base;
  for (int bit = 1; bit < small_exponent_bits; ++bit) {
    base = multiply(base, base);
    const Value has_begun = (exponent & ((1 << bit) - 1)) != 0;
    product = select(has_begun, select((exponent & (1 << bit)) != 0, multiply(product, base), product), base);
  }
  return product;
}

Complex complex_power(Complex base, Complex exponent) {
  const Value size = absolute(exponent.real);
  const Value is_small_integer =
      (exponent.imag == 0) & (size < (1 << small_exponent_bits)) & (ir::unary(Code::floor, size) == size);
  const Complex product = small_power(base, select(is_small_integer, size, 1).to(DType::int32));

  const Value is_positive = exponent.real > 0;
  const Value of_zero = select(is_positive, size.like(0), not_a_number);
  Complex result =
      select(is_zero(base), {of_zero, of_zero}, complex_exp(multiply(exponent, complex_log(base))));
  // A product that left the range says nothing of its reciprocal.
  const Value can_invert = is_small_integer & is_finite(product) & ~is_zero(product);
  result = select(can_invert, divide(one_like(base), product), result);
  result = select(is_small_integer & is_positive, product, result);
  return select(is_zero(exponent), one_like(base), result);
}

Complex complex_result(Op op, DType dtype, Complex a, Complex b) {
  switch (op) {
    case Op::add: return {a.real + b.real, a.imag + b.imag};
    case Op::subtract: return {a.real - b.real, a.imag - b.imag};
    case Op::multiply: return multiply(a, b);
    case Op::divide: return divide(a, b);
    case Op::negative: return {-a.real, -a.imag};
    case Op::conj: return {a.real, -a.imag};
    case Op::square: return multiply(a, a);
    case Op::reciprocal: return divide(one_like(a), a);
    case Op::round: return {ir::unary(Code::round_even, a.real), ir::unary(Code::round_even, a.imag)};
    case Op::sign: return complex_sign(a);
    case Op::sqrt: return complex_sqrt(a);
    case Op::pow: return complex_power(a, b);
    case Op::exp: return complex_exp(a);
    case Op::expm1: return complex_expm1(a);
    case Op::log: return complex_log(a);
    case Op::log1p: return complex_log1p(a);
    case Op::log2: return scaled(complex_log(a), std::numbers::log2e);
    case Op::log10: return scaled(complex_log(a), std::numbers::log10e);
    case Op::sin: return over_i(complex_sinh(times_i(a)));
    case Op::cos: return complex_cosh(times_i(a));
    case Op::tan: return over_i(complex_tanh(times_i(a)));
    case Op::sinh: return complex_sinh(a);
    case Op::cosh: return complex_cosh(a);
    case Op::tanh: return complex_tanh(a);
    case Op::asin: return complex_asin(a);
    case Op::acos: return complex_acos(a);
    case Op::atan: return over_i(complex_atanh(times_i(a)));
    case Op::asinh: return over_i(complex_asin(times_i(a)));
    case Op::acosh: return complex_acosh(a);
    case Op::atanh: return complex_atanh(a);
    default: unimplemented(op, dtype);
  }
}

}  // namespace

Scaling::Scaling(Complex z)
    : larger_(larger_part(z)),
      is_huge_(larger_ > by_precision(larger_, 0x1p126, 0x1p1022)),
      is_tiny_(larger_ < by_precision(larger_, 0x1p-100, 0x1p-968)) {}

Value Scaling::factor() const {
  return of_factor([](double factor) { return factor; });
}

Value Scaling::of_factor(double (*function)(double)) const {
  const double boost = by_precision(larger_, 0x1p50, 0x1p108);
  return select(is_huge_, function(0.25), select(is_tiny_, function(boost), larger_.like(function(1))));
}

Complex complex_sqrt(Complex z) {
  const Scaling scaling(z);
  const Complex safe = scaled(z, scaling.factor());
  const Value undo = scaling.of_factor([](double factor) { return 1 / std::sqrt(factor); });
  // The larger part comes from a sum that cannot cancel, and the smaller from it.
  const Value larger = square_root((absolute(safe.real) + modulus(safe)) * 0.5) * undo;
  const Value smaller = select(larger == 0, 0, absolute(z.imag) / (larger * 2));
  const Complex root = select(z.real < 0, Complex{smaller, larger}, Complex{larger, smaller});
  const Value is_vertical = is_infinite(z.imag);
  return {select(is_vertical, infinity, root.real),
          with_sign(select(is_vertical, infinity, root.imag), z.imag)};
}

Number apply_to_complex(Op op, Number a, Number b) {
  const DType part = real_type(a.dtype);
  const Complex z{a.real, a.imag};
  switch (op) {
    case Op::abs: return {part, modulus(z)};
    case Op::real: return {part, a.real};
    case Op::imag: return {part, a.imag};
    case Op::equal: return {DType::boolean, (a.real == b.real) & (a.imag == b.imag)};
    case Op::not_equal: return {DType::boolean, (a.real != b.real) | (a.imag != b.imag)};
    case Op::isfinite: return {DType::boolean, is_finite(z)};
    case Op::isinf: return {DType::boolean, is_infinite(z)};
    case Op::isnan: return {DType::boolean, is_nan(a.real) | is_nan(a.imag)};
    default: break;
  }
  const Complex result = complex_result(op, a.dtype, z, {b.real, b.imag});
  return {a.dtype, result.real, result.imag};
}

}  // namespace offhand::lower::arithmetic
