"""Reductions and scans. With no axis, a reduction takes all of them."""

from __future__ import annotations

from .. import _operations
from .._base import Array, ArrayLike, Axes, DTypeLike
from .._making import as_operands


def _correction(name: str, correction: float, ddof: float) -> float:
    if correction and ddof:
        raise ValueError(f"{name}: ddof is NumPy's name for correction; give only one")
    return correction or ddof


def var(
    x: ArrayLike, /, axis: Axes = None, *, correction: float = 0.0, ddof: float = 0, keepdims: bool = False
) -> Array:
    """The variance. Its divisor is the count less `correction`, which NumPy calls `ddof`."""
    return _operations.var(x, axis, _correction("var", correction, ddof), keepdims=keepdims)


def std(
    x: ArrayLike, /, axis: Axes = None, *, correction: float = 0.0, ddof: float = 0, keepdims: bool = False
) -> Array:
    """The square root of `var`."""
    return _operations.stddev(x, axis, _correction("std", correction, ddof), keepdims=keepdims)


def cumsum(x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    """`cumulative_sum`, which with no axis flattens first."""
    return _operations.cumulative_sum(_operations.reshape(x, -1) if axis is None else x, axis, dtype)


def cumprod(x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    """`cumulative_prod`, which with no axis flattens first."""
    return _operations.cumulative_prod(_operations.reshape(x, -1) if axis is None else x, axis, dtype)


def allclose(
    a: ArrayLike, b: ArrayLike, /, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere. It waits for the answer."""
    return bool(_operations.isclose(a, b, rtol, atol, equal_nan=equal_nan).all())


def array_equal(a: ArrayLike, b: ArrayLike, /) -> bool:
    """Whether the shapes and all elements are equal. It waits for the answer."""
    left, right = as_operands(a, b)
    return left.shape == right.shape and bool((left == right).all())
