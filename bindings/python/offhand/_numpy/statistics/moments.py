"""Weighted means, covariances and correlations."""

from __future__ import annotations

from typing import Any

from ... import _core, _operations
from ..._base import Array, ArrayLike, Axes, DTypeLike
from ..._dtypes import float64, result_type
from ..._errors import ShapeError
from ..._making import as_operands, asarray


def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: ArrayLike = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean, and if `returned` the sum of the weights too. It waits to see that no sum is 0."""
    mean, total = _operations.average(a, axis, weights, keepdims=keepdims)
    if weights is not None and not _core.is_recording_step():
        _core.eval(mean, total)
        if not _operations.all(total):
            raise ZeroDivisionError("average: the weights sum to zero, so they cannot be normalised")
    return (mean, total) if returned else mean


def _variables(name: str, m: ArrayLike, y: ArrayLike, rowvar: bool, dtype: DTypeLike) -> Array:
    """A matrix with a row for each."""
    given = as_operands(m) if y is None else as_operands(m, y)
    wanted = result_type(*given, float64) if dtype is None else dtype
    parts = []
    for which, x in enumerate(given):
        if x.ndim > 2:
            raise ShapeError(f"{name}: needs at most two axes, but got shape {x.shape}")
        rows = asarray(x if x.ndim == 2 else _operations.reshape(x, (1, x.size)), wanted)
        stays = rowvar or x.ndim < 2 or (which == 1 and x.shape[0] == 1)
        parts.append(rows if stays else _operations.matrix_transpose(rows))
    return parts[0] if len(parts) == 1 or parts[0].shape[0] == 0 else _operations.concat(*parts)


def _squeezed(matrix: Array) -> Array:
    if matrix.size == 0:
        return asarray(_operations.real(matrix), float64)
    return _operations.sum(matrix) if matrix.size == 1 else matrix


def cov(
    m: ArrayLike,
    y: ArrayLike = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike = None,
    aweights: ArrayLike = None,
    *,
    dtype: DTypeLike = None,
) -> Array:
    """The covariances of the rows of `m` and `y`, or without `rowvar` of their columns."""
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"cov: ddof must be an integer, but got {ddof}")
    if fweights is not None and not _core.is_recording_step():
        m, fweights = as_operands(m, fweights)
        if fweights.dtype.kind == "f" and not _operations.all(_operations.floor(fweights) == fweights):
            raise TypeError("cov: fweights must be whole numbers")
    correction = int(not bias) if ddof is None else ddof
    return _squeezed(_operations.cov(_variables("cov", m, y, rowvar, dtype), correction, fweights, aweights))


def corrcoef(x: ArrayLike, y: ArrayLike = None, rowvar: bool = True, *, dtype: DTypeLike = None) -> Array:
    """Pearson's correlations of the rows of `x` and `y`, or without `rowvar` of their columns."""
    return _squeezed(_operations.corrcoef(_variables("corrcoef", x, y, rowvar, dtype)))
