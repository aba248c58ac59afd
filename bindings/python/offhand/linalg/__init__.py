"""Linear algebra, as in NumPy."""

from __future__ import annotations

import math
from typing import Any

from .. import _errors, _operations
from .._base import ArrayLike, Axes
from .._small import operations as _small
from .._small.operations import cross, det, inv, solve

__all__ = ["cross", "det", "inv", "matmul", "norm", "outer", "solve", "trace"]

matmul = _operations.matmul
outer = _operations.outer


def trace(x: ArrayLike, /) -> Any:
    """The sum of the diagonal."""
    return _operations.sum([x[at, at] for at in range(min(x.shape))])


def norm(x: ArrayLike, /, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Any:
    """The Euclidean norm, or another that `ord` names."""
    (small,) = _small.inexact(x)
    if ord in (None, "fro", 2):
        squares = (
            _operations.real(small * _operations.conj(small)) if small.dtype.kind == "c" else small * small
        )
        return _operations.sqrt(_operations.sum(squares, axis, keepdims=keepdims))
    if abs(ord) == math.inf:
        return (_operations.max if ord > 0 else _operations.min)(abs(small), axis, keepdims=keepdims)
    return _operations.sum(abs(small) ** ord, axis, keepdims=keepdims) ** (1 / ord)


def __getattr__(name: str) -> Any:
    if name != "LinAlgError":
        raise AttributeError(f"module 'offhand.linalg' has no attribute {name!r}")
    return _errors.LinAlgError
