"""Sorting, searching and sets. NaN sorts last. Where the size of a result depends on the data, it waits."""

from __future__ import annotations

from typing import NamedTuple

from . import _core, _operations
from ._base import Array, ArrayLike
from ._making import as_operand, as_operands
from ._numpy import complex_order

_KINDS = ("quicksort", "mergesort", "heapsort", "stable")


class UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


def _along(x: ArrayLike, axis: int | None, kind: str | None, order: object) -> tuple[ArrayLike, int]:
    # As in NumPy, the first letter is enough.
    if kind is not None and not any(name[0] == str(kind)[:1].lower() for name in _KINDS):
        raise ValueError(f"sort: kind is one of {_KINDS}, but got {kind!r}")
    if order is not None:
        raise ValueError("sort: `order` names the fields of records, and a device holds none; use lexsort")
    x = x if _core.is_tracing() else as_operand(x)
    return (_operations.reshape(x, -1), 0) if axis is None else (x, axis)


def _is_complex(x: ArrayLike) -> bool:
    """Those sort only upwards. Negating reverses their order, but leaves ties as they are and NaN last."""
    return isinstance(x, Array) and x.dtype.kind == "c"


def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """A sorted copy. The sort is always stable, whatever `kind` and `stable` say."""
    x, along = _along(a, axis, kind, order)
    if _is_complex(x):
        return -_operations.sort_complex(-x, along) if descending else _operations.sort_complex(x, along)
    return _operations.sort(x, along, descending=descending)


def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """The positions along the axis that the elements of `sort` come from."""
    x, along = _along(a, axis, kind, order)
    if _is_complex(x):
        return _operations.lexsort(-x if descending else x, axis=along)
    return _operations.argsort(x, along, descending=descending)


def searchsorted(a: ArrayLike, v: ArrayLike, side: str = "left", sorter: ArrayLike = None) -> Array:
    """For each of `v`, the position at which inserting it would keep `a` in order."""
    ordered, values = as_operands(a, v)
    if _is_complex(ordered) or _is_complex(values):
        return complex_order.searchsorted(ordered if sorter is None else ordered[sorter], values, side)
    return _operations.searchsorted(ordered, values, side, sorter)


def unique_counts(x: ArrayLike) -> UniqueCounts:
    """The distinct elements, and how often each occurs."""
    return UniqueCounts(*_operations.unique_counts(x))


def unique_inverse(x: ArrayLike) -> UniqueInverse:
    """The distinct elements, and the position among them of each element of `x`."""
    return UniqueInverse(*_operations.unique_inverse(x))


def unique_all(x: ArrayLike) -> UniqueAll:
    """The distinct elements, where each first occurs, the inverse, and the counts."""
    return UniqueAll(*_operations.unique_all(x))
