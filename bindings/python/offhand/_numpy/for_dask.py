"""NumPy's functions that Offhand lacks, or has with fewer options, and that Dask calls on its chunks."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from .. import _making
from .._base import Array, ArrayLike, Shape
from .._errors import ShapeError


def _like(make: Callable[..., Array]) -> Callable[..., Array]:
    def made(x: Array, /, *given: Any, order: str = "K", shape: Shape | None = None, **options: Any) -> Array:
        _expect_row_major(order)
        model = x if shape is None else _making.zeros(shape, x.dtype, device=x.device)
        return make(model, *given, **options)

    return made


def _expect_row_major(order: str | None) -> None:
    if order == "F":
        raise TypeError("new Offhand arrays are row-major, but order='F' was asked for")


def _converting(convert: Callable[..., Array]) -> Callable[..., Array]:
    def converted(*given: Any, order: str | None = None, ndmin: int = 0, **options: Any) -> Array:
        _expect_row_major(order)
        result = convert(*given, **options)
        return result[(None,) * (ndmin - result.ndim)] if ndmin > result.ndim else result

    return converted


def _expect_within(indices: Array, extent: int, operation: str) -> None:
    """It waits, as NumPy's callers expect a ValueError here."""
    if indices.dtype.kind not in "iu":
        raise TypeError(f"{operation}: indices are integers, but got {indices.dtype}")
    if indices.size and not 0 <= int(indices.min()) <= int(indices.max()) < extent:
        raise ShapeError(f"{operation}: indices must be from 0 to {extent - 1}, but some are not")


def _unravel_index(indices: Array, shape: tuple[int, ...]) -> tuple[Array, ...]:
    _expect_within(indices, math.prod(shape), "unravel_index")
    wide = indices.astype("int64")
    return tuple(wide // math.prod(shape[axis + 1 :]) % extent for axis, extent in enumerate(shape))


def _ravel_multi_index(multi_index: tuple[ArrayLike, ...], dims: tuple[int, ...]) -> Array:
    position: Any = 0
    for indices, extent in zip(_making.as_operands(*multi_index), map(operator.index, dims), strict=True):
        _expect_within(indices, extent, "ravel_multi_index")
        position = position * extent + indices.astype("int64")
    return _making.asarray(position)


FOR_DASK: dict[str, Callable[..., Any]] = {
    "array": _converting(_making.array),
    "asarray": _converting(_making.asarray),
    "asanyarray": _converting(_making.asarray),
    "empty_like": _like(_making.empty_like),
    "full_like": _like(_making.full_like),
    "ones_like": _like(_making.ones_like),
    "zeros_like": _like(_making.zeros_like),
    "unravel_index": _unravel_index,
    "ravel_multi_index": _ravel_multi_index,
}
