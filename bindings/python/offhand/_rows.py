"""NumPy gives views that strides cannot describe here: `m[i]` with `i` on the device, and `view(dtype)`.

Each is a copy that follows its source. It passes its writes on, and is made again when the source has been
written. So is any view of one.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from typing import Any

from . import _core
from ._base import Array


def count_writes(x: Array) -> int:
    """It grows whenever the elements may have changed."""
    source: Source | None = getattr(x, "_row_of", None)
    return _core.count_writes(x) if source is None else count_writes(source.array)


class Source:
    """`read(array)` makes the copy, and `write(array, changed)` stores it."""

    has_gaps = False  # in NumPy's view, as the real parts of complex numbers have

    def __init__(
        self, array: Array, read: Callable[[Array], Array], write: Callable[[Array, Array], None] | None
    ) -> None:
        self.array = array if hasattr(array, "_row_of") else array[...]  # Its own shape may be assigned to.
        self.read, self.write, self.writes = read, write, count_writes(array)


_alive: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()


def adopt(row: Array, source: Source) -> Array:
    row._row_of = source
    _core.mark_row(row, row)
    _alive[id(row)] = row
    return row


class _Part(Source):
    """A view of such a copy, by a list of steps, so that views of views do not nest."""

    def __init__(self, whole: Array, steps: tuple[Callable[[Array], Array], ...]) -> None:
        def take(x: Array) -> Array:
            return functools.reduce(lambda view, step: step(view), steps, x)

        def store(now: Array, part: Array) -> None:
            write(now, lambda copy: take(copy).__setitem__(..., part))

        super().__init__(
            whole, lambda now: take(_core.read_only(now)), store if whole._row_of.write else None
        )
        self.steps, self.has_gaps = steps, whole._row_of.has_gaps


def has_gaps(x: Array) -> bool:
    return hasattr(x, "_row_of") and x._row_of.has_gaps and x.size > 1


def follow(row: Array, step: Callable[[Array], Array]) -> Array:
    """`step(row)`, where that gives a view."""
    source = row._row_of
    part = _Part(source.array, (*source.steps, step)) if isinstance(source, _Part) else _Part(row, (step,))
    return adopt(step(_core.read_only(row)), part)


def refresh(row: Array) -> None:
    source = row._row_of
    if source.writes != (writes := count_writes(source.array)) and not _core.is_tracing():
        source.writes = writes
        _core.mark_row(row, source.read(source.array))


def refresh_all() -> None:
    """Before a user function, which may capture any of them and cannot make a copy."""
    if _alive:
        for row in list(_alive.values()):
            refresh(row)


def write(row: Array, change: Callable[[Array], Any]) -> None:
    source = row._row_of
    if source.write is None:
        raise ValueError("assign: this view is read-only; write to its source, or take a copy() of it")
    now = row.copy()
    change(now)
    source.write(source.array, now)
