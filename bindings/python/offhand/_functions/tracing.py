"""User functions. Each body is called once, with Values, and what happens to those runs as a kernel."""

from __future__ import annotations

import builtins
import string
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .. import _core, _rows, _temporaries
from .._base import Array, ArrayLike, Axes, Number, as_axes, as_axis, is_number, user_position
from .._errors import Error
from .._making import as_number, as_operands
from .updates import UserFunction
from .values import Value

Function = Callable[..., Any]


def _bind(function: Function, arguments: tuple[Any, ...]) -> tuple[Callable[[list[Value]], Any], list[Array]]:
    """The arrays, and the function of their Values. Numbers reach it as they are."""

    _rows.refresh_all()

    def call(values: list[Value]) -> Any:
        remaining = iter(values)
        given = [x if is_number(x) else next(remaining) for x in arguments]
        with UserFunction(function, given) as traced:
            if hasattr(values[0], "_home"):
                traced.refuse_unread_rebindings()
            return function(*given)

    return call, as_operands(*(x for x in arguments if not is_number(x)))


def _as_tuple(result: Any) -> tuple[Any, ...]:
    return tuple(result) if isinstance(result, (tuple, list)) else (result,)


def map(function: Function, /, *arguments: ArrayLike) -> Any:
    """`function` of each element of the broadcast arguments: an array, or a tuple if it returns one."""
    call, arrays = _bind(function, arguments)
    is_tuple = False

    def body(values: list[Value]) -> list[Value]:
        nonlocal is_tuple
        result = call(values)
        if result is None:
            raise TypeError("map: the function must return a Value, a number or a tuple; or use for_each")
        is_tuple = isinstance(result, (tuple, list))
        return [Value(x) for x in _as_tuple(result)]

    results = _core.map(body, arrays)
    return tuple(results) if is_tuple else results[0]


def for_each(function: Function, /, *arguments: ArrayLike) -> None:
    """Runs `function` for each element. An argument that it changes, by `+=` or `assign`, is written."""
    discarded = []
    for x in arguments:
        if isinstance(x, Array):
            discarded.append(sys.getrefcount(x) <= _temporaries.IN_STARRED and _temporaries.is_unnamed(x))
        elif not is_number(x):
            raise TypeError(
                f"for_each: a write to a copy of a {type(x).__name__} would be lost; pass an Array"
            )
    call, arrays = _bind(function, arguments)

    def body(homes: list[Value]) -> list[Value]:
        parameters = [Value(home) for home in homes]
        for parameter, home in zip(parameters, homes, strict=True):
            parameter._home = home
        call(parameters)
        return []

    _core.for_each(body, arrays, discarded)


def atomic_add(place: Value, amount: Any, /) -> Value:
    """Adds to `table[i]` in one indivisible step, and gives the old value."""
    return _core.atomic_add(place, amount)


def check(condition: Any, message: str, /) -> None:
    """Stops this element unless the condition holds, and raises Error where its result is read."""
    _core.check(condition, message, user_position())


class _StrictFormatter(string.Formatter):
    def check_unused_args(self, used: set[int | str], given: Sequence[Any], _: Mapping[str, Any], /) -> None:
        if unused := [position for position in range(len(given)) if position not in used]:
            raise Error(f"print: argument {unused[0] + 1} is unused; write {{}} where each should appear")


def print(format: str, /, *arguments: Any) -> None:
    """Prints one line for this element, with `{}` formats. It appears by the next `sync()`."""
    if _core.is_tracing():
        return _core.print(format, arguments, user_position())
    builtins.print(_StrictFormatter().format(format, *arguments))


def _combining(
    function: Function, identity: Any, x: ArrayLike, operation: str
) -> tuple[Callable[[list[Value]], list[Value]], list[Number], list[Array]]:
    is_tuple = isinstance(identity, tuple)
    arrays = as_operands(*(x if is_tuple else (x,)))

    def body(values: list[Value]) -> list[Value]:
        left, right = tuple(values[: len(arrays)]), tuple(values[len(arrays) :])
        with UserFunction(function, [left, right] if is_tuple else values):
            results = function(left, right) if is_tuple else (function(*values),)
        for result, array in zip(results, arrays, strict=True):
            _core.expect_storable(array.dtype, result, operation)
        return [Value(result, array.dtype) for result, array in zip(results, arrays, strict=True)]

    return body, [as_number(each, operation) for each in _as_tuple(identity)], arrays


def reduce(
    function: Function, identity: Any, x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False
) -> Any:
    """Combines elements with an associative `function(left, right)`, which leaves `identity` out.

    Given a tuple of identities and one of arrays, the function takes two tuples and returns one.
    """
    body, identities, arrays = _combining(function, identity, x, "reduce")
    axes = as_axes(axis, max(array.ndim for array in arrays), "reduce")
    results = _core.reduce_with(body, identities, arrays, axes, bool(keepdims))
    results = [_core.as_scalar(result) for result in results]
    return tuple(results) if isinstance(identity, tuple) else results[0]


def scan(
    function: Function,
    identity: Any,
    x: ArrayLike,
    /,
    axis: int | None = None,
    *,
    include_initial: bool = False,
) -> Any:
    """As `reduce`, but element i of the result combines the elements up to and including i."""
    body, identities, arrays = _combining(function, identity, x, "scan")
    along = None if axis is None else as_axis(axis, max(array.ndim for array in arrays), "scan")
    results = _core.scan_with(body, identities, arrays, along, bool(include_initial))
    return tuple(results) if isinstance(identity, tuple) else results[0]
