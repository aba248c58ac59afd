"""Where paths meet. Each variable that differs among them becomes one of the kernel's, declared before the
paths part and assigned at the end of each: a phi node, in the terms of SSA."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import _core
from .._base import NUMBERS, Small, Value, is_number
from .._errors import CodeError
from .._functions.changes import Unset
from .._functions.heap import Snapshot, contents_of, is_unchanged, overwrite
from .._functions.records import fields_of, rebuilt
from .._functions.updates import expect_use
from .._functions.user_function import UserFunction, rebound_parameter
from .._small.array import Frozen, SmallArray, as_small, is_scalar

# The mark at which a path ends, its variables, and the objects as it left them.
Edge = tuple[int, Sequence[Any], Snapshot]

UNSET = Unset("this variable has no value yet")


class Need(enum.IntEnum):
    DEAD = 0
    CAPTURED = 1  # A nested function may read it, or not.
    LIVE = 2


@dataclass(eq=False)
class Site:
    """A place in the user's source, with the names that the code there assigns."""

    line: str
    names: Sequence[str] = ()
    needs: Sequence[Need] = ()  # after it


class Partly(NamedTuple):
    """A variable that only a loop sets, where that loop may have had no round."""

    value: Any
    is_set: Any


class Conflict(Exception):
    pass


def are_same(first: Any, second: Any) -> bool:
    kind = type(first)
    return first is second or (
        kind is type(second) and (kind in NUMBERS or kind is str) and repr(first) == repr(second)
    )


def describe(x: Any) -> str:
    if isinstance(x, Small):
        return f"an array of shape {x.shape}"
    if isinstance(x, (tuple, list)):
        return f"a {type(x).__name__} of {len(x)}"
    if isinstance(x, Value) or is_number(x):
        return str(getattr(x, "dtype", type(x).__name__))
    return (
        repr(x)
        if x is None or isinstance(x, str)
        else f"{'an' if type(x).__name__[0] in 'AEIOU' else 'a'} {type(x).__name__}"
    )


def refuse_conflict(site: Site, name: str, column: Sequence[Any]) -> CodeError:
    kinds = list(dict.fromkeys(map(describe, column)))
    held = " and ".join(kinds) if len(kinds) > 1 else f"{kinds[0]} that differs"
    if all(map(callable, column)):
        return CodeError(
            f"{site.line}: only the device knows which function {name} is; write oh.dispatch(k, functions, "
            "x), or an `if` around the calls"
        )
    return CodeError(
        f"{site.line}: {name} is {held} on paths that only the device chooses between, and no one type "
        "holds those. It may be a number, a small array, or a tuple, list, dict or object of them with one "
        "layout. For a state, write an IntEnum; for None, a number and a flag"
    )


def aligned(column: Sequence[Any]) -> Sequence[Any]:
    """Gives them one form where one can stand for another, as 0 does for a vector of zeros."""
    if any(type(x) is Partly for x in column):
        return [x if type(x) is Partly else Partly(x, True) for x in column]
    model = next((x for x in column if isinstance(x, SmallArray)), None)
    if model is None and any(getattr(x, "flat", None) is not None and x.ndim for x in column):
        model = SmallArray((), next(x.shape for x in column if getattr(x, "ndim", 0)))
    if model is None:
        return column

    def as_items(x: Any) -> Any:
        if is_scalar(x):
            return model.with_items((x,) * model.size)
        return Frozen(tuple(x.flat), x.shape) if hasattr(x, "flat") else x

    return [as_items(x) for x in column]


def fields_at(traced: UserFunction, snapshot: Snapshot, x: Any) -> dict[Any, Any] | None:
    if isinstance(x, SmallArray):
        items = traced.contents_at(snapshot, x.storage())[None]
        return {x.shape: items if x._root is None else tuple(items[at] for at in x._picks)} if items else None
    return traced.contents_at(snapshot, x) if id(x) in traced.touched else fields_of(x)


def is_usable_at(x: Any, mark: int) -> bool:
    if isinstance(x, Value):
        return _core.is_usable_at(x, mark)
    return type(x) is not tuple or all(is_usable_at(each, mark) for each in x)


def existed_at(traced: UserFunction, owner: Any, mark: int, clock: int) -> bool:
    """Of an object that was changed. One that holds a younger Value was made later, whether that was seen or
    not."""
    if traced.touched_at[id(owner)] < clock:
        return True
    first = traced.touched[id(owner)][1]
    return traced.birth_of(owner) < clock and all(is_usable_at(x, mark) for x in first.values())


def storage_of(x: Any) -> Any:
    return x.storage() if isinstance(x, SmallArray) else x


class Join:
    def __init__(self, traced: UserFunction, site: Site, start: int, edges: Sequence[Edge]) -> None:
        self.traced, self.site, self.start, self.edges = traced, site, start, edges
        self.marks = [edge[0] for edge in edges]
        self.done: dict[tuple[int, ...], Any] = {}
        self.kept: list[Any] = []  # so that the ids in `done` stay theirs

    def merge_objects(self, clock: int) -> None:
        """Those that are older than the clock are merged in place."""
        traced = self.traced
        for owner, _ in list(traced.touched.values()):
            if existed_at(traced, owner, self.start, clock) and not self._is_left_alone(owner):
                try:
                    self.in_place(owner)
                except Conflict as conflict:
                    raise refuse_conflict(
                        self.site, f"an item of a {type(owner).__name__}", *conflict.args
                    ) from None

    def _is_left_alone(self, owner: Any) -> bool:
        """One whose Values are from a scope that has ended can no longer be reached."""
        first, *others = (self.traced.contents_at(edge[2], owner) for edge in self.edges)
        if not all(is_unchanged(first, each) for each in others):
            return False
        if all(is_usable_at(x, self.start) for x in first.values()):
            return is_unchanged(first, contents_of(owner))
        return not all(is_usable_at(x, self.marks[0]) for x in first.values())

    def merge_names(self, needs: Sequence[Need], entry: Sequence[Any]) -> list[Any]:
        columns = zip(*[edge[1] for edge in self.edges], strict=True)
        return [
            self.merge_name(at, column, need, entry[at]) if need else UNSET
            for at, (column, need) in enumerate(zip(columns, needs, strict=True))
        ]

    def merge_name(self, at: int, column: Sequence[Any], need: Need, entry: Any) -> Any:
        try:
            return self.merged(column, entry, self.site.names[at])
        except Conflict as conflict:
            name = self.site.names[at]
            error = refuse_conflict(self.site, name if " " in name else f"`{name}`", *conflict.args)
            if need is Need.LIVE:
                raise error from None
            return Unset(str(error))

    def merged(self, column: Sequence[Any], entry: Any, name: str) -> Any:
        first = column[0]
        is_one = True
        for x in column:
            if type(x) is Unset:
                has_reason = x is not UNSET or all(each is UNSET for each in column)
                reason = f"`{name}` is set on only some of the paths through {self.site.line}; set it before"
                return x if has_reason else Unset(reason)
            is_one = is_one and (x is first or are_same(x, first))
        if isinstance(first, Value):
            if is_one and _core.is_usable(first):
                return first
        elif is_one and type(first) in NUMBERS:
            return first
        if not is_one or isinstance(first, Value):
            if (number := _core.merge(self.start, self.marks, column, entry)) is not None:
                return _with_home(number, column, name)
            column = aligned(column)
        key = tuple(map(id, column))
        if key not in self.done:
            self.kept.append(column)
            self.done[key] = self._structure(column, is_one, entry, name)
        return self.done[key]

    def _structure(self, column: Sequence[Any], is_one: bool, entry: Any, name: str) -> Any:
        first = column[0]
        fields = [fields_at(self.traced, edge[2], x) for edge, x in zip(self.edges, column, strict=True)]
        if is_one and fields[0] is None:
            return first
        if is_one and not isinstance(first, tuple):
            if not (isinstance(first, SmallArray) and first._root is not None):
                return self.in_place(first)
            self.in_place(first.storage())
            return first
        kinds = {SmallArray if isinstance(x, SmallArray) else type(x) for x in column}
        if len(kinds) > 1 or any(each is None or each.keys() != fields[0].keys() for each in fields):  # type: ignore[union-attr]
            raise Conflict(column)
        merged = self._fields(fields, (type(entry) is type(first) and fields_of(entry)) or {}, name)
        if isinstance(first, tuple):
            is_kept = all(x is y for x, y in zip(merged.values(), first, strict=True))
            return first if is_kept else rebuilt(first, merged)
        result = rebuilt(first, merged)
        if isinstance(result, SmallArray):
            result = _of_one_type(result)
        self.traced.link(result, [storage_of(x) for x in column])
        return result

    def _fields(self, fields: Sequence[Any], entry: dict[Any, Any], name: str) -> dict[Any, Any]:
        keys = {key: None for each in fields for key in each}
        return {
            key: self.merged([each.get(key, UNSET) for each in fields], entry.get(key), name) for key in keys
        }

    def in_place(self, owner: Any) -> Any:
        traced, key = self.traced, (id(owner),) * len(self.edges)
        if key in self.done:
            return owner
        self.done[key] = owner
        fields = [traced.contents_at(edge[2], owner) for edge in self.edges]
        if any(each is not fields[0] and each.keys() != fields[0].keys() for each in fields):
            if traced.outlives_call(owner):  # A cache may grow.
                grown = {key: x for each in fields for key, x in each.items()}
                fields = [grown | each for each in fields]
            elif isinstance(owner, list):
                raise CodeError(
                    f"{self.site.line}: a list has another length on each path that only the device chooses "
                    "between; keep the values in an oh.Local, with a count"
                )
        differs = any(x is not each.get(key) for each in fields[1:] for key, x in fields[0].items())
        if differs and not isinstance(owner, Small) and traced.outlives_call(owner):
            for each in fields[1:]:
                traced.refuse_lasting_changes(owner, fields[0], each)
        before = traced.touched[id(owner)][1] if id(owner) in traced.touched else {}
        merged, now = self._fields(fields, before, f"an item of a {type(owner).__name__}"), contents_of(owner)
        if not is_unchanged(now, merged):
            traced.touch(owner)
            overwrite(owner, merged)
        return owner


def _of_one_type(small: SmallArray) -> Any:
    """Equal numbers of the host stay so in a merge."""
    items = small.items
    is_ready = all(type(x) is Unset or (isinstance(x, Value) and not _core.is_weak(x)) for x in items)
    return small if is_ready else as_small(small, copy=True)


def _with_home(merged: Value, column: Sequence[Any], name: str) -> Value:
    """`+=` writes a parameter of for_each only if it does so on every path."""
    homes = [x._home if isinstance(x, Value) and x._has_home else None for x in column]
    if all(home is homes[0] for home in homes):
        if homes[0] is not None:
            merged._home = homes[0]
        return merged
    return expect_use(merged, rebound_parameter(name))


def join(
    traced: UserFunction,
    site: Site,
    start: int,
    clock: int,
    edges: Sequence[Edge],
    needs: Sequence[Need],
    entry: Sequence[Any],
) -> list[Any]:
    """The variables after a construct that began at the mark `start`, when the heap's clock showed
    `clock`."""
    joined = Join(traced, site, start, edges)
    if traced.touched:
        joined.merge_objects(clock)
    return joined.merge_names(needs, entry)
