"""The numbers and small arrays of a user function."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from .. import _core, _operations
from .._base import DTypeLike
from .._dtypes import as_dtype, result_type, warn_of_complex
from .._errors import NotOnHostError
from .._numpy import dispatch
from .._numpy.elementwise import round
from .._operations import conj, imag, isfinite, real, trunc
from .._small.tables import note_write
from . import updates
from .bytecode import ORIGINALS, update_at
from .user_function import current

_NO_SOURCE = (
    "and Offhand has no source for this code, from which to rewrite it. Define it in a file or a notebook, or"
)


def _in_place(operate: Callable[[Any, Any], Any]) -> Callable[[Value, Any], Any]:
    def update(self: Value, other: Any, /) -> Any:
        frame = sys._getframe(1)
        return updates.update_in_place(self, operate, other, frame, *update_at(frame))

    return update


def _is_rewritten_caller() -> bool:
    frame = sys._getframe(2)
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("offhand."):
        frame = frame.f_back
    return id(frame.f_code) in ORIGINALS


class Value(_core.ValueBase):
    """One number inside a user function. `Value(x, dtype)` makes a new variable.

    As with a Python number, `=` and `+=` give one name a new value. `assign` changes it under every name.
    """

    __slots__ = ("_table", "_twins", "_written")
    _table: Any  # of a place
    _written: Value
    _twins: list[Value]  # it and its stand-ins in the open loops, which `assign` keeps equal

    def __new__(cls, x: Any = 0.0, dtype: DTypeLike = None) -> Value:
        if dtype is not None:
            warn_of_complex(result_type(x), as_dtype(dtype))
        return _core.new_variable(x, result_type(x) if dtype is None else as_dtype(dtype))

    @property
    def _home(self) -> Value:
        """For a parameter of for_each, the variable that is written to its array."""
        return self._written

    @_home.setter
    def _home(self, home: Value) -> None:
        self._written, self._has_home = home, True

    @_home.deleter
    def _home(self) -> None:
        del self._written
        self._has_home = False

    def assign(self, x: Any, /) -> None:
        """Sets this variable; on `table.at(i)`, stores to the table."""
        origin = self._origin
        if origin == "load":
            raise TypeError(
                "assign: table[i] is a loaded copy; to store, write table[i] = x or table.at(i).assign(x), "
                "and for a variable, Value(table[i])"
            )
        if origin == "place":
            _core.store_at(self, x)
            if self._table is not None:
                note_write(self._table)
            return _core.reload_on_read(self)
        for variable in getattr(self, "_twins", (self,)):
            _core.assign_variable(variable, x)
        if self._has_home:
            _core.assign_variable(self._home, self)
        if (traced := current()).followers:
            traced.refresh_followers(id(self))

    def __setitem__(self, key: Any, x: Any) -> None:
        if key is not ... and key != ():
            raise IndexError("a Value is one number; write value[...] = x")
        self.assign(x)

    def astype(self, dtype: DTypeLike, /) -> Value:
        """A new variable of another type."""
        return Value(self, dtype)

    def view(self, dtype: DTypeLike, /) -> Value:
        """The same bits, as another type of the same size."""
        return _operations.bit_cast(self, dtype)  # type: ignore[no-any-return]

    def conjugate(self) -> Value:
        return conj(self)

    conj = conjugate

    def bit_count(self) -> Value:
        return _core.as_weak(Value(_operations.bitwise_count(self), int), True)

    def bit_length(self) -> Value:
        return _core.as_weak(
            64
            - Value(
                _operations.count_leading_zeros(
                    Value(abs(Value(self, int)) if self.dtype.kind == "i" else self, "uint64")
                ),
                int,
            ),
            True,
        )

    def is_integer(self) -> Value:
        return isfinite(self) & (self == trunc(self))

    def copy(self) -> Value:
        """A new variable that starts as this one."""
        return Value(self)

    __copy__ = copy

    def __deepcopy__(self, _: object) -> Value:
        return Value(self)

    @property
    def real(self) -> Value:
        return real(self)

    @property
    def imag(self) -> Value:
        return imag(self)

    def __round__(self, digits: int | None = None) -> Value:
        rounded: Value = round(self, digits or 0)
        return rounded.astype(int) if digits is None and self.dtype.kind == "f" else rounded

    def __divmod__(self, other: Any, /) -> tuple[Value, Value]:
        return self // other, self % other

    def __rdivmod__(self, other: Any, /) -> tuple[Value, Value]:
        return other // self, other % self

    __iadd__ = _in_place(operator.add)
    __isub__ = _in_place(operator.sub)
    __imul__ = _in_place(operator.mul)
    __itruediv__ = _in_place(operator.truediv)
    __ifloordiv__ = _in_place(operator.floordiv)
    __imod__ = _in_place(operator.mod)
    __ipow__ = _in_place(operator.pow)
    __iand__ = _in_place(operator.and_)
    __ior__ = _in_place(operator.or_)
    __ixor__ = _in_place(operator.xor)
    __ilshift__ = _in_place(operator.lshift)
    __irshift__ = _in_place(operator.rshift)

    def _as_place(self, table: Any = None) -> Value:
        self._origin, self._table = "place", table
        return self

    def __bool__(self) -> NoReturn:
        if _is_rewritten_caller():
            raise NotOnHostError(
                "a Value is not known on the host, so a comprehension's filter, a generator function or a "
                "library's own code cannot test it; write a `for` statement with an `if`, or "
                "oh.where(condition, x, y)"
            )
        raise NotOnHostError(
            f"a Value is not known on the host, {_NO_SOURCE} in place of `if`, `while`, `and`, `or`, `not`, "
            "min and max write oh.where(condition, x, y), oh.when(condition, then, otherwise), "
            "oh.loop_while(condition, body), &, |, ~, oh.minimum or oh.maximum"
        )

    def __index__(self) -> NoReturn:
        if _is_rewritten_caller():
            raise NotOnHostError(
                "a Value is not known on the host, so it cannot be the size of a list or an array, or go "
                "to a library's own code; to index a table, convert that with oh.asarray before the call"
            )
        raise NotOnHostError(
            f"a Value is not known on the host, {_NO_SOURCE} write oh.sqrt(x) for math.sqrt(x), "
            "x.astype(int) for int(x), oh.loop(n, body) for range(n), and index an Offhand array"
        )

    __int__ = __float__ = __complex__ = __index__

    def __format__(self, specification: str) -> NoReturn:
        raise NotOnHostError(
            'a Value is not known on the host; write print(f"x = {x}") or oh.print("x = {}", x)'
        )

    def __repr__(self) -> str:
        return f"Value({self.dtype})"

    def __str__(self) -> str:
        return f"<{self!r}, which only oh.print can show>"

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NoReturn:
        raise NotOnHostError(
            "a Value is not known on the host, so NumPy cannot use it; to index a table, convert that with "
            "oh.asarray before the call"
        )

    __array_ufunc__ = dispatch.array_ufunc
    __array_function__ = dispatch.array_function


class Local:
    """A small array that is private to one element of a user function. It starts as zeros."""

    __slots__ = ("_handle", "dtype", "size")

    def __init__(self, size: int, dtype: DTypeLike = float) -> None:
        self.size = size
        self.dtype = as_dtype(dtype)
        self._handle = _core.new_local(self.dtype, size)

    def at(self, index: Value | int, /) -> Value:
        """An element, as a place that `assign` stores to."""
        return self[index]._as_place()

    def __getitem__(self, index: Value | int) -> Value:
        return _core.load_local(self._handle, index, self.size)

    def __setitem__(self, index: Value | int, x: Any) -> None:
        _core.store_at(self[index], x)

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Any:
        return (self[index] for index in range(self.size))
