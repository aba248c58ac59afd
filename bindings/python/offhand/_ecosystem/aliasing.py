"""Callers that would go wrong silently, since they take `numpy.asarray(x)` for the memory of `x`."""

from __future__ import annotations

import math
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING, Any

from .._base import Array

if TYPE_CHECKING:
    from numpy.typing import NDArray


def _strided(x: Array, names: dict[str, Any]) -> NDArray[Any]:
    """A read-only copy with the strides of `x`, if the caller's reach no element but those of `x`."""
    import numpy as np

    from .._host import download

    size = x.itemsize
    shape = x.shape if names.get("shape") is None else tuple(names["shape"])
    strides = x.strides if names.get("strides") is None else tuple(names["strides"])
    if names.get("strides") is None and x.flags.c_contiguous:
        strides = tuple(size * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    if 0 in shape:
        return download(x)
    # An axis with no stride repeats what the others reach.
    reach = [min(extent, 1) if step == 0 else extent for extent, step in zip(shape, strides, strict=False)]
    length = sum((extent - 1) * step for extent, step in zip(x.shape, x.strides, strict=True)) + size
    try:  # NumPy's constructor refuses strides that leave the buffer.
        is_element = np.zeros(length if x.size else 0, bool)
        np.ndarray((*x.shape, size), bool, is_element, 0, (*x.strides, 1))[...] = True
        fits = np.ndarray((*reach, size), bool, is_element, 0, (*strides, 1)).all()
    except (TypeError, ValueError):
        fits = np.False_
    if not (fits and x.size):
        raise TypeError(
            "NumPy's as_strided gets a copy of an Offhand array, and these strides do not fit that; give the "
            "function that calls it numpy.asarray(x)"
        )
    host = np.ndarray(x.shape, x.dtype.dtype, np.empty(length, "uint8"), 0, x.strides)
    host[...] = download(x)
    host.flags.writeable = False
    return host


def _output(x: Array, names: dict[str, Any]) -> None:
    if names.get("output") is x:
        raise TypeError(
            "scipy.ndimage would write to a copy of this `output`; assign the result, as in out[...] = f(x)"
        )


_CALLERS: dict[tuple[str, str], Callable[[Array, dict[str, Any]], NDArray[Any] | None]] = {
    ("numpy.lib._stride_tricks_impl", "as_strided"): _strided,
    ("scipy.ndimage._ni_support", "_get_output"): _output,
}


def copy_for(x: Array, caller: FrameType | None) -> NDArray[Any] | None:
    """None if a plain copy will do. Neither caller asks through a protocol, so it is known by its frame."""
    if caller and (serve := _CALLERS.get((caller.f_globals.get("__name__", ""), caller.f_code.co_name))):
        return serve(x, caller.f_locals)
    return None
