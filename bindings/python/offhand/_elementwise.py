"""Functions of single elements. They take arrays, numbers and, inside a user function, Values."""

from __future__ import annotations

import builtins
from typing import Any, Protocol, overload

from ._base import Array, ArrayLike, Value
from ._core import apply, nonzero, op_number
from ._dtypes import iinfo
from ._making import as_operand, as_operands


class Unary(Protocol):
    @overload
    def __call__(self, x: Value, /) -> Value: ...
    @overload
    def __call__(self, x: ArrayLike, /) -> Array: ...


class Binary(Protocol):
    @overload
    def __call__(self, x1: Value, x2: ArrayLike, /) -> Value: ...
    @overload
    def __call__(self, x1: ArrayLike, x2: Value, /) -> Value: ...
    @overload
    def __call__(self, x1: ArrayLike, x2: ArrayLike, /) -> Array: ...


def _named(function: Any, name: str, doc: str) -> Any:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


def _unary(name: str, doc: str) -> Unary:
    op = op_number(name)
    function: Unary = _named(lambda x, /: apply(op, x), name, doc)
    return function


def _binary(name: str, doc: str) -> Binary:
    op = op_number(name)
    function: Binary = _named(lambda x1, x2, /: apply(op, x1, x2), name, doc)
    return function


abs = _unary("abs", "The magnitude.")
acos = _unary("acos", "The inverse cosine.")
acosh = _unary("acosh", "The inverse hyperbolic cosine.")
asin = _unary("asin", "The inverse sine.")
asinh = _unary("asinh", "The inverse hyperbolic sine.")
atan = _unary("atan", "The inverse tangent.")
atanh = _unary("atanh", "The inverse hyperbolic tangent.")
bitwise_invert = _unary("bitwise_invert", "`~x`.")
ceil = _unary("ceil", "The least integer not below `x`.")
conj = _unary("conj", "The complex conjugate.")
cos = _unary("cos", "The cosine.")
cosh = _unary("cosh", "The hyperbolic cosine.")
erf = _unary("erf", "The error function.")
exp = _unary("exp", "e to the power `x`.")
expm1 = _unary("expm1", "`exp(x) - 1`, accurate near 0.")
floor = _unary("floor", "The greatest integer not above `x`.")
imag = _unary("imag", "The imaginary part.")
isfinite = _unary("isfinite", "Whether `x` is neither infinite nor NaN.")
isinf = _unary("isinf", "Whether `x` is infinite.")
isnan = _unary("isnan", "Whether `x` is NaN.")
log = _unary("log", "The natural logarithm.")
log10 = _unary("log10", "The logarithm to base 10.")
log1p = _unary("log1p", "`log(1 + x)`, accurate near 0.")
log2 = _unary("log2", "The logarithm to base 2.")
logical_not = _unary("logical_not", "Whether `x` is false.")
negative = _unary("negative", "`-x`.")
positive = _unary("positive", "`+x`.")
real = _unary("real", "The real part.")
reciprocal = _unary("reciprocal", "`1 / x`.")
rsqrt = _unary("rsqrt", "`1 / sqrt(x)`.")
sign = _unary("sign", "-1, 0 or 1, and `x / abs(x)` if complex.")
signbit = _unary("signbit", "Whether the sign bit is set.")
sin = _unary("sin", "The sine.")
sinh = _unary("sinh", "The hyperbolic sine.")
sqrt = _unary("sqrt", "The square root.")
square = _unary("square", "`x * x`.")
tan = _unary("tan", "The tangent.")
tanh = _unary("tanh", "The hyperbolic tangent.")
trunc = _unary("trunc", "The nearest integer towards 0.")

add = _binary("add", "`x1 + x2`.")
atan2 = _binary("atan2", "The angle of the point `(x2, x1)`.")
bitwise_and = _binary("bitwise_and", "`x1 & x2`.")
bitwise_left_shift = _binary("bitwise_left_shift", "`x1 << x2`, and 0 past the width.")
bitwise_or = _binary("bitwise_or", "`x1 | x2`.")
bitwise_right_shift = _binary("bitwise_right_shift", "`x1 >> x2`.")
bitwise_xor = _binary("bitwise_xor", "`x1 ^ x2`.")
copysign = _binary("copysign", "`x1` with the sign of `x2`.")
divide = _binary("divide", "`x1 / x2`.")
equal = _binary("equal", "`x1 == x2`.")
floor_divide = _binary("floor_divide", "`x1 // x2`, and 0 for an integer over 0.")
greater = _binary("greater", "`x1 > x2`.")
greater_equal = _binary("greater_equal", "`x1 >= x2`.")
hypot = _binary("hypot", "`sqrt(x1**2 + x2**2)`, with no overflow on the way.")
less = _binary("less", "`x1 < x2`.")
less_equal = _binary("less_equal", "`x1 <= x2`.")
logaddexp = _binary("logaddexp", "`log(exp(x1) + exp(x2))`.")
logical_and = _binary("logical_and", "Whether both are true.")
logical_or = _binary("logical_or", "Whether either is true.")
logical_xor = _binary("logical_xor", "Whether just one is true.")
maximum = _binary("maximum", "The greater, or NaN if either is.")
minimum = _binary("minimum", "The lesser, or NaN if either is.")
multiply = _binary("multiply", "`x1 * x2`.")
nextafter = _binary("nextafter", "The next float after `x1` towards `x2`.")
not_equal = _binary("not_equal", "`x1 != x2`.")
pow = _binary("pow", "`x1 ** x2`.")
remainder = _binary("remainder", "`x1 % x2`, with the sign of `x2`.")
subtract = _binary("subtract", "`x1 - x2`.")

_FMA, _ROUND, _WHERE = map(op_number, ("fma", "round", "where"))


def fma(x1: ArrayLike, x2: ArrayLike, x3: ArrayLike, /) -> Any:
    """`x1 * x2 + x3`, rounded once."""
    return apply(_FMA, x1, x2, x3)


def where(condition: ArrayLike, x1: ArrayLike = None, x2: ArrayLike = None, /) -> Any:
    """`x1` where the condition holds, else `x2`. Both are computed: guard a load with `when`.

    With neither, it is `nonzero(condition)`.
    """
    if x1 is None and x2 is None:
        return tuple(nonzero(as_operand(condition)))
    return apply(_WHERE, condition, x1, x2)


def round(x: ArrayLike, /, decimals: int = 0) -> Any:
    """The nearest number with so many decimals; a tie goes to the even one."""
    rounded = apply(_ROUND, x)
    if decimals == 0 or (decimals > 0 and rounded.dtype.kind not in "fc"):
        return rounded
    scale = float(f"1e{builtins.abs(decimals)}")  # infinite past 308, as in NumPy
    if decimals > 0:
        return apply(_ROUND, multiply(x, scale)) / scale
    return (apply(_ROUND, divide(x, scale)) * scale).astype(rounded.dtype)


def clip(x: ArrayLike, /, min: ArrayLike = None, max: ArrayLike = None) -> Any:
    """`x`, held between the bounds that are given."""
    x = x if isinstance(x, Value) else as_operand(x)
    if x.dtype.kind in "iu":
        limits = iinfo(x.dtype)
        min = None if type(min) is int and min <= limits.min else min
        max = None if type(max) is int and max >= limits.max else max
    raised = +x if min is None else maximum(x, min)
    return raised if max is None else minimum(raised, max)


def isclose(
    a: ArrayLike, b: ArrayLike, /, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Array:
    """Whether `abs(a - b) <= atol + rtol * abs(b)`."""
    left, right = as_operands(a, b)
    if right.dtype.kind not in "fc":
        right = right.astype(float)
    close = (abs(left - right) <= atol + rtol * abs(right)) & isfinite(right) | (left == right)
    return close | (isnan(left) & isnan(right)) if equal_nan else close
