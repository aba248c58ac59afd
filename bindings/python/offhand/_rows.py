"""NumPy gives a view for `m[i]`. With `i` on the device it is a copy, which passes its writes on to `m`, and
is gathered again when `m` has been written."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any

from . import _core
from ._base import Array


class Source:
    def __init__(self, array: Array, key: tuple[Any, ...]) -> None:
        self.array, self.key, self.writes = array, key, _core.count_writes(array)

    def gather(self) -> Array:
        row: Array = self.array[self.key]
        self.writes = row._row_of.writes
        return row[...]


_alive: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()


def adopt(row: Array, x: Array, key: tuple[Any, ...]) -> Array:
    kept = tuple(item.copy() if isinstance(item, Array) else item for item in key)
    row._row_of = Source(x, kept)
    _core.mark_row(row, row)
    _alive[id(row)] = row
    return row


def refresh(row: Array) -> None:
    source = row._row_of
    if source.writes != _core.count_writes(source.array) and not _core.is_tracing():
        _core.mark_row(row, source.gather())


def refresh_all() -> None:
    """Before a user function, which may capture any of them and cannot gather."""
    if _alive:
        for row in list(_alive.values()):
            refresh(row)


def write(row: Array, change: Callable[[Array], Any]) -> None:
    now = row.copy()
    change(now)
    row._row_of.array[row._row_of.key] = now
