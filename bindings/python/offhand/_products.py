"""Products of matrices, vectors and tensors."""

from __future__ import annotations

import operator
from collections.abc import Sequence

from . import _core
from ._base import Array, ArrayLike, Shape, as_axes
from ._dtypes import result_type
from ._elementwise import multiply
from ._making import as_operands


def matmul(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """`x1 @ x2`: the matrices in the last two axes, multiplied. The axes before them broadcast."""
    left, right = as_operands(x1, x2)
    return _core.as_scalar(_core.matmul(left, right, result_type(left, right)))


def tensordot(x1: ArrayLike, x2: ArrayLike, /, axes: int | Sequence[Shape] = 2) -> Array:
    """Sums products over pairs of axes, or over the last `axes` of `x1` and the first of `x2`."""
    left, right = as_operands(x1, x2)
    dtype = result_type(left, right)
    if not isinstance(axes, Sequence):
        return _core.as_scalar(_core.tensordot(left, right, dtype, operator.index(axes)))
    pairs = (as_axes(listed, x.ndim, "tensordot") for x, listed in zip((left, right), axes, strict=True))
    return _core.as_scalar(_core.tensordot_axes(left, right, dtype, *pairs))


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """Sums `conj(x1) * x2` along the axis. The other axes broadcast."""
    left, right = as_operands(x1, x2)
    return _core.as_scalar(_core.vecdot(left, right, result_type(left, right), axis))


def dot(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Sums products over the last axis of `x1` and the last but one, or the only one, of `x2`."""
    left, right = as_operands(x1, x2)
    if left.ndim == 0 or right.ndim == 0:
        return multiply(left, right)
    return tensordot(left, right, (-1, max(right.ndim - 2, 0)))
