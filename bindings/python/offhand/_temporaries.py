"""Tells an argument that nothing else refers to, so that a write to it would be lost."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from . import _core, _rows
from ._base import Array
from ._errors import Error


def _count_in_parameter(x: object) -> int:
    return sys.getrefcount(x)


def _count_in_starred(*arguments: object) -> int:
    for x in arguments:
        return sys.getrefcount(x)
    return 0


class _Counted:
    def __get__(self, x: object, owner: object = None) -> int:
        return sys.getrefcount(x)


# What the interpreter itself holds differs between versions, so it is measured.
IN_PARAMETER = _count_in_parameter(object())
IN_STARRED = _count_in_starred(object())
IN_DESCRIPTOR = type("Owner", (), {"count": _Counted()})().count


def is_unnamed(x: Array) -> bool:
    """Given that its count of references is a temporary's. Python 3.14 lends a local without counting."""
    if not _core.is_only_handle(x):
        return False
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals.get("__name__", "").startswith("offhand."):
        frame = frame.f_back
    return (
        sys.version_info < (3, 14) or frame is None or all(each is not x for each in frame.f_locals.values())
    )


class Part:
    """`real` or `imag`, which of a complex array is a copy that follows it and passes its writes on.

    That of a temporary, as in `ifft(x).real`, is a plain array.
    This is no `property`, as Python 3.12 holds fewer references for one once it has specialised the call.
    """

    def __init__(
        self,
        read: Callable[[Array], Array],
        write: Callable[[Array, Any], None],
        is_always_copy: bool = False,
    ) -> None:
        self.read, self.write, self.is_always_copy = read, write, is_always_copy

    def __get__(self, x: Array | None, owner: object = None) -> Any:
        if x is None:
            return self
        if x.dtype.kind != "c" and not self.is_always_copy:
            return self.read(x)
        if _core.is_scalar(x):
            return _core.as_scalar(self.read(x))
        is_dropped = sys.getrefcount(x) <= IN_DESCRIPTOR and not hasattr(x, "_row_of") and is_unnamed(x)
        if is_dropped:
            return self.read(x)
        if x.dtype.kind != "c":
            return _core.read_only(self.read(x))
        if _core.is_tracing():
            return self.read(x)
        source = _rows.Source(x, self.read, self.write)
        source.has_gaps = True
        return _rows.adopt(self.read(x), source)

    def __set__(self, x: Array, part: Any) -> None:
        self.write(x, part)


def refuse_write(x: Array) -> None:
    """For a write to what is about to be dropped. A copy that indexing made looks like part of its source."""
    if _core.is_scalar(x) and is_unnamed(x):
        raise Error(
            "the write would be lost, since a[i] and a sum are copies, as numbers are; write a[i] = x"
        )
    if _core.is_picked(x) and is_unnamed(x):
        raise Error(
            "the write would be lost, since a mask, an index array, take, real(z), imag(z) or a part of a "
            "temporary gives a copy, and nothing keeps this one; write through one subscript, as in "
            "a[indices, 0] = x or z.real[0] = x, or name the copy first"
        )


def as_item(x: Array) -> Array:
    """For the target of a `for`, which is dropped after its round."""
    return x if x.ndim else _core.as_element(x)
