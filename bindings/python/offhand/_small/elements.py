"""Arrays whose last axes are the elements of a `map` or `for_each`."""

from __future__ import annotations

import sys
from typing import Any

from .. import _temporaries
from .._base import Array, ArrayLike
from .._errors import ShapeError
from .._making import as_operand


class ArrayOf:
    """What `vectors` and `matrices` give. Inside a user function, a subscript of it is one of the array."""

    def __init__(self, array: Array, axes: int, is_temporary: bool) -> None:
        if array.ndim < axes:
            name = "vectors" if axes == 1 else "matrices"
            raise ShapeError(f"{name}: needs at least {axes} axes, but the shape is {array.shape}")
        self.array, self.is_temporary = array, is_temporary
        self.element_shape = array.shape[-axes:]

    def __getitem__(self, key: Any) -> Any:
        return self.array[key]

    def __setitem__(self, key: Any, x: Any) -> None:
        self.array[key] = x

    def __len__(self) -> int:
        return len(self.array)


def vectors(x: ArrayLike, /) -> ArrayOf:
    """Makes the last axis the element of a `map` or `for_each`, whose function then gets a small array."""
    is_temporary = not isinstance(x, Array) or (
        sys.getrefcount(x) <= _temporaries.IN_PARAMETER and _temporaries.is_unnamed(x)
    )
    return ArrayOf(as_operand(x), 1, is_temporary)


def matrices(x: ArrayLike, /) -> ArrayOf:
    """As `vectors`, for the last two axes."""
    is_temporary = not isinstance(x, Array) or (
        sys.getrefcount(x) <= _temporaries.IN_PARAMETER and _temporaries.is_unnamed(x)
    )
    return ArrayOf(as_operand(x), 2, is_temporary)
