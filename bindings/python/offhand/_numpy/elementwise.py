"""Functions of single elements. They take arrays, numbers and, inside a user function, Values."""

from __future__ import annotations

from typing import Any

from .. import _core, _operations
from .._base import ArrayLike, Value
from .._dtypes import iinfo
from .._making import as_operand


def where(condition: ArrayLike, x1: ArrayLike = None, x2: ArrayLike = None, /) -> Any:
    """`x1` where the condition holds, else `x2`. Both are computed: guard a load with `when`.

    With neither, it is `nonzero(condition)`.
    """
    if x1 is None and x2 is None:
        return _operations.nonzero(condition)
    return _operations.where(condition, x1, x2)


def round(x: ArrayLike, /, decimals: int = 0) -> Any:
    """The nearest number with so many decimals; a tie goes to the even one."""
    return _operations.around(x, decimals)


def clip(x: ArrayLike, /, min: ArrayLike = None, max: ArrayLike = None) -> Any:
    """`x`, held between the bounds that are given."""
    x = x if isinstance(x, Value) else as_operand(x)
    if x.dtype.kind in "iu":
        limits = iinfo(x.dtype)
        min = None if type(min) is int and min <= limits.min else min
        max = None if type(max) is int and max >= limits.max else max
    raised = +x if min is None else _operations.maximum(x, min)
    return raised if max is None else _operations.minimum(raised, max)


def isclose(
    a: ArrayLike, b: ArrayLike, /, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Any:
    """Whether `abs(a - b) <= atol + rtol * abs(b)`."""
    return _operations.isclose(a, b, rtol, atol, equal_nan=equal_nan)


def frexp(x: ArrayLike, /) -> tuple[Any, Any]:
    """The mantissa, from 0.5 to just below 1 in size, and the exponent of two."""
    return _core.operations.frexp_mantissa(x), _core.operations.frexp_exponent(x)
