"""A journal of the Python objects that a user function changes, so that a branch can be undone and merged."""

from __future__ import annotations

from contextlib import suppress
from types import CellType
from typing import Any

from .._base import Small
from .records import slots_of

Contents = dict[Any, Any]
Snapshot = dict[int, Contents]

NOTHING: Snapshot = {}


def contents_of(owner: Any) -> Contents:
    if isinstance(owner, Small):
        return {None: owner._items}
    if isinstance(owner, list):
        return dict(enumerate(owner))
    if isinstance(owner, dict):
        return dict(owner)
    if isinstance(owner, CellType):
        with suppress(ValueError):  # not bound yet
            return {None: owner.cell_contents}
        return {}
    slots = {name: getattr(owner, name) for name in slots_of(type(owner)) if hasattr(owner, name)}
    return {**getattr(owner, "__dict__", {}), **slots}


def is_unchanged(before: Contents, after: Contents) -> bool:
    return before is after or (
        before.keys() == after.keys() and all(x is after[key] for key, x in before.items())
    )


def put(owner: Any, key: Any, x: Any) -> None:
    if isinstance(owner, (list, dict)):
        owner[key] = x
    elif isinstance(owner, type):
        setattr(owner, key, x)
    else:
        object.__setattr__(owner, key or ("_items" if isinstance(owner, Small) else "cell_contents"), x)


def overwrite(owner: Any, contents: Contents) -> None:
    now = contents_of(owner)
    if isinstance(owner, list):
        owner[:] = contents.values()
        return
    for key in now.keys() - contents.keys():
        owner.pop(key) if isinstance(owner, dict) else delattr(owner, key or "cell_contents")
    for key, x in contents.items():
        if key not in now or now[key] is not x:
            put(owner, key, x)


class Heap:
    def __init__(self) -> None:
        self.clock = 0  # It ticks at each snapshot.
        self.touched: dict[int, tuple[Any, Contents]] = {}  # with what each held before its first change
        self.touched_at: dict[int, int] = {}
        self.births: dict[int, tuple[Any, int]] = {}
        # A copy that stands for one of several objects has their ids, and its own, as its sources.
        self.sources: dict[int, set[int]] = {}
        self.standing_for: dict[int, list[Any]] = {}

    def birth_of(self, owner: Any) -> int:
        """-1 if the function was not seen to make it."""
        return self.births.get(id(owner), (None, -1))[1]

    def touch(self, owner: Any) -> None:
        """Before a change. What is younger than every snapshot needs no record."""
        if id(owner) not in self.touched and self.birth_of(owner) < self.clock:
            self.touched[id(owner)] = owner, contents_of(owner)
            self.touched_at[id(owner)] = self.clock

    def snapshot(self) -> Snapshot:
        self.clock += 1
        if not self.touched:
            return NOTHING
        return {key: contents_of(owner) for key, (owner, _) in self.touched.items()}

    def contents_at(self, snapshot: Snapshot, owner: Any) -> Contents:
        if (touched := self.touched.get(id(owner))) is None:
            return contents_of(owner)
        return snapshot.get(id(owner), touched[1])

    def restore(self, snapshot: Snapshot) -> None:
        for key, (owner, first) in self.touched.items():
            overwrite(owner, snapshot.get(key, first))

    def link(self, copy: Any, originals: list[Any]) -> None:
        self.births[id(copy)] = copy, self.clock
        for x in (copy, *originals):
            if id(x) not in self.sources:
                self.sources[id(x)], self.standing_for[id(x)] = {id(x)}, [x]
        for source in set().union(*(self.sources[id(x)] for x in originals)):
            self.sources[id(copy)].add(source)
            self.standing_for[source].append(copy)

    def aliases_of(self, owner: Any) -> list[Any]:
        """The objects that are this one, for some elements."""
        found = {id(x): x for source in self.sources.get(id(owner), ()) for x in self.standing_for[source]}
        return [x for x in found.values() if x is not owner]
