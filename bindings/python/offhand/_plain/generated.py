"""A comprehension that is the argument of `sum` or its kin."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any


class Generated:
    """`element(x) for x in source if keeps(x)`. Where it is nested, each element is another of these."""

    __slots__ = ("element", "is_nested", "keeps", "source")

    def __init__(
        self,
        source: Iterable[Any],
        element: Callable[[Any], Any] | None = None,
        keeps: Callable[[Any], Any] | None = None,
        is_nested: bool = False,
    ) -> None:
        self.source, self.keeps, self.is_nested = source, keeps, is_nested
        self.element = element or (lambda x: x)

    def __iter__(self) -> Iterator[Any]:
        for x in self.source:
            if self.keeps is None or self.keeps(x):
                yield from self.element(x) if self.is_nested else (self.element(x),)

    def passed_to(self, function: Callable[..., Any], is_list: bool) -> Callable[..., Any]:
        if hasattr(function, "takes_generated"):
            return partial(function, self)
        return partial(function, list(self) if is_list else iter(self))
