"""Python ints that tell the compiled module more than their number."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .user_function import thread


class Wide(int):
    """A Python int that stays int64 beside narrower integers, for the length of one assignment."""

    __slots__ = ()


class Literal(int):
    """The last index of a subscript, where the source gives it as a number."""

    __slots__ = ()


def _keeping_width(name: str) -> Callable[[int, Any], Any]:
    return lambda self, other: widened(getattr(int, name)(self, other))


for _name in ("add", "sub", "mul", "floordiv", "mod", "and", "or", "xor", "lshift", "rshift"):
    for _form in (f"__{_name}__", f"__r{_name}__"):
        setattr(Wide, _form, _keeping_width(_form))


def widened(x: Any) -> Any:
    return Wide(x) if type(x) is int and thread.traced is not None else x


def settled(x: Any) -> Any:
    return int(x) if type(x) is Wide else x
