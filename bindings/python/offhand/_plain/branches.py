"""`if`, the expressions that short-circuit, and the blocks that `return`, `break` and `continue` leave."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from .. import _core, _dtypes, _operations
from .._base import Array, Small, Value, user_line, user_position
from .._errors import CodeError
from .._functions.changes import Unset
from .._functions.counted import is_traced
from .._functions.user_function import current, thread
from .joins import Edge, Need, Partly, Site, join

SCOPE = (1 << 32) - 1  # the bits of a mark that name its scope
_RESULT = (Need.LIVE,)


class Branch:
    """An `if` of the kernel. Both sides run on the host, each from the same state."""

    __slots__ = ("before", "clock", "edges", "entry", "outer_since", "site", "start", "traced")

    def __init__(self, site: Site, condition: Any, entry: Sequence[Any]) -> None:
        self.traced = traced = current()
        self.site, self.entry = site, entry
        self.start = _core.open_when(condition)
        self.before = traced.snapshot()
        self.outer_since = traced.since
        self.clock = traced.since = traced.clock

    def otherwise(self, is_live: bool, *values: Any) -> tuple[Any, ...]:
        traced = self.traced
        self.edges: list[Edge] = [(_core.open_otherwise(), values, traced.snapshot())]
        if not is_live:
            self.edges.clear()
        if traced.touched:
            traced.restore(self.before)
        return True, *self.entry

    def merge(self, is_live: bool, *values: Any) -> tuple[Any, ...]:
        traced, site, edges = self.traced, self.site, self.edges
        mark = _core.close()
        traced.since = self.outer_since
        if is_live:
            edges.append((mark, values, traced.snapshot()))
        if not edges:
            return False, *values
        return True, *join(traced, site, self.start, self.clock, edges, site.needs, self.entry)


class If(Site):
    def branch(self, condition: Any, *entry: Any) -> Branch | bool:
        return Branch(self, condition, entry) if is_traced(condition) else bool(condition)


class Block:
    """A stretch of code with several ways to its end. Outside a trace it only keeps the variables."""

    __slots__ = ("certain", "clock", "edges", "index", "is_target", "start", "traced")

    def __init__(self) -> None:
        self.traced = traced = thread.traced
        self.edges: list[Edge] = []
        self.is_target = False  # It stays so if its edges are taken back, and then still ends in a guard.
        self.certain: Sequence[Any] | None = None  # the variables, if the host knows that it was left
        if traced is not None:
            self.index = _core.count_constructs()
            self.start = _core.open_block()
            self.clock = traced.clock = traced.clock + 1
            traced.blocks.append(self)

    def leave(self, *values: Any) -> bool:
        traced = self.traced
        if traced is None or not (self.edges or (_core.mark() ^ self.start) & SCOPE):
            self.certain = values
        else:
            self.is_target = True
            self.edges.append((_core.leave(self.index, False), values, traced.snapshot()))
        return False

    def close(
        self, site: Site, needs: Sequence[Need], entry: Sequence[Any], values: Sequence[Any] | None
    ) -> Sequence[Any] | None:
        """`values` are the variables of the path that runs into the end. None stands for no path."""
        if self.certain is not None:
            values = self.certain
        if (traced := self.traced) is None:
            return values
        traced.blocks.pop()
        mark = _core.close()
        if not (edges := self.edges) and (values is None or not self.is_target):
            return values
        if values is not None:
            edges.append((mark, values, traced.snapshot()))
        return join(traced, site, self.start, self.clock, edges, needs, entry)


def unwind(blocks: int) -> None:
    """After an exception: closes the blocks that it left, as far as the device had no part in them."""
    traced = thread.traced
    while traced is not None and len(traced.blocks) > blocks:
        block = traced.blocks.pop()
        if not block.edges and _core.count_constructs() == block.index + 1:
            _core.close()


class Call(Block):
    """One run of a function."""

    __slots__ = ()

    def abandon(self) -> None:
        if self.traced is not None and self in self.traced.blocks:
            unwind(self.traced.blocks.index(self))

    def finish(self, site: Site, is_live: bool, result: Any = None) -> Any:
        if is_live and not self.is_target and self.traced is not None:
            self.traced.blocks.pop()
            _core.close()
            return result
        results = [edge[1][0] for edge in self.edges] + [result] * is_live + list(self.certain or ())
        if self.edges and any(each is None for each in results) and any(each is not None for each in results):
            self.close(site, (Need.DEAD,), (None,), (result,) if is_live else None)
            return Unset(
                f"the function at {site.line} returns a value on only some of its paths, and None on "
                "others; return a number there too, with a flag if you need one"
            )
        values = self.close(site, _RESULT, (None,), (result,) if is_live else None)
        return 0 if values is None else values[0]  # No element gets here, if every path raised.


def tested(x: Any) -> Any:
    """Python would not let the `__bool__` or `__len__` of a user's class give a Value."""
    if isinstance(x, (bool, Value, Array, Small)):
        return x
    method = getattr(type(x), "__bool__", None) or getattr(type(x), "__len__", None)
    return method(x) if type(method) is FunctionType else x


def truth(x: Any) -> Any:
    if not is_traced(x):
        return bool(x)
    return x if x.dtype is _dtypes.bool else x != 0


def select(condition: Any, first: Any, second: Any, site: Site | None = None) -> Any:
    """`first if condition else second`, for two that are computed already."""
    if not is_traced(condition):
        return first if condition else second
    if (number := _core.select(condition, first, second)) is not None:
        return number
    branch = Branch(site or Site(user_line(), ("the result",), _RESULT), condition, (None,))
    branch.otherwise(True, first)
    return branch.merge(True, second)[1]


def negated(x: Any) -> Any:
    return _operations.logical_not(x) if is_traced(x) else not x


@dataclass(eq=False)
class Choice(Site):
    """`and`, `or` or a conditional expression. Its first operand waits on a stack while the others are
    evaluated."""

    is_pure: bool = False  # The later operands load and call nothing, so they need no branch.
    is_test: bool = False  # Only its truth matters.

    def guard(self, x: Any) -> Any:
        """True where the next operand must be evaluated."""
        if not is_traced(x):
            thread.operands.append([self, None, None, None, thread.compared])
            return x
        branch = None if self.is_pure else Branch(self, x, (None,))
        thread.operands.append([self, x, branch, None, thread.compared])
        return True

    def unless(self, x: Any) -> Any:
        """The same for `or`, which goes on after what is false."""
        if not is_traced(x):
            return self.guard(x)
        branch = None if self.is_pure else Branch(self, _operations.logical_not(x), (None,))
        thread.operands.append([self, x, branch, None, None])
        return False

    def _pending(self) -> list[Any]:
        operands = thread.operands
        while operands[-1][0] is not self:  # An exception left it.
            operands.pop()
        return operands[-1]  # type: ignore[no-any-return]

    def middle(self) -> Any:
        return self._pending()[4]

    def assigned(self, x: Any, old: Any) -> Any:
        """For `:=` in a later operand."""
        pending = thread.operands[max(at for at, each in enumerate(thread.operands) if each[0] is self) :]
        if (branch := next((each[2] for each in pending if each[2] is not None), None)) is None:
            return x
        marks, numbers = [branch.start, _core.mark()], (old, x)
        if type(old) is Unset:
            del marks[0]
        merged = _core.merge(branch.start, marks, numbers[-len(marks) :], None)
        if merged is None:
            raise CodeError(
                f"{self.line}: where the device decides whether `:=` runs, it can assign only a number"
            )
        return merged

    def _ended(self, last: Any, is_and: bool) -> Any:
        _, x, branch, _, _ = self._pending()
        thread.operands.pop()
        if x is None:
            return last
        is_bool = x.dtype is _dtypes.bool
        if self.is_test:
            last = truth(last)
        if branch is not None:
            branch.otherwise(True, last)
            return branch.merge(True, not is_and if is_bool or self.is_test else x)[1]
        if self.is_test or (is_bool and (type(last) is bool or getattr(last, "dtype", None) is _dtypes.bool)):
            if type(last) is bool:
                return x if last is is_and else last
            return (_operations.logical_and if is_and else _operations.logical_or)(x, last)
        return select(x, last, x, self) if is_and else select(x, x, last, self)

    def conjoined(self, last: Any) -> Any:
        return self._ended(last, True)

    def disjoined(self, last: Any) -> Any:
        return self._ended(last, False)

    def first(self, x: Any) -> bool:
        """Whether that settles a conditional expression."""
        pending = self._pending()
        pending[3] = x
        if pending[2] is not None:
            pending[2].otherwise(True, truth(x) if self.is_test else x)
        return pending[1] is None

    def second(self, x: Any) -> None:
        pending = self._pending()
        if pending[2] is not None:
            x = pending[2].merge(True, truth(x) if self.is_test else x)[1]
        elif pending[1] is not None:
            both = (truth(pending[3]), truth(x)) if self.is_test else (pending[3], x)
            x = select(pending[1], *both, self)
        pending[3] = x

    def chosen(self, _: Any) -> Any:
        self._pending()
        return thread.operands.pop()[3]


def compared(x: Any) -> Any:
    thread.compared = x
    return x


def bound(x: Any) -> Any:
    """For a variable that may have no value."""
    if type(x) is Unset:
        x.refuse()
    if type(x) is not Partly:
        return x
    _core.require(
        x.is_set, "a variable is read that only a loop sets, and that loop had no round", user_position()
    )
    return x.value
