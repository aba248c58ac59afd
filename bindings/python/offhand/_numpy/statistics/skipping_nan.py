"""Reductions that ignore NaN. NumPy's warning of a row with nothing else would need a wait."""

from __future__ import annotations

from collections.abc import Callable
from math import nan, prod
from typing import Any

from ... import _operations
from ..._base import Array, ArrayLike, Axes, DTypeLike, as_axes
from ..._dtypes import as_dtype, float64
from ..._making import as_operand, asarray, cast
from .. import complex_order
from .results import delivered


def _masked(a: ArrayLike, where: ArrayLike, filler: Any) -> Any:
    if where is True:
        return a
    x = as_operand(a)
    mask = _operations.broadcast_to(as_operand(where, x), x.shape)
    return _operations.where(mask, x, filler)


def _total(
    function: Any, combine: Any, a: ArrayLike, axis: Axes, dtype: DTypeLike, keepdims: bool, initial: Any
) -> Any:
    total = function(a, axis, dtype, keepdims=keepdims)
    return total if initial is None else combine(total, cast(initial, total.dtype))


def nansum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: ArrayLike = True,
) -> Array:
    """`sum`, with NaN taken as 0."""
    numbers = _masked(a, where, False)
    return delivered(
        _total(_operations.nansum, _operations.add, numbers, axis, dtype, keepdims, initial), out
    )


def nanprod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: ArrayLike = True,
) -> Array:
    """`prod`, with NaN taken as 1."""
    numbers = _masked(a, where, True)
    return delivered(
        _total(_operations.nanprod, _operations.multiply, numbers, axis, dtype, keepdims, initial), out
    )


def _ordered(function: Any, a: ArrayLike, axis: Axes, keepdims: bool) -> Any:
    x = as_operand(a)
    if x.dtype.kind == "c":
        return complex_order.extreme(function.__name__, x, axis, keepdims)
    return function(x, axis, keepdims=keepdims)


def _extreme(function: Any, a: ArrayLike, axis: Axes, keepdims: bool, initial: Any, where: ArrayLike) -> Any:
    if initial is None:
        if where is not True:
            raise ValueError(f"{function.__name__}: with `where`, a row may be empty, so give `initial` too")
        return _ordered(function, a, axis, keepdims)
    x = as_operand(a)
    start = cast(initial, x.dtype)
    axes = as_axes(axis, x.ndim, function.__name__)
    if prod(x.shape if axes is None else [x.shape[each] for each in axes]) == 0:
        return _operations.sum(x, axis, x.dtype, keepdims=keepdims) + start
    found = _ordered(function, _masked(x, where, start), axis, keepdims)
    wins = found < start if function is _operations.nanmin else found > start
    return _operations.where(wins | _operations.isnan(start), found, start)


def nanmin(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: ArrayLike = True,
) -> Array:
    """The least element that is not NaN, or NaN if there is none."""
    return delivered(_extreme(_operations.nanmin, a, axis, keepdims, initial, where), out)


def nanmax(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: ArrayLike = True,
) -> Array:
    """The greatest element that is not NaN, or NaN if there is none."""
    return delivered(_extreme(_operations.nanmax, a, axis, keepdims, initial, where), out)


def nanargmin(
    a: ArrayLike, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """`argmin`, ignoring NaN. It waits, to refuse a row of nothing else."""
    return delivered(_ordered(_operations.nanargmin, a, axis, keepdims), out)


def nanargmax(
    a: ArrayLike, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """`argmax`, ignoring NaN. It waits, to refuse a row of nothing else."""
    return delivered(_ordered(_operations.nanargmax, a, axis, keepdims), out)


def nancumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None
) -> Array:
    """The running sum, with NaN taken as 0. With no axis, it flattens first."""
    return delivered(_operations.nancumsum(a, axis, dtype), out)


def nancumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None
) -> Array:
    """The running product, with NaN taken as 1. With no axis, it flattens first."""
    return delivered(_operations.nancumprod(a, axis, dtype), out)


def _moment(
    compute: Callable[[Array], Array], a: ArrayLike, dtype: DTypeLike, out: Array | None, where: ArrayLike
) -> Array:
    """Works in the wider of the array's type and `dtype`."""
    x = as_operand(a)
    wanted = None if dtype is None else as_dtype(dtype)
    for each in (wanted, getattr(out, "dtype", None)):
        if each is not None and x.dtype.kind in "fc" and each.kind not in "fc":
            raise TypeError(f"the array is {x.dtype}, so the result cannot be {each}")
    if x.dtype.kind not in "fc":
        x = asarray(x, wanted if wanted is not None and wanted.kind == "f" else float64)
    if wanted is not None and wanted.kind == x.dtype.kind and wanted.itemsize > x.dtype.itemsize:
        x = asarray(x, wanted)
    result = compute(_masked(x, where, nan))
    if wanted is None or (wanted.kind == "c" and x.dtype.kind == "c" != result.dtype.kind):
        return delivered(result, out)
    return delivered(cast(result, wanted), out)


def nanmean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """The mean of the elements that are not NaN."""
    return _moment(lambda x: _operations.nanmean(x, axis, keepdims=keepdims), a, dtype, out, where)


def _spread(
    function: Any, axis: Axes, ddof: float, correction: float | None, keepdims: bool, mean: ArrayLike
) -> Callable[[Array], Array]:
    if correction is not None and ddof:
        raise ValueError(f"{function.__name__}: ddof is NumPy's name for correction; give only one")
    return lambda x: function(x, axis, correction or ddof, mean, keepdims=keepdims)


def nanvar(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike = None,
    correction: float | None = None,
) -> Array:
    """The variance of the elements that are not NaN. Its divisor is their count less `ddof`."""
    return _moment(_spread(_operations.nanvar, axis, ddof, correction, keepdims, mean), a, dtype, out, where)


def nanstd(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike = None,
    correction: float | None = None,
) -> Array:
    """The square root of `nanvar`."""
    return _moment(_spread(_operations.nanstd, axis, ddof, correction, keepdims, mean), a, dtype, out, where)
