"""Arrays with elements put in, taken out or turned about."""

from __future__ import annotations

import math
import operator
from typing import Any

from ... import _errors, _operations
from ..._base import Array, ArrayLike, Axes, Shape, as_axes, as_axis, as_integers
from ..._errors import ShapeError
from ..._indexing import check_host_indices
from ..._making import arange, as_operand, asarray, empty, zeros
from ..arguments import along, checked
from ..elements import cycled
from ..manipulation import concat, flip, moveaxis, ravel, swapaxes

__all__ = ["delete", "fliplr", "flipud", "insert", "resize", "rollaxis", "rot90", "trim_zeros"]


def _matrices(m: ArrayLike, least: int, operation: str) -> Array:
    if (x := as_operand(m)).ndim < least:
        raise ShapeError(f"{operation}: needs {least} or more axes, but the shape is {x.shape}")
    return x


def fliplr(m: ArrayLike) -> Array:
    """`flip` along axis 1."""
    return flip(_matrices(m, 2, "fliplr"), 1)


def flipud(m: ArrayLike) -> Array:
    """`flip` along axis 0."""
    return flip(_matrices(m, 1, "flipud"), 0)


def rot90(m: ArrayLike, k: int = 1, axes: Shape = (0, 1)) -> Array:
    """A view turned `k` times by a right angle, from the first of the axes towards the second."""
    x = as_operand(m)
    plane = as_axes(axes, x.ndim, "rot90") or ()
    if len(plane) != 2 or plane[0] == plane[1]:
        raise ShapeError(f"rot90: needs two different axes, but got {axes}")
    turns = operator.index(k) % 4
    flipped = flip(x, ((), plane[1], plane, plane[0])[turns])
    return swapaxes(flipped, *plane) if turns % 2 else flipped


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> Array:
    """A view with an axis moved to just before `start`."""
    x = as_operand(a)
    moved = as_axis(axis, x.ndim, "rollaxis")
    before = start + x.ndim if start < 0 else start
    if not 0 <= before <= x.ndim:
        raise _errors.AxisError(f"rollaxis: start is from {-x.ndim} to {x.ndim}, but got {start}")
    return moveaxis(x, moved, before - (moved < before))


def resize(a: ArrayLike, new_shape: Shape) -> Array:
    """The elements in row-major order, repeated or cut to fill a shape."""
    x, shape = as_operand(a), as_integers(new_shape)
    if x.size == 0 or min(shape, default=0) < 0:
        return zeros(shape, x.dtype, device=x.device)
    return cycled(x, math.prod(shape), x).reshape(shape, copy=True)


def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: Axes = None) -> Any:
    """A view without the zeros at the front, the back or both, or such a slice of a list. It waits."""
    x, sides = as_operand(filt), trim.lower()
    if sides not in ("f", "b", "fb", "bf"):
        raise ValueError(f"trim_zeros: trim has 'f', 'b' or both, but got {trim!r}")
    key = [slice(None)] * x.ndim
    for each in range(x.ndim) if axis is None else as_axes(axis, x.ndim, "trim_zeros") or ():
        used = x.any(tuple(other for other in range(x.ndim) if other != each))
        if not used.any():
            key[each] = slice(0)
            continue
        start = int(used.argmax()) if "f" in sides else 0
        key[each] = slice(start, len(used) - int(used[::-1].argmax()) if "b" in sides else None)
    return filt[key[0]] if isinstance(filt, (list, tuple)) and x.ndim == 1 else x[(*key, ...)]


def _edited(arr: ArrayLike, axis: int | None, operation: str) -> tuple[Array, int]:
    x = as_operand(arr)
    return (ravel(x), 0) if axis is None else (x, as_axis(axis, x.ndim, operation))


def _on_host(obj: Any) -> Any:
    import numpy as np

    host = np.asarray(obj)
    return host.astype(int) if host.size == 0 and not hasattr(obj, "dtype") else host


def _expect_integers(given: Any, operation: str) -> None:
    if given.dtype.kind not in "iu":
        raise IndexError(f"{operation}: indices are integers or bools, but got {given.dtype}")


def _removed(obj: Any, x: Array, axis: int) -> Array:
    """The distinct positions, in rising order. For indices on the device it waits for their count."""
    extent = x.shape[axis]
    if isinstance(obj, slice):
        run = range(extent)[obj]
        run = run if run.step > 0 else run[::-1]
        return arange(run.start, max(run.stop, run.start), run.step, device=x.device)
    given = obj if isinstance(obj, Array) else _on_host(obj)
    if given.dtype.kind == "b":
        if given.shape != (extent,):
            raise ShapeError(f"delete: a mask needs shape {(extent,)}, but has {given.shape}")
        return as_operand(given.nonzero()[0], x)
    _expect_integers(given, "delete")
    if not isinstance(given, Array):
        check_host_indices(given, extent, axis)
        return as_operand(_on_host(sorted(set((given.ravel().astype(int) % max(extent, 1)).tolist()))), x)
    complaint = f"delete: an index is out of bounds for axis {axis} with size {extent}"
    positions = checked(given, (given >= -extent) & (given < extent), complaint, IndexError).astype(int)
    positions = positions.ravel() % max(extent, 1)
    return positions if positions.size == 1 else _operations.unique_values(positions)


def _skipping(count: int, gaps: Array) -> Array:
    """0, 1, 2..., each raised by how many of the sorted `gaps` are at or below it."""
    positions = arange(count, device=gaps.device)
    return positions + _operations.searchsorted(gaps, positions, "right")


def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> Array:
    """A copy without the positions that an integer, a slice, indices or a mask give."""
    x, axis = _edited(arr, axis, "delete")
    if type(obj) is int:
        check_host_indices(obj, x.shape[axis], axis)
        at = obj % x.shape[axis]
        return concat([x[along(axis, slice(at))], x[along(axis, slice(at + 1, None))]], axis)
    removed = _removed(obj, x, axis)
    kept = _skipping(x.shape[axis] - len(removed), removed - arange(len(removed), device=x.device))
    return _operations.take(x, kept, axis).copy()


def _insertions(obj: Any, x: Array, axis: int) -> Array:
    extent = x.shape[axis]
    if isinstance(obj, slice):
        return arange(*obj.indices(extent), device=x.device)
    given = obj if isinstance(obj, Array) else _on_host(obj)
    if given.ndim > 1 or (given.dtype.kind == "b" and given.ndim != 1):
        raise ShapeError(
            f"insert: takes one index, or a vector of indices or bools, but got shape {given.shape}"
        )
    given = given.nonzero()[0] if given.dtype.kind == "b" else given
    _expect_integers(given, "insert")
    holds = (given >= -extent) & (given <= extent)
    complaint = f"insert: an index is out of bounds for axis {axis} with size {extent}"
    if isinstance(given, Array):
        given = checked(given, holds, complaint, IndexError)
    elif not holds.all():
        raise IndexError(complaint)
    positions = as_operand(given, x).astype(int)
    return _operations.where(positions < 0, positions + extent, positions)  # type: ignore[no-any-return]


def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> Array:
    """A copy with values before the positions that an integer, a slice, indices or a mask give."""
    x, axis = _edited(arr, axis, "insert")
    before = _insertions(obj, x, axis)
    new = asarray(values, x.dtype, device=x.device)
    if before.size == 1:
        new = new[(*[None] * (x.ndim - new.ndim), ...)]
        new = moveaxis(new, 0, axis) if before.ndim == 0 else new
        before = _operations.broadcast_to(before.ravel(), new.shape[axis])
    count = len(before)
    if type(obj) is int:
        layers = _operations.broadcast_to(new, (*x.shape[:axis], count, *x.shape[axis + 1 :]))
        return concat([x[along(axis, slice(obj))], layers, x[along(axis, slice(obj, None))]], axis)
    order = _operations.argsort(before)
    result = empty((*x.shape[:axis], x.shape[axis] + count, *x.shape[axis + 1 :]), x.dtype, device=x.device)
    result[along(axis, before + _operations.argsort(order))] = new
    result[along(axis, _skipping(x.shape[axis], before[order]))] = x
    return result
