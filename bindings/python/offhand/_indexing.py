"""Subscripts with masks and index arrays, as in NumPy, and the functions that take indices.

A bad index in a device array raises IndexError from the first read or `sync()` that depends on it.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from . import _core, _operations, _rows
from ._base import NUMBERS, Array, ArrayLike, Flat, as_axis, user_position
from ._dtypes import int64
from ._errors import ShapeError
from ._making import as_operand, holds_arrays, is_from_numpy, zeros
from ._numpy.arguments import in_mode, into
from ._numpy.manipulation import broadcast_shapes
from ._small import tables

_WHOLE = slice(None)


def _as_indices(indices: ArrayLike, near: Array, kinds: str = "iu") -> Array:
    result = as_operand(indices, near)
    if result.size == 0 and isinstance(indices, (list, tuple, range)):
        return result.astype(int64)
    if result.dtype.kind not in kinds:
        raise IndexError(f"arrays used as indices must be of integer or boolean type, but got {result.dtype}")
    return result


def _as_subscript(item: Any, x: Array) -> Any:
    """An int, a slice, None, `...` or an Array."""
    if item is None or item is ... or isinstance(item, slice):
        return item
    if isinstance(item, (bool, Array, list, tuple, range)) or hasattr(item, "__array_ufunc__"):
        return _as_indices(item, x, "biu")
    if hasattr(item, "__index__"):
        return operator.index(item)
    if hasattr(item, "__array__"):
        return _as_indices(item, x, "biu")
    raise IndexError(
        f"an index is an integer, a slice, None, ... or an integer or boolean array, but got {item!r}"
    )


def _is_mask(item: Any) -> bool:
    return isinstance(item, Array) and item.dtype.kind == "b"


def _axes_named(item: Any) -> int:
    return item.ndim if _is_mask(item) else int(item is not None and item is not ...)


def _check_mask(mask: Array, shape: tuple[int, ...], axis: int) -> None:
    if any(own not in (0, extent) for own, extent in zip(mask.shape, shape[axis:], strict=False)):
        raise IndexError(f"a mask of shape {mask.shape} does not match shape {shape} from axis {axis}")


def _check_broadcast(shapes: list[tuple[int, ...]]) -> None:
    try:
        broadcast_shapes(*shapes)
    except ShapeError:
        raise IndexError(f"index arrays must broadcast together, but their shapes are {shapes}") from None


def check_host_indices(given: Any, extent: int, axis: int, from_end: bool = True) -> None:
    """Indices that came from the host can fail at once, as in NumPy."""
    if isinstance(given, (Array, Flat)):
        return
    import numpy as np

    host = np.asarray(given.__array__() if hasattr(given, "__array__") else given)
    for index in (int(host.min()), int(host.max())) if host.size else ():
        if not -extent * from_end <= index < extent:
            raise IndexError(f"index {index} is out of bounds for axis {axis} with size {extent}")


class Key:
    """A subscript, as NumPy reads it."""

    def __init__(self, x: Array, key: Any) -> None:
        self.x = x
        self.given = key if isinstance(key, tuple) else (key,)
        self.items = tuple(_as_subscript(item, x) for item in self.given)
        self.is_simple = not any(isinstance(item, Array) for item in self.items)
        self.spare_axes = x.ndim - sum(map(_axes_named, self.items))
        if self.spare_axes < 0:
            raise IndexError(f"too many indices for an array of shape {x.shape}")
        if sum(item is ... for item in self.items) > 1:
            raise IndexError("an index can only have a single ellipsis ('...')")

    def lone_mask(self) -> Array | None:
        first = self.items[0]
        if not (_is_mask(first) and first.ndim and all(item is ... for item in self.items[1:])):
            return None
        return first if first.shape == self.x.shape[: first.ndim] else None

    def masked_view(self) -> tuple[Array, Array] | None:
        """If one mask is the only array: the view of the other items, and the mask spread over it."""
        mask, *others = (item for item in self.items if isinstance(item, Array))
        if others or not (_is_mask(mask) and mask.ndim):
            return None
        at = next(place for place, item in enumerate(self.items) if item is mask)
        before = self.items[:at]
        spare = self.spare_axes if any(item is ... for item in before) else 0
        axis = sum(map(_axes_named, before)) + spare
        if mask.shape != self.x.shape[axis : axis + mask.ndim]:
            return None
        closing = () if any(item is ... for item in self.items) else (...,)
        view = self.x[(*before, *[_WHOLE] * mask.ndim, *self.items[at + 1 :], *closing)]
        leading = sum(item is None or isinstance(item, slice) for item in before) + spare
        trailing = view.ndim - leading - mask.ndim
        return view, _operations.broadcast_to(mask[(..., *[None] * trailing)], view.shape)

    def split(self) -> tuple[Array, list[Array | int | None]]:
        """A view, and what picks along its leading axes; None takes an axis whole."""
        simple: list[Any] = []
        picks: list[Array | int | None] = []
        axis = 0
        for item, given in zip(self.items, self.given, strict=True):
            if item is ...:
                simple += [_WHOLE] * self.spare_axes
                picks += [None] * self.spare_axes
                axis += self.spare_axes
            elif item is None or isinstance(item, slice):
                simple.append(item)
                picks.append(None)
            elif not _is_mask(item):
                check_host_indices(given if isinstance(item, Array) else item, self.x.shape[axis], axis)
                simple.append(_WHOLE)
                picks.append(item)
            elif item.ndim == 0:
                simple.append(None)
                picks.append(zeros(int(item), int64, device=self.x.device))
            else:
                _check_mask(item, self.x.shape, axis)
                simple += [_WHOLE] * item.ndim
                picks += _operations.nonzero(item)
            axis += _axes_named(item)
        _check_broadcast([pick.shape for pick in picks if isinstance(pick, Array)])
        view = self.x[(*simple, ...)]
        if self._picks_are_adjacent():
            return view, picks
        picked = [axis for axis, pick in enumerate(picks) if pick is not None]
        return _operations.moveaxis(view, picked, list(range(len(picked)))), [picks[axis] for axis in picked]

    def _picks_are_adjacent(self) -> bool:
        places = [place for place, item in enumerate(self.items) if isinstance(item, (int, Array))]
        return places[-1] - places[0] == len(places) - 1


def _leading_picks(x: Array, key: Any) -> list[Array | int | None] | None:
    """The usual key, which needs no parsing: good ints, and at least one index array, all of one shape."""
    picks = list(key) if type(key) is tuple else [key]
    shape = None
    for pick, extent in zip(picks, x.shape, strict=False):
        if type(pick) is int and -extent <= pick < extent:
            continue
        if not isinstance(pick, Array) or pick.dtype.kind not in "iu" or shape not in (None, pick.shape):
            return None
        shape = pick.shape
    return picks if shape is not None and len(picks) <= x.ndim else None


def _is_whole_mask(x: Array, key: Any) -> bool:
    return _is_mask(key) and key.ndim > 0 and key.shape == x.shape


def get_item(x: Array, key: Any) -> Any:
    if _core.is_tracing():
        return tables.load(x, key)
    if _is_whole_mask(x, key):
        return _core.select_masked(x, key)
    if (picks := _leading_picks(x, key)) is not None:
        return _as_picked(x, picks, _core.gather(x, picks, user_position()))
    parsed = Key(x, key)
    if parsed.is_simple:
        return x[parsed.items]
    if (mask := parsed.lone_mask()) is not None:
        return _core.select_masked(x, mask)
    return _as_picked(x, parsed.items, _core.gather(*parsed.split(), user_position()))


def _as_picked(x: Array, items: Sequence[Any], result: Array) -> Any:
    if result.ndim and all(map(_is_position, items)):
        return _rows.adopt(result, _row_at(x, items))
    return _core.as_scalar(result)


def _row_at(x: Array, items: Sequence[Any]) -> _rows.Source:
    key = tuple(item.copy() if isinstance(item, Array) else item for item in items)
    return _rows.Source(
        x,
        lambda now: _core.gather(*Key(now, key).split(), user_position()),
        lambda now, row: now.__setitem__(key, row),
    )


def _is_position(item: Any) -> bool:
    return not isinstance(item, Array) or (item.ndim == 0 and item.dtype.kind != "b")


def set_item(x: Array, key: Any, values: Any) -> None:
    if _core.is_tracing():
        return tables.store(x, key, values)
    if values is None:
        raise TypeError("assign: needs an array or a number, but got None; for a missing value, write nan")
    if _is_whole_mask(x, key):
        return _core.assign_masked(x, key, values)
    if (picks := _leading_picks(x, key)) is not None:
        return _core.scatter(x, picks, "set", values, user_position())
    parsed = Key(x, key)
    if parsed.is_simple:
        x[parsed.items] = values
    elif (mask := parsed.lone_mask()) is not None:
        _core.assign_masked(x, mask, values)
    elif (isinstance(values, NUMBERS) or getattr(values, "ndim", None) == 0) and (
        masked := parsed.masked_view()
    ):
        _core.assign_masked(*masked, values)  # With no wait for the count of true elements.
    else:
        _core.scatter(*parsed.split(), "set", values, user_position())


def combine_at(x: Array, key: Any, how: str, values: ArrayLike) -> None:
    """NumPy's `ufunc.at`."""
    parsed = Key(x, key)
    if parsed.is_simple:
        parsed = Key(x, (True, *parsed.items))
    _core.scatter(*parsed.split(), how, values, user_position())


def _check_taken(x: Array, indices: ArrayLike, axis: int | None, operation: str) -> None:
    is_on_host = is_from_numpy(indices) or (
        isinstance(indices, (int, list, tuple, range)) and not holds_arrays(indices)
    )
    if is_on_host and not _core.is_tracing():
        at = 0 if axis is None else as_axis(axis, x.ndim, operation)
        check_host_indices(indices, x.size if axis is None else x.shape[at], at)


def take(
    a: ArrayLike, indices: ArrayLike, axis: int | None = None, out: Any = None, mode: str = "raise"
) -> Array:
    """The elements at these positions along an axis; with none, in row-major order.

    A position outside the axis raises, or by `mode` is wrapped or clipped.
    """
    source = as_operand(a, indices if isinstance(indices, Array) else None)
    source = source if source.ndim else source[None]
    positions = _as_indices(indices, source, "biu")
    if mode == "raise":
        _check_taken(source, indices, axis, "take")
    if positions.dtype.kind == "b" or mode != "raise":
        extent = source.size if axis is None else source.shape[as_axis(axis, source.ndim, "take")]
        positions = in_mode(positions.astype(int64), extent, mode, "take")
    return into(out, _operations.take(source, positions, axis))


def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: int | None = -1) -> Array:
    """As `take`, but each row along the axis has its own indices, as `argsort` gives them."""
    source = as_operand(arr, indices if isinstance(indices, Array) else None)
    if axis is None:
        source, axis = source.ravel(), 0
    positions = _as_indices(indices, source)
    _check_taken(source, indices, axis, "take_along_axis")
    return _operations.take_along_axis(source, positions, axis)


def _scatter(
    how: Callable[..., None], x: Array, indices: ArrayLike, values: ArrayLike, axis: int | None
) -> None:
    how(x, _as_indices(indices, x) if isinstance(x, Array) else indices, values, axis)


def scatter(x: Array, indices: ArrayLike, values: ArrayLike, /, axis: int | None = None) -> None:
    """Writes to the elements that `take` would read. Among duplicate indices the last write wins."""
    _scatter(_operations.scatter, x, indices, values, axis)


def scatter_add(x: Array, indices: ArrayLike, values: ArrayLike, /, axis: int | None = None) -> None:
    """Adds to the elements that `take` would read. Every duplicate counts."""
    _scatter(_operations.scatter_add, x, indices, values, axis)


def scatter_min(x: Array, indices: ArrayLike, values: ArrayLike, /, axis: int | None = None) -> None:
    """Lowers the elements that `take` would read to the values."""
    _scatter(_operations.scatter_min, x, indices, values, axis)


def scatter_max(x: Array, indices: ArrayLike, values: ArrayLike, /, axis: int | None = None) -> None:
    """Raises the elements that `take` would read to the values."""
    _scatter(_operations.scatter_max, x, indices, values, axis)


def bincount(
    x: ArrayLike, /, weights: ArrayLike = None, minlength: int = 0, *, length: int | None = None
) -> Array:
    """How often each of 0, 1, 2... occurs, or the sum of its weights.

    Without a `length`, it waits for the largest element. An element outside the length is a bad index.
    """
    bins = as_operand(x)
    if minlength < 0:
        raise ShapeError(f"bincount: minlength cannot be negative, but is {minlength}")
    is_empty_list = bins.size == 0 and not hasattr(x, "dtype")
    bins = _as_indices(bins.astype(int64) if bins.dtype.kind == "b" or is_empty_list else bins, bins)
    if length is None and minlength:
        length = max(minlength, int(bins.max()) + 1 if bins.size else 0)
    return _operations.bincount(bins, weights, length)
