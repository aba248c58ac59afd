"""`print`, and the f-strings that show Values."""

from __future__ import annotations

import builtins
from typing import Any, NamedTuple

from .. import _core
from .._base import user_position
from .._functions.counted import is_traced
from .._functions.user_function import current
from .._small.array import SmallArray

_CONVERSIONS = {ord("s"): str, ord("r"): repr, ord("a"): ascii}


class Field(NamedTuple):
    value: Any
    conversion: int
    specification: str
    source: str


class Text(str):
    """As a string, it has the source of each Value in braces."""

    pattern: str
    values: list[Any]


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _pattern_of(x: Any, values: list[Any], specification: str = "") -> str | None:
    """Its format for the kernel, whose arguments join `values`. None if it holds no Value."""
    if isinstance(x, Text):
        values += x.values
        return x.pattern
    if is_traced(x):
        values.append(x)
        return f"{{:{specification}}}"
    if not (isinstance(x, SmallArray) or type(x) in (tuple, list)):
        return None
    before = len(values)
    parts = ", ".join(_pattern_of(each, values) or _escaped(repr(each)) for each in x)
    return None if len(values) == before else f"({parts})" if type(x) is tuple else f"[{parts}]"


def joined(*parts: str | Field) -> str:
    values: list[Any] = []
    shown, patterns = [], []
    for part in parts:
        pattern = None
        if isinstance(part, str):
            shown.append(part)
        elif (pattern := _pattern_of(part.value, values, part.specification)) is not None:
            shown.append(f"{{{part.source}}}")
        else:
            convert = _CONVERSIONS.get(part.conversion)
            shown.append(format(convert(part.value) if convert else part.value, part.specification))
        patterns.append(pattern or _escaped(shown[-1]))
    if not values:
        return "".join(shown)
    text = Text("".join(shown))
    text.pattern, text.values = "".join(patterns), values
    return text


def print(*given: Any, **options: Any) -> None:
    """A line for each element, if it shows a Value or the device decides whether it is printed."""
    traced = current()
    traced.act_on_host()
    values: list[Any] = []
    parts = [_pattern_of(x, values) or _escaped(str(x)) for x in given]
    if not values and traced.since < 0 and not traced.was_left():
        return builtins.print(*given, **options)
    if options.get("file") is not None or options.get("end") not in (None, "\n"):
        raise TypeError(
            "print: a kernel prints whole lines to standard output, so it takes no `end` or `file`"
        )
    _core.print(_escaped(options.get("sep", " ")).join(parts), tuple(values), user_position())
