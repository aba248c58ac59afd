"""Products of matrices, vectors and tensors, and convolutions."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from .. import _core, _operations
from .._base import Array, ArrayLike, Shape, Value
from .._errors import ShapeError
from .._making import as_operands
from .._small.array import as_small
from .einsum import einsum, einsum_path, expect_target

__all__ = [
    "conv",
    "convolve",
    "correlate",
    "dot",
    "einsum",
    "einsum_path",
    "inner",
    "kron",
    "matvec",
    "tensordot",
    "vdot",
    "vecmat",
]


def tensordot(a: ArrayLike, b: ArrayLike, axes: int | Sequence[Shape] = 2) -> Array:
    """Sums products over pairs of axes, or over the last `axes` of `a` and the first of `b`."""
    if isinstance(axes, Sequence):
        first, second = axes
    elif (count := operator.index(axes)) >= 0:
        first, second = range(-count, 0), range(count)
    else:
        raise ShapeError(f"tensordot: a count of axes cannot be negative, but is {count}")
    return _operations.tensordot(a, b, first, second)


def _pair(x1: ArrayLike, x2: ArrayLike) -> Sequence[Any]:
    """Arrays, or inside a user function small arrays and Values."""
    if _core.is_tracing():
        return as_small(x1), as_small(x2)
    return (x1, x2) if isinstance(x1, Array) and isinstance(x2, Array) else as_operands(x1, x2)


def _rank(x: Any) -> int:
    return getattr(x, "ndim", 0)


def dot(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """Sums products over the last axis of `a` and the last but one, or the only one, of `b`."""
    if out is None and isinstance(a, Array) and isinstance(b, Array) and a.ndim and 0 < b.ndim <= 2:
        return _operations.matmul(a, b)
    left, right = _pair(a, b)
    if _rank(left) == 0 or _rank(right) == 0:
        result: Array = _operations.multiply(left, right)
    elif right.ndim <= 2:
        result = _operations.matmul(left, right)
    else:
        result = tensordot(left, right, (-1, -2))
    if out is None:
        return result
    expect_target(out, "dot")
    if out.shape != result.shape or out.dtype is not result.dtype:
        raise ShapeError(
            f"dot: the result is {result.dtype} of shape {result.shape}, but out is {out.dtype} of shape "
            f"{out.shape}"
        )
    out[...] = result
    return out


def inner(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Sums products over the last axis of each."""
    left, right = _pair(x1, x2)
    if _rank(left) == 0 or _rank(right) == 0:
        return dot(left, right)
    if left.shape[-1] != right.shape[-1]:
        raise ShapeError(
            f"inner: the last axes need one extent, but the shapes are {left.shape} and {right.shape}"
        )
    return dot(left, right if right.ndim == 1 else right.mT)


def vdot(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Sums `conj(x1) * x2` over all the elements."""
    left, right = _pair(x1, x2)
    if isinstance(left, Value) or isinstance(right, Value):
        return einsum(",", _operations.conj(left), right)
    if left.size != right.size:
        raise ShapeError(
            f"vdot: needs two arrays of one size, but the shapes are {left.shape} and {right.shape}"
        )
    return _operations.vecdot(left.reshape(-1), right.reshape(-1))


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a copy of `b` times each element of `a`, in blocks."""
    left, right = _pair(a, b)
    if _rank(left) == 0 or _rank(right) == 0:
        return dot(left, right)
    rank = max(left.ndim, right.ndim)
    blocks, within = ((1,) * (rank - x.ndim) + x.shape for x in (left, right))
    pairs = [pair for pair in zip(blocks, within, strict=True) if pair != (1, 1)] or [(1, 1)]
    outer = left.reshape([extent for n, _ in pairs for extent in (n, 1)])
    product: Array = outer * right.reshape([extent for _, n in pairs for extent in (1, n)])
    return product.reshape(list(map(operator.mul, blocks, within)))


def _expect_matrix_and_vector(operation: str, matrix: Any, vector: Any, summed: int) -> None:
    if _rank(matrix) < 2 or _rank(vector) < 1 or matrix.shape[summed] != vector.shape[-1]:
        raise ShapeError(
            f"{operation}: matrices of shape {matrix.shape} do not fit vectors of shape {vector.shape}"
        )


def matvec(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None) -> Array:
    """The matrices in the last two axes of `x1` times the vectors in the last of `x2`."""
    matrix, vector = _pair(x1, x2)
    _expect_matrix_and_vector("matvec", matrix, vector, -1)
    return einsum("...ij,...j->...i", matrix, vector, out=out, casting="same_kind")


def vecmat(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None) -> Array:
    """The conjugates of the vectors in the last axis of `x1` times the matrices in the last two of `x2`."""
    vector, matrix = _pair(x1, x2)
    _expect_matrix_and_vector("vecmat", matrix, vector, -2)
    conjugate = vector.conj() if vector.dtype.kind == "c" else vector
    return einsum("...i,...ij->...j", conjugate, matrix, out=out, casting="same_kind")


def _mode_name(mode: str | int) -> str:
    """NumPy also numbers them."""
    names: dict[object, str] = {0: "valid", 1: "same", 2: "full"}
    return mode if isinstance(mode, str) else names.get(operator.index(mode), str(mode))


def convolve(a: ArrayLike, v: ArrayLike, mode: str | int = "full", *, method: str = "auto") -> Array:
    """The convolution of two 1-d arrays.

    `mode` is "full", "same" or "valid", and `method` is "auto", "direct" or "fft".
    """
    return _operations.convolve(a, v, _mode_name(mode), method)


def correlate(a: ArrayLike, v: ArrayLike, mode: str | int = "valid", *, method: str = "auto") -> Array:
    """Sums `a[i + k] * conj(v[i])` for each shift `k`, with the modes and methods of `convolve`."""
    return _operations.correlate(a, v, _mode_name(mode), method)


def conv(
    input: ArrayLike,
    filters: ArrayLike,
    *,
    strides: Shape = 1,
    padding: Shape | Sequence[Shape] | str = 0,
    dilations: Shape = 1,
    groups: int = 1,
) -> Array:
    """Slides (count, channels, ...) filters, unflipped, over a (batch, channels, ...) input.

    `padding` is a number, a number or a pair for each spatial axis, "same" or "valid".
    """
    if isinstance(padding, str) and padding not in ("same", "valid"):
        raise ValueError(f'conv: the named paddings are "same" and "valid", but got {padding!r}')
    widths: Any = 0 if isinstance(padding, str) else padding
    pairs = [
        each if _is_listed(each) else (each, each) for each in (widths if _is_listed(widths) else [widths])
    ]
    if any(len(pair) != 2 for pair in pairs):
        raise ShapeError(f"conv: the padding of an axis is a number or a pair, but got {padding}")
    before, after = ([pair[side] for pair in pairs] for side in (0, 1))
    is_same = isinstance(padding, str) and padding == "same"
    return _operations.conv(input, filters, strides, before, after, dilations, groups=groups, same=is_same)


def _is_listed(x: Any) -> bool:
    return isinstance(x, Sequence) or _rank(x) > 0
