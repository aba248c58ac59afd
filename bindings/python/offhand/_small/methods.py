"""The methods that a small array shares with an Array."""

from __future__ import annotations

from .. import _operations
from .._array import Array
from .array import SmallArray

_SHARED = """__array_function__ __array_ufunc__ T all any argmax argmin clip conj conjugate dot flatten max mT
mean min prod ravel reshape round squeeze std sum swapaxes transpose var"""


def attach() -> None:
    for name in _SHARED.split():
        setattr(SmallArray, name, vars(Array)[name])
    for name in ("real", "imag"):
        setattr(SmallArray, name, property(getattr(_operations, name)))
