"""NumPy's functions in a user function. Most reach Offhand's by NumPy's dispatch; those here would not."""

from __future__ import annotations

import math
from typing import Any

from .. import _making
from .._base import Value, is_number
from .._functions.changes import fresh
from .._functions.counted import Counted, holds_values
from .._functions.user_function import current
from .._small.array import MOST_ELEMENTS, as_small

_CONVERTERS = frozenset({"array", "asarray"})


def _count_values(x: Any) -> float:
    """In nested lists of numbers. NaN for anything else."""
    if isinstance(x, (tuple, list)):
        return sum(map(_count_values, x))
    return 1 if isinstance(x, Value) else 0 if is_number(x) else math.nan


def call(function: Any, /, *given: Any, **options: Any) -> Any:
    name = getattr(function, "__name__", "")
    if isinstance(function, type) and len(given) == 1 and holds_values(given[0]):
        return as_small(given[0], function, copy=True)
    if given and type(given[0]) is Counted:
        return getattr(given[0], name)(*given[1:], **options)
    if name in (*_CONVERTERS, "full") and holds_values(given):
        return getattr(_making, name)(*given, **options)
    result = function(
        *(as_small(x) if type(x) in (tuple, list) and _count_values(x) > 0 else x for x in given), **options
    )
    if type(result).__name__ != "ndarray" or any(
        x is result or x is result.base for x in given if x is not None
    ):
        return result
    # It may be a table for the host, or it may be about to hold Values. If that fails, the trace starts
    # again.
    if 0 < result.size <= MOST_ELEMENTS and result.ndim and result.dtype.kind in "biufc":
        traced = current()
        traced.made_numpy_array = True
        if traced.has_small_numpy:
            return as_small(result)
    return fresh(result)
