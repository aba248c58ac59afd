"""The registry's operations. `make generate` writes this file."""

# mypy: disable-error-code="no-any-return"
from __future__ import annotations

from typing import Any

from ._base import Array, ArrayLike, Axes, DTypeLike, Placement, Shape, binary, unary
from ._core import operations as _bound

__all__ = [
    "bit_cast",
    "count_leading_zeros",
    "cumulative_max",
    "cumulative_min",
    "erf",
    "erfc",
    "erfinv",
    "fma",
    "gamma",
    "lgamma",
    "make_complex",
    "matrix_transpose",
    "rsqrt",
    "sigmoid",
    "unique_values",
    "unstack",
]


@unary
def abs(x: ArrayLike, /) -> Any:
    """The magnitude."""
    return _bound.abs(x)


@unary
def acos(x: ArrayLike, /) -> Any:
    """The inverse cosine."""
    return _bound.acos(x)


@unary
def acosh(x: ArrayLike, /) -> Any:
    """The inverse hyperbolic cosine."""
    return _bound.acosh(x)


@binary
def add(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x + y`."""
    return _bound.add(x, y)


@unary
def asin(x: ArrayLike, /) -> Any:
    """The inverse sine."""
    return _bound.asin(x)


@unary
def asinh(x: ArrayLike, /) -> Any:
    """The inverse hyperbolic sine."""
    return _bound.asinh(x)


@unary
def atan(x: ArrayLike, /) -> Any:
    """The inverse tangent."""
    return _bound.atan(x)


@binary
def atan2(x: ArrayLike, y: ArrayLike, /) -> Any:
    """The inverse tangent of `x / y`, in the quadrant of their signs."""
    return _bound.atan2(x, y)


@unary
def atanh(x: ArrayLike, /) -> Any:
    """The inverse hyperbolic tangent."""
    return _bound.atanh(x)


@binary
def bitwise_and(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x & y`."""
    return _bound.bitwise_and(x, y)


@unary
def bitwise_invert(x: ArrayLike, /) -> Any:
    """`~x`."""
    return _bound.bitwise_invert(x)


@binary
def bitwise_left_shift(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x << y`, and 0 past the width."""
    return _bound.bitwise_left_shift(x, y)


@binary
def bitwise_or(x: ArrayLike, y: ArrayLike, /) -> Any:
    """The bits that are set in either."""
    return _bound.bitwise_or(x, y)


@binary
def bitwise_right_shift(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x >> y`."""
    return _bound.bitwise_right_shift(x, y)


@binary
def bitwise_xor(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x ^ y`."""
    return _bound.bitwise_xor(x, y)


@unary
def ceil(x: ArrayLike, /) -> Any:
    """The least integer not below `x`."""
    return _bound.ceil(x)


@unary
def conj(x: ArrayLike, /) -> Any:
    """The complex conjugate."""
    return _bound.conj(x)


@binary
def copysign(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x` with the sign of `y`."""
    return _bound.copysign(x, y)


@unary
def cos(x: ArrayLike, /) -> Any:
    """The cosine."""
    return _bound.cos(x)


@unary
def cosh(x: ArrayLike, /) -> Any:
    """The hyperbolic cosine."""
    return _bound.cosh(x)


@binary
def divide(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x / y`."""
    return _bound.divide(x, y)


@binary
def equal(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x == y`."""
    return _bound.equal(x, y)


@unary
def erf(x: ArrayLike, /) -> Any:
    """The error function."""
    return _bound.erf(x)


@unary
def exp(x: ArrayLike, /) -> Any:
    """e to the power `x`."""
    return _bound.exp(x)


@unary
def expm1(x: ArrayLike, /) -> Any:
    """`exp(x) - 1`, accurate near 0."""
    return _bound.expm1(x)


@unary
def floor(x: ArrayLike, /) -> Any:
    """The greatest integer not above `x`."""
    return _bound.floor(x)


@binary
def floor_divide(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x / y` rounded down, and 0 for an integer over 0."""
    return _bound.floor_divide(x, y)


def fma(x: ArrayLike, y: ArrayLike, z: ArrayLike, /) -> Any:
    """`x * y + z`, rounded once."""
    return _bound.fma(x, y, z)


@binary
def greater(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x > y`."""
    return _bound.greater(x, y)


@binary
def greater_equal(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x >= y`."""
    return _bound.greater_equal(x, y)


@binary
def hypot(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`sqrt(x * x + y * y)`, with no overflow on the way."""
    return _bound.hypot(x, y)


@unary
def imag(x: ArrayLike, /) -> Any:
    """The imaginary part."""
    return _bound.imag(x)


@unary
def isfinite(x: ArrayLike, /) -> Any:
    """Whether `x` is neither infinite nor NaN."""
    return _bound.isfinite(x)


@unary
def isinf(x: ArrayLike, /) -> Any:
    """Whether `x` is infinite."""
    return _bound.isinf(x)


@unary
def isnan(x: ArrayLike, /) -> Any:
    """Whether `x` is NaN."""
    return _bound.isnan(x)


@binary
def less(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x < y`."""
    return _bound.less(x, y)


@binary
def less_equal(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x <= y`."""
    return _bound.less_equal(x, y)


@unary
def log(x: ArrayLike, /) -> Any:
    """The natural logarithm."""
    return _bound.log(x)


@unary
def log10(x: ArrayLike, /) -> Any:
    """The logarithm to base 10."""
    return _bound.log10(x)


@unary
def log1p(x: ArrayLike, /) -> Any:
    """`log(1 + x)`, accurate near 0."""
    return _bound.log1p(x)


@unary
def log2(x: ArrayLike, /) -> Any:
    """The logarithm to base 2."""
    return _bound.log2(x)


@binary
def logaddexp(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`log(exp(x) + exp(y))`."""
    return _bound.logaddexp(x, y)


@binary
def logical_and(x: ArrayLike, y: ArrayLike, /) -> Any:
    """Whether both are true."""
    return _bound.logical_and(x, y)


@unary
def logical_not(x: ArrayLike, /) -> Any:
    """Whether `x` is false."""
    return _bound.logical_not(x)


@binary
def logical_or(x: ArrayLike, y: ArrayLike, /) -> Any:
    """Whether either is true."""
    return _bound.logical_or(x, y)


@binary
def logical_xor(x: ArrayLike, y: ArrayLike, /) -> Any:
    """Whether just one is true."""
    return _bound.logical_xor(x, y)


@binary
def maximum(x: ArrayLike, y: ArrayLike, /) -> Any:
    """The greater, or NaN if either is."""
    return _bound.maximum(x, y)


@binary
def minimum(x: ArrayLike, y: ArrayLike, /) -> Any:
    """The lesser, or NaN if either is."""
    return _bound.minimum(x, y)


@binary
def multiply(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x * y`."""
    return _bound.multiply(x, y)


@unary
def negative(x: ArrayLike, /) -> Any:
    """`-x`."""
    return _bound.negative(x)


@binary
def nextafter(x: ArrayLike, y: ArrayLike, /) -> Any:
    """The next float after `x` towards `y`."""
    return _bound.nextafter(x, y)


@binary
def not_equal(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x != y`."""
    return _bound.not_equal(x, y)


@unary
def positive(x: ArrayLike, /) -> Any:
    """`+x`."""
    return _bound.positive(x)


@binary
def pow(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x` to the power `y`."""
    return _bound.pow(x, y)


@unary
def real(x: ArrayLike, /) -> Any:
    """The real part."""
    return _bound.real(x)


@unary
def reciprocal(x: ArrayLike, /) -> Any:
    """`1 / x`."""
    return _bound.reciprocal(x)


@binary
def remainder(x: ArrayLike, y: ArrayLike, /) -> Any:
    """What `floor_divide` leaves, with the sign of `y`."""
    return _bound.remainder(x, y)


@unary
def round(x: ArrayLike, /) -> Any:
    """The nearest integer; a tie goes to the even one."""
    return _bound.round(x)


@unary
def rsqrt(x: ArrayLike, /) -> Any:
    """`1 / sqrt(x)`."""
    return _bound.rsqrt(x)


@unary
def sign(x: ArrayLike, /) -> Any:
    """-1, 0 or 1, and `x / abs(x)` if complex."""
    return _bound.sign(x)


@unary
def signbit(x: ArrayLike, /) -> Any:
    """Whether the sign bit is set."""
    return _bound.signbit(x)


@unary
def sin(x: ArrayLike, /) -> Any:
    """The sine."""
    return _bound.sin(x)


@unary
def sinh(x: ArrayLike, /) -> Any:
    """The hyperbolic sine."""
    return _bound.sinh(x)


@unary
def sqrt(x: ArrayLike, /) -> Any:
    """The square root."""
    return _bound.sqrt(x)


@unary
def square(x: ArrayLike, /) -> Any:
    """`x * x`."""
    return _bound.square(x)


@unary
def stop_gradient(x: ArrayLike, /) -> Any:
    """`x`, as a constant to every derivative."""
    return _bound.stop_gradient(x)


@binary
def subtract(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x - y`."""
    return _bound.subtract(x, y)


@unary
def tan(x: ArrayLike, /) -> Any:
    """The tangent."""
    return _bound.tan(x)


@unary
def tanh(x: ArrayLike, /) -> Any:
    """The hyperbolic tangent."""
    return _bound.tanh(x)


@unary
def trunc(x: ArrayLike, /) -> Any:
    """The nearest integer towards 0."""
    return _bound.trunc(x)


def where(condition: ArrayLike, x: ArrayLike, y: ArrayLike, /) -> Any:
    """`x` where the condition holds, else `y`. Both are computed."""
    return _bound.where(condition, x, y)


@binary
def truncating_divide(x: ArrayLike, y: ArrayLike, /) -> Any:
    """C's `/` on integers."""
    return _bound.truncating_divide(x, y)


@binary
def truncating_remainder(x: ArrayLike, y: ArrayLike, /) -> Any:
    """C's `%` on integers, and `fmod` on floats."""
    return _bound.truncating_remainder(x, y)


def cast(x: ArrayLike, /, dtype: DTypeLike) -> Any:
    """Converts. Float to integer saturates, and NaN gives 0."""
    return _bound.cast(x, dtype)


def clip(x: ArrayLike, low: ArrayLike, high: ArrayLike, /) -> Any:
    """`x`, held between the bounds."""
    return _bound.clip(x, low, high)


def around(x: ArrayLike, /, decimals: int = 0) -> Any:
    """`x` times 10 to the `decimals`, rounded as by `round`, and divided again."""
    return _bound.around(x, decimals)


def isclose(
    x: ArrayLike, y: ArrayLike, /, rtol: ArrayLike = 1e-5, atol: ArrayLike = 1e-8, *, equal_nan: bool = False
) -> Any:
    """Whether `abs(x - y) <= atol + rtol * abs(y)`."""
    return _bound.isclose(x, y, rtol, atol, equal_nan)


@binary
def make_complex(x: ArrayLike, y: ArrayLike, /) -> Any:
    """The complex number with these real and imaginary parts."""
    return _bound.make_complex(x, y)


@unary
def cbrt(x: ArrayLike, /) -> Any:
    """The cube root."""
    return _bound.cbrt(x)


@unary
def erfc(x: ArrayLike, /) -> Any:
    """`1 - erf(x)`, accurate far into the tail."""
    return _bound.erfc(x)


@unary
def erfinv(x: ArrayLike, /) -> Any:
    """The inverse of `erf`."""
    return _bound.erfinv(x)


@unary
def gamma(x: ArrayLike, /) -> Any:
    """The gamma function."""
    return _bound.gamma(x)


@unary
def lgamma(x: ArrayLike, /) -> Any:
    """`log(abs(gamma(x)))`, with no overflow on the way."""
    return _bound.lgamma(x)


@unary
def i0(x: ArrayLike, /) -> Any:
    """The modified Bessel function of the first kind and order 0."""
    return _bound.i0(x)


@unary
def frexp_mantissa(x: ArrayLike, /) -> Any:
    """`x` times the power of 2 that brings its magnitude into [0.5, 1)."""
    return _bound.frexp_mantissa(x)


@unary
def frexp_exponent(x: ArrayLike, /) -> Any:
    """The int32 `n` for which `x` is `ldexp(frexp_mantissa(x), n)`."""
    return _bound.frexp_exponent(x)


@binary
def ldexp(x: ArrayLike, n: ArrayLike, /) -> Any:
    """`x` times 2 to the integer `n`."""
    return _bound.ldexp(x, n)


@unary
def exp2(x: ArrayLike, /) -> Any:
    """2 to the power `x`."""
    return _bound.exp2(x)


def bit_cast(x: ArrayLike, /, dtype: DTypeLike) -> Any:
    """The same bits, as another real type of the same size."""
    return _bound.bit_cast(x, dtype)


@unary
def bitwise_count(x: ArrayLike, /) -> Any:
    """How many bits of `abs(x)` are set, as a uint8."""
    return _bound.bitwise_count(x)


@unary
def sigmoid(x: ArrayLike, /) -> Any:
    """`1 / (1 + exp(-x))`."""
    return _bound.sigmoid(x)


@unary
def population_count(x: ArrayLike, /) -> Any:
    """How many of an integer's bits are set."""
    return _bound.population_count(x)


@unary
def count_leading_zeros(x: ArrayLike, /) -> Any:
    """How many of an integer's bits lie above the highest that is set."""
    return _bound.count_leading_zeros(x)


@binary
def fmin(x: ArrayLike, y: ArrayLike, /) -> Any:
    """The lesser, or the other if one is NaN."""
    return _bound.fmin(x, y)


@binary
def fmax(x: ArrayLike, y: ArrayLike, /) -> Any:
    """The greater, or the other if one is NaN."""
    return _bound.fmax(x, y)


@binary
def gcd(x: ArrayLike, y: ArrayLike, /) -> Any:
    """The greatest common divisor of two integers."""
    return _bound.gcd(x, y)


@binary
def lcm(x: ArrayLike, y: ArrayLike, /) -> Any:
    """The least common multiple of two integers."""
    return _bound.lcm(x, y)


@binary
def heaviside(x: ArrayLike, y: ArrayLike, /) -> Any:
    """0 where `x` is negative, `y` where it is 0, and 1 where it is positive."""
    return _bound.heaviside(x, y)


@binary
def logaddexp2(x: ArrayLike, y: ArrayLike, /) -> Any:
    """`log2(exp2(x) + exp2(y))`."""
    return _bound.logaddexp2(x, y)


def empty(dtype: DTypeLike, shape: Shape, device: Placement = None) -> Array:
    """An array whose elements are not set."""
    return _bound.empty(dtype, shape, device)


def zeros(dtype: DTypeLike, shape: Shape, device: Placement = None) -> Array:
    """An array of zeros."""
    return _bound.zeros(dtype, shape, device)


def ones(dtype: DTypeLike, shape: Shape, device: Placement = None) -> Array:
    """An array of ones."""
    return _bound.ones(dtype, shape, device)


def full(dtype: DTypeLike, shape: Shape, value: ArrayLike, device: Placement = None) -> Array:
    """An array of one value, which takes no memory until it is written or evaluated."""
    return _bound.full(dtype, shape, value, device)


def index(dtype: DTypeLike, shape: Shape, device: Placement = None) -> Array:
    """0, 1, 2... in row-major order, never stored. With no device, it joins that of what it meets."""
    return _bound.index(dtype, shape, device)


def arange(
    dtype: DTypeLike, start: ArrayLike, stop: ArrayLike, step: ArrayLike = 1, device: Placement = None
) -> Array:
    """From `start` by `step` to just before `stop`."""
    return _bound.arange(dtype, start, stop, step, device)


def linspace(
    dtype: DTypeLike,
    start: float,
    stop: float,
    count: int,
    device: Placement = None,
    *,
    endpoint: bool = True,
) -> Array:
    """Evenly spaced numbers from `start` to `stop`, which is the last if `endpoint`."""
    return _bound.linspace(dtype, start, stop, count, device, endpoint)


def eye(dtype: DTypeLike, rows: int, columns: int, k: int = 0, device: Placement = None) -> Array:
    """Ones on diagonal `k`, and zeros elsewhere."""
    return _bound.eye(dtype, rows, columns, k, device)


def copy(x: ArrayLike, /) -> Array:
    """A distinct row-major array with the same elements."""
    return _bound.copy(x)


def to(x: ArrayLike, /, device: Placement) -> Array:
    """A copy on another device."""
    return _bound.to(x, device)


def assign(target: ArrayLike, source: ArrayLike, /) -> None:
    """Writes `source`, broadcast, into `target`."""
    return _bound.assign(target, source)


def random_uniform(dtype: DTypeLike, seed: ArrayLike, i: ArrayLike, j: ArrayLike = 0) -> Any:
    """In [0, 1). Draws that differ in the seed or a counter are independent."""
    return _bound.random_uniform(dtype, seed, i, j)


def random_normal(dtype: DTypeLike, seed: ArrayLike, i: ArrayLike, j: ArrayLike = 0) -> Any:
    """With mean 0 and variance 1."""
    return _bound.random_normal(dtype, seed, i, j)


def random_bits(dtype: DTypeLike, seed: ArrayLike, i: ArrayLike, j: ArrayLike = 0) -> Any:
    """Any value of an unsigned type."""
    return _bound.random_bits(dtype, seed, i, j)


def random_integers(
    dtype: DTypeLike, low: ArrayLike, high: ArrayLike, seed: ArrayLike, i: ArrayLike, j: ArrayLike = 0
) -> Any:
    """From `low` to just below `high`."""
    return _bound.random_integers(dtype, low, high, seed, i, j)


def random_array(
    dtype: DTypeLike,
    shape: Shape,
    seed: ArrayLike,
    stream: ArrayLike = 0,
    distribution: str = "bits",
    low: ArrayLike = None,
    high: ArrayLike = None,
    device: Placement = None,
) -> Array:
    """A draw for each row-major position, with `stream` as the second counter. Floats need a
    `distribution`.
    """
    return _bound.random_array(dtype, shape, seed, stream, distribution, low, high, device)


def random_sample(
    dtype: DTypeLike,
    shape: Shape,
    seed: ArrayLike,
    stream: ArrayLike = 0,
    distribution: str = "normal",
    a: ArrayLike = None,
    b: ArrayLike = None,
    c: ArrayLike = None,
    device: Placement = None,
    *,
    wait: bool = False,
) -> Array:
    """As `random_array`, with the distribution's parameters in NumPy's order. A bad one in an array fails
    where the result is read, or with `wait`, at the call.
    """
    return _bound.random_sample(dtype, shape, seed, stream, distribution, a, b, c, device, wait)


def random_dirichlet(
    dtype: DTypeLike,
    shape: Shape,
    seed: ArrayLike,
    stream: ArrayLike,
    alpha: ArrayLike,
    device: Placement = None,
    *,
    wait: bool = False,
) -> Array:
    """Fractions that add up to 1, along a last axis after `shape`."""
    return _bound.random_dirichlet(dtype, shape, seed, stream, alpha, device, wait)


def random_multinomial(
    dtype: DTypeLike,
    shape: Shape,
    seed: ArrayLike,
    stream: ArrayLike,
    n: ArrayLike,
    pvals: ArrayLike,
    device: Placement = None,
    *,
    wait: bool = False,
) -> Array:
    """How many of `n` trials fall in each category, along a last axis after `shape`."""
    return _bound.random_multinomial(dtype, shape, seed, stream, n, pvals, device, wait)


def random_multivariate_hypergeometric(
    dtype: DTypeLike,
    shape: Shape,
    seed: ArrayLike,
    stream: ArrayLike,
    colors: ArrayLike,
    nsample: ArrayLike,
    device: Placement = None,
    *,
    wait: bool = False,
) -> Array:
    """The same for `nsample` things, taken without replacement from those that `colors` counts."""
    return _bound.random_multivariate_hypergeometric(
        dtype, shape, seed, stream, colors, nsample, device, wait
    )


def slice(
    x: ArrayLike, /, axis: int, start: int | None = None, stop: int | None = None, step: int = 1
) -> Array:
    """Python's `start:stop:step` along one axis."""
    return _bound.slice(x, axis, start, stop, step)


def select(x: ArrayLike, /, axis: int, position: int) -> Array:
    """One position along an axis, which is dropped."""
    return _bound.select(x, axis, position)


def reshape(x: ArrayLike, /, shape: Shape) -> Array:
    """The same elements under another shape, where one extent may be -1. If strides cannot express it, a
    read-only copy.
    """
    return _bound.reshape(x, shape)


def broadcast_to(x: ArrayLike, /, shape: Shape) -> Array:
    """A read-only view that repeats the elements."""
    return _bound.broadcast_to(x, shape)


def transpose(x: ArrayLike, /) -> Array:
    """A view with the axes reversed."""
    return _bound.transpose(x)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """A view with the last two axes swapped."""
    return _bound.matrix_transpose(x)


def swapaxes(x: ArrayLike, /, axis1: int, axis2: int) -> Array:
    """A view with two axes swapped."""
    return _bound.swapaxes(x, axis1, axis2)


def moveaxis(x: ArrayLike, /, from_: Shape, to: Shape) -> Array:
    """A view with some axes in new places, and the others in their order."""
    return _bound.moveaxis(x, from_, to)


def permute_dims(x: ArrayLike, /, axes: Axes) -> Array:
    """A view whose axis `k` is axis `axes[k]`."""
    return _bound.permute_dims(x, axes)


def squeeze(x: ArrayLike, /, axis: Axes = None) -> Array:
    """A view without these axes of extent 1; by default, without any."""
    return _bound.squeeze(x, axis)


def expand_dims(x: ArrayLike, /, axes: Axes) -> Array:
    """A view with new axes of extent 1, at these places of the result."""
    return _bound.expand_dims(x, axes)


def flip(x: ArrayLike, /, axis: Axes = None) -> Array:
    """A view that runs backwards along these axes; by default, along all."""
    return _bound.flip(x, axis)


def unstack(x: ArrayLike, /, axis: int = 0) -> tuple[Array, ...]:
    """A view for each position along the axis."""
    return _bound.unstack(x, axis)


def windows(x: ArrayLike, /, extents: Shape, steps: Shape, dilations: Shape) -> Array:
    """A read-only view with twice the axes: which sliding window, then where in it. Each list has a number
    for every axis.
    """
    return _bound.windows(x, extents, steps, dilations)


def concat(*arrays: ArrayLike, axis: int | None = 0) -> Array:
    """The arrays joined along an axis that they have."""
    return _bound.concat(arrays, axis)


def stack(*arrays: ArrayLike, axis: int = 0) -> Array:
    """Arrays of one shape, joined along a new axis."""
    return _bound.stack(arrays, axis)


def pad(x: ArrayLike, /, before: Shape, after: Shape, mode: str = "constant", value: ArrayLike = 0) -> Array:
    """`x` with a border. There is one width for all axes, or one for each."""
    return _bound.pad(x, before, after, mode, value)


def roll(x: ArrayLike, /, shifts: Shape, axis: Axes = None) -> Array:
    """The elements moved towards the end, and round to the start; with no axes, in row-major order."""
    return _bound.roll(x, shifts, axis)


def tile(x: ArrayLike, /, repetitions: Shape) -> Array:
    """Copies of the whole array, side by side."""
    return _bound.tile(x, repetitions)


def repeat(x: ArrayLike, counts: ArrayLike, /, axis: int | None = None) -> Array:
    """Each element so many times. With an array of counts, it waits for their total."""
    return _bound.repeat(x, counts, axis)


def tril(x: ArrayLike, /, k: int = 0) -> Array:
    """`x` with zeros above diagonal `k` of the last two axes."""
    return _bound.tril(x, k)


def triu(x: ArrayLike, /, k: int = 0) -> Array:
    """`x` with zeros below diagonal `k` of the last two axes."""
    return _bound.triu(x, k)


def diff(x: ArrayLike, /, axis: int = -1, n: int = 1) -> Array:
    """Each element less the one before it, `n` times over."""
    return _bound.diff(x, axis, n)


def meshgrid(*vectors: ArrayLike, indexing: str = "xy") -> tuple[Array, ...]:
    """Each vector, repeated along the axes of the others. With `xy` the first runs along axis 1."""
    return _bound.meshgrid(vectors, indexing)


def reduce_segments(x: ArrayLike, starts: ArrayLike, /, axis: int = 0, operator: str = "add") -> Array:
    """Combines the elements from each start to just before the next, or to the end. Where the next is no
    greater, it gives the element at the start.
    """
    return _bound.reduce_segments(x, starts, axis, operator)


def sum(x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """As accurate as a pairwise sum, and the same bits on every run. Integers give 64 bits."""
    return _bound.sum(x, axis, keepdims, dtype)


def prod(x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """The product. Integers give 64 bits."""
    return _bound.prod(x, axis, keepdims, dtype)


def mean(x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """The mean. Integers give float64."""
    return _bound.mean(x, axis, keepdims, dtype)


def min(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The least element, or NaN if there is one."""
    return _bound.min(x, axis, keepdims)


def max(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The greatest element, or NaN if there is one."""
    return _bound.max(x, axis, keepdims)


def any(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether some element is not zero."""
    return _bound.any(x, axis, keepdims)


def all(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether no element is zero."""
    return _bound.all(x, axis, keepdims)


def argmin(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The position of the first NaN, or else of the first least element."""
    return _bound.argmin(x, axis, keepdims)


def argmax(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The position of the first NaN, or else of the first greatest element."""
    return _bound.argmax(x, axis, keepdims)


def count_nonzero(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements are not zero."""
    return _bound.count_nonzero(x, axis, keepdims)


def var(x: ArrayLike, /, axis: Axes = None, correction: float = 0, *, keepdims: bool = False) -> Array:
    """The variance. Its divisor is the count less `correction`."""
    return _bound.var(x, axis, keepdims, correction)


def stddev(x: ArrayLike, /, axis: Axes = None, correction: float = 0, *, keepdims: bool = False) -> Array:
    """The square root of `var`."""
    return _bound.stddev(x, axis, keepdims, correction)


def ptp(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The greatest element less the least."""
    return _bound.ptp(x, axis, keepdims)


def nansum(x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """`sum`, with NaN taken as 0."""
    return _bound.nansum(x, axis, keepdims, dtype)


def nanprod(x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """`prod`, with NaN taken as 1."""
    return _bound.nanprod(x, axis, keepdims, dtype)


def nanmin(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The least element that is not NaN, or NaN if there is none."""
    return _bound.nanmin(x, axis, keepdims)


def nanmax(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The greatest element that is not NaN, or NaN if there is none."""
    return _bound.nanmax(x, axis, keepdims)


def cumulative_sum(
    x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike = None, *, include_initial: bool = False
) -> Array:
    """The running sum. An array with several axes needs one named."""
    return _bound.cumulative_sum(x, axis, include_initial, dtype)


def cumulative_prod(
    x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike = None, *, include_initial: bool = False
) -> Array:
    """The running product. An array with several axes needs one named."""
    return _bound.cumulative_prod(x, axis, include_initial, dtype)


def cumulative_min(x: ArrayLike, /, axis: int | None = None) -> Array:
    """The least element so far, or NaN once there is one."""
    return _bound.cumulative_min(x, axis)


def cumulative_max(x: ArrayLike, /, axis: int | None = None) -> Array:
    """The greatest element so far, or NaN once there is one."""
    return _bound.cumulative_max(x, axis)


def nancumsum(x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    """The running sum, with NaN taken as 0. With no axis, it flattens first."""
    return _bound.nancumsum(x, axis, dtype)


def nancumprod(x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    """The running product, with NaN taken as 1. With no axis, it flattens first."""
    return _bound.nancumprod(x, axis, dtype)


def take(x: ArrayLike, indices: ArrayLike, /, axis: int | None = None) -> Array:
    """The elements at these positions along an axis; with none, in row-major order."""
    return _bound.take(x, indices, axis)


def take_along_axis(x: ArrayLike, indices: ArrayLike, /, axis: int = -1) -> Array:
    """As `take`, but each row along the axis has its own indices, as `argsort` gives them."""
    return _bound.take_along_axis(x, indices, axis)


def gather(x: ArrayLike, /, *indices: ArrayLike) -> Array:
    """The elements that index arrays, or a mask, pick along the first axes."""
    return _bound.gather(x, indices)


def scatter(x: ArrayLike, indices: ArrayLike, values: ArrayLike, /, axis: int | None = None) -> None:
    """Writes to the elements that `take` would read. Among duplicate indices the last write wins."""
    return _bound.scatter(x, indices, values, axis)


def scatter_add(x: ArrayLike, indices: ArrayLike, values: ArrayLike, /, axis: int | None = None) -> None:
    """Adds to the elements that `take` would read. Every duplicate counts."""
    return _bound.scatter_add(x, indices, values, axis)


def scatter_min(x: ArrayLike, indices: ArrayLike, values: ArrayLike, /, axis: int | None = None) -> None:
    """Lowers the elements that `take` would read to the values."""
    return _bound.scatter_min(x, indices, values, axis)


def scatter_max(x: ArrayLike, indices: ArrayLike, values: ArrayLike, /, axis: int | None = None) -> None:
    """Raises the elements that `take` would read to the values."""
    return _bound.scatter_max(x, indices, values, axis)


def bincount(bins: ArrayLike, /, weights: ArrayLike = None, length: int | None = None) -> Array:
    """How often each of 0, 1, 2... occurs, or the sum of its weights. Without a length, it waits for the
    largest.
    """
    return _bound.bincount(bins, weights, length)


def sort(x: ArrayLike, /, axis: int = -1, *, descending: bool = False) -> Array:
    """A sorted copy. Ties keep their order, and NaN comes last."""
    return _bound.sort(x, axis, descending)


def argsort(x: ArrayLike, /, axis: int = -1, *, descending: bool = False) -> Array:
    """The positions along the axis that the elements of `sort` come from."""
    return _bound.argsort(x, axis, descending)


def lexsort(*keys: ArrayLike, axis: int = -1) -> Array:
    """`argsort` by the last key, with ties settled by the one before, and so on."""
    return _bound.lexsort(keys, axis)


def sort_complex(x: ArrayLike, /, axis: int = -1) -> Array:
    """A sorted copy, by the real parts and then the imaginary ones."""
    return _bound.sort_complex(x, axis)


def partition(x: ArrayLike, /, kth: Shape, axis: int = -1) -> Array:
    """A copy in which each `kth` element is where a sort would put it, with none greater before it and
    none less after.
    """
    return _bound.partition(x, kth, axis)


def argpartition(x: ArrayLike, /, kth: Shape, axis: int = -1) -> Array:
    """The positions along the axis that the elements of `partition` come from."""
    return _bound.argpartition(x, kth, axis)


def top_k(x: ArrayLike, /, k: int, axis: int = -1, *, largest: bool = True) -> tuple[Array, ...]:
    """The first `k` of what `sort` gives, and their positions along the axis."""
    return _bound.top_k(x, k, axis, largest)


def searchsorted(
    sorted: ArrayLike, values: ArrayLike, /, side: str = "left", sorter: ArrayLike = None
) -> Array:
    """For each value, the position at which inserting it would keep `sorted` in order."""
    return _bound.searchsorted(sorted, values, side, sorter)


def nonzero(x: ArrayLike, /) -> tuple[Array, ...]:
    """For each axis, the positions of the elements that are not zero."""
    return _bound.nonzero(x)


def isin(x: ArrayLike, members: ArrayLike, /, *, invert: bool = False) -> Array:
    """Whether each element of `x` is among the members."""
    return _bound.isin(x, members, invert)


def unique_values(x: ArrayLike, /) -> Array:
    """The distinct elements, in rising order. Every NaN is one of its own."""
    return _bound.unique_values(x)


def unique_counts(x: ArrayLike, /) -> tuple[Array, ...]:
    """The distinct elements, and how often each occurs."""
    return _bound.unique_counts(x)


def unique_inverse(x: ArrayLike, /) -> tuple[Array, ...]:
    """The distinct elements, and the position among them of each element of `x`."""
    return _bound.unique_inverse(x)


def unique_all(x: ArrayLike, /) -> tuple[Array, ...]:
    """The distinct elements, where each first occurs, the inverse, and the counts."""
    return _bound.unique_all(x)


def unique(
    x: ArrayLike,
    /,
    axis: int | None = None,
    *,
    indices: bool = False,
    inverse: bool = False,
    counts: bool = False,
    equal_nan: bool = True,
) -> tuple[Array, ...]:
    """The distinct elements, or slices along the axis, and then those parts of `unique_all` that are asked
    for.
    """
    return _bound.unique(x, axis, indices, inverse, counts, equal_nan)


def intersect1d(x: ArrayLike, y: ArrayLike, /, *, indices: bool = False) -> tuple[Array, ...]:
    """The distinct elements that are in both, and if asked where each first occurs in each."""
    return _bound.intersect1d(x, y, indices)


def union1d(x: ArrayLike, y: ArrayLike, /) -> Array:
    """The distinct elements that are in either."""
    return _bound.union1d(x, y)


def setdiff1d(x: ArrayLike, y: ArrayLike, /, *, assume_unique: bool = False) -> Array:
    """The distinct elements of `x` that are not in `y`."""
    return _bound.setdiff1d(x, y, assume_unique)


def setxor1d(x: ArrayLike, y: ArrayLike, /) -> Array:
    """The distinct elements that are in just one."""
    return _bound.setxor1d(x, y)


def nanmean(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The mean of the elements that are not NaN."""
    return _bound.nanmean(x, axis, keepdims)


def nanvar(
    x: ArrayLike,
    /,
    axis: Axes = None,
    correction: float = 0,
    mean: ArrayLike = None,
    *,
    keepdims: bool = False,
) -> Array:
    """The variance of the elements that are not NaN, about `mean` if that is known."""
    return _bound.nanvar(x, axis, keepdims, correction, mean)


def nanstd(
    x: ArrayLike,
    /,
    axis: Axes = None,
    correction: float = 0,
    mean: ArrayLike = None,
    *,
    keepdims: bool = False,
) -> Array:
    """The square root of `nanvar`."""
    return _bound.nanstd(x, axis, keepdims, correction, mean)


def nanargmin(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """`argmin`, ignoring NaN. A row of nothing else is an error."""
    return _bound.nanargmin(x, axis, keepdims)


def nanargmax(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """`argmax`, ignoring NaN. A row of nothing else is an error."""
    return _bound.nanargmax(x, axis, keepdims)


def median(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The middle element, or the mean of the middle two; NaN if there is one."""
    return _bound.median(x, axis, keepdims)


def nanmedian(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The median of the elements that are not NaN."""
    return _bound.nanmedian(x, axis, keepdims)


def quantile(
    x: ArrayLike,
    q: ArrayLike,
    /,
    axis: Axes = None,
    method: str = "linear",
    weights: ArrayLike = None,
    *,
    keepdims: bool = False,
) -> Array:
    """What the share `q` of the elements lie below. The axes of `q` come first."""
    return _bound.quantile(x, q, axis, keepdims, method, weights)


def nanquantile(
    x: ArrayLike,
    q: ArrayLike,
    /,
    axis: Axes = None,
    method: str = "linear",
    weights: ArrayLike = None,
    *,
    keepdims: bool = False,
) -> Array:
    """`quantile` of the elements that are not NaN."""
    return _bound.nanquantile(x, q, axis, keepdims, method, weights)


def percentile(
    x: ArrayLike,
    q: ArrayLike,
    /,
    axis: Axes = None,
    method: str = "linear",
    weights: ArrayLike = None,
    *,
    keepdims: bool = False,
) -> Array:
    """`quantile`, with `q` from 0 to 100."""
    return _bound.percentile(x, q, axis, keepdims, method, weights)


def nanpercentile(
    x: ArrayLike,
    q: ArrayLike,
    /,
    axis: Axes = None,
    method: str = "linear",
    weights: ArrayLike = None,
    *,
    keepdims: bool = False,
) -> Array:
    """`nanquantile`, with `q` from 0 to 100."""
    return _bound.nanpercentile(x, q, axis, keepdims, method, weights)


def histogram_bin_edges(
    x: ArrayLike, /, bins: ArrayLike = 10, low: ArrayLike = None, high: ArrayLike = None, rule: str = "given"
) -> Array:
    """The edges that `histogram` uses. A rule waits, and chooses the number of bins from the data."""
    return _bound.histogram_bin_edges(x, bins, low, high, rule)


def histogram(
    x: ArrayLike,
    /,
    bins: ArrayLike = 10,
    low: ArrayLike = None,
    high: ArrayLike = None,
    rule: str = "given",
    weights: ArrayLike = None,
    *,
    density: bool = False,
) -> tuple[Array, ...]:
    """The count in each bin, and the edges. `bins` is the edges, or a number of even bins from `low` to
    `high`, which by default are the extremes.
    """
    return _bound.histogram(x, bins, low, high, rule, weights, density)


def histogramdd(*arrays: ArrayLike, weights: ArrayLike = None, gives: str = "counts") -> Array:
    """The counts of points in a grid of bins, given an array of each coordinate and then the edges for
    each.
    """
    return _bound.histogramdd(arrays, weights, gives)


def digitize(x: ArrayLike, edges: ArrayLike, /, *, right: bool = False) -> Array:
    """The bin that each element is in, among rising or falling edges. 0 is before the first edge."""
    return _bound.digitize(x, edges, right)


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    /,
    left: ArrayLike = None,
    right: ArrayLike = None,
    period: float | None = None,
) -> Array:
    """Linear interpolation between the points (`xp`, `fp`), whose `xp` rise unless there is a period."""
    return _bound.interp(x, xp, fp, left, right, period)


def gradient(x: ArrayLike, /, spacing: ArrayLike = 1, axis: int = -1, edge_order: int = 1) -> Array:
    """The derivative along the axis, by central differences. `spacing` is a step, or the coordinates."""
    return _bound.gradient(x, spacing, axis, edge_order)


def trapezoid(y: ArrayLike, /, x: ArrayLike = None, dx: ArrayLike = 1.0, axis: int = -1) -> Array:
    """The integral along the axis, at the coordinates `x` or in steps of `dx`."""
    return _bound.trapezoid(y, x, dx, axis)


def average(
    x: ArrayLike, /, axis: Axes = None, weights: ArrayLike = None, *, keepdims: bool = False
) -> tuple[Array, ...]:
    """The weighted mean, and the sum of the weights."""
    return _bound.average(x, axis, keepdims, weights)


def cov(
    x: ArrayLike, /, correction: float = 1, frequencies: ArrayLike = None, weights: ArrayLike = None
) -> Array:
    """The covariances of a matrix's rows. Its columns may have frequencies, and weights."""
    return _bound.cov(x, correction, frequencies, weights)


def corrcoef(x: ArrayLike, /) -> Array:
    """Pearson's correlations of a matrix's rows."""
    return _bound.corrcoef(x)


def matmul(x: ArrayLike, y: ArrayLike, /) -> Array:
    """The matrices in the last two axes, multiplied. The axes before them broadcast."""
    return _bound.matmul(x, y)


def tensordot(
    x: ArrayLike,
    y: ArrayLike,
    /,
    x_axes: Shape,
    y_axes: Shape,
    x_batch: Shape | None = None,
    y_batch: Shape | None = None,
) -> Array:
    """Sums products over pairs of axes. Batch axes pair up too, but stay, and come first."""
    return _bound.tensordot(x, y, x_axes, y_axes, x_batch, y_batch)


def vecdot(x: ArrayLike, y: ArrayLike, /, axis: int = -1) -> Array:
    """Sums `conj(x) * y` along the axis. The other axes broadcast."""
    return _bound.vecdot(x, y, axis)


def outer(x: ArrayLike, y: ArrayLike, /) -> Array:
    """The matrix of each element of `x` times each of `y`."""
    return _bound.outer(x, y)


def einsum(subscripts: str, *arrays: ArrayLike, dtype: DTypeLike = None, path: Shape | None = None) -> Array:
    """Sums products over the labelled axes that the result lacks, as in `ij,jk->ik`. `path` may list the
    first pairs to contract, by their positions: each pair leaves the list, and its result joins the
    end.
    """
    return _bound.einsum(subscripts, arrays, dtype, path)


def conv(
    input: ArrayLike,
    filters: ArrayLike,
    /,
    strides: Shape = 1,
    before: Shape = 0,
    after: Shape = 0,
    dilations: Shape = 1,
    input_dilations: Shape = 1,
    groups: int = 1,
    batch_groups: int = 1,
    *,
    same: bool = False,
) -> Array:
    """Slides (count, channels, ...) filters, unflipped, over a (batch, channels, ...) input, and gives
    (batch, count, ...). A list has one number, or one for each spatial axis. `before` and `after` add
    zeros, or if negative crop, and `input_dilations` puts zeros between the elements. Each of `groups`
    shares of the channels, and of `batch_groups` shares of the batch, meets its own share of the
    filters. `same` adds the zeros that leave one result for each stride.
    """
    return _bound.conv(
        input, filters, strides, before, after, dilations, input_dilations, groups, batch_groups, same
    )


def convolve(x: ArrayLike, y: ArrayLike, /, mode: str = "full", method: str = "auto") -> Array:
    """Of two arrays with one axis: result `k` of the full mode sums `x[i] * y[k - i]`."""
    return _bound.convolve(x, y, mode, method)


def correlate(x: ArrayLike, y: ArrayLike, /, mode: str = "valid", method: str = "auto") -> Array:
    """Of two arrays with one axis: sums `x[i + k] * conj(y[i])` for each shift `k`."""
    return _bound.correlate(x, y, mode, method)


def diagonal(x: ArrayLike, /, offset: int = 0, axis1: int = -2, axis2: int = -1) -> Array:
    """A read-only view without the two axes, and with their diagonal last."""
    return _bound.diagonal(x, offset, axis1, axis2)


def trace(
    x: ArrayLike, /, offset: int = 0, axis1: int = -2, axis2: int = -1, dtype: DTypeLike = None
) -> Array:
    """The sum of `diagonal`."""
    return _bound.trace(x, offset, axis1, axis2, dtype)


def cross(x: ArrayLike, y: ArrayLike, /, axis: int = -1) -> Array:
    """The cross products of the vectors of 3 along the axis. The other axes broadcast."""
    return _bound.cross(x, y, axis)


def vector_norm(x: ArrayLike, /, axis: Axes = None, ord: float = 2, *, keepdims: bool = False) -> Array:
    """The norm of any real order, infinite ones too. Order 0 counts what is not zero."""
    return _bound.vector_norm(x, axis, keepdims, ord)


def multi_dot(*arrays: ArrayLike) -> Array:
    """The product of a chain of matrices, in the order that costs least. The ends may be vectors."""
    return _bound.multi_dot(arrays)


def solve(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The `x` of `matmul(a, x) = b`. A `b` with one axis is a vector."""
    return _bound.solve(a, b)


def solve_triangular(
    a: ArrayLike, b: ArrayLike, /, *, lower: bool = False, unit_diagonal: bool = False
) -> Array:
    """`solve`, reading only the upper or the lower triangle of `a`."""
    return _bound.solve_triangular(a, b, lower, unit_diagonal)


def inv(x: ArrayLike, /) -> Array:
    """The inverse of each matrix."""
    return _bound.inv(x)


def matrix_power(x: ArrayLike, /, n: int) -> Array:
    """Each matrix to a whole power. A negative one inverts it first."""
    return _bound.matrix_power(x, n)


def det(x: ArrayLike, /) -> Array:
    """The determinant of each matrix."""
    return _bound.det(x)


def slogdet(x: ArrayLike, /) -> tuple[Array, ...]:
    """The sign of each determinant, and the logarithm of its magnitude."""
    return _bound.slogdet(x)


def cholesky(x: ArrayLike, /, *, upper: bool = False) -> Array:
    """The triangular factor of each Hermitian, positive definite matrix, of which it reads that triangle."""
    return _bound.cholesky(x, upper)


def lu(x: ArrayLike, /, *, p_indices: bool = False) -> tuple[Array, ...]:
    """P, L and U, whose product is `x`. With `p_indices`, P is the row of L for each row of `x`."""
    return _bound.lu(x, p_indices)


def qr(x: ArrayLike, /, mode: str = "reduced") -> tuple[Array, ...]:
    """Q and R; or R alone; or the transposed reflectors and their scales."""
    return _bound.qr(x, mode)


def eigh(x: ArrayLike, /, *, upper: bool = False) -> tuple[Array, ...]:
    """The rising eigenvalues of each Hermitian matrix, and its eigenvectors as columns. It reads one
    triangle.
    """
    return _bound.eigh(x, upper)


def eigvalsh(x: ArrayLike, /, *, upper: bool = False) -> Array:
    """The eigenvalues of `eigh`."""
    return _bound.eigvalsh(x, upper)


def eig(x: ArrayLike, /) -> tuple[Array, ...]:
    """The complex eigenvalues of each matrix, in no order, and its eigenvectors as columns."""
    return _bound.eig(x)


def eigvals(x: ArrayLike, /) -> Array:
    """The eigenvalues of `eig`."""
    return _bound.eigvals(x)


def svd(x: ArrayLike, /, *, full_matrices: bool = True) -> tuple[Array, ...]:
    """U, the falling singular values, and the adjoint of V."""
    return _bound.svd(x, full_matrices)


def svdvals(x: ArrayLike, /) -> Array:
    """The singular values of `svd`."""
    return _bound.svdvals(x)


def pinv(x: ArrayLike, /, rtol: ArrayLike = None, *, hermitian: bool = False) -> Array:
    """The pseudo-inverse. Singular values up to `rtol` times the greatest count as 0."""
    return _bound.pinv(x, rtol, hermitian)


def matrix_rank(
    x: ArrayLike, /, rtol: ArrayLike = None, tol: ArrayLike = None, *, hermitian: bool = False
) -> Array:
    """How many singular values exceed `rtol` times the greatest, or `tol`."""
    return _bound.matrix_rank(x, rtol, tol, hermitian)


def lstsq(a: ArrayLike, b: ArrayLike, /, rtol: ArrayLike = None) -> tuple[Array, ...]:
    """The least-squares solution of least norm, each column's squared residual, the rank and the singular
    values.
    """
    return _bound.lstsq(a, b, rtol)


def matrix_norm(x: ArrayLike, /, ord: str = "fro", *, keepdims: bool = False) -> Array:
    """A norm of each matrix."""
    return _bound.matrix_norm(x, ord, keepdims)


def cond(x: ArrayLike, /, ord: str = "2") -> Array:
    """The condition number of each matrix, which is infinite for a singular one."""
    return _bound.cond(x, ord)


def fft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The discrete Fourier transform along an axis, which is first cut or padded with zeros to `n`."""
    return _bound.fft(x, n, axis, norm)


def ifft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The inverse of `fft`."""
    return _bound.ifft(x, n, axis, norm)


def rfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The first `n / 2 + 1` terms of the `fft` of real numbers."""
    return _bound.rfft(x, n, axis, norm)


def irfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The inverse of `rfft`: `n` real numbers, by default an even count."""
    return _bound.irfft(x, n, axis, norm)


def hfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The real `fft` of `n` Hermitian numbers, from their first half."""
    return _bound.hfft(x, n, axis, norm)


def ihfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The inverse of `hfft`."""
    return _bound.ihfft(x, n, axis, norm)


def fftn(x: ArrayLike, /, s: Shape | None = None, axis: Axes = None, norm: str = "backward") -> Array:
    """`fft` along each of the axes, with the lengths `s`; -1 keeps an extent."""
    return _bound.fftn(x, s, axis, norm)


def ifftn(x: ArrayLike, /, s: Shape | None = None, axis: Axes = None, norm: str = "backward") -> Array:
    """The inverse of `fftn`."""
    return _bound.ifftn(x, s, axis, norm)


def rfftn(x: ArrayLike, /, s: Shape | None = None, axis: Axes = None, norm: str = "backward") -> Array:
    """`rfft` along the last of the axes, and `fft` along the others."""
    return _bound.rfftn(x, s, axis, norm)


def irfftn(x: ArrayLike, /, s: Shape | None = None, axis: Axes = None, norm: str = "backward") -> Array:
    """The inverse of `rfftn`."""
    return _bound.irfftn(x, s, axis, norm)


def fftfreq(dtype: DTypeLike, n: int, d: float = 1, device: Placement = None) -> Array:
    """The frequency of each term of the `fft` of `n` points `d` apart."""
    return _bound.fftfreq(dtype, n, d, device)


def rfftfreq(dtype: DTypeLike, n: int, d: float = 1, device: Placement = None) -> Array:
    """The same for `rfft`."""
    return _bound.rfftfreq(dtype, n, d, device)


def fftshift(x: ArrayLike, /, axis: Axes = None) -> Array:
    """`x` rolled so that frequency 0 is in the middle."""
    return _bound.fftshift(x, axis)


def ifftshift(x: ArrayLike, /, axis: Axes = None) -> Array:
    """The inverse of `fftshift`."""
    return _bound.ifftshift(x, axis)
