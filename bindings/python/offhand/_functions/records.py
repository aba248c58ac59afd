"""Tuples, lists, dicts and the user's own objects, as trees that a branch or a loop may replace."""

from __future__ import annotations

import copy
import enum
import sys
import sysconfig
from collections.abc import Callable, Iterator
from functools import cache
from types import SimpleNamespace
from typing import Any

from .._base import Small


@cache
def is_installed(module: str) -> bool:
    if module.partition(".")[0] == "numpy":  # wherever it lies
        return True
    path = getattr(sys.modules.get(module), "__file__", None) or ""
    if not path:
        return module in sys.builtin_module_names
    return "-packages" in path or path.startswith(sysconfig.get_path("stdlib"))


def slots_of(kind: type) -> frozenset[str]:
    names = (name for base in kind.__mro__ for name in vars(base).get("__slots__", ()))
    return frozenset(names) - {"__dict__", "__weakref__"}


def fields_of(x: Any) -> dict[Any, Any] | None:
    """None for a leaf."""
    kind = type(x)
    if isinstance(x, (tuple, list)):
        return dict(enumerate(x))
    if kind is dict:
        return dict(x)
    if isinstance(x, Small):
        return {x.shape: x.items} if x.storage()._items else None
    is_foreign = kind.__module__.partition(".")[0] == "offhand" or is_installed(kind.__module__)
    is_record = kind is SimpleNamespace or hasattr(kind, "__dataclass_fields__") or not is_foreign
    if not is_record or isinstance(x, (type, enum.Enum, int, float, str, dict)):
        return None
    return getattr(x, "__dict__", {}) | {
        name: getattr(x, name) for name in slots_of(kind) if hasattr(x, name)
    }


def rebuilt(model: Any, fields: dict[Any, Any]) -> Any:
    if isinstance(model, (tuple, list)):
        return getattr(type(model), "_make", type(model))(fields.values())
    if isinstance(model, dict):
        return fields
    if isinstance(model, Small):
        return model.with_items(*fields.values())
    result = copy.copy(model)
    for name, x in fields.items():
        object.__setattr__(result, name, x)
    return result


def paired(first: Any, second: Any) -> dict[Any, tuple[Any, Any]] | None:
    """The fields of both, if they are alike."""
    if type(first) is not type(second) and not (isinstance(first, Small) and isinstance(second, Small)):
        return None
    left, right = fields_of(first), fields_of(second)
    if left is None or right is None or left.keys() != right.keys():
        return None
    return {key: (left[key], right[key]) for key in left}


def map_leaves(convert: Callable[[Any], Any], x: Any, done: dict[int, Any] | None = None) -> Any:
    """What holds no changed leaf stays the same object."""
    if (fields := fields_of(x)) is None:
        return convert(x)
    done = {} if done is None else done
    if id(x) not in done:
        done[id(x)] = x  # for a cycle
        mapped = {key: map_leaves(convert, each, done) for key, each in fields.items()}
        if any(mapped[key] is not each for key, each in fields.items()):
            done[id(x)] = rebuilt(x, mapped)
    return done[id(x)]


def replaced(before: Any, after: Any) -> Iterator[Any]:
    """The parts of `before` that have fields, and for which `after` has others."""
    if before is not after and (pairs := paired(before, after)):
        yield before
        for pair in pairs.values():
            yield from replaced(*pair)
