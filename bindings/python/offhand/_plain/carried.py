"""The variables that a loop of the kernel carries from round to round.

Their types must be known before the body is traced, and may depend on it: `total = 0` becomes what is added
to it. So the body is traced again until the types of a round's end are those of its start."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .. import _core
from .._base import Value
from .._errors import CodeError
from .._functions.changes import Unset, changing
from .._functions.heap import contents_of, is_unchanged, overwrite
from .._functions.records import fields_of, rebuilt
from .._functions.user_function import UserFunction, host_change, rebound_parameter
from .._small.array import SmallArray, is_scalar
from .joins import Conflict, Site, aligned, are_same, is_usable_at, refuse_conflict, storage_of

# A host integer that a loop carries is taken to stay within this, and each round's change is checked against
# it.
_HOST_BOUND = float(1 << 40)
_MOST_ATTEMPTS = 16


class Carried:
    def __init__(self, traced: UserFunction, site: Site, start: int, rounds: int | None) -> None:
        """`rounds` is given for a loop that must act as if it were unrolled."""
        self.traced, self.site, self.start, self.rounds = traced, site, start, rounds
        self.before = traced.snapshot()
        self.clock = traced.clock
        self.owners: dict[int, Any] = {}  # the objects that rounds change in place
        self.ends: dict[
            Any, list[Any]
        ] = {}  # by the path to a number or an object: what rounds have left there
        self.open: set[int] = set()  # against cycles
        self.newest: list[Any] = []  # the owners that the last attempt found, of unknown age
        self.attempts = 0

    def begin(self) -> None:
        """Before each attempt, whose heads then follow."""
        self.attempts += 1
        self.heads: dict[Any, Any] = {}
        self.kinds: dict[Any, tuple[Any, int | None]] = {}

    def head_objects(self) -> None:
        """After the heads of the names, which start from the objects as they were."""
        self.contents = {}
        for key, owner in self.owners.items():
            self.traced.touch(owner)
            self.contents[key] = {
                name: self.head((key, name), x, isinstance(owner, SmallArray), isinstance(owner, SmallArray))
                for name, x in contents_of(owner).items()
            }
            overwrite(owner, self.contents[key])

    def head(self, path: Any, entry: Any, is_rebound: bool, is_eager: bool = False) -> Any:
        """What stands for a variable in the body. Inside an object, only what is known to change has one."""
        head = self.heads[path] = self._head(path, entry, is_rebound, is_eager)
        return head

    def _head(self, path: Any, entry: Any, is_rebound: bool, is_eager: bool) -> Any:
        ends = self.ends.get(path, ())
        if (unset := next((x for x in (entry, *ends) if type(x) is Unset), None)) is not None:
            return unset
        if not (is_rebound or ends):
            return entry
        is_variable = isinstance(entry, Value) or ends or is_eager
        if (
            is_variable
            and (kind := _core.common_kind((entry, *ends), entry, self.rounds is not None)) is not None
        ):
            self.kinds[path] = entry, kind
            return self._variable(entry, kind)
        original, entry = entry, aligned((entry, *ends))[0]
        if (fields := fields_of(entry)) is None or id(entry) in self.open:
            return original
        is_small = isinstance(entry, SmallArray) or (is_eager and type(entry) is tuple)
        self.open.add(id(entry))
        head = rebuilt(entry, {key: self.head((path, key), x, True, is_small) for key, x in fields.items()})
        self.open.remove(id(entry))
        if not isinstance(head, tuple):
            self.traced.link(head, [storage_of(entry)])
        return head

    def _variable(self, entry: Any, kind: int) -> Value:
        head = _core.variable_of_kind(entry, kind)
        if getattr(entry, "_has_home", False):
            head._home = entry._home
        if _core.host_range(head) is not None and head.dtype.kind == "i":
            if max(map(abs, _core.host_range(entry) or (entry,))) > _HOST_BOUND / 2:
                raise OverflowError("a Python integer may outgrow 64 bits")
            _core.set_host_range(head, -_HOST_BOUND, _HOST_BOUND)
        return head

    def end(self, ends: Sequence[tuple[Any, str, Any]]) -> bool:
        """Assigns to the heads what a round left at these paths. False if the round must be traced again."""
        self.targets: list[Value] = []
        self.sources: list[Any] = []
        self.rebound: list[tuple[Any, Any]] = []
        self.is_stable = True
        for key, heads in self.contents.items():
            now = contents_of(self.owners[key])
            if now.keys() != heads.keys() and (self.rounds is not None or isinstance(self.owners[key], list)):
                raise host_change(f"a {type(self.owners[key]).__name__}")
            name = f"an item of a {type(self.owners[key]).__name__}"
            ends = [*ends, *(((key, slot), name, now[slot]) for slot in heads)]
        for path, name, x in ends:
            try:
                self._pair(path, self.heads[path], x, name)
            except Conflict as conflict:
                raise refuse_conflict(self.site, f"`{name}`", *conflict.args) from None
        self._refuse_aliases()
        self._find_owners()
        if not self.is_stable and self.attempts > _MOST_ATTEMPTS:
            raise CodeError(f"{self.site.line}: the types of this loop's variables change in every round")
        if self.is_stable:
            _core.assign_together(self.targets, self.sources)
        return self.is_stable

    def _find_owners(self) -> None:
        """An object whose making was not seen may be the round's own. Such a one is not changed by the next
        attempt."""
        traced, found = self.traced, []
        for key, (owner, _) in list(traced.touched.items()):
            if key in self.owners or not self._has_changed(owner):
                continue
            if not isinstance(owner, SmallArray) and traced.outlives_call(owner):
                before = traced.contents_at(self.before, owner)
                traced.refuse_lasting_changes(owner, before, contents_of(owner))
                if before.keys() != contents_of(owner).keys() and self.rounds is None:
                    continue  # a cache
            found.append(owner)
        made_in_round = [x for x in self.newest if is_unchanged(self.contents[id(x)], contents_of(x))]
        self.newest = [x for x in found if traced.birth_of(x) < 0]
        if len(found) > len(self.newest) or len(self.newest) > len(made_in_round):
            self.owners.update((id(x), x) for x in found)
            self.is_stable = False
        else:
            self.newest = []

    def _has_changed(self, owner: Any) -> bool:
        before = self.traced.contents_at(self.before, owner)
        if is_unchanged(before, contents_of(owner)) or self.traced.birth_of(owner) >= self.clock:
            return False
        return all(is_usable_at(x, self.start) for x in before.values())

    def _widen(self, path: Any, x: Any) -> None:
        self.ends.setdefault(path, []).append(x)
        for at, item in enumerate(x.items if isinstance(x, SmallArray) else ()):
            self.ends.setdefault(((path, x.shape), at), []).append(item)
        self.is_stable = False

    def _pair(self, path: Any, head: Any, x: Any, name: str) -> None:
        if type(head) is Unset or (are_same(head, x) and path not in self.kinds and fields_of(head) is None):
            return
        if type(x) is Unset:
            return self._widen(path, x)
        if path in self.kinds:
            return self._pair_numbers(path, head, x, name)
        if head is x and not any((path, key) in self.heads for key in fields_of(x) or ()):
            return
        pair = aligned((head, x))
        if is_scalar(pair[0]) and is_scalar(pair[1]) and _core.common_kind(pair, head, False) is not None:
            return self._widen(path, x)
        fields = [fields_of(each) for each in pair]
        kinds = {SmallArray if isinstance(each, SmallArray) else type(each) for each in pair}
        if len(kinds) > 1 or fields[0] is None or fields[1] is None or fields[0].keys() != fields[1].keys():
            raise Conflict(pair)
        if any((path, key) not in self.heads for key in fields[0]):
            return self._widen(path, x)
        if head is not x and not isinstance(x, tuple):
            self.rebound.append((head, x))
        for key, each in fields[1].items():
            self._pair((path, key), self.heads[path, key], each, name)

    def _pair_numbers(self, path: Any, head: Value, x: Any, name: str) -> None:
        entry, kind = self.kinds[path]
        needed = _core.common_kind((entry, *self.ends.get(path, ()), x), entry, self.rounds is not None)
        if needed is None and not isinstance(x, SmallArray):
            raise Conflict((head, x))
        if needed != kind:
            return self._widen(path, x)
        if x is head:
            return
        if _core.host_range(head) is not None and head.dtype.kind == "i":
            assert self.rounds is not None
            if max(map(abs, _core.host_range(x) or (x,))) > _HOST_BOUND * (1 + 0.5 / self.rounds):
                raise OverflowError("a Python integer may outgrow 64 bits")
        if head._has_home and head._home is not getattr(x, "_home", None):
            _core.expect_use(head, rebound_parameter(name))
            del head._home
        self.targets.append(head)
        self.sources.append(x)

    def _refuse_aliases(self) -> None:
        """Two names for one object are two objects in the next round, which shows only if one is changed in
        place."""
        traced, heads = self.traced, {id(head) for head in self.heads.values()}
        kept = heads - {id(head) for head, _ in self.rebound}
        ends = [id(x) for _, x in self.rebound]
        for head, x in self.rebound:
            if id(head) not in traced.touched:
                continue
            if ends.count(id(x)) > 1 or id(x) in kept:
                raise CodeError(
                    f"{self.site.line}: this loop gives one object two names, and changes it in place in "
                    "the next round; copy it where it is assigned, with .copy() or copy.copy"
                )
            if id(x) in heads:  # After a swap, the next round changes that one.
                changing(x, "what this loop swaps")

    def result(self, path: Any) -> Any:
        """What a head holds after the loop."""
        head = self.heads[path]
        if path in self.kinds:
            return _core.as_weak(head, True) if _core.host_range(head) is not None else head
        fields = {key: self.result((path, key)) for key in fields_of(head) or () if (path, key) in self.heads}
        if not fields:
            return head
        if isinstance(head, tuple):
            return rebuilt(head, fields)
        overwrite(head, {None: fields[head.shape]} if isinstance(head, SmallArray) else fields)
        return head

    def finish(self) -> None:
        """The objects hold their heads again, and whatever else the round changed is undone."""
        self.traced.restore(self.before)
        for key, heads in self.contents.items():
            overwrite(self.owners[key], {slot: self.result((key, slot)) for slot in heads})
