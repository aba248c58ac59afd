"""Sorting, searching and sets. NaN sorts last. Where the size of a result depends on the data, it waits."""

from __future__ import annotations

from typing import NamedTuple

from . import _core
from ._base import NUMBERS, Array, ArrayLike, as_axis
from ._dtypes import iinfo, result_type
from ._making import as_operand, as_operands, full
from ._manipulation import concat
from ._reductions import as_ordered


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


def _sort(name: str, x: ArrayLike, axis: int | None, descending: bool) -> Array:
    source = as_ordered(x, name)
    if axis is None:
        source, axis = source.ravel(), 0
    return _core.sort(name == "argsort", source, as_axis(axis, source.ndim, name), bool(descending))


def sort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool = True,
) -> Array:
    """A sorted copy. The sort is always stable, whatever `kind` and `stable` say."""
    return _sort("sort", x, axis, descending)


def argsort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool = True,
) -> Array:
    """The positions along the axis that the elements of `sort` come from."""
    return _sort("argsort", x, axis, descending)


def searchsorted(x1: ArrayLike, x2: ArrayLike, /, side: str = "left", sorter: ArrayLike = None) -> Array:
    """For each of `x2`, the position at which inserting it would keep `x1` in order."""
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: side is 'left' or 'right', but got {side!r}")
    ordered, values = (as_ordered(x, "searchsorted") for x in as_operands(x1, x2))
    order = None if sorter is None else as_operand(sorter, ordered)
    return _core.as_scalar(
        _core.searchsorted(ordered, values, result_type(ordered, values), side == "right", order)
    )


def nonzero(x: ArrayLike, /) -> tuple[Array, ...]:
    """For each axis, the positions of the elements that are not zero."""
    return tuple(_core.nonzero(as_operand(x)))


def unique_values(x: ArrayLike, /) -> Array:
    """The distinct elements, in rising order. Every NaN is one of its own."""
    return _core.unique(as_operand(x), False, False, False)[0]


def unique_counts(x: ArrayLike, /) -> UniqueCounts:
    """The distinct elements, and how often each occurs."""
    return UniqueCounts(*_core.unique(as_operand(x), False, False, True))


def unique_inverse(x: ArrayLike, /) -> UniqueInverse:
    """The distinct elements, and the position among them of each element of `x`."""
    return UniqueInverse(*_core.unique(as_operand(x), False, True, False))


def unique_all(x: ArrayLike, /) -> UniqueAll:
    """The distinct elements, where each first occurs, the inverse, and the counts."""
    return UniqueAll(*_core.unique(as_operand(x), True, True, True))


def isin(x1: ArrayLike, x2: ArrayLike, /, *, invert: bool = False) -> Array:
    """Whether each element of `x1` is somewhere in `x2`."""
    found: Array
    if type(x2) in NUMBERS:
        found = as_operand(x1) == x2
    elif type(x1) in NUMBERS:
        found = (as_operand(x2) == x1).any()
    else:
        found = _find(*as_operands(x1, x2))
    return ~found if invert else found


def _find(elements: Array, members: Array) -> Array:
    members = _within(members, elements)
    if members.size == 0:
        return full(elements.shape, False, device=elements.device)
    if result_type(elements, members).kind == "c":
        labels = unique_inverse(concat([elements, members], None)).inverse_indices
        return _find(labels[: elements.size].reshape(elements.shape), labels[elements.size :])
    ordered = sort(members, None)
    return ordered.take(searchsorted(ordered, elements).clip(max=ordered.size - 1)) == elements


def _within(members: Array, elements: Array) -> Array:
    """Integers that can be searched exactly, where promotion would round them to float64."""
    if {elements.dtype.kind, members.dtype.kind} != {"i", "u"} or result_type(elements, members).kind != "f":
        return members
    limits = iinfo(elements.dtype)
    return members[(members >= limits.min) & (members <= limits.max)].astype(elements.dtype)
