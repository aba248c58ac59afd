"""What rewritten code calls before it changes an object, and after it makes one."""

from __future__ import annotations

from array import array
from collections import deque
from collections.abc import Callable
from types import CellType
from typing import Any, NoReturn, TypeVar

from .._base import Small, user_line
from .._errors import CodeError, UnsetError
from .heap import contents_of, put
from .user_function import host_change, thread

T = TypeVar("T")

# The journal does not hold these, nor NumPy's arrays.
_OPAQUE = (set, deque, array, bytearray)


class Unset:
    """What a variable holds where it has no one value. Any use of it raises."""

    __slots__ = ("reason",)

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise UnsetError(f"{user_line()}: {self.reason}")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "ndim":
            raise AttributeError(name)
        self.refuse()


_BINARY = "add sub mul matmul truediv floordiv mod divmod pow and or xor lshift rshift"
_OTHERS = "lt le gt ge eq ne neg pos abs invert bool index int float round call iter len getitem setitem"
for _name in (*_BINARY.split(), *(f"r{name}" for name in _BINARY.split()), *_OTHERS.split()):
    setattr(Unset, f"__{_name}__", Unset.refuse)


def fresh(x: T) -> T:
    if (traced := thread.traced) is not None:
        traced.births[id(x)] = x, traced.clock
    return x


def fresh_cells(closure: Callable[[], Any]) -> None:
    for cell in closure.__closure__ or ():
        fresh(cell)


def changing(owner: T, name: str, is_reset: bool = False, key: str | None = None) -> T:
    """An object that a branch chose is a copy. Once either changes, the other no longer has one value."""
    if (traced := thread.traced) is None:
        return owner
    if isinstance(owner, _OPAQUE) or hasattr(type(owner), "flat"):
        if traced.birth_of(owner) < traced.since:
            raise host_change(name)
        traced.host_effects += 1
        return owner
    if not isinstance(owner, Small):
        traced.names[id(owner)] = name
        if is_reset and traced.since < 0:
            traced.reset.add((id(owner), key))
    traced.touch(owner)
    for other in traced.aliases_of(owner):
        reason = (
            f"`{name}`, which {user_line()} changes, is one object or another in different elements or "
            "rounds, and the change cannot reach those; change the original by name or with a[i, j], or "
            "else copy it where it is assigned"
        )
        if other.writes_through() if isinstance(other, Small) else traced.outlives_call(other):
            raise CodeError(f"{user_line()}: {reason}")
        traced.touch(other)
        for key, x in contents_of(other).items():
            put(other, key, (Unset(reason),) * len(x) if isinstance(other, Small) else Unset(reason))
    return owner


def changing_cell(closure: Callable[[], Any], name: str, is_reset: bool) -> None:
    cells: tuple[CellType, ...] = closure.__closure__ or ()
    changing(cells[0], name, is_reset)


def changing_global(name: str) -> None:
    if (traced := thread.traced) is not None:
        if traced.since >= 0:
            raise host_change(name)
        traced.host_effects += 1


def resizing(owner: Any, operation: str) -> None:
    """Before a change that no kernel can make, unless the object itself belongs to one round or branch."""
    if (traced := thread.traced) is None:
        return
    if traced.birth_of(owner) < traced.since:
        raise CodeError(
            f"{user_line()}: {operation} would change this {type(owner).__name__} once, while the function "
            "is traced, and not each time that the branch or loop runs; keep the values in an oh.Local, with "
            "a count"
        )
    changing(owner, f"a {type(owner).__name__}")


def expect_unshared(items: T) -> T:
    """Refuses to use up an iterator that was made before the kernel's branch or loop."""
    traced = thread.traced
    if traced is not None and hasattr(type(items), "__next__") and 0 <= traced.birth_of(items) < traced.since:
        raise CodeError(
            f"{user_line()}: this would use up the iterator once, while the function is traced, and not as "
            "often as the device decides; make it a list"
        )
    return items
