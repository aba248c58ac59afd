"""Where the result of `+=` on a number goes. It gives one name a new value, as in Python, but it also writes
the array behind a parameter of for_each. One that was meant to reach a caller, and cannot, is an error."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from .. import _core
from .._base import Small, Value
from .._dtypes import is_higher_kind
from .._errors import Error
from .bytecode import ByCode, Use, bytecode_of, update_at
from .user_function import thread

# The registry's name for each of Python's operators.
OPERATIONS = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "pow",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "bitwise_left_shift",
    "rshift": "bitwise_right_shift",
}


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
    return _core.as_weak(watched, True) if _core.is_weak(x) else watched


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


def is_private(store: Use | None, frame: FrameType) -> bool:
    """Whether the update of a number that writes no array can be meant only for its own target."""
    if store is None:
        return True
    function = bytecode_of(frame.f_code)
    is_output = store.name in function.parameters and not function.returns_something
    return not (is_output or store.name in frame.f_code.co_freevars or _is_meant_for_others(store, frame))


def update_in_place(
    old: Value,
    operate: Callable[[Any, Any], Any],
    other: Any,
    frame: FrameType,
    is_statement: bool,
    store: Use | None,
) -> Any:
    """The result of the in-place operator that `frame` is applying to `old`."""
    is_place = old._origin == "place"
    if is_place:
        _core.reload_on_read(old)
    new = _core.update_number(_core.op_code(OPERATIONS[operate.__name__.rstrip("_")]), old, other)
    if new is NotImplemented:
        new = operate(old, other)
    if isinstance(new, Value) and new.dtype.kind == old.dtype.kind:
        new = new if new.dtype is old.dtype or _core.is_weak(old) else _core.new_variable(new, old.dtype)
    elif is_place or old._has_home:
        if isinstance(new, Small) or is_higher_kind(new.dtype, old.dtype):
            raise TypeError(
                f"{operate.__name__}: the result is {new!r}, which cannot be stored in place in {old.dtype}; "
                "convert with astype"
            )
        new = _core.new_variable(new, old.dtype)
    if is_place:
        return _assigned(old, new)
    return _delivered(old, new, frame, is_statement, store) if isinstance(new, Value) else new


def _delivered(old: Value, new: Value, frame: FrameType, is_statement: bool, store: Use | None) -> Value:
    traced = thread.traced
    home = old._home if old._has_home else None
    if traced is None or not is_statement:  # as in operator.iadd(x, 1), which has no name to rebind
        return new if home is None else _assigned(old, new)
    if store is None:
        return new if home is None else expect_use(new, _lost_update("that item", frame))

    name, owner = store.name, _owner_of(store.name, frame)
    function = bytecode_of(owner.f_code)
    is_parameter = name in function.parameters
    if is_parameter and traced.is_running(owner.f_code):
        is_own = home is not None and (
            not function.is_rebound(name) or getattr(traced.argument_of(name), "_home", None) is home
        )
        if is_own or home is None:
            return _written(old, new) if is_own else new
    if _is_meant_for_others(store, frame):
        raise Error(_lost_update(name, frame))
    if is_parameter and not function.returns_something and not traced.is_running(owner.f_code):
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


# The offsets of the in-place operators that are known to lose no update.
_harmless = ByCode[set[int]]()


def rebinds_scalar() -> bool:
    """For an in-place operator on what NumPy would give as a scalar: whether it makes a new one."""
    frame = sys._getframe(1)
    offsets = _harmless.get(id(frame.f_code))
    if offsets and frame.f_lasti in offsets and not _core.is_tracing():
        return True
    _, store = update_at(frame)
    if store is not None and _is_meant_for_others(store, frame):
        raise Error(_lost_update(store.name, frame))
    _harmless.put(frame.f_code, {frame.f_lasti, *(offsets or ())})
    # A user function cannot change a captured one, and must not seem to.
    return not _core.is_tracing() or (store is not None and store.name not in frame.f_code.co_freevars)
