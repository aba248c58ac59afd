"""The Python state that a body can reach, so that tracing can see what the body changed."""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import BuiltinMethodType, CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from .._base import NUMBERS, Array, Small, Value
from .bytecode import names_in
from .records import is_installed, slots_of

UNSET: Any = object()

# These bound the cost of each branch and loop. Past the last, only a change of length is seen.
_MOST_OBJECTS = 4096
_MOST_ITEMS = 4096
_MOST_COMPARED = 1 << 16
_LEAVES = frozenset({bool, int, float, complex, str, bytes, range, type(None)})


def _fingerprint(x: Any) -> Any:
    is_numpy = hasattr(x, "size")
    length = x.size if is_numpy else len(x)
    if length > _MOST_COMPARED:
        return length
    if is_numpy or isinstance(x, (array, bytearray)):
        return x.tobytes() if is_numpy else bytes(x)
    return list(map(id, x.values() if isinstance(x, dict) else x))


class Holder:
    """Something with slots that a body may rebind: a cell, some globals, a list, a dict or an object."""

    def __init__(self, owner: Any, name: str, keys: frozenset[str] | None = None) -> None:
        self.owner, self.name, self.keys = owner, name, keys
        self.before = self.read()
        self.subject = owner  # or the object whose attributes these are

    def default(self, key: Any) -> Any:
        """What a slot that is not there reads as."""
        if self.subject is not self.owner:
            return getattr(type(self.subject), key, UNSET)
        if isinstance(self.owner, defaultdict) and self.owner.default_factory in (bool, int, float):
            return self.owner.default_factory()
        return 0 if isinstance(self.owner, Counter) else UNSET

    def read(self) -> dict[Any, Any]:
        owner = self.owner
        if isinstance(owner, CellType):
            with suppress(ValueError):  # not bound yet
                return {None: owner.cell_contents}
            return {}
        if isinstance(owner, list):
            return dict(enumerate(owner))
        if isinstance(owner, dict):
            return (
                dict(owner) if self.keys is None else {key: owner[key] for key in self.keys if key in owner}
            )
        return {key: getattr(owner, key) for key in self.keys or () if hasattr(owner, key)}

    def write(self, key: Any, x: Any) -> None:
        owner = self.owner
        if isinstance(owner, (list, dict)):
            owner.__delitem__(key) if x is UNSET else owner.__setitem__(key, x)
        elif isinstance(owner, type):
            setattr(owner, key, x)
        elif x is UNSET:
            object.__delattr__(owner, key or "cell_contents")
        else:
            object.__setattr__(owner, key or "cell_contents", x)


class Slot(NamedTuple):
    holder: Holder
    key: Any

    @property
    def name(self) -> str:
        if self.key is None or not self.holder.name:
            return self.holder.name or str(self.key)
        return (
            f"{self.holder.name}{self.key}"
            if self.holder.name.endswith(".")
            else f"{self.holder.name}[{self.key!r}]"
        )

    @property
    def before(self) -> Any:
        known = self.holder.before
        return known[self.key] if self.key in known else self.holder.default(self.key)

    def write(self, x: Any) -> None:
        self.holder.write(self.key, x)


class Captures:
    """Walks closures, globals and containers breadth first. It stays out of other packages' objects."""

    def __init__(self, *bodies: Any) -> None:
        self.holders: dict[int, Holder] = {}
        self.values: list[Value] = []
        self.seen: set[int] = set()
        self.referrers: dict[int, set[Any]] = defaultdict(set)  # by id, the slots and cells that hold it
        self._opaque: list[tuple[Any, str, Any]] = []
        self._packages = {str(getattr(body, "__module__", "")).partition(".")[0] for body in bodies}
        self._queue: deque[tuple[Any, str]] = deque((body, "") for body in bodies)
        while self._queue and len(self.seen) < _MOST_OBJECTS:
            x, name = self._queue.popleft()
            if id(x) not in self.seen:
                self.seen.add(id(x))
                self._visit(x, name)

    def slots(self) -> Iterator[Slot]:
        return (Slot(holder, key) for holder in self.holders.values() for key in holder.before)

    def changes(self) -> dict[Slot, Any]:
        """The slots that no longer hold what they did, with what they hold now."""
        changed = {}
        for holder in self.holders.values():
            now, before = holder.read(), holder.before
            for key in {**before, **now}:
                if now.get(key, UNSET) is not before.get(key, UNSET):
                    changed[Slot(holder, key)] = now.get(key, UNSET)
        return changed

    def changed_wholes(self) -> list[tuple[Any, str]]:
        """Those that have no slots: NumPy's arrays, sets, queues and very long containers."""
        return [(x, name) for x, name, before in self._opaque if _fingerprint(x) != before]

    def _is_foreign(self, module: Any) -> bool:
        package = str(module).partition(".")[0]
        return package == "offhand" or (package not in self._packages and is_installed(str(module)))

    def _follow(self, x: Any, name: str, referrer: tuple[int, Any] | None = None) -> None:
        if type(x) not in _LEAVES:
            self.referrers[id(x)].add(referrer)
            self._queue.append((x, name))

    def _hold(self, owner: Any, name: str, keys: frozenset[str] | None = None) -> None:
        if not isinstance(owner, type):  # A base class has members to visit too.
            self.seen.add(id(owner))
        holder = self.holders[id(owner)] = Holder(owner, name, keys)
        for key, x in holder.before.items():
            if type(x) not in _LEAVES:
                self._follow(x, Slot(holder, key).name, (id(owner), key))

    def _visit(self, x: Any, name: str) -> None:
        if isinstance(x, Value):
            self.values.append(x)
        elif isinstance(x, Small):
            if x.storage() is x or id(x.storage()) not in self.seen:
                self._hold(x.storage(), f"{name}.", frozenset({"_items"}))
        elif isinstance(x, (Array, ModuleType)):
            pass
        elif isinstance(x, FunctionType):
            self._visit_function(x)
        elif isinstance(x, MethodType):
            self._follow(x.__self__, "self")
            self._follow(x.__func__, name)
        elif isinstance(x, BuiltinMethodType):
            self._follow(x.__self__, name or "a container")
        elif isinstance(x, (partial, tuple)):
            for part in (
                (x.func, *x.args, *x.keywords.values()) if isinstance(x, partial) else x[:_MOST_ITEMS]
            ):
                self._follow(part, name)
        elif isinstance(x, (list, dict)) and len(x) <= _MOST_ITEMS:
            self._hold(x, name or "a container")
        elif isinstance(x, (list, dict, set, deque, array, bytearray)) or type(x).__name__ == "ndarray":
            self._opaque.append((x, name, _fingerprint(x)))
        elif isinstance(x, type):
            for base in (base for base in x.__mro__ if not self._is_foreign(base.__module__)):
                if numbers := frozenset(key for key, each in vars(base).items() if type(each) in NUMBERS):
                    self._hold(base, f"{base.__name__}.", numbers)
                for member in vars(base).values():
                    self._follow(getattr(member, "__func__", None) or getattr(member, "fget", member), name)
        elif isinstance(x, SimpleNamespace) or not self._is_foreign(type(x).__module__):
            self._visit_object(x, f"{name or 'self'}.")

    def _visit_object(self, x: Any, name: str) -> None:
        if hasattr(x, "__dict__"):
            self._hold(vars(x), name)
            self.holders[id(vars(x))].subject = x
        if slots := slots_of(type(x)):
            self._hold(x, name, slots)
        self._follow(type(x), name)

    def _visit_function(self, function: FunctionType) -> None:
        is_foreign = self._is_foreign(function.__module__)
        if is_foreign and not function.__closure__:
            return
        names = names_in(function.__code__)
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            if name in names.stored_cells and not is_foreign:
                self._hold(cell, name)
                continue
            with suppress(ValueError):  # not bound yet
                if not is_foreign or callable(cell.cell_contents):  # a decorator's wrapper
                    self._follow(cell.cell_contents, name, (id(cell), None))
        if is_foreign:
            return
        for default in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
            self._follow(default, "a default argument")
        scope = function.__globals__
        for name in names.globals & scope.keys():
            self._follow(scope[name], name, (id(scope), name))
        if names.stored_globals:
            known = self.holders.get(id(scope))
            self._hold(scope, "", names.stored_globals | ((known and known.keys) or frozenset()))
