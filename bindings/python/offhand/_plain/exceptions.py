"""`assert`, `raise` and `try`. A kernel has no exceptions: an element that meets one stops with a fault."""

from __future__ import annotations

from typing import Any

from .. import _core
from .._base import user_line, user_position
from .._errors import CodeError
from .._functions.counted import is_traced
from .._functions.user_function import thread
from .branches import SCOPE, unwind

# What Python would raise for some elements, where Offhand's arithmetic goes on or faults.
_PER_ELEMENT = (ArithmeticError, AssertionError, IndexError, ValueError)


def becomes_fault(raised: Any) -> bool:
    """It does where the device decides whether the line runs."""
    traced, kind = thread.traced, raised if isinstance(raised, type) else type(raised)
    if traced is None or _core.mark() & SCOPE == traced.catching or kind in (AttributeError, StopIteration):
        return False
    traced.raised.append(kind)
    message = "" if raised is kind else str(raised)
    _core.check(False, f"{kind.__name__}: {message}" if message else kind.__name__, user_position())
    return True


def may_fail(condition: Any) -> bool:
    return is_traced(condition) or not condition


def asserted(condition: Any, source: str, *message: Any) -> None:
    text = str(message[0]) if message else f"assert {source}"
    if is_traced(condition):
        _core.check(condition, text, user_position())
    elif not becomes_fault(AssertionError(text)):
        raise AssertionError(*message)


class Attempt:
    """The body of a `try`, or of a `with`, which may catch too."""

    def __init__(self, catches: bool) -> None:
        self.traced = traced = thread.traced
        self.has_traced = False
        if traced is not None:
            self.line, self.start, self.outer = user_line(), _core.mark(), traced.catching
            self.blocks, self.exits, self.raised = (
                len(traced.blocks),
                traced.count_exits(),
                len(traced.raised),
            )
            if catches:
                traced.catching = self.start & SCOPE

    def end(self) -> None:
        if (traced := self.traced) is not None:
            traced.catching = self.outer
            unwind(self.blocks)
            self.has_traced = _core.mark() != self.start

    def refuse(self, has_finally: bool, *caught: Any) -> None:
        """After a body that did work on the device. `caught` is what the handlers swallow."""
        assert self.traced is not None
        kinds = [kind for each in caught for kind in (each if isinstance(each, tuple) else (each,))]
        possible = (*_PER_ELEMENT, *self.traced.raised[self.raised :])
        if (has_finally and self.traced.count_exits() > self.exits) or any(
            issubclass(kind, other) or issubclass(other, kind) for kind in kinds for other in possible
        ):
            raise CodeError(
                f"{self.line}: `try` cannot run on a device, where nothing raises; test for the case with "
                "`if`"
            )
