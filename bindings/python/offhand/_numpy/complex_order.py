"""NumPy's order of complex numbers: by their real parts, and then their imaginary ones."""

from __future__ import annotations

from math import nan
from typing import Any

from .. import _operations as op
from .._base import Array, Axes
from .._core import as_scalar
from .._core import operations as bound
from .._errors import ShapeError
from .._making import index


def extreme(name: str, x: Array, axis: Axes, keepdims: bool) -> Any:
    """What `min`, `max`, `argmin`, `argmax` or one of their `nan` forms gives."""
    best = op.nanmin if name.endswith("min") else op.nanmax
    is_nan = op.isnan(x)
    real = bound.where(is_nan, nan, op.real(x))
    best_real = best(real, axis, keepdims=True)
    if not name.startswith("nan"):
        best_real = bound.where(is_nan.any(axis, keepdims=True), nan, best_real)
    imag = bound.where(real == best_real, op.imag(x), nan)
    if name.startswith("nanarg"):
        return getattr(op, name)(imag, axis, keepdims=keepdims)
    if name.startswith("arg"):
        return bound.argmax(is_nan | (imag == best(imag, axis, keepdims=True)), axis, keepdims)
    best_imag = best(imag, axis, keepdims=keepdims)
    found = op.make_complex(best_real.reshape(best_imag.shape), best_imag)
    if name.startswith("nan"):
        return found
    # The first element with a NaN keeps its other part.
    places = bound.where(is_nan, index(x.shape), x.size)
    first = bound.where(places == bound.min(places, axis, True), x, 0).sum(axis, keepdims=keepdims)
    return bound.where(is_nan.any(axis, keepdims=keepdims), first, found)


def searchsorted(table: Array, values: Array, side: str) -> Array:
    """One stable sort of both, in which a value's place is the count of the table's elements before it."""
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: side is 'left' or 'right', but got {side!r}")
    if table.ndim != 1:
        raise ShapeError(f"searchsorted: the searched array must have one axis, but has shape {table.shape}")
    line = op.reshape(values, -1)
    start = 0 if side == "left" else table.size
    order = op.lexsort(op.concat(line, table) if side == "left" else op.concat(table, line))
    before = ((order < start) | (order >= start + line.size)).cumsum()
    return as_scalar(before[op.argsort(order)[start : start + line.size]].reshape(values.shape, copy=True))
