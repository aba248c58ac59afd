"""Where the result of `+=` on a number goes. It gives one name a new value, as in Python, but it also writes
the array behind a parameter of for_each. One that was meant to reach a caller, and cannot, is an error."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from functools import cached_property, partial
from types import CodeType, FrameType
from typing import Any

from .. import _core
from .._base import Value
from .._errors import Error
from .bytecode import Use, bytecode_of, unread_rebindings
from .captures import Captures


class UserFunction:
    """The function that is being traced on this thread, as a context manager."""

    _open = threading.local()

    def __init__(self, function: Callable[..., Any], arguments: list[Any]) -> None:
        self.function, self.arguments = function, arguments
        self.updated: set[tuple[FrameType, str]] = set()

    def __enter__(self) -> UserFunction:
        self._open.function = self
        return self

    def __exit__(self, *_: object) -> None:
        self._open.function = None
        self.updated.clear()

    @classmethod
    def current(cls) -> UserFunction | None:
        return getattr(cls._open, "function", None)

    @cached_property
    def code(self) -> CodeType | None:
        function: Any = self.function
        while isinstance(function, partial) or hasattr(function, "__wrapped__"):
            function = function.func if isinstance(function, partial) else function.__wrapped__
        return getattr(function if hasattr(function, "__code__") else function.__call__, "__code__", None)

    @cached_property
    def outside(self) -> set[int]:
        """The ids of what outlives the call: all that the function reaches, as against what it makes."""
        return Captures(self.function).seen

    def home_of(self, parameter: str) -> Value | None:
        import inspect  # slow to import

        bound = inspect.signature(self.function).bind_partial(*self.arguments).arguments
        return getattr(bound.get(parameter), "_home", None)

    def refuse_unread_rebindings(self) -> None:
        for name in unread_rebindings(self.code) if self.code else ():
            if self.home_of(name) is not None:
                raise Error(rebound_parameter(name))


def rebound_parameter(name: str) -> str:
    return (
        f"for_each: `{name} = ...` only rebinds the name, and its new value is never used; to write the "
        f"array, use {name}.assign(...) or +="
    )


def _lost_update(name: str, frame: FrameType) -> str:
    return (
        f"{frame.f_code.co_filename}:{frame.f_lineno}: as on a Python number, an operator such as += gives "
        f"only `{name}` a new value, which is never used; to change it under every name, write "
        f"{name}.assign(...), or else return it"
    )


def expect_use(x: Value, complaint: str) -> Value:
    """A copy of `x`. The call of the user function fails unless the copy reaches a result or an effect."""
    watched = _core.new_variable(False, x.dtype)
    _core.assign_variable(watched, x)
    _core.expect_use(watched, complaint)
    return watched


def _owner_of(name: str, frame: FrameType) -> FrameType:
    """The running function whose variable it is."""
    owner: FrameType | None = frame
    while owner is not None and name in frame.f_code.co_freevars:
        if name in owner.f_code.co_cellvars:
            return owner
        owner = owner.f_back
    return frame


def _is_meant_for_others(store: Use, frame: FrameType) -> bool:
    """Whether the name stands for another's number, and is not read again."""
    bytecode = bytecode_of(frame.f_code)
    is_borrowed = store.name in bytecode.parameters or bytecode.is_loop_target(store.name)
    return is_borrowed and not bytecode.may_be_read(store)


def update_value(old: Value, new: Value, frame: FrameType) -> Value:
    """The result of the in-place operator that `frame` is applying to `old`."""
    traced = UserFunction.current()
    is_statement, store = bytecode_of(frame.f_code).update_at(frame)
    home: Value | None = getattr(old, "_home", None)
    if traced is None or not is_statement:  # as in operator.iadd(x, 1), which has no name to rebind
        return new if home is None else _assigned(old, new)
    if store is None:
        return new if home is None else expect_use(new, _lost_update("that item", frame))

    name, owner = store.name, _owner_of(store.name, frame)
    function = bytecode_of(owner.f_code)
    is_parameter = name in function.parameters
    if is_parameter and owner.f_code is traced.code:
        is_own = home is not None and (not function.is_rebound(name) or traced.home_of(name) is home)
        if is_own or home is None:
            return _written(old, new) if is_own else new
    if _is_meant_for_others(store, frame):
        raise Error(_lost_update(name, frame))
    if is_parameter and not function.returns_something and owner.f_code is not traced.code:
        if home is not None and (owner is not frame or sum(x is old for x in frame.f_locals.values()) > 1):
            return _written(old, new)
        if home is not None:
            return _assigned(old, new)
        # Later updates build on the first, so a last one that nothing reads is no mistake.
        if (owner, name) not in traced.updated:
            traced.updated.add((owner, name))
            return expect_use(new, _lost_update(name, frame))
    elif home is not None and not bytecode_of(frame.f_code).may_be_read(store):
        raise Error(_lost_update(name, frame))
    return new


def _assigned(old: Value, new: Value) -> Value:
    old.assign(new)
    return old


def _written(old: Value, new: Value) -> Value:
    new._home = old._home
    _core.assign_variable(new._home, new)
    return new


def rebinds_scalar() -> bool:
    """For an in-place operator on what NumPy would give as a scalar: whether it makes a new one."""
    frame = sys._getframe(1)
    _, store = bytecode_of(frame.f_code).update_at(frame)
    if store is not None and _is_meant_for_others(store, frame):
        raise Error(_lost_update(store.name, frame))
    # A user function cannot change a captured one, and must not seem to.
    return not _core.is_tracing() or (store is not None and store.name not in frame.f_code.co_freevars)
