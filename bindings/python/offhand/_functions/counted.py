"""A `range` whose bounds may be Values, and what is computed from one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, ClassVar, NoReturn

from .. import _core, _operations
from .._base import Array, Small, Value, user_line, user_position
from .._errors import CodeError


def is_traced(x: Any) -> bool:
    """Whether it is a number that only the device knows."""
    return isinstance(x, Value) or (isinstance(x, Array) and x.ndim == 0 and _core.is_tracing())


def holds_values(x: Any) -> bool:
    """Whether it is such a number or a small array, or has one in its tuples and lists."""
    return (
        is_traced(x) or isinstance(x, Small) or (isinstance(x, (tuple, list)) and any(map(holds_values, x)))
    )


def python_int(x: Any) -> Any:
    return _core.as_weak(_core.new_variable(x, _core.result_type(0)), False) if is_traced(x) else x


class Counted:
    """`item(k)` for each `k` of a range. As the head of a `for`, it can become a loop of the kernel."""

    __slots__ = ("item", "start", "step", "stop")
    folds: ClassVar[dict[str, Callable[..., Any]]] = {}  # its methods, which are set as the package starts

    def __init__(self, start: Any, stop: Any, step: Any, item: Callable[[Any], Any] | None = None) -> None:
        self.start, self.stop, self.step, self.item = start, stop, step, item

    def on_host(self) -> range | None:
        bounds = self.start, self.stop, self.step
        return None if any(map(is_traced, bounds)) else range(*bounds)

    def mapped(self, function: Callable[[Any], Any]) -> Counted:
        item = self.item
        return Counted(self.start, self.stop, self.step, (lambda k: function(item(k))) if item else function)

    def count(self) -> Any:
        if (known := self.on_host()) is not None:
            return len(known)
        distance = python_int(self.stop) - python_int(self.start)
        rounds = (
            distance if type(self.step) is int and self.step == 1 else -(-distance // python_int(self.step))
        )
        return python_int(_operations.maximum(rounds, 0))

    def at(self, position: Any) -> Any:
        is_plain = type(self.start) is type(self.step) is int and (self.start, self.step) == (0, 1)
        k = position if is_plain else python_int(self.start) + position * python_int(self.step)
        return self.item(k) if self.item else k

    def __getitem__(self, position: Any) -> Any:
        count = self.count()
        position = position + count if isinstance(position, int) and position < 0 else position
        _core.check(
            (position >= 0) & (position < count),
            "IndexError: outside the slice or the range",
            user_position(),
        )
        return self.at(position)

    def __getattr__(self, name: str) -> Any:
        if name in self.folds:
            return partial(self.folds[name], self)
        if name.startswith("_") or name in ("ndim", "flat"):
            raise AttributeError(name)
        self._refuse()

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise CodeError(
            f"{user_line()}: only the device knows how long this is, so it cannot become a list or an "
            "array; write a `for` statement, or sum, min, max, any or all of it or of a generator"
        )

    __array__ = __matmul__ = __rmatmul__ = __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = (
        _refuse
    )

    def __iter__(self) -> Iterator[Any]:
        if (known := self.on_host()) is None:
            self._refuse()
        return map(self.item, known) if self.item else iter(known)
