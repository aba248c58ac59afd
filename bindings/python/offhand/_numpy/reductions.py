"""Reductions and scans. With no axis, a reduction takes all of them."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from .. import _core, _errors, _operations
from .._base import Array, ArrayLike, Axes, DTypeLike, as_axes
from .._core import operations as _bound
from .._dtypes import as_dtype, float64, real_dtype
from .._ecosystem.labelled import defers
from .._errors import ShapeError
from .._making import as_operand, as_operands, cast, full
from . import complex_order
from .arguments import as_mask, into

__all__ = [
    "all", "allclose", "amax", "amin", "any", "argmax", "argmin", "array_equal", "array_equiv",
    "count_nonzero", "cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "max", "mean", "min", "prod",
    "ptp", "std", "stddev", "sum", "var",
]  # fmt: skip


def _reduced(reduce: Callable[..., Array], a: ArrayLike, axis: Axes, *options: Any) -> Array:
    """As in NumPy, a 0-d array counts as having an axis 0."""
    try:
        return reduce(a, axis, *options)
    except IndexError as error:
        if axis not in (0, -1) or not isinstance(error, _errors.AxisError):
            raise
    return reduce(a, None, *options)


def _ordered(name: str, a: ArrayLike, axis: Axes, keepdims: bool) -> Array:
    """`min`, `argmax` or one of their kind."""
    x = a if _core.is_tracing() else as_operand(a)
    if isinstance(x, Array) and x.dtype.kind == "c":
        return _reduced(partial(complex_order.extreme, name), x, axis, keepdims)
    return _reduced(getattr(_bound, name), x, axis, keepdims)


def _mask_of(x: Any, where: ArrayLike, operation: str) -> Any:
    return _operations.broadcast_to(as_mask(where, operation, x), x.shape)


def _masked(a: ArrayLike, where: ArrayLike, neutral: Any, operation: str) -> Any:
    x = as_operand(a)
    return x if where is True else _operations.where(_mask_of(x, where, operation), x, neutral)


def _as_element(initial: ArrayLike, like: Any) -> Any:
    return full((), initial, like.dtype)


@defers
def sum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    """As accurate as a pairwise sum, and the same bits on every run. Integers give 64 bits."""
    total: Array = _reduced(
        _bound.sum, a if where is True else _masked(a, where, False, "sum"), axis, keepdims, dtype
    )
    if initial is not None:
        total = total + _as_element(initial, total)
    return total if out is None else into(out, total)


@defers
def prod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    """The product. Integers give 64 bits."""
    total: Array = _reduced(
        _bound.prod, a if where is True else _masked(a, where, True, "prod"), axis, keepdims, dtype
    )
    if initial is not None:
        total = total * _as_element(initial, total)
    return total if out is None else into(out, total)


def _extreme(
    name: str, a: ArrayLike, axis: Axes, keepdims: bool, initial: ArrayLike, where: ArrayLike
) -> Any:
    if initial is None:
        if where is not True:
            raise ShapeError(f"{name}: has no identity, so with `where` it needs `initial`")
        return _ordered(name, a, axis, keepdims)
    x = as_operand(a)
    start = _as_element(initial, x)
    if x.size == 0:
        return _operations.where(_reduced(_bound.any, x, axis, keepdims), start, start)
    return getattr(_bound, f"{name}imum")(
        _ordered(name, _masked(x, where, start, name), axis, keepdims), start
    )


@defers
def min(
    a: ArrayLike,
    axis: Axes = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    """The least element, or NaN if there is one."""
    if out is None and initial is None and where is True:
        return _ordered("min", a, axis, keepdims)
    return into(out, _extreme("min", a, axis, keepdims, initial, where))


@defers
def max(
    a: ArrayLike,
    axis: Axes = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    """The greatest element, or NaN if there is one."""
    if out is None and initial is None and where is True:
        return _ordered("max", a, axis, keepdims)
    return into(out, _extreme("max", a, axis, keepdims, initial, where))


amin = min
amax = max


@defers
def any(
    a: ArrayLike, axis: Axes = None, out: Any = None, keepdims: bool = False, *, where: ArrayLike = True
) -> Array:
    """Whether some element is not zero."""
    return into(
        out, _reduced(_bound.any, a if where is True else _masked(a, where, False, "any"), axis, keepdims)
    )


@defers
def all(
    a: ArrayLike, axis: Axes = None, out: Any = None, keepdims: bool = False, *, where: ArrayLike = True
) -> Array:
    """Whether no element is zero."""
    return into(
        out, _reduced(_bound.all, a if where is True else _masked(a, where, True, "all"), axis, keepdims)
    )


@defers
def argmin(a: ArrayLike, axis: Axes = None, out: Any = None, *, keepdims: bool = False) -> Array:
    """The position of the first NaN, or else of the first least element."""
    return into(out, _ordered("argmin", a, axis, keepdims))


@defers
def argmax(a: ArrayLike, axis: Axes = None, out: Any = None, *, keepdims: bool = False) -> Array:
    """The position of the first NaN, or else of the first greatest element."""
    return into(out, _ordered("argmax", a, axis, keepdims))


def count_nonzero(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements are not zero."""
    return _reduced(_bound.count_nonzero, a, axis, keepdims)


def ptp(a: ArrayLike, axis: Axes = None, out: Any = None, keepdims: bool = False) -> Array:
    """The greatest element less the least."""
    x = a if _core.is_tracing() else as_operand(a)
    if isinstance(x, Array) and x.dtype.kind == "c":
        return into(out, _ordered("max", x, axis, keepdims) - _ordered("min", x, axis, keepdims))
    return into(out, _reduced(_bound.ptp, x, axis, keepdims))


def _averaged(x: Any, axis: Axes, dtype: DTypeLike, keepdims: bool, where: ArrayLike, less: float = 0) -> Any:
    """The sum of what the mask keeps, over its count less `less`."""
    wanted = as_dtype(dtype, float64 if x.dtype.kind in "biu" else x.dtype)
    working = "float32" if wanted.kind == "f" and wanted.itemsize == 2 else wanted
    total = sum(x, axis, working, None, keepdims, where=where)
    if where is True:
        axes = as_axes(axis, x.ndim, "mean")
        count: Any = x.size if axes is None else math.prod(x.shape[each] for each in axes)
        divisor = count - less if count > less else 0
    else:
        count = cast(
            count_nonzero(_mask_of(x, where, "mean"), axis, keepdims=keepdims), real_dtype(total.dtype)
        )
        divisor = _operations.maximum(count - less, 0)
    return (total / divisor).astype(wanted)


@defers
def mean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """The mean. Integers give float64."""
    if where is True and (dtype is None or as_dtype(dtype).kind in "fc"):
        return into(out, _bound.mean(a, axis, keepdims, dtype))
    return into(out, _averaged(as_operand(a), axis, dtype, keepdims, where))


def _spread(
    name: str,
    a: ArrayLike,
    axis: Axes,
    dtype: DTypeLike,
    ddof: float,
    keepdims: bool,
    where: ArrayLike,
    centre: ArrayLike,
    correction: float,
) -> Any:
    if correction and ddof:
        raise ValueError(f"{name}: ddof is NumPy's name for correction; give only one")
    if where is True and centre is None and dtype is None:
        return (_bound.var if name == "var" else _bound.stddev)(a, axis, keepdims, correction or ddof)
    x = as_operand(a)
    deviations = x - (_averaged(x, axis, dtype, True, where) if centre is None else as_operand(centre, x))
    squares = _operations.square(abs(deviations) if deviations.dtype.kind == "c" else deviations)
    variance = _averaged(squares, axis, dtype, keepdims, where, correction or ddof)
    return variance if name == "var" else _operations.sqrt(variance).astype(variance.dtype)


@defers
def var(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike = None,
    correction: float = 0.0,
) -> Array:
    """The variance. Its divisor is the count less `correction`, which NumPy calls `ddof`."""
    return into(out, _spread("var", a, axis, dtype, ddof, keepdims, where, mean, correction))


@defers
def std(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike = None,
    correction: float = 0.0,
) -> Array:
    """The square root of `var`."""
    return into(out, _spread("std", a, axis, dtype, ddof, keepdims, where, mean, correction))


stddev = std


def cumulative_sum(
    x: ArrayLike,
    /,
    axis: int | None = None,
    dtype: DTypeLike = None,
    *,
    out: Any = None,
    include_initial: bool = False,
) -> Array:
    """The running sum. An array with several axes needs one named."""
    return into(out, _bound.cumulative_sum(x, axis, include_initial, dtype))


def cumulative_prod(
    x: ArrayLike,
    /,
    axis: int | None = None,
    dtype: DTypeLike = None,
    *,
    out: Any = None,
    include_initial: bool = False,
) -> Array:
    """The running product. An array with several axes needs one named."""
    return into(out, _bound.cumulative_prod(x, axis, include_initial, dtype))


@defers
def cumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: Any = None) -> Array:
    """`cumulative_sum`, which with no axis flattens first."""
    return cumulative_sum(_bound.reshape(a, -1) if axis is None else a, axis, dtype, out=out)


@defers
def cumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: Any = None) -> Array:
    """`cumulative_prod`, which with no axis flattens first."""
    return cumulative_prod(_bound.reshape(a, -1) if axis is None else a, axis, dtype, out=out)


def allclose(
    a: ArrayLike, b: ArrayLike, rtol: ArrayLike = 1e-5, atol: ArrayLike = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere. It waits for the answer."""
    return bool(_operations.isclose(a, b, rtol, atol, equal_nan=equal_nan).all())


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether the shapes and all elements are equal. It waits for the answer."""
    left, right = as_operands(a1, a2)
    if left.shape != right.shape:
        return False
    same = left == right
    return bool((same | (_operations.isnan(left) & _operations.isnan(right)) if equal_nan else same).all())


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    """The same, for shapes that broadcast together."""
    left, right = as_operands(a1, a2)
    for first, second in zip(left.shape[::-1], right.shape[::-1], strict=False):
        if first != second and 1 not in (first, second):
            return False
    return bool((left == right).all())
