"""Functions of NumPy's that Offhand does not publish, but that its dispatch can run on the device."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from .. import _operations
from .._base import Array, ArrayLike
from .._dtypes import float16, result_type
from .._making import as_operands, cast
from .for_dask import FOR_DASK
from .manipulation import concat


def _as_float(x: Any) -> Any:
    return cast(x, result_type(x, float16))


def _reciprocal(x: Any) -> Any:
    """NumPy's truncates for integers."""
    result = _operations.reciprocal(x)
    return cast(result, x.dtype) if x.dtype.kind in "iu" else result


def _unique(x: ArrayLike, /) -> Array:
    """NumPy's keeps one NaN."""
    values = _operations.unique_values(x)
    if values.dtype.kind not in "fc":
        return values
    is_nan = _operations.isnan(values)
    return values[~is_nan | (is_nan.cumsum() == 1)]


def _with_axes(arrays: Iterable[ArrayLike], least: int) -> list[Array]:
    return [x[(*[None] * (least - x.ndim), ...)] for x in as_operands(*arrays)]


def _hstack(arrays: Iterable[ArrayLike], /) -> Array:
    parts = _with_axes(arrays, 1)
    return concat(parts, 0 if parts[0].ndim == 1 else 1)


EXTRAS: dict[str, Callable[..., Any]] = {
    **FOR_DASK,
    "append": lambda x1, x2, /, axis=None: concat([x1, x2], axis),
    "divmod": lambda x1, x2, /: (_operations.floor_divide(x1, x2), _operations.remainder(x1, x2)),
    "fabs": lambda x, /: _operations.abs(_as_float(x)),
    "hstack": _hstack,
    "imag": lambda x, /: x.imag,
    "iscomplexobj": lambda x, /: x.dtype.kind == "c",
    "ndim": lambda x, /: x.ndim,
    "real": lambda x, /: x.real,
    "reciprocal": _reciprocal,
    "rint": lambda x, /: _operations.round(_as_float(x)),
    "shape": lambda x, /: x.shape,
    "size": lambda x, /, axis=None: x.size if axis is None else x.shape[axis],
    "unique": _unique,
    "vstack": lambda arrays, /: concat(_with_axes(arrays, 2)),
}
