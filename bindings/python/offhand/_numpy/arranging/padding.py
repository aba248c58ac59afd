"""`pad`, in all of NumPy's modes."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from ... import _operations
from ..._base import Array, ArrayLike, as_axis, namespace
from ..._errors import ShapeError
from ..._making import arange, as_operand, asarray, full, linspace
from ..arguments import along, on_axis

__all__ = ["pad"]

Pair = tuple[Any, Any]

_STATISTICS = {"maximum": "max", "mean": "mean", "median": "median", "minimum": "min"}
_OPTIONS = {
    "constant": "constant_values", "edge": None, "empty": None, "linear_ramp": "end_values",
    "reflect": "reflect_type", "symmetric": "reflect_type", "wrap": None,
    **dict.fromkeys(_STATISTICS, "stat_length"),
}  # fmt: skip


def _pairs(given: Any, ndim: int, name: str) -> list[Pair]:
    """From one item, `(before, after)`, or such a pair for each axis."""
    if (
        given is None
        or type(given) in (bool, int, float, complex)
        or (isinstance(given, Array) and not given.ndim)
    ):
        return [(given, given)] * ndim
    import numpy as np

    items = given if isinstance(given, Array) else np.asarray(given, object)
    try:
        rows = (_operations if isinstance(given, Array) else np).broadcast_to(items, (ndim, 2))
    except ValueError:
        raise ShapeError(f"pad: {name} must broadcast to shape {(ndim, 2)}, but has {items.shape}") from None
    return [(rows[axis, 0], rows[axis, 1]) for axis in range(ndim)]


def _lengths(given: Any, ndim: int, name: str) -> list[Pair]:
    if isinstance(given, dict):
        by_axis = {as_axis(axis, ndim, "pad"): _pairs(each, 1, name)[0] for axis, each in given.items()}
        given = [by_axis.get(axis, (0, 0)) for axis in range(ndim)]
    pairs = _pairs(given.tolist() if isinstance(given, Array) else given, ndim, name)
    for length in itertools.chain(*pairs):
        if not hasattr(length, "__index__"):
            raise TypeError(f"pad: {name} has integers, but got {length!r}")
        if length < 0:
            raise ShapeError(f"pad: {name} cannot be negative, but has {length}")
    return [(int(before), int(after)) for before, after in pairs]


def _one_axis(x: Array, axis: int, widths: Pair, mode: str) -> Array:
    before, after = ([width * (each == axis) for each in range(x.ndim)] for width in widths)
    return _operations.pad(x, before, after, mode)


def _between(x: Array, axis: int, widths: Pair, sides: list[Array]) -> Array:
    """The sides broadcast."""
    shapes = [(*x.shape[:axis], width, *x.shape[axis + 1 :]) for width in widths]
    before, after = map(_operations.broadcast_to, sides, shapes)
    return _operations.concat(before, x, after, axis=axis)


def _ramps(x: Array, axis: int, widths: Pair, ends: Pair) -> list[Array]:
    before, after = (
        linspace(end, x[along(axis, edge)], width, False, dtype=x.dtype, axis=axis)
        for end, edge, width in zip(ends, (0, -1), widths, strict=True)
    )
    return [before, after[along(axis, slice(None, None, -1))]]


def _statistics(x: Array, axis: int, mode: str, lengths: Pair) -> list[Array]:
    extent = x.shape[axis]
    before, after = (extent if length is None else min(length, extent) for length in lengths)
    parts = x[along(axis, slice(before))], x[along(axis, slice(extent - after, None))]
    found = [getattr(namespace(), _STATISTICS[mode])(part, axis, keepdims=True) for part in parts]
    return [asarray(_operations.round(each) if x.dtype.kind in "iu" else each, x.dtype) for each in found]


def _reflected_oddly(x: Array, axis: int, widths: Pair, mode: str) -> Array:
    """Each mirror image is also turned over about its edge, so every second one repeats with a drift."""
    even = _one_axis(x, axis, widths, mode)
    extent = x.shape[axis]
    if extent <= 1:
        return even
    first, last = x[along(axis, slice(1))], x[along(axis, slice(-1, None))]
    position = on_axis(arange(-widths[0], extent + widths[1], device=x.device), axis, x.ndim)
    length = extent - (mode == "reflect")
    image = _operations.where(position > 0, position - (mode == "reflect"), position) // length
    turned = _operations.where(image % 2 == 1, 2 * _operations.where(image > 0, last, first) - even, even)
    rounds = _operations.truncating_divide(image, 2)
    drifted = _operations.where(rounds == 0, turned, turned + rounds.astype(x.dtype) * 2 * (last - first))
    return asarray(drifted, x.dtype)


def _by_function(
    x: Array, widths: list[Pair], function: Callable[..., Any], options: dict[str, Any]
) -> Array:
    result = _operations.pad(x, [pair[0] for pair in widths], [pair[1] for pair in widths])
    for axis in range(x.ndim):
        lines = _operations.moveaxis(result, axis, -1)
        for key in itertools.product(*map(range, lines.shape[:-1])):
            function(lines[(*key, ...)], widths[axis], axis, options)
    return result


def _padded_along(x: Array, axis: int, widths: Pair, mode: str, option: Pair) -> Array:
    if mode == "constant":
        return _between(x, axis, widths, [full((), each, x.dtype, device=x.device) for each in option])
    if x.shape[axis] == 0:
        raise ShapeError(f"pad: only a constant can extend an empty axis, but axis {axis} is empty")
    if mode == "linear_ramp":
        return _between(x, axis, widths, _ramps(x, axis, widths, option))
    if mode in _STATISTICS:
        return _between(x, axis, widths, _statistics(x, axis, mode, option))
    return _reflected_oddly(x, axis, widths, mode)


def pad(array: ArrayLike, pad_width: Any, mode: Any = "constant", **kwargs: Any) -> Array:
    """The array with a border. The width is one number, `(before, after)`, or such a pair for each axis.

    The modes and their options are NumPy's: "constant" with `constant_values`; "edge", "wrap" and "empty";
    "reflect" and "symmetric" with `reflect_type`; "linear_ramp" with `end_values`; "maximum", "mean",
    "median" and "minimum" with `stat_length`; or a function that fills the ends of each line.
    """
    x = as_operand(array)
    widths = _lengths(pad_width, x.ndim, "pad_width")
    if callable(mode):
        return _by_function(x, widths, mode, kwargs) if x.ndim else x.copy()
    if mode not in _OPTIONS:
        raise ValueError(f"pad: mode is one of {sorted(_OPTIONS)}, but got {mode!r}")
    name = _OPTIONS[mode] or ""
    # Any mode takes `constant_values`, as in C++.
    if unknown := kwargs.keys() - {name, "constant_values"}:
        raise ValueError(f"pad: mode {mode!r} does not take {sorted(unknown)}")
    option = kwargs.get(name, None if mode in _STATISTICS else 0)
    if name == "reflect_type" and option not in (0, "even", "odd"):
        raise ValueError(f"pad: reflect_type is 'even' or 'odd', but got {option!r}")
    before, after = [pair[0] for pair in widths], [pair[1] for pair in widths]
    if mode in ("constant", "empty") and type(option) in (bool, int, float, complex):
        return _operations.pad(x, before, after, "constant", option)
    if mode in ("edge", "wrap") or (name == "reflect_type" and option != "odd"):
        return _operations.pad(x, before, after, mode)
    is_length = mode in _STATISTICS and option is not None
    options = (_lengths if is_length else _pairs)(None if name == "reflect_type" else option, x.ndim, name)
    if is_length and mode in ("maximum", "minimum") and 0 in itertools.chain(*options):
        raise ShapeError(f"pad: a stat_length of 0 has no {mode}")
    result = x.copy()
    for axis, pair in enumerate(widths):
        if any(pair):
            result = _padded_along(result, axis, pair, mode, options[axis])
    return result
