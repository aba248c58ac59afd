"""A ufunc's `reduce`, `accumulate`, `reduceat` and `at`.

The common operators have operations of their own. Any other that is associative is traced as the operator of
a reduction or a scan, and the rest run in order, in a loop for each line.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ... import _core, _indexing, _operations
from ..._base import NUMBERS, Array, ArrayLike, Axes, DTypeLike, Ufunc, as_axes, as_axis, user_position
from ..._dtypes import DType, as_dtype, iinfo, int64, result_type, uint64
from ..._dtypes import bool as boolean
from ..._errors import ShapeError
from ..._making import arange, as_operand, asarray, cast, full, index
from .. import reductions
from ..arguments import along, as_mask, as_positions, on_axis

_REDUCTIONS: dict[str, Callable[..., Any]] = {
    "add": reductions.sum,
    "multiply": reductions.prod,
    "minimum": reductions.min,
    "maximum": reductions.max,
}
_SCANS: dict[str, Callable[..., Array]] = {
    "add": lambda x, axis: _operations.cumulative_sum(x, axis, x.dtype),
    "multiply": lambda x, axis: _operations.cumulative_prod(x, axis, x.dtype),
    "minimum": _operations.cumulative_min,
    "maximum": _operations.cumulative_max,
}
_SEGMENTED = (*_REDUCTIONS, "bitwise_and", "bitwise_or", "bitwise_xor")


def _orders_complex(function: Ufunc, x: Array) -> bool:
    """No scan or scatter of the registry does that."""
    return function.__name__ in ("minimum", "maximum") and x.dtype.kind == "c"


def _working_type(function: Ufunc, own: DType, dtype: DTypeLike) -> DType:
    name = function.__name__
    if dtype is not None:
        wanted = as_dtype(dtype)
    elif name in ("add", "multiply") and own.kind in "biu":
        wanted = uint64 if own.kind == "u" else int64
    else:
        wanted = own
    if name in _REDUCTIONS or _core.is_tracing():
        return boolean if name.startswith("logical_") else wanted
    sample = full((), 1, wanted)
    made: DType = function._function(sample, sample).dtype
    if made is boolean and wanted is not boolean and not name.startswith("logical_"):
        raise TypeError(f"{name}: gives bools, so it cannot combine its result with an element of {wanted}")
    return made


def _operand(function: Ufunc, array: ArrayLike, dtype: DTypeLike) -> Array:
    x = as_operand(array)
    return asarray(x, _working_type(function, x.dtype, dtype))


def _neutral(function: Ufunc, dtype: DType) -> Any:
    """What leaves an element as it is, or None if the function is not associative."""
    name = function.__name__
    if name in ("fmin", "fmax"):
        if dtype.kind in "fc":
            return math.nan
        limits = (False, True) if dtype is boolean else (iinfo(dtype).min, iinfo(dtype).max)
        return limits[name == "fmin"]
    if name == "bitwise_and" and dtype.kind != "i":
        return True if dtype is boolean else iinfo(dtype).max
    return function.identity


def _traced(function: Ufunc) -> Callable[[list[Any]], list[Any]]:
    return lambda pair: [_core.new_variable(function._function(*pair), pair[0].dtype)]


def _loop(begin: Any, end: Any, body: Callable[[Any], Any]) -> None:
    _core.loop(begin, end, 1, int64, body, user_position())


def _coordinates(shape: tuple[int, ...], x: Array) -> list[Array]:
    lines = (on_axis(arange(extent, device=x.device), axis, len(shape)) for axis, extent in enumerate(shape))
    return [_operations.broadcast_to(line, shape) for line in lines]


def _in_order(function: Ufunc, x: Array, axis: int, starts: Array, ends: Array, mask: Any = None) -> Array:
    """Combines each run [start, end) of the axis from left to right, but for what a mask leaves out."""
    shape = (*x.shape[:axis], len(starts), *x.shape[axis + 1 :])

    def body(values: list[Any]) -> list[Any]:
        start, end, *point = values

        def element(table: Array, position: Any) -> Any:
            return _core.load_at(table, (*point[:axis], position, *point[axis + 1 :]))

        def combine(position: Any) -> None:
            combined = function._function(total, element(x, position))
            kept = combined if mask is None else _operations.where(element(mask, position), combined, total)
            _core.assign_variable(total, kept)

        total = _core.new_variable(element(x, start), x.dtype)
        _loop(start + 1, _operations.minimum(end, x.shape[axis]), combine)
        return [total]

    limits = [on_axis(each, axis, x.ndim) for each in (starts, ends)]
    return _core.map(body, [*limits, *_coordinates(shape, x)], [], None)[0][0]


def _reduced_in_order(function: Ufunc, x: Array, axis: int, initial: Any, mask: Any) -> Array:
    if initial is not None:
        layer = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        if mask is not None:
            mask = _operations.concat(full(layer, True), _operations.broadcast_to(mask, x.shape), axis=axis)
        x = _operations.concat(full(layer, initial, x.dtype, device=x.device), x, axis=axis)
    return _in_order(function, x, axis, full(1, 0), full(1, x.shape[axis]), mask)


def reduce(
    function: Ufunc, array: ArrayLike, axis: Axes, dtype: DTypeLike, keepdims: bool, initial: Any, where: Any
) -> Any:
    name = function.__name__
    x = as_operand(array)
    if getattr(x, "ndim", 0) == 0 and axis in (0, -1):
        axis = None
    if name in _REDUCTIONS:
        typed = {"dtype": dtype} if name in ("add", "multiply") else {}
        source = x if typed or dtype is None else cast(x, dtype)
        return _REDUCTIONS[name](source, axis, keepdims=keepdims, initial=initial, where=where, **typed)
    if name in ("logical_and", "logical_or"):
        found = (reductions.all if function.identity else reductions.any)(
            x, axis, None, keepdims, where=where
        )
        return found if initial is None else function._function(found, initial)

    x = _operand(function, x, dtype)
    axes = tuple(range(x.ndim)) if axis is None else as_axes(axis, x.ndim, name) or ()
    mask = None if where is True else as_mask(where, name, x)
    is_empty = any(x.shape[each] == 0 for each in axes)
    if initial is None and function.identity is None and (is_empty or mask is not None):
        raise ShapeError(f"{name}.reduce: has no identity, so with no elements or a mask it needs `initial`")
    if (neutral := _neutral(function, x.dtype)) is not None:
        source = x if mask is None else _operations.where(_operations.broadcast_to(mask, x.shape), x, neutral)
        (result,) = _core.reduce_with(_traced(function), [neutral], [source], axes, bool(keepdims))
        if initial is not None:
            result = function._function(full((), initial, x.dtype), result)
    elif len(axes) > 1:
        raise ShapeError(f"{name}.reduce: the order matters, so it takes one axis, but got {axes}")
    elif not axes:
        result = x.copy() if initial is None else function._function(full((), initial, x.dtype), x)
    else:
        result = _reduced_in_order(function, x, axes[0], initial, mask)
        result = result if keepdims else _operations.squeeze(result, axes)
    return _core.as_scalar(result)


def _one_axis(function: Ufunc, x: Array, axis: Any, method: str) -> int:
    name = f"{function.__name__}.{method}"
    if x.ndim == 0:
        raise TypeError(f"{name}: needs an array with an axis")
    axes = tuple(range(x.ndim)) if axis is None else as_axes(axis, x.ndim, name) or ()
    if len(axes) != 1:
        raise ShapeError(f"{name}: takes one axis, but got {axes}")
    return as_axis(axes[0], x.ndim, name)


def accumulate(function: Ufunc, array: ArrayLike, axis: int, dtype: DTypeLike) -> Array:
    x = _operand(function, array, dtype)
    axis = _one_axis(function, x, axis, "accumulate")
    if function.__name__ in _SCANS and not _orders_complex(function, x):
        return _SCANS[function.__name__](x, axis)
    result = x.copy()
    if x.size == 0:
        return result
    if (neutral := _neutral(function, x.dtype)) is not None:
        (result,) = _core.scan_with(_traced(function), [neutral], [x], axis, False)
        result[along(axis, 0)] = x[along(axis, 0)]  # hypot and gcd would take its magnitude
        return result

    def body(point: list[Any]) -> list[Any]:
        def place(table: Array, position: Any) -> Any:
            return _core.load_at(table, (*point[:axis], position, *point[axis + 1 :]))

        def combine(position: Any) -> None:
            _core.assign_variable(total, function._function(total, place(x, position)))
            _core.store_at(place(result, position), total)

        total = _core.new_variable(place(x, 0), x.dtype)
        _loop(1, x.shape[axis], combine)
        return []

    _core.for_each(body, _coordinates(x[along(axis, slice(1))].shape, x), [False] * x.ndim, [], None)
    return result


def reduceat(function: Ufunc, array: ArrayLike, indices: ArrayLike, axis: int, dtype: DTypeLike) -> Array:
    x = _operand(function, array, dtype)
    axis = _one_axis(function, x, axis, "reduceat")
    starts = as_positions(indices, "reduceat", x)
    if starts.ndim != 1:
        raise ShapeError(f"reduceat: the indices have one axis, but their shape is {starts.shape}")
    _indexing.check_host_indices(indices, x.shape[axis], axis, from_end=False)
    name = function.__name__.replace("logical_", "bitwise_")
    if name in _SEGMENTED and not _orders_complex(function, x):
        return _operations.reduce_segments(x, starts, axis, name)
    ends = _operations.concat(starts, full(1, x.shape[axis]))[1:]
    return _in_order(function, x, axis, _operations.where(starts < 0, x.shape[axis], starts), ends)


def _update_in_order(function: Ufunc, a: Array, indices: Any, b: ArrayLike) -> None:
    """Sorts the updates by their place. The first for each place then applies them all."""
    places = index(a.shape, device=a.device)[indices]
    if (count := places.size) == 0:
        return
    order = _operations.argsort(places.ravel())
    ranked = places.ravel()[order]
    operands = []
    if b is not None:
        given = full((), b, result_type(a, b)) if type(b) in NUMBERS else as_operand(b, a)
        operands.append(_operations.broadcast_to(given, places.shape).ravel()[order])
    target = a if a.ndim == 1 else a.copy().ravel()

    def body(values: list[Any]) -> list[Any]:
        at, place, old, start, end = values

        def apply(position: Any) -> None:
            updated = function._function(total, *(_core.load_at(each, (position,)) for each in operands))
            _core.assign_variable(total, cast(updated, a.dtype))

        def apply_all() -> None:
            _loop(at, end, apply)
            _core.store_at(_core.load_at(target, (place,)), total)

        total = _core.new_variable(old, a.dtype)
        _core.when(at == start, apply_all, lambda: None)
        return []

    limits = [_operations.searchsorted(ranked, ranked, side) for side in ("left", "right")]
    _core.for_each(body, [index(count), ranked, target[ranked], *limits], [False] * 5, [], None)
    if target is not a:
        a[...] = target.reshape(a.shape)


def at(function: Ufunc, a: Array, indices: Any, b: ArrayLike) -> None:
    name = function.__name__
    if name in ("add", "minimum", "maximum") and a.dtype is not boolean and not _orders_complex(function, a):
        _indexing.combine_at(a, indices, name, b)
    elif (
        name == "subtract"
        and a.dtype.kind in "ifc"
        and (type(b) in NUMBERS or as_operand(b).dtype is a.dtype)
    ):
        _indexing.combine_at(a, indices, "add", -b if type(b) in NUMBERS else -as_operand(b, a))
    else:
        _update_in_order(function, a, indices, b)
