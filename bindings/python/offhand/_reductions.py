"""Reductions and scans. With no axis, a reduction takes all of them."""

from __future__ import annotations

from . import _core, _dtypes
from ._base import Array, ArrayLike, Axes, DTypeLike, as_axes, as_axis
from ._dtypes import DType, as_dtype, mean_dtype, real_dtype, sum_dtype, warn_of_complex
from ._elementwise import isclose
from ._making import as_operand, as_operands

# In the core's order.
_REDUCTIONS = ("sum", "prod", "min", "max", "mean", "any", "all")


def as_ordered(x: ArrayLike, operation: str) -> Array:
    source = as_operand(x)
    if source.dtype.kind == "c":
        raise TypeError(f"{operation}: complex numbers have no order; use abs(x) or real(x)")
    return source


def _reduce(name: str, x: Array, dtype: DType, axis: Axes, keepdims: bool) -> Array:
    warn_of_complex(x.dtype, dtype)
    return _core.as_scalar(
        _core.reduce(_REDUCTIONS.index(name), x, dtype, as_axes(axis, x.ndim, name), bool(keepdims))
    )


def sum(x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """As accurate as a pairwise sum, and the same bits on every run. Integers give 64 bits."""
    source = as_operand(x)
    return _reduce("sum", source, as_dtype(dtype, sum_dtype(source.dtype)), axis, keepdims)


def prod(x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """The product. Integers give 64 bits."""
    source = as_operand(x)
    return _reduce("prod", source, as_dtype(dtype, sum_dtype(source.dtype)), axis, keepdims)


def mean(x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """The mean. Integers give float64."""
    source = as_operand(x)
    return _reduce("mean", source, as_dtype(dtype, mean_dtype(source.dtype)), axis, keepdims)


def min(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The least element, or NaN if there is one."""
    source = as_ordered(x, "min")
    return _reduce("min", source, source.dtype, axis, keepdims)


def max(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The greatest element, or NaN if there is one."""
    source = as_ordered(x, "max")
    return _reduce("max", source, source.dtype, axis, keepdims)


def any(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether some element is not zero."""
    return _reduce("any", as_operand(x), _dtypes.bool, axis, keepdims)


def all(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether no element is zero."""
    return _reduce("all", as_operand(x), _dtypes.bool, axis, keepdims)


def count_nonzero(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements are not zero."""
    source = as_operand(x)
    return _core.as_scalar(
        _core.count_nonzero(source, as_axes(axis, source.ndim, "count_nonzero"), bool(keepdims))
    )


def _locate(name: str, x: ArrayLike, axis: int | None, keepdims: bool) -> Array:
    source = as_ordered(x, f"arg{name}")
    axes = as_axes(axis, source.ndim, f"arg{name}")
    return _core.as_scalar(_core.locate_extreme(_REDUCTIONS.index(name), source, axes, bool(keepdims)))


def argmin(x: ArrayLike, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first NaN, or else of the first least element."""
    return _locate("min", x, axis, keepdims)


def argmax(x: ArrayLike, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first NaN, or else of the first greatest element."""
    return _locate("max", x, axis, keepdims)


def _spread(name: str, x: ArrayLike, axis: Axes, correction: float, ddof: float, keepdims: bool) -> Array:
    if correction and ddof:
        raise ValueError(f"{name}: ddof is NumPy's name for correction; give only one")
    source = as_operand(x)
    dtype, axes = real_dtype(mean_dtype(source.dtype)), as_axes(axis, source.ndim, name)
    return _core.as_scalar(
        _core.spread(name == "std", source, dtype, axes, float(correction or ddof), bool(keepdims))
    )


def var(
    x: ArrayLike, /, axis: Axes = None, *, correction: float = 0.0, ddof: float = 0, keepdims: bool = False
) -> Array:
    """The variance. Its divisor is the count less `correction`, which NumPy calls `ddof`."""
    return _spread("var", x, axis, correction, ddof, keepdims)


def std(
    x: ArrayLike, /, axis: Axes = None, *, correction: float = 0.0, ddof: float = 0, keepdims: bool = False
) -> Array:
    """The square root of `var`."""
    return _spread("std", x, axis, correction, ddof, keepdims)


def _accumulate(name: str, x: ArrayLike, axis: int | None, dtype: DTypeLike, include_initial: bool) -> Array:
    source = as_operand(x)
    source = source if source.ndim else source[None]
    along = None if axis is None else as_axis(axis, source.ndim, f"cumulative_{name}")
    wanted = as_dtype(dtype, sum_dtype(source.dtype))
    warn_of_complex(source.dtype, wanted)
    return _core.accumulate(_REDUCTIONS.index(name), source, wanted, along, bool(include_initial))


def cumulative_sum(
    x: ArrayLike, /, *, axis: int | None = None, dtype: DTypeLike = None, include_initial: bool = False
) -> Array:
    """The running sum. An array with several axes needs one named."""
    return _accumulate("sum", x, axis, dtype, include_initial)


def cumulative_prod(
    x: ArrayLike, /, *, axis: int | None = None, dtype: DTypeLike = None, include_initial: bool = False
) -> Array:
    """The running product. An array with several axes needs one named."""
    return _accumulate("prod", x, axis, dtype, include_initial)


def cumsum(x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    """`cumulative_sum`, which with no axis flattens first."""
    return _accumulate("sum", as_operand(x).ravel() if axis is None else x, axis, dtype, False)


def cumprod(x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    """`cumulative_prod`, which with no axis flattens first."""
    return _accumulate("prod", as_operand(x).ravel() if axis is None else x, axis, dtype, False)


def allclose(
    a: ArrayLike, b: ArrayLike, /, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere. It waits for the answer."""
    return bool(all(isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a: ArrayLike, b: ArrayLike, /) -> bool:
    """Whether the shapes and all elements are equal. It waits for the answer."""
    left, right = as_operands(a, b)
    return left.shape == right.shape and bool(all(left == right))
