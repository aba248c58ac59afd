"""`sum`, `min`, `sorted` and their kin, for Values. The private functions are plain Python that is rewritten,
as a user's is."""

from __future__ import annotations

import builtins
import functools
import math
import operator
from collections.abc import Callable
from typing import Any, TypeVar

from .. import _core, _operations
from .._base import Value
from .._functions.changes import expect_unshared, fresh
from .._functions.counted import Counted, holds_values, is_traced
from .._functions.integers import settled, widened
from .branches import select
from .calls import callee, rewritten
from .generated import Generated
from .loops import counted_of
from .operators import related

Function = TypeVar("Function", bound=Callable[..., Any])
Relation = Callable[[Any, Any], Any]

_MISSING: Any = object()


def _taking_generated(function: Function) -> Function:
    function.takes_generated = True  # type: ignore[attr-defined]
    return function


def _as_generated(items: Any) -> Generated:
    return items if isinstance(items, Generated) else Generated(items)


def _is_on_host(items: Any) -> bool:
    return not isinstance(expect_unshared(items), Generated) and (
        isinstance(items, range) or counted_of(items) is None
    )


def _fold(step: Callable[[Any, Any], Any], items: Generated, state: Any) -> Any:
    for x in items.source:
        if items.keeps is None or items.keeps(x):
            element = items.element(x)
            state = rewritten(_fold)(step, element, state) if items.is_nested else step(state, element)
    return state


def _finds(items: Generated, wanted: bool) -> Any:
    for x in items.source:
        if items.keeps is None or items.keeps(x):
            element = items.element(x)
            if rewritten(_finds)(element, wanted) if items.is_nested else element if wanted else not element:
                return True
    return False


def _better(beats: Relation, key: Any, state: Any, x: Any) -> Any:
    is_found, _, best_rank = state
    rank = x if key is None else key(x)
    return (True, x, rank) if not is_found or related(beats, rank, best_rank) else state


def _found(name: str, state: Any, default: Any) -> Any:
    if default is not _MISSING:
        return state[1] if state[0] else default
    if not state[0]:
        raise ValueError(f"{name}() of an empty sequence")
    return state[1]


def _accumulated(operate: Relation, items: Any, start: Any) -> Any:
    def step(total: Any, x: Any) -> Any:
        return settled(operate(widened(total) if isinstance(x, Value) else total, x))

    return rewritten(_fold)(step, _as_generated(items), start)


@_taking_generated
def sum(items: Any, /, start: Any = 0) -> Any:
    if _is_on_host(items) and not builtins.any(map(is_traced, items := list(items))):
        return builtins.sum(items, start)
    return _accumulated(operator.add, items, start)


@_taking_generated
def fsum(items: Any, /) -> Any:
    """Values are added in their own precision."""
    if not isinstance(items, (Generated, Counted)) or isinstance(
        getattr(items, "source", None), (list, tuple)
    ):
        items = list(items)
        if not builtins.any(map(is_traced, items)):
            return math.fsum(items)
    return _accumulated(operator.add, items, 0.0)


@_taking_generated
def prod(items: Any, /, *, start: Any = 1) -> Any:
    return _accumulated(operator.mul, items, start)


@_taking_generated
def any(items: Any, /) -> Any:
    return rewritten(_finds)(_as_generated(items), True)


@_taking_generated
def all(items: Any, /) -> Any:
    found = rewritten(_finds)(_as_generated(items), False)
    return _operations.logical_not(found) if is_traced(found) else not found


def reduce(function: Any, items: Any, initial: Any = _MISSING, /) -> Any:
    if initial is _MISSING:
        return functools.reduce(callee(function), items)
    return rewritten(_fold)(callee(function), Generated(items), initial)


def _extreme(name: str, beats: Relation, of_integers: Relation) -> Callable[..., Any]:
    def pair(best: Any, x: Any) -> Any:
        # The operation lets `t[k] = max(t[k], x)` be one atomic. For floats, Python's rule on NaN is another.
        if (
            isinstance(x, Value)
            and isinstance(best, Value)
            and x.dtype is best.dtype
            and x.dtype.kind in "iu"
        ) and not (_core.is_weak(x) or _core.is_weak(best)):
            return of_integers(best, x)
        return select(related(beats, x, best), x, best)

    @_taking_generated
    def extreme(*given: Any, key: Any = None, default: Any = _MISSING) -> Any:
        if len(given) > 1 and key is None:
            return functools.reduce(pair, given)
        step = functools.partial(rewritten(_better), beats, key and callee(key))
        items = _as_generated(given[0] if len(given) == 1 else given)
        return rewritten(_found)(name, rewritten(_fold)(step, items, (False, False, False)), default)

    return extreme


min = _extreme("min", operator.lt, _operations.minimum)
max = _extreme("max", operator.gt, _operations.maximum)


def sorted(items: Any, /, *, key: Any = None, reverse: bool = False) -> list[Any]:
    """Values go through a network of exchanges between neighbours, which is stable."""
    listed = list(expect_unshared(items))
    ranks = listed if key is None else list(map(callee(key), listed))
    pairs = list(zip(ranks, listed, strict=True))
    if not holds_values(ranks):
        pairs.sort(key=operator.itemgetter(0), reverse=reverse)
    else:
        for sweep in range(len(pairs)):
            for at in range(sweep % 2, len(pairs) - 1, 2):
                first, second = pairs[at : at + 2]
                swaps = related(operator.gt if reverse else operator.lt, second[0], first[0])
                pairs[at : at + 2] = select(swaps, (second, first), (first, second))
    return fresh([x for _, x in pairs])
