"""Branches and loops in a user function. Each body runs once on the host, so what it does to Python's names
is turned into data flow: a choice between the branches' values, or a variable that the loop carries."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FunctionType
from typing import Any

from .. import _core, _dtypes
from .._base import Array, is_number, user_position
from .._dtypes import result_type
from .._errors import Error
from .._numpy.elementwise import where
from .bytecode import bytecode_of
from .captures import UNSET, Captures, Slot
from .records import fields_of, map_leaves, paired, rebuilt, replaced
from .updates import expect_use
from .user_function import current, host_change, rebound_parameter
from .values import Value

Function = Callable[..., Any]


def _is_numeric(x: Any) -> bool:
    return isinstance(x, Value) or is_number(x) or (isinstance(x, Array) and x.ndim == 0)


def _is_missing(x: Any) -> bool:
    return x is None or x is UNSET


def _are_same(first: Any, second: Any) -> bool:
    is_plain = type(first) is type(second) and (is_number(first) or isinstance(first, str))
    return first is second or (is_plain and bool(first == second))


def _each_number(convert: Function, x: Any) -> Any:
    return map_leaves(lambda leaf: convert(leaf) if _is_numeric(leaf) else leaf, x)


def _with_home(x: Value, model: Any) -> Value:
    if hasattr(model, "_home"):
        x._home = model._home
    return x


def _outlives_call(x: Any) -> bool:
    return id(x) in current().outside


def _rebind(slot: Slot, x: Any) -> None:
    """A plain branch or loop around this one must see the change."""
    if not (isinstance(slot.holder.owner, dict) and slot.holder.keys):  # globals
        current().touch(slot.holder.subject)
    slot.write(x)


def _take_changes(captures: Captures) -> dict[Slot, Any]:
    """Refuses the changes that no kernel can make. A log or a cache from outside the function may grow."""
    for whole, name in captures.changed_wholes():
        if hasattr(whole, "dtype") or not _outlives_call(whole):
            raise host_change(name)
    changes = captures.changes()
    for slot, after in list(changes.items()):
        is_appended = slot.before is UNSET and isinstance(slot.holder.owner, list)
        if after is UNSET or (is_appended and not _outlives_call(slot.holder.owner)):
            raise host_change(slot.holder.name.rstrip("."))
        if is_appended or _are_same(slot.before, after):
            del changes[slot]
    changed = {id(slot.holder.owner) for slot in changes}
    for slot, after in changes.items():
        if any(
            {id(old), id(getattr(old, "__dict__", old))} & changed for old in replaced(slot.before, after)
        ):
            raise Error(
                f"`{slot.name}` is both changed in place and rebound in one body; do only one of these"
            )
    return changes


def _confined(slot: Slot, after: Any) -> Any:
    """For a name that had no value before the body: one that only the body can use."""
    return after if _outlives_call(slot.holder.owner) else _each_number(Value, after)


def _refuse_none(slot: Slot, after: Any) -> None:
    if slot.before is None and _is_numeric(after) and not _outlives_call(slot.holder.owner):
        raise Error(
            f"`{slot.name}` is None until a branch or loop sets it, but `is None` is tested once, while the "
            "body is traced; start it as a number, such as oh.Value(oh.inf), and keep a flag if you need one"
        )


def _kept(x: Any) -> Any:
    """In variables that outlive the branch."""
    return _each_number(
        lambda each: each if is_number(each) else _with_home(_core.keep(Value(each)), each), x
    )


class _Branches:
    """Traces bodies that exclude each other, each from the same state, and then merges what they left."""

    def __init__(self, *bodies: Any) -> None:
        self._captures = Captures(*bodies)
        self._results: list[Any] = []
        self._changes: list[dict[Slot, Any]] = []
        self._unset: dict[Slot, tuple[Any, Any]] = {}  # what a branch gave it, and that confined

    def trace(self, body: Function | None, *arguments: Any) -> None:
        self._results.append(None if body is None else _kept(current().callee(body)(*arguments)))
        changes = {} if body is None else _take_changes(self._captures)
        self._changes.append({slot: _kept(after) for slot, after in changes.items()})
        for slot, after in changes.items():
            if _is_missing(slot.before):
                self._unset[slot] = after, _confined(slot, after)
            slot.write(slot.before)

    def merge(self, is_taken: Callable[[int], Value]) -> Any:
        """`is_taken` gives the condition of each branch but the first."""
        for slot in {slot: None for changes in self._changes for slot in changes}:
            candidates = [changes.get(slot, slot.before) for changes in self._changes]
            if slot in self._unset and any(map(_is_missing, candidates)):
                after, confined = self._unset[slot]
                _refuse_none(slot, after)
                _rebind(slot, confined)
                continue
            if all(map(is_number, candidates)) and _outlives_call(slot.holder.owner):
                raise host_change(slot.name)
            merged = candidates[0]
            for branch, candidate in enumerate(candidates[1:], 1):
                merged = _merged(is_taken(branch), candidate, merged, slot.name)
            if hasattr(slot.before, "_home") and not hasattr(merged, "_home"):
                merged = expect_use(Value(merged), rebound_parameter(slot.name))
            _rebind(slot, merged)
        result = self._results[0]
        for branch, other in enumerate(self._results[1:], 1):
            result = None if result is None or other is None else _chosen(is_taken(branch), other, result)
        return result


def _merged(condition: Value, first: Any, second: Any, name: str) -> Any:
    if _are_same(first, second):
        return first
    if (pairs := paired(first, second)) is not None:
        return rebuilt(first, {key: _merged(condition, *pair, name) for key, pair in pairs.items()})
    if not (_is_numeric(first) and _is_numeric(second)):
        raise host_change(name)
    shares_home = getattr(first, "_home", None) is getattr(second, "_home", None)
    return _with_home(where(condition, first, second), first if shares_home else None)


def _chosen(condition: Value, first: Any, second: Any) -> Any:
    if first is None or second is None:
        return None
    lengths = [len(x) if isinstance(x, (tuple, list)) else None for x in (first, second)]
    if lengths[0] != lengths[1]:
        raise TypeError(
            f"branches must return as many values as each other, but got {second!r} and {first!r}"
        )
    if lengths[0] is None and paired(first, second) is not None:
        return _merged(condition, first, second, "what the branches return")
    if lengths[0] is None:
        return where(condition, first, second)
    return tuple(_chosen(condition, *pair) for pair in zip(first, second, strict=True))


def when(condition: Any, then: Callable[[], Any], otherwise: Callable[[], Any] | None = None, /) -> Any:
    """Calls `then` where the condition holds, else `otherwise`. If both return something, gives the chosen.

    With a condition that is known on the host, it is an `if`.
    """
    if not (_core.is_tracing() and isinstance(condition, (Value, Array))):
        return then() if condition else otherwise() if otherwise else None
    holds = Value(condition, _dtypes.bool)
    branches = _Branches(then, otherwise)
    _core.when(holds, lambda: branches.trace(then), lambda: branches.trace(otherwise))
    return branches.merge(lambda _: ~holds)


def dispatch(which: Value | int, functions: Sequence[Function], /, *arguments: Any) -> Any:
    """`functions[which](*arguments)`, chosen for each element. A `which` outside them raises IndexError."""
    chosen = Value(which)
    branches = _Branches(*functions, arguments)
    _core.dispatch(
        chosen, len(functions), lambda k: branches.trace(functions[k], *arguments), user_position()
    )
    return branches.merge(lambda position: chosen == position)


def _detached(x: Any, above: tuple[int, ...] = ()) -> Any:
    """A copy of each container that holds a Value, so that the first can have its own Values back."""
    fields = None if id(x) in above else fields_of(x)
    if fields is None:
        return x
    copies = {key: _detached(each, (*above, id(x))) for key, each in fields.items()}
    is_needed = any(isinstance(each, Value) or each is not fields[key] for key, each in copies.items())
    return rebuilt(x, copies) if is_needed else x


class _Carried:
    """Each slot that a loop's body may rebind holds a stand-in, to which the end of a round assigns."""

    def __init__(self, *bodies: Function) -> None:
        self._captures = Captures(*bodies)
        self._originals: dict[Slot, Any] = {}
        self._stand_ins: list[Value] = []
        self._rebound: set[Slot] = set()
        for value in self._captures.values:
            if value._origin == "place":
                _core.reload_on_read(value)
        for slot in list(self._captures.slots()):
            if (stand_in := self._stand_in(slot.before)) is not slot.before:
                self._originals[slot] = slot.before
                slot.holder.before[slot.key] = stand_in
                _rebind(slot, stand_in)

    def _stand_in(self, x: Any) -> Any:
        if isinstance(x, tuple):
            items = [self._stand_in(item) for item in x]
            return (
                x
                if all(new is old for new, old in zip(items, x, strict=True))
                else rebuilt(x, dict(enumerate(items)))
            )
        if not (isinstance(x, Value) and _core.is_usable(x)) or x._origin == "place":
            return x
        twin = _with_home(Value(x), x)
        twin._twins = x._twins = getattr(x, "_twins", [x])
        twin._twins.append(twin)
        twin._origin = x._origin
        self._stand_ins.append(twin)
        return twin

    def _pairs(self, before: Any, after: Any, name: str) -> Iterator[tuple[Value, Value]]:
        if _are_same(before, after):
            return
        if (pairs := paired(before, after)) is not None:
            if not isinstance(before, tuple) and len(self._captures.referrers[id(before)]) > 1:
                raise Error(
                    f"the loop rebinds `{name}`, and also reaches its first object in another way; start it "
                    "as a copy, with copy.deepcopy"
                )
            for pair in pairs.values():
                yield from self._pairs(*pair, name)
        elif _is_numeric(after) and any(before is twin for twin in self._stand_ins):
            yield before, after if is_number(after) else _with_home(Value(after), after)
        else:
            raise host_change(name)

    def end_part(self) -> None:
        """After the body, and after the condition. All are read before any is assigned, as in a swap."""
        pairs = []
        changes = _take_changes(self._captures)
        for slot, after in changes.items():
            before = slot.before
            if _is_missing(before) or (isinstance(before, Value) and not _core.is_usable(before)):
                _refuse_none(slot, after)
                slot.holder.before[slot.key] = _confined(slot, after)
            else:
                pairs += [(slot.name, *pair) for pair in self._pairs(before, after, slot.name)]
                self._rebound.add(slot)
        for slot in changes:
            slot.write(slot.before)
        for name, twin, after in pairs:
            _core.assign_variable(twin, after)
            if hasattr(twin, "_home") and twin._home is not getattr(after, "_home", None):
                _core.expect_use(twin, rebound_parameter(name))
                del twin._home

    def commit(self) -> None:
        """Before some elements leave the round. The others go on with the names as they are."""
        pairs = [
            pair
            for slot, after in _take_changes(self._captures).items()
            if not _is_missing(slot.before)
            and (not isinstance(slot.before, Value) or _core.is_usable(slot.before))
            for pair in self._pairs(slot.before, after, slot.name)
        ]
        for twin, after in pairs:
            _core.assign_variable(twin, after)

    def end_loop(self) -> None:
        for twin in self._stand_ins:
            twin._twins[:] = [other for other in twin._twins if other is not twin]
            del twin._twins
        for slot in self._rebound:
            slot.write(_detached(slot.before))
        for slot, original in self._originals.items():
            if slot not in self._rebound:
                slot.write(original)


@contextmanager
def _carrying(*bodies: Function) -> Iterator[Function]:
    """Yields what runs one of the bodies."""
    carried, loops = _Carried(*bodies), current().lambda_loops

    def run(body: Function, *arguments: Any) -> Any:
        result = current().callee(body)(*arguments)
        carried.end_part()
        return result

    loops.append((carried, _core.count_constructs()))
    try:
        yield run
    finally:
        loops.pop()
        carried.end_loop()


def _leave_if(condition: Any, ends: bool, name: str) -> None:
    if not (loops := current().lambda_loops):
        raise Error(
            f"{name}: this works only in the body of loop or loop_while; in a `for`, write `{name[:-3]}`"
        )
    carried, construct = loops[-1]
    _core.open_when(condition)
    carried.commit()
    _core.leave(construct, ends)
    _core.close()


def break_if(condition: Any, /) -> None:
    """Leaves the innermost `loop` or `loop_while` where the condition holds."""
    _leave_if(condition, True, "break_if")


def continue_if(condition: Any, /) -> None:
    """Goes to the next round of the innermost `loop` or `loop_while` where the condition holds."""
    _leave_if(condition, False, "continue_if")


def return_if(condition: Any, result: Any = None, /) -> None:
    """Ends the user function where the condition holds, with this result."""
    traced = current()
    whole = traced.blocks[0]
    _core.open_when(condition)
    whole.is_target = True
    whole.edges.append((_core.leave(whole.index, False), (result,), traced.snapshot()))
    _core.close()


def loop(*bounds_and_body: Any) -> None:
    """`loop([begin,] end[, step], body)` is a loop of the kernel, whose `body` may take the counter."""
    if len(bounds_and_body) not in (2, 3, 4) or not callable(body := bounds_and_body[-1]):
        raise TypeError("loop: write loop(end, body), loop(begin, end, body) or loop(begin, end, step, body)")
    bounds = bounds_and_body[:-1]
    begin, end, step = (0, *bounds, 1)[len(bounds) > 1 :][:3]
    takes_counter = not isinstance(body, FunctionType) or bool(bytecode_of(body.__code__).parameters)
    with _carrying(body) as run:
        each = lambda k: run(body, k) if takes_counter else run(body)  # noqa: E731
        _core.loop(begin, end, step, result_type(begin, end), each, user_position())


def loop_while(condition: Callable[[], Any], body: Callable[[], Any], /) -> None:
    """A loop of the kernel, which calls `body` for as long as `condition()` is true."""

    def traced_condition() -> Value:
        holds = current().callee(condition)()
        if not isinstance(holds, Value):
            raise TypeError("loop_while: the condition never changes; count in a variable from Value(0)")
        return Value(holds)

    if not callable(condition):
        raise TypeError(
            "loop_while: the condition is computed each round; write loop_while(lambda: x < y, body)"
        )
    with _carrying(condition, body) as run:
        _core.loop_while(lambda: run(traced_condition), lambda: run(body))
